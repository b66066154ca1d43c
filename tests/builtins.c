/* Each built-in through its own entry point, against answers worked out by hand. */
#include "harness.h"

#include <sys/mman.h>

#define EQUALS(T, array, ...)                                                                                \
    HOLDS(memcmp((const char *)(array), (const char *)(const T[]){__VA_ARGS__},                              \
                 sizeof((const T[]){__VA_ARGS__})) == 0)

#define CHECK_ANY(T, S)                                                                                      \
    const T x[] = {3, -1, 4, -1}, y[] = {2, 7, 1, 8};                                                        \
    T out[4], extreme;                                                                                       \
    S total;                                                                                                 \
    size_t place;                                                                                            \
    OK(cudaops_add(ctx, 4, x, y, out));                                                                      \
    EQUALS(T, out, 5, 6, 5, 7);                                                                              \
    OK(cudaops_sub(ctx, 4, x, y, out));                                                                      \
    EQUALS(T, out, 1, -8, 3, -9);                                                                            \
    OK(cudaops_mul(ctx, 4, x, y, out));                                                                      \
    EQUALS(T, out, 6, -7, 4, -8);                                                                            \
    OK(cudaops_scale(ctx, 4, 3, x, out));                                                                    \
    EQUALS(T, out, 9, -3, 12, -3);                                                                           \
    OK(cudaops_axpy(ctx, 4, 2, y, out));                                                                     \
    EQUALS(T, out, 13, 11, 14, 13);                                                                          \
    OK(cudaops_fill(ctx, 3, 7, out));                                                                        \
    EQUALS(T, out, 7, 7, 7, 13);                                                                             \
    OK(cudaops_iota(ctx, 4, 5, -2, out));                                                                    \
    EQUALS(T, out, 5, 3, 1, -1);                                                                             \
    HOLDS(cudaops_sum(ctx, 4, x, &total) == CUDAOPS_OK && total == 5);                                       \
    HOLDS(cudaops_min(ctx, 4, x, &extreme) == CUDAOPS_OK && extreme == -1);                                  \
    HOLDS(cudaops_max(ctx, 4, x, &extreme) == CUDAOPS_OK && extreme == 4);                                   \
    HOLDS(cudaops_argmin(ctx, 4, x, &place) == CUDAOPS_OK && place == 1);                                    \
    HOLDS(cudaops_argmax(ctx, 4, x, &place) == CUDAOPS_OK && place == 2)

#define CHECK_PRODUCTS(T, S)                                                                                 \
    CHECK_ANY(T, S);                                                                                         \
    HOLDS(cudaops_sum_cubes(ctx, 4, x, &total) == CUDAOPS_OK && total == 89);                                \
    HOLDS(cudaops_dot(ctx, 4, x, y, &total) == CUDAOPS_OK && total == -5)

#define CHECK_FLOAT(T)                                                                                       \
    CHECK_PRODUCTS(T, T);                                                                                    \
    cudaops_summary summary;                                                                                 \
    cudaops_accumulator acc = {};                                                                            \
    OK(cudaops_sin(ctx, 4, x, out));                                                                         \
    HOLDS(fabs(out[0] - 0.14112) < 1e-6 && fabs(out[3] + 0.841471) < 1e-6);                                  \
    OK(cudaops_summarize(ctx, 4, x, &summary));                                                              \
    EQUALS(double, &summary, 5, 1.25, 20.75 / 3, -1, 4);                                                     \
    OK(cudaops_accumulate(ctx, 4, y, &acc));                                                                 \
    OK(cudaops_accumulate_dot(ctx, 4, x, y, &acc));                                                          \
    HOLDS(cudaops_accumulator_round(ctx, &acc, &total) == CUDAOPS_OK && total == 13)

TEST(f32_entry_points, ON_ALL)
{
    CHECK_FLOAT(float);
}
TEST(f64_entry_points, ON_ALL)
{
    CHECK_FLOAT(double);
}
TEST(i32_entry_points, ON_ALL)
{
    CHECK_PRODUCTS(int32_t, int64_t);
}
TEST(i64_entry_points, ON_ALL)
{
    CHECK_ANY(int64_t, int64_t);
}

TEST(integer_sums_are_exact_or_refused, ON_EVERY)
{
    const int32_t large[] = {2000000000, 2000000000, 2000000000}, least[] = {INT32_MIN, INT32_MIN},
                  cubes[] = {INT32_MAX, 1291, -INT32_MAX};
    const int64_t edge[] = {INT64_MAX, 1, -1}, low_edge[] = {INT64_MIN, -1, 1};
    int64_t total;
    HOLDS(run_both_ways(builtin("sum_i32"), 3, CUDAOPS_ARGS(large, &total)) == CUDAOPS_OK &&
          total == 6000000000);
    HOLDS(run_both_ways(builtin("sum_cubes_i32"), 3, CUDAOPS_ARGS(cubes, &total)) == CUDAOPS_OK &&
          total == 2151685171);
    HOLDS(run_both_ways(builtin("sum_i64"), 3, CUDAOPS_ARGS(edge, &total)) == CUDAOPS_OK &&
          total == INT64_MAX);
    HOLDS(run_both_ways(builtin("sum_i64"), 3, CUDAOPS_ARGS(low_edge, &total)) == CUDAOPS_OK &&
          total == INT64_MIN);
    GIVES(run_both_ways(builtin("sum_i64"), 2, CUDAOPS_ARGS(edge, &total)), CUDAOPS_ERROR_ARITHMETIC,
          "overflow");
    GIVES(run_both_ways(builtin("sum_i64"), 2, CUDAOPS_ARGS(low_edge, &total)), CUDAOPS_ERROR_ARITHMETIC,
          "overflow");
    GIVES(run_both_ways(builtin("dot_i32"), 2, CUDAOPS_ARGS(least, least, &total)), CUDAOPS_ERROR_ARITHMETIC,
          "overflow");
    GIVES(run_both_ways(builtin("sum_cubes_i32"), 1, CUDAOPS_ARGS(cubes, &total)), CUDAOPS_ERROR_ARITHMETIC,
          "overflow");
}

TEST(one_overflow_anywhere_in_a_map_is_reported, ON_EVERY)
{
    enum { N = 70001 };
    int32_t *x = ON_DEVICE(int32_t, N, nullptr), *out = ON_DEVICE(int32_t, N, nullptr);
    for (size_t at = 0; at < N; at = at < N - 3 ? at + (N - at) / 3 : at + 1) {
        OK(cudaops_fill(ctx, 1, 1 << 30, x + at));
        GIVES(cudaops_add(ctx, N, x, x, out), CUDAOPS_ERROR_ARITHMETIC, "overflow");
        OK(cudaops_scale(ctx, N, -2, x, out));
        OK(cudaops_fill(ctx, 1, 0, x + at));
    }
    int64_t roots[] = {3037000499, 3037000500, INT64_MIN, -1}, wide[1];
    OK(cudaops_mul(ctx, 1, roots, roots, wide));
    GIVES(cudaops_mul(ctx, 1, roots + 1, roots + 1, wide), CUDAOPS_ERROR_ARITHMETIC, "overflow");
    GIVES(cudaops_mul(ctx, 1, roots + 2, roots + 3, wide), CUDAOPS_ERROR_ARITHMETIC, "overflow");
    OK(cudaops_iota(ctx, 3, INT32_MIN, INT32_MAX, out));
    GIVES(cudaops_iota(ctx, 4, INT32_MIN, INT32_MAX, out), CUDAOPS_ERROR_ARITHMETIC, "overflow");
}

/* Factors of every length whose product just fits or just does not, and powers of two, which wrap to 0. */
TEST(a_product_overflows_exactly_when_division_says, ON_EVERY)
{
    enum { N = 40 };
    uint64_t state = 3;
    for (int round = 0; round < 2000; round++) {
        const bool wide = round % 2, powers = round % 5 == 0;
        const int64_t limit = wide ? INT64_MAX : INT32_MAX, digits = wide ? 63 : 31;
        const uint64_t power = (uint64_t)2 << random_below(&state, digits - 1);
        int64_t a = (int64_t)(power + (powers ? 0 : random_below(&state, power))),
                b = powers ? (int64_t)1 << random_below(&state, digits)
                           : limit / a + (int64_t)random_below(&state, 2);
        const bool a_is_negative = random_below(&state, 2), b_is_negative = random_below(&state, 2),
                   fits = (uint64_t)b <= ((uint64_t)limit + (a_is_negative != b_is_negative)) / (uint64_t)a;
        a = a_is_negative ? -a : a;
        b = b_is_negative ? -b : b;

        const size_t at = random_below(&state, N);
        int64_t x[N] = {}, y[N] = {}, z[N];
        int32_t u[N] = {}, v[N] = {}, w[N];
        u[at] = (int32_t)(x[at] = a);
        v[at] = (int32_t)(y[at] = b);
        const cudaops_status status = wide ? cudaops_mul(ctx, N, x, y, z) : cudaops_mul(ctx, N, u, v, w);
        HOLDS(status == (fits ? CUDAOPS_OK : CUDAOPS_ERROR_ARITHMETIC));
        HOLDS(!fits || (wide ? z[at] : w[at]) == a * b);
    }
}

static void check_extremes(const double x[3], double min, size_t argmin, double max, size_t argmax)
{
    const float narrow[] = {(float)x[0], (float)x[1], (float)x[2]};
    const char *const names[2][4] = {{"min_f64", "min_f32", "argmin_f64", "argmin_f32"},
                                     {"max_f64", "max_f32", "argmax_f64", "argmax_f32"}};
    for (int high = 0; high < 2; high++) {
        double value;
        float narrow_value;
        size_t places[2];
        OK(run_both_ways(builtin(names[high][0]), 3, CUDAOPS_ARGS(x, &value)));
        OK(run_both_ways(builtin(names[high][1]), 3, CUDAOPS_ARGS(narrow, &narrow_value)));
        OK(run_both_ways(builtin(names[high][2]), 3, CUDAOPS_ARGS(x, &places[0])));
        OK(run_both_ways(builtin(names[high][3]), 3, CUDAOPS_ARGS(narrow, &places[1])));
        SAME(value, high ? max : min);
        SAME(narrow_value, high ? max : min);
        HOLDS(places[0] == (high ? argmax : argmin) && places[1] == places[0]);
    }
}

TEST(extremes_of_nan_zeros_and_infinities, ON_EVERY)
{
    for (size_t at = 0; at < 3; at++)
        for (size_t swap = 0; swap < 2; swap++) {
            double x[3];
            x[at] = swap ? -NAN : NAN;
            x[(at + 1 + swap) % 3] = 4;
            x[(at + 2 - swap) % 3] = 9;
            check_extremes(x, NAN, at, NAN, at);
        }
    check_extremes((const double[]){1, -NAN, NAN}, NAN, 1, NAN, 1);
    check_extremes((const double[]){INFINITY, INFINITY, INFINITY}, INFINITY, 0, INFINITY, 0);
    check_extremes((const double[]){-INFINITY, -INFINITY, -INFINITY}, -INFINITY, 0, -INFINITY, 0);
    check_extremes((const double[]){0.0, -0.0, -0.0}, -0.0, 1, 0.0, 0);
    check_extremes((const double[]){-0.0, 0.0, 0.0}, -0.0, 0, 0.0, 1);
}

/* A vector loop finds one value among copies of another. The numbers rise, and after them come the first
 * and last NaN of each sign. */
TEST(extremes_tell_every_pair_of_edges_apart, ON_EACH_ISA)
{
    enum { N = 100, NUMBERS = 8, EDGES = 12 };
    static const uint64_t wide[EDGES] = {0xfff0000000000000,
                                         0xffefffffffffffff,
                                         0x8000000000000001,
                                         0x8000000000000000,
                                         0,
                                         1,
                                         0x7fefffffffffffff,
                                         0x7ff0000000000000,
                                         0x7ff0000000000001,
                                         0x7fffffffffffffff,
                                         0xfff0000000000001,
                                         0xffffffffffffffff};
    static const uint32_t narrow[EDGES] = {0xff800000, 0xff7fffff, 0x80000001, 0x80000000,
                                           0,          1,          0x7f7fffff, 0x7f800000,
                                           0x7f800001, 0x7fffffff, 0xff800001, 0xffffffff};
    const cudaops_kernel *kernel = compiled(
        "const double x[], const float y[], double *a, double *b, float *c, float *d, size_t *p, size_t *q",
        "a = min(x); b = max(x); c = min(y); d = max(y); p = argmin(x); q = argmax(y)");
    for (size_t pair = 0; pair < (size_t)EDGES * EDGES; pair++) {
        const size_t many = pair / EDGES, one = pair % EDGES, at = 1 + pair % (N - 1);
        double x[N], a, b;
        float y[N], c, d;
        size_t p, q;
        for (size_t j = 0; j < N; j++) {
            memcpy(&x[j], &wide[j == at ? one : many], sizeof *x);
            memcpy(&y[j], &narrow[j == at ? one : many], sizeof *y);
        }
        OK(cudaops_run(ctx, kernel, N, CUDAOPS_ARGS(x, y, &a, &b, &c, &d, &p, &q)));
        HOLDS(p == (many < NUMBERS && (one < many || one >= NUMBERS) ? at : 0));
        HOLDS(q == (many < NUMBERS && one > many ? at : 0));
        SAME(a, x[p]);
        SAME(b, x[q]);
        SAME(c, y[p]);
        SAME(d, y[q]);
    }
}

/* The input rises to a plateau, from each place in turn. An equal term before it does not count. */
TEST(the_first_of_a_plateau_wins_wherever_it_starts, ON_EACH_ISA)
{
    enum { N = 1100 };
    const cudaops_kernel *kernel =
        compiled("const int32_t x[], size_t skipped, size_t *a, size_t *b, size_t *c, size_t *d, size_t *e",
                 "a = argmax(x); b = argmin(-(int64_t)x); c = argmax((float)x); d = argmin(-(double)x);"
                 "e = argmax(i == skipped ? x + 1 : x, i > skipped)");
    int32_t x[N];
    for (size_t at = 1; at < N; at++) {
        for (size_t j = 0; j < N; j++)
            x[j] = (int32_t)(j < at ? j : at) - N / 2;
        size_t skipped = at - 1, places[5];
        OK(cudaops_run(
            ctx, kernel, N,
            CUDAOPS_ARGS(x, &skipped, &places[0], &places[1], &places[2], &places[3], &places[4])));
        for (size_t k = 0; k < 5; k++)
            HOLDS(places[k] == at);
    }
}

/* Two NaNs, and two of the least integer, in every tile, stretch and thread's piece. */
TEST(the_first_unbeatable_term_wins_wherever_it_is, ON_FAST)
{
    enum { N = 700001 };
    const cudaops_kernel *both =
        compiled("const float x[], const int64_t y[], size_t *a, size_t *b", "a = argmax(x); b = argmin(y)");
    float *x = ON_HOST(float, N);
    int64_t *y = ON_HOST(int64_t, N);
    uint64_t state = 9;
    for (int round = 0; round < 200; round++) {
        const size_t at = random_below(&state, (N - 1) >> round % 16), other = random_below(&state, N - 1),
                     later = at + 1 + random_below(&state, N - 1 - at);
        size_t places[3];
        x[at] = x[later] = NAN;
        y[other] = y[N - 1] = INT64_MIN;
        y[other / 2] = other ? INT64_MIN + 1 : INT64_MIN;
        OK(cudaops_argmin(ctx, N, x, &places[0]));
        OK(cudaops_run(ctx, both, N, CUDAOPS_ARGS(x, y, &places[1], &places[2])));
        HOLDS(places[0] == at && places[1] == at && places[2] == other);
        x[at] = x[later] = 0;
        y[other] = y[other / 2] = 0;
    }
}

TEST(a_nan_cuts_short_no_store_sum_or_check, ON_FAST)
{
    enum { N = 100000 };
    float *x = ON_HOST(float, N), *y = ON_HOST(float, N), peak, total;
    int32_t *k = ON_HOST(int32_t, N), least;
    x[0] = NAN;
    x[N - 1] = 3;
    OK(cudaops_run(ctx, compiled("const float x[], float y[], float *peak", "y = x; peak = max(x)"), N,
                   CUDAOPS_ARGS(x, y, &peak)));
    HOLDS(isnan(peak) && y[N - 1] == 3);
    y[0] = 1;
    OK(cudaops_run(ctx,
                   compiled("const float x[], const float y[], float *a, float *b", "a = max(x); b = sum(y)"),
                   N, CUDAOPS_ARGS(x, y, &peak, &total)));
    HOLDS(isnan(peak) && total == 4);
    k[0] = INT32_MIN + 1;
    k[N - 1] = INT32_MIN;
    GIVES(cudaops_run(ctx, compiled("const int k[], int *least", "least = min(k - 1)"), N,
                      CUDAOPS_ARGS(k, &least)),
          CUDAOPS_ERROR_ARITHMETIC, "overflow");
}

/* The second half of the array cannot be read. */
TEST(the_cpu_reads_little_beyond_a_nan, ON_NONE)
{
    enum { N = 1 << 22 };
    float *x = mmap(nullptr, N * sizeof *x, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
          least;
    HOLDS(x != MAP_FAILED && mprotect(x + N / 2, N / 2 * sizeof *x, PROT_NONE) == 0);
    setenv("CUDAOPS_THREADS", "1", 1);
    OK(cudaops_open("cpu", &ctx));
    for (size_t at = N / 3, place; at; at /= 7) {
        x[at] = NAN;
        OK(cudaops_argmax(ctx, N, x, &place));
        OK(cudaops_min(ctx, N, x, &least));
        HOLDS(place == at && isnan(least));
    }
    munmap(x, N * sizeof *x);
}

TEST(no_elements, ON_ALL)
{
    const float *none = nullptr;
    const int64_t *no_integers = nullptr;
    float value = -1;
    int64_t integer = -1;
    size_t place = 0;
    cudaops_summary summary;
    OK(cudaops_add(ctx, 0, none, none, (float *)nullptr));
    OK(cudaops_copy(ctx, nullptr, nullptr, 0));
    OK(run_both_ways(builtin("sum_f32"), 0, CUDAOPS_ARGS(none, &value)));
    SAME(value, 0.0);
    HOLDS(cudaops_sum(ctx, 0, no_integers, &integer) == CUDAOPS_OK && integer == 0);
    GIVES(run_both_ways(builtin("min_f32"), 0, CUDAOPS_ARGS(none, &value)), CUDAOPS_ERROR_EMPTY,
          "no elements");
    HOLDS(isnan(value));
    HOLDS(cudaops_min(ctx, 0, no_integers, &integer) == CUDAOPS_ERROR_EMPTY && integer == INT64_MAX);
    HOLDS(cudaops_max(ctx, 0, no_integers, &integer) == CUDAOPS_ERROR_EMPTY && integer == INT64_MIN);
    HOLDS(cudaops_argmin(ctx, 0, none, &place) == CUDAOPS_ERROR_EMPTY && place == SIZE_MAX);
    HOLDS(cudaops_summarize(ctx, 0, none, &summary) == CUDAOPS_ERROR_EMPTY);
    HOLDS(same_real(summary.sum, 0) && isnan(summary.mean) && isnan(summary.variance) && isnan(summary.min) &&
          isnan(summary.max));
    OK(cudaops_summarize(ctx, 1, &(float){2}, &summary));
    HOLDS(summary.mean == 2 && isnan(summary.variance));
}

TEST(a_product_is_rounded_before_it_is_added, ON_EVERY)
{
    float a = 1 + 0x1p-12F, y = -(1 + 0x1p-11F);
    OK(run_both_ways(builtin("axpy_f32"), 1, CUDAOPS_ARGS(&a, &a, &y)));
    SAME(y, 0.0);
}

TEST(builtins_list_their_parameters, ON_NONE)
{
    size_t count, names = 0;
    const cudaops_parameter *list;
    const cudaops_kernel *kernel;
    OK(cudaops_kernel_parameters(builtin("axpy_i32"), &count, &list));
    HOLDS(count == 3 && strcmp(list[0].name, "a") == 0 && list[0].role == CUDAOPS_ROLE_SCALAR &&
          list[0].type == CUDAOPS_TYPE_I32);
    HOLDS(list[1].read && !list[1].written && list[2].role == CUDAOPS_ROLE_ARRAY && list[2].read &&
          list[2].written && list[2].size == 4);
    for (; cudaops_builtin_name(names); names++)
        cudaops_kernel_free((cudaops_kernel *)builtin(cudaops_builtin_name(names))); /* which does nothing */
    HOLDS(names == 62 && builtin("axpy_i32") == builtin("axpy_i32"));
    INVALID(cudaops_builtin("dot_i64", &kernel), "dot_i64");
    INVALID(cudaops_builtin("round_f64", &kernel), "no built-in");
    INVALID(cudaops_builtin(nullptr, &kernel), "name");
    INVALID(cudaops_kernel_parameters(nullptr, &count, &list), "kernel");
}
