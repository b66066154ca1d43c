/* What kernels compute: names, branches, faults and reductions. */
#include "exact.h"

TEST(names_that_mean_something_to_cuda_are_only_names, ON_FAST)
{
    float a = 1 + 0x1p-12F, c = 1 + 0x1p-11F, y = 1;
    OK(run_both_ways(compiled("float threadIdx, const float class[], float v0[]",
                              "float fault = threadIdx, slot = class; /* \" */ v0 = fault * fault - slot"),
                     1, CUDAOPS_ARGS(&a, &c, &y)));
    SAME(y, 0.0); /* and nothing is contracted */
}

TEST(a_branch_that_is_not_taken_cannot_fault, ON_FAST)
{
    const int a[] = {6, 7, INT32_MIN}, b[] = {3, 0, -1};
    const char *parameters = "const int a[], const int b[], int y[], int *s";
    int y[3] = {}, total;
    OK(run_both_ways(compiled(parameters, "y = (b > 0 ? a / b : 9) + (b > 0 && a % b == 0) + (b <= 0 || a << "
                                          "b > 99); s = sum(a / b, b > 0)"),
                     3, CUDAOPS_ARGS(a, b, y, &total)));
    HOLDS(y[0] == 3 && y[1] == 10 && y[2] == 10 && total == 2);
    GIVES(run_both_ways(compiled(parameters, "int unused = a / b; s = sum(b)"), 2,
                        CUDAOPS_ARGS(a, b, y, &total)),
          CUDAOPS_ERROR_ARITHMETIC, "zero");
    const cudaops_kernel *constant = compiled(parameters, "s = sum(1 << 40)");
    GIVES(run_both_ways(constant, 1, CUDAOPS_ARGS(a, b, y, &total)), CUDAOPS_ERROR_ARITHMETIC, "shift");
    OK(run_both_ways(constant, 0, CUDAOPS_ARGS(a, b, y, &total)));
}

/* x86 traps on the first, and glibc's answer to the second depends on the order. */
TEST(the_least_integer_over_minus_one_and_the_lesser_zero, ON_EACH_ISA)
{
    const char *const divisions[] = {"a = a / -1", "a = a % -1", "b = b / -1",
                                     "b = b % -1", "a = a / 0",  "b = b % 0"};
    for (size_t k = 0; k < COUNT_OF(divisions); k++)
        GIVES(run_both_ways(compiled("int32_t a[], int64_t b[]", divisions[k]), 1,
                            CUDAOPS_ARGS(&(int32_t){INT32_MIN}, &(int64_t){INT64_MIN})),
              CUDAOPS_ERROR_ARITHMETIC, "");
    double x[] = {0.0, -0.0}, least[2] = {1, 1}, most[2] = {1, 1};
    OK(run_both_ways(compiled("const double x[], double least[], double most[]",
                              "least = fmin(x, -x); most = fmax(x, -x)"),
                     2, CUDAOPS_ARGS(x, least, most)));
    for (int k = 0; k < 2; k++) {
        SAME(least[k], -0.0);
        SAME(most[k], 0.0);
    }
}

TEST(conditional_reductions_match_mpfr, ON_EACH_ISA)
{
    enum { N = 20011 };
    const cudaops_kernel *kernel =
        compiled("const double x[], const float w[], const bool keep[], float *sum, double *dot, float "
                 "*mean, double *variance, float *min, uint16_t *argmax",
                 "*sum = sum(x, keep); dot = dot(x, w, keep); mean = mean(x, keep); variance = variance(x, "
                 "keep); min = min(x, keep); argmax = argmax(x, keep)");
    double *x = ON_HOST(double, N), *kept = ON_HOST(double, N), *weights = ON_HOST(double, N), dot, variance;
    float *w = ON_HOST(float, N), sum, mean, min;
    bool *keep = ON_HOST(bool, N);
    uint64_t state = 8;
    for (int data = 0; data < DATA_KINDS; data++) {
        size_t count = 0, best = 0;
        uint16_t argmax;
        float least = INFINITY;
        random_fill(&state, (enum data)data, CUDAOPS_TYPE_F64, N, x);
        random_fill(&state, DATA_UNIFORM, CUDAOPS_TYPE_F32, N, w);
        for (size_t i = 0; i < N; i++) {
            if (!(keep[i] = !isnan(x[i]) && random_below(&state, 3)))
                continue;
            best = count == 0 || x[i] > x[best] || (x[i] == x[best] && signbit(x[best]) && !signbit(x[i]))
                       ? i
                       : best;
            least = (float)x[i] < least || ((float)x[i] == least && signbit(x[i])) ? (float)x[i] : least;
            kept[count] = x[i];
            weights[count++] = w[i];
        }
        OK(run_both_ways(kernel, N, CUDAOPS_ARGS(x, w, keep, &sum, &dot, &mean, &variance, &min, &argmax)));
        struct exact_results narrow = exact_results(count, kept, weights, true),
                             wide = exact_results(count, kept, weights, false);
        SAME(sum, narrow.sum);
        SAME(dot, wide.dot);
        SAME(mean, narrow.mean);
        SAME(variance, wide.variance);
        SAME(min, least);
        HOLDS(argmax == best);
    }
    memset(keep, 0, N);
    GIVES(
        run_both_ways(kernel, N, CUDAOPS_ARGS(x, w, keep, &sum, &dot, &mean, &variance, &min, &(uint16_t){})),
        CUDAOPS_ERROR_EMPTY, "condition");
    HOLDS(sum == 0 && isnan(mean) && isnan(variance) && isnan(min));
}

TEST(integer_reductions_of_every_width, ON_EACH_ISA)
{
    const uint64_t big[] = {UINT64_MAX, UINT64_MAX - 2, 1};
    const int64_t signed_big[] = {INT64_MIN, INT64_MAX, 5};
    const uint32_t u[] = {UINT32_MAX, 1, 2};
    const int8_t small[] = {-128, 127, -1};
    double mean, variance, squares, rounded;
    int64_t mixed, cancelled;
    uint64_t most;
    int8_t least, total;
    cudaops_accumulator acc = {};
    OK(run_both_ways(
        compiled("const uint64_t big[], const int64_t s[], const uint32_t u[], const int8_t small[], double "
                 "*mean, double *variance, double *squares, int64_t *mixed, int64_t *cancelled, uint64_t "
                 "*most, int8_t *least, int8_t *total, cudaops_accumulator *acc",
                 "mean = mean(big, i < 2); variance = variance(big, i < 2); squares = dot(big, big); mixed = "
                 "dot(u, small); cancelled = dot(s, (int64_t)-7); most = max(big); least = min(small); total "
                 "= sum(small); acc = dot(u, u)"),
        3,
        CUDAOPS_ARGS(big, signed_big, u, small, &mean, &variance, &squares, &mixed, &cancelled, &most, &least,
                     &total, &acc)));
    OK(cudaops_accumulator_round(ctx, &acc, &rounded));
    HOLDS(mean == 0x1p64 && variance == 2 && squares == 0x1p129 &&
          mixed == -128 * (int64_t)UINT32_MAX + 125 && cancelled == -28);
    HOLDS(most == UINT64_MAX && least == -128 && total == -2 &&
          rounded == (double)((uint64_t)UINT32_MAX * UINT32_MAX + 5));
    GIVES(
        run_both_ways(compiled("const int8_t x[], uint64_t *s", "s = sum(x)"), 3, CUDAOPS_ARGS(small, &most)),
        CUDAOPS_ERROR_ARITHMETIC, "does not fit");
    GIVES(run_both_ways(compiled("const int8_t x[], int8_t *s", "s = max(x + 1)"), 3,
                        CUDAOPS_ARGS(small, &total)),
          CUDAOPS_ERROR_ARITHMETIC, "does not fit");
}

/* Each term is both C and kernel text, and fits 64 bits. Only the first two are linear in i. */
#define INDEX_TERMS(X)                                                                                       \
    X(a + i * b)                                                                                             \
    X(-(b * (i - 7)) - i + a)                                                                                \
    X(a + i * i)                                                                                             \
    X(a + i * (n - 1 - i))                                                                                   \
    X(a + (i == n / 2) * b)
#define TERM_TEXT(term) "out = " #term,
#define TERM_VALUE(term) term,

TEST(a_map_of_the_index_is_refused_if_any_element_overflows, ON_EACH_ISA)
{
    enum { LONGEST = 1500 };
    const char *const bodies[] = {INDEX_TERMS(TERM_TEXT)};
    uint64_t state = 5;
    for (size_t k = 0; k < COUNT_OF(bodies); k++) {
        const cudaops_kernel *kernel = compiled("int64_t a, int64_t b, int64_t n, int32_t out[]", bodies[k]);
        for (int round = 0; round < 200; round++) {
            const int64_t n = 1 + (int64_t)random_below(&state, round % 2 ? 40 : LONGEST),
                          b = (int64_t)random_below(&state, 2001) - 1000, spacing = 1 + round % 3;
            int64_t a = 0, plain[LONGEST] = {}, least = INT64_MAX, most = INT64_MIN;
            for (int64_t i = 0; i < n; i++) {
                plain[i] = (int64_t[]){INDEX_TERMS(TERM_VALUE)}[k];
                least = plain[i] < least ? plain[i] : least;
                most = plain[i] > most ? plain[i] : most;
            }
            const bool fits = random_below(&state, 2);
            a = random_below(&state, 2) ? INT32_MAX - most + !fits : INT32_MIN - least - !fits;
            int32_t out[3 * LONGEST] = {};
            GIVES(cudaops_run(ctx, kernel, (size_t)n,
                              CUDAOPS_ARGS(&a, &b, &n, CUDAOPS_STRIDED(out, spacing * sizeof *out))),
                  fits ? CUDAOPS_OK : CUDAOPS_ERROR_ARITHMETIC, "");
            for (int64_t j = 0; fits && j < 3 * (int64_t)LONGEST; j++)
                HOLDS(out[j] == (j % spacing || j / spacing >= n ? 0 : a + plain[j / spacing]));
        }
    }
}

TEST(a_long_count_is_right_and_its_hidden_overflow_is_seen, ON_EACH_ISA)
{
    enum { N = (5 << 20) + 3 }; /* more than the cache holds */
    const int64_t step = INT64_MIN / (N - 1), unfit = step - 1, start = INT64_MAX;
    int64_t *out = ON_HOST(int64_t, N + 1) + 1;
    OK(cudaops_iota(ctx, N, start, step, out));
    for (int64_t i = 0; i < N; i++)
        HOLDS(out[i] == start + i * step);
    /* Only the last product overflows, and the sum would fit. */
    GIVES(cudaops_iota(ctx, N, start, unfit, out), CUDAOPS_ERROR_ARITHMETIC, "overflow");
}
