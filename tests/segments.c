/* Segments that are hard to round, empty or wrongly bounded. */
#include "harness.h"

#include "../tools/trial.h"

/* Short rows are rounded from bounds, which ties, cancellation and equal values put to the test. */
TEST(short_rows_that_are_hard_to_round, ON_FAST)
{
    const size_t rows = 20000, length = 5;
    const cudaops_kernel *kernel =
        compiled("const double x[], double *sum, double *mean, double *variance, float *narrow, float "
                 "*narrow_mean, float *narrow_variance",
                 "sum = sum(x); mean = mean(x); variance = variance(x); narrow = sum((float)x); narrow_mean "
                 "= mean(x); narrow_variance = variance((float)x)");
    double *x = ON_HOST(double, rows *length), *wide = ON_HOST(double, 3 * rows), expected[3];
    float *narrow = ON_HOST(float, 3 * rows), narrow_expected[3];
    uint64_t state = 6;
    for (size_t row = 0; row < rows; row++) {
        const int steps[] = {0, 0, 0, 1, 23, 24, 25, 52, 53, 54, 80, 106, 107, 200},
                  top = (int)random_below(&state, row % 8 ? 60 : 2000) - (row % 8 ? 30 : 1000);
        for (size_t j = 0; j < length; j++)
            x[row * length + j] = row % 5 ? ldexp((double)random_below(&state, 5) - 2,
                                                  top - steps[random_below(&state, COUNT_OF(steps))])
                                          : ldexp(0.1 + (double)random_below(&state, 2) * 0x1p-56, top);
    }
    OK(cudaops_run_segments(ctx, kernel, rows * length, rows, CUDAOPS_ARG(nullptr),
                            CUDAOPS_ARGS(x, CUDAOPS_STRIDED(wide, 24), CUDAOPS_STRIDED(wide + 1, 24),
                                         CUDAOPS_STRIDED(wide + 2, 24), CUDAOPS_STRIDED(narrow, 12),
                                         CUDAOPS_STRIDED(narrow + 1, 12), CUDAOPS_STRIDED(narrow + 2, 12))));
    double *sums = ON_HOST(double, rows);
    OK(cudaops_run_segments(ctx, builtin("sum_f64"), rows * length, rows, CUDAOPS_ARG(nullptr),
                            CUDAOPS_ARGS(x, sums)));
    for (size_t row = 0; row < rows; row++) {
        OK(cudaops_run(nullptr, kernel, length,
                       CUDAOPS_ARGS(x + row * length, expected, expected + 1, expected + 2, narrow_expected,
                                    narrow_expected + 1, narrow_expected + 2)));
        SAME(sums[row], expected[0]);
        for (size_t k = 0; k < 3; k++) {
            SAME(wide[3 * row + k], expected[k]);
            SAME(narrow[3 * row + k], narrow_expected[k]);
        }
    }
}

/* The CPU cuts each term in two by the largest in its tile, and must notice every one that does not fit. */
TEST(short_plain_sums_at_every_spread_of_exponents, ON_EACH_ISA)
{
    enum { N = 2560 };
    static const size_t lengths[] = {1, 4, 5, 64, 128};
    double x[N], sums[N], expected;
    float narrow[N], narrow_sums[N], narrow_expected;
    uint64_t state = 8;
    for (int spread = 0; spread < 110; spread++) {
        const size_t length = lengths[spread % COUNT_OF(lengths)], rows = N / length;
        const int tops[] = {0, 127, -120, 1023, 1015, -1000},
                  top = tops[random_below(&state, COUNT_OF(tops))], steps[] = {0, 24, 53, spread};
        random_fill(&state, DATA_UNIFORM, CUDAOPS_TYPE_F64, N, x);
        for (size_t i = 0; i < N; i++) {
            x[i] = spread % 2 ? ldexp(round(x[i] * 2) / 2, top - steps[random_below(&state, COUNT_OF(steps))])
                              : ldexp(2 - fabs(x[i]) / 64, top - (i % 29 ? 0 : spread));
            narrow[i] = (float)(x[i] = i % 701 ? x[i] : INFINITY);
        }
        OK(cudaops_run_segments(ctx, builtin("sum_f64"), N, rows, CUDAOPS_ARG(nullptr),
                                CUDAOPS_ARGS(x, sums)));
        OK(cudaops_run_segments(ctx, builtin("sum_f32"), N, rows, CUDAOPS_ARG(nullptr),
                                CUDAOPS_ARGS(narrow, narrow_sums)));
        for (size_t row = 0; row < rows; row++) {
            OK(cudaops_sum(nullptr, length, x + row * length, &expected));
            OK(cudaops_sum(nullptr, length, narrow + row * length, &narrow_expected));
            SAME(sums[row], expected);
            SAME(narrow_sums[row], narrow_expected);
        }
    }
}

TEST(empty_segments_and_more_rows_than_a_grid_has, ON_ALL)
{
    const float x[] = {5, 6};
    float sums[3], least[3];
    OK(cudaops_run_segments(ctx, builtin("sum_f32"), 2, 3, CUDAOPS_ARG(((const int[]){0, 0, 2, 2})),
                            CUDAOPS_ARGS(x, sums)));
    OK(cudaops_run_segments(ctx, builtin("min_f32"), 2, 3, CUDAOPS_ARG(((const int[]){0, 0, 2, 2})),
                            CUDAOPS_ARGS(x, least)));
    HOLDS(sums[0] == 0 && sums[1] == 11 && sums[2] == 0 && isnan(least[0]) && least[1] == 5 &&
          isnan(least[2]));
    OK(cudaops_run_segments(ctx, builtin("sum_f32"), 0, 3, CUDAOPS_ARG(nullptr),
                            CUDAOPS_ARGS((float *)nullptr, sums)));
    HOLDS(sums[1] == 0);
    OK(cudaops_run_segments(ctx, builtin("sum_f32"), 0, 0, CUDAOPS_ARG(nullptr),
                            CUDAOPS_ARGS((float *)nullptr, (float *)nullptr)));
    OK(cudaops_run_batch(ctx, builtin("sum_f32"), 0, nullptr, 2, nullptr));

    size_t rows = strcmp(device, "reference") == 0 ? 600 : 600000;
    float *pairs = ON_HOST(float, 2 * rows), *totals = ON_HOST(float, rows);
    for (size_t i = 0; i < 2 * rows; i++)
        pairs[i] = (float)(2 + i % 2);
    OK(cudaops_run_segments(ctx, builtin("sum_f32"), 2 * rows, rows, CUDAOPS_ARG(nullptr),
                            CUDAOPS_ARGS(ON_DEVICE(float, 2 * rows, pairs), totals)));
    for (size_t row = 0; row < rows; row++)
        HOLDS(totals[row] == 5);
}

TEST(bad_offsets_are_refused_in_any_memory, ON_ALL)
{
    enum { N = 100000 };
    static const int64_t bad[][4] = {{0, 50000, 40000, N},         {0, 1, 2, N + 1}, {-1, 0, 1, 2},
                                     {0, INT64_MAX, INT64_MIN, 5}, {N, 0, N, 0},     {0, 1, 2, -1}};
    const int32_t negative[] = {-5, -4, -3, -2};
    const int64_t good[] = {0, 50000, 50000, N};
    const cudaops_kernel *sum = builtin("sum_f32");
    cudaops_context *stream = new_stream();
    float *x = ON_DEVICE(float, N, nullptr), *out = ON_DEVICE(float, 3, nullptr), found[3];
    OK(cudaops_fill(ctx, N, 1.0F, x));
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        OK(cudaops_fill(ctx, 3, -1.0F, out));
        for (size_t k = 0; k < COUNT_OF(bad); k++) {
            const int64_t *offsets = memory_of(kind, sizeof bad[k], bad[k]);
            INVALID(cudaops_run_segments(ctx, sum, N, 3, CUDAOPS_ARG(offsets), CUDAOPS_ARGS(x, out)),
                    "offsets");
            cudaops_status status =
                cudaops_run_segments(stream, sum, N, 3, CUDAOPS_ARG(offsets), CUDAOPS_ARGS(x, out));
            INVALID(status == CUDAOPS_OK ? cudaops_wait(stream) : status, "offsets");
        }
        INVALID(cudaops_run_segments(ctx, sum, N, 3,
                                     CUDAOPS_ARG((int32_t *)memory_of(kind, sizeof negative, negative)),
                                     CUDAOPS_ARGS(x, out)),
                "offsets");
        OK(cudaops_copy(ctx, found, out, sizeof found));
        HOLDS(found[0] == -1 && found[2] == -1);
        OK(cudaops_run_segments(stream, sum, N, 3, CUDAOPS_ARG((int64_t *)memory_of(kind, sizeof good, good)),
                                CUDAOPS_ARGS(x, found)));
        HOLDS(found[0] == 50000 && found[1] == 0 && found[2] == 50000);
    }
}

/* Few offsets are checked by the kernel and many by a launch before it; long rows have a kernel of their own.
 */
TEST(one_bad_offset_among_many_leaves_everything_unwritten, ON_FAST)
{
    static const struct {
        size_t rows, length;
    } shapes[] = {{500, 3}, {70000, 3}, {600, 4000}, {5, 40000}, {520, 33000}};
    uint64_t state = 9;
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        const size_t rows = shapes[s].rows, n = rows * shapes[s].length;
        float *x = ON_DEVICE(float, n, nullptr), *out = ON_DEVICE(float, rows, nullptr), total;
        int64_t *offsets = ON_DEVICE(int64_t, rows + 1, nullptr);
        const int64_t bad[] = {-1, (int64_t)n + 1, INT64_MAX, 0};
        OK(cudaops_fill(ctx, n, 1.0F, x));
        for (size_t k = 0; k <= COUNT_OF(bad); k++) {
            size_t at = k == 0 ? 0 : k == 1 ? rows : 2 + random_below(&state, rows - 2);
            OK(cudaops_iota(ctx, rows + 1, 0, (int64_t)shapes[s].length, offsets));
            if (k < COUNT_OF(bad))
                OK(cudaops_fill(ctx, 1, bad[k], offsets + at));
            GIVES(cudaops_run_segments(ctx, builtin("sum_f32"), n, rows, CUDAOPS_ARG(offsets),
                                       CUDAOPS_ARGS(x, out)),
                  k < COUNT_OF(bad) ? CUDAOPS_ERROR_INVALID : CUDAOPS_OK, "offsets");
            OK(cudaops_sum(ctx, rows, out, &total));
            SAME(total, k < COUNT_OF(bad) ? 0 : (float)n);
        }
    }
}

TEST(bad_batches_and_segments_name_the_cause, ON_ALL)
{
    const cudaops_kernel *sum = builtin("sum_i64");
    int64_t x[4] = {1, 2, 3, 4}, out[4] = {0, 2, 4};
    const cudaops_arg tasks[] = {CUDAOPS_ARG(x), CUDAOPS_ARG(out), CUDAOPS_ARG((int64_t *)nullptr),
                                 CUDAOPS_ARG(out + 1)};
    INVALID(cudaops_run_segments(ctx, sum, 4, 3, CUDAOPS_ARG(nullptr), CUDAOPS_ARGS(x, out)), "equal rows");
    INVALID(cudaops_run_segments(ctx, sum, 4, 2, CUDAOPS_ARG((void *)out), CUDAOPS_ARGS(x, out + 3)),
            "32 or 64-bit");
    INVALID(cudaops_run_segments(ctx, sum, 4, 2, CUDAOPS_ARG(out), CUDAOPS_ARGS(x, out + 2)),
            "out overlaps offsets");
    INVALID(cudaops_run_segments(ctx, sum, 4, 4, CUDAOPS_ARG(nullptr), CUDAOPS_ARGS(x, x)), "out overlaps x");
    INVALID(cudaops_run_segments(ctx, sum, 4, 2, CUDAOPS_ARG(nullptr), 2, nullptr), "args");
    INVALID(cudaops_run_batch(ctx, sum, 2, (const size_t[]){4, 1}, 2, tasks), "task 1: x is NULL");
    INVALID(cudaops_run_batch(ctx, sum, 2, nullptr, 2, tasks), "n is NULL");
    INVALID(cudaops_run_batch(ctx, sum, SIZE_MAX, (const size_t[]){4}, 2, tasks), "limit");
    if (SIZE_MAX > UINT32_MAX) {
        INVALID(cudaops_run_batch(ctx, sum, 2, (const size_t[]){4, SIZE_MAX}, 2, tasks), "limit");
        INVALID(cudaops_run_segments(ctx, sum, 0, SIZE_MAX, CUDAOPS_ARG(nullptr), CUDAOPS_ARGS(x, out)),
                "limit");
    }
    INVALID(
        cudaops_run_batch(ctx, sum, 1, (const size_t[]){4}, CUDAOPS_ARGS((int64_t *)(UINTPTR_MAX - 7), out)),
        "address space");
    HOLDS(out[0] == 0 && out[1] == 2);
}
