/* Float sums, dot products, means and variances are the exact value, rounded once. */
#include "exact.h"

#include <float.h>
#include <stdckdint.h>

/* x and y hold values of the type. */
static void check_against_mpfr(size_t n, const double *x, const double *y, bool single)
{
    struct exact_results expected = exact_results(n, x, y, single), wide = exact_results(n, x, y, false);
    cudaops_summary s;
    if (single) {
        float *narrow = malloc((2 * n + 1) * sizeof *narrow), sum, dot;
        for (size_t i = 0; i < n; i++) {
            narrow[i] = (float)x[i];
            narrow[n + i] = (float)y[i];
        }
        OK(run_both_ways(builtin("sum_f32"), n, CUDAOPS_ARGS(narrow, &sum)));
        OK(run_both_ways(builtin("dot_f32"), n, CUDAOPS_ARGS(narrow, narrow + n, &dot)));
        OK(run_both_ways(builtin("summarize_f32"), n,
                         CUDAOPS_ARGS(narrow, &s.sum, &s.mean, &s.variance, &s.min, &s.max)));
        SAME(sum, expected.sum);
        SAME(dot, expected.dot);
        free(narrow);
    } else {
        double sum, dot;
        OK(run_both_ways(builtin("sum_f64"), n, CUDAOPS_ARGS(x, &sum)));
        OK(run_both_ways(builtin("dot_f64"), n, CUDAOPS_ARGS(x, y, &dot)));
        OK(run_both_ways(builtin("summarize_f64"), n,
                         CUDAOPS_ARGS(x, &s.sum, &s.mean, &s.variance, &s.min, &s.max)));
        SAME(sum, expected.sum);
        SAME(dot, expected.dot);
    }
    SAME(s.sum, wide.sum);
    SAME(s.mean, wide.mean);
    SAME(s.variance, wide.variance);
}

static void draw(uint64_t *state, enum data data, bool single, size_t n, double *out)
{
    float *narrow = malloc(n * sizeof *narrow);
    random_fill(state, data, single ? CUDAOPS_TYPE_F32 : CUDAOPS_TYPE_F64, n, single ? (void *)narrow : out);
    for (size_t i = 0; i < n && single; i++)
        out[i] = narrow[i];
    free(narrow);
}

TEST(random_data_matches_mpfr, ON_EACH_ISA | ON_REFERENCE)
{
    static const size_t sizes[] = {1, 2, 3, 7, 16, 100, 513, 9001};
    double *x = ON_HOST(double, 9001), *y = ON_HOST(double, 9001);
    uint64_t state = 1;
    for (int single = 0; single < 2; single++)
        for (int data = 0; data < DATA_KINDS; data++)
            for (size_t s = 0; s < COUNT_OF(sizes); s++) {
                draw(&state, (enum data)data, single, sizes[s], x);
                draw(&state, (enum data)random_below(&state, DATA_KINDS), single, sizes[s], y);
                check_against_mpfr(sizes[s], x, y, single);
            }
}

/* The fast paths assume a limited spread of exponents, and must notice each one that is just beyond it. */
TEST(every_spread_of_exponents_matches_mpfr, ON_EACH_ISA)
{
    enum { N = 1100 };
    double x[N];
    uint64_t state = 2;
    for (int single = 0; single < 2; single++)
        for (int spread = 0; spread < 120; spread += 1 + spread / 60) {
            int top = (int)random_below(&state, single ? 250 : 2070) - (single ? 123 : 1047);
            draw(&state, DATA_UNIFORM, single, N, x);
            for (size_t i = 0; i < N; i++) {
                x[i] = ldexp(copysign(1, spread % 2 ? x[i] : 1) - x[i] / 4,
                             top - 1 - (i % 97 == 50 ? spread : 0));
                x[i] = single ? (float)x[i] : x[i];
            }
            check_against_mpfr(N, x, x, single);
        }
}

/* The CPU bounds f32 products by their factors' exponents: tightly for mantissas just under 1.5, and loosely
 * for subnormals, or where a zero hides a huge factor. */
TEST(f32_products_across_the_exponent_range_match_mpfr, ON_EACH_ISA)
{
    enum { N = 43 };
    static const double mantissas[] = {1, 1.49, 1.999};
    double x[N], y[N];
    uint64_t state = 7;
    for (int a = 127; a >= -149; a -= 12)
        for (int b = 127; b >= -149; b -= 23)
            for (size_t m = 0; m < COUNT_OF(mantissas); m++) {
                for (size_t i = 0; i < N; i++) {
                    x[i] = (float)ldexp(mantissas[m] + ldexp((double)random_below(&state, 999), -23), a);
                    y[i] = (float)ldexp(i % 3 ? mantissas[m] : -mantissas[m], b);
                }
                check_against_mpfr(N, x, y, true);
                x[random_below(&state, N)] = y[N - 1] = 0;
                x[N - 1] = FLT_MAX;
                check_against_mpfr(N, x, y, true);
            }
}

/* The GPU's registers hold terms near the size of those before, so these keep outgrowing them. */
TEST(growing_terms_and_outliers_match_mpfr, ON_FAST)
{
    enum { N = 300000 };
    double *x = ON_HOST(double, N);
    uint64_t state = 4;
    for (size_t period = 2500; period < N; period *= 10) {
        draw(&state, DATA_UNIFORM, true, N, x);
        for (size_t i = 0; i < N; i++)
            x[i] = ldexp(x[i], (int)(i % period * 40 / period) + (i % 9973 ? 0 : 12));
        check_against_mpfr(N, x, x, true);
    }
}

/* The GPU rounds from doubles, which it scales where the sums or their squares would leave their range. */
TEST(every_magnitude_matches_mpfr, ON_FAST)
{
    double x[5];
    uint64_t state = 5;
    for (int exponent = -1080; exponent <= 1024; exponent += 2) {
        draw(&state, DATA_UNIFORM, false, COUNT_OF(x), x);
        for (size_t i = 0; i < COUNT_OF(x); i++)
            x[i] = ldexp(x[i], exponent - (i == 0 ? (int)random_below(&state, 1200) : 0));
        check_against_mpfr(COUNT_OF(x), x, x, false);
    }
}

/* After a tile of scattered exponents, the GPU adds the next ones another way. */
TEST(scattered_stretches_of_a_long_array_match_the_cpu, ON_CUDA)
{
    enum { N = 5000011, STRETCH = 700001 };
    const float planted[][2] = {{1, 2}, {INFINITY, 2}, {1, -INFINITY}, {INFINITY, -INFINITY}, {NAN, 2}};
    const cudaops_kernel *kernel = compiled("const float x[], double *s, double *q, double *v",
                                            "s = sum(x); q = dot(x, x); v = variance(x)");
    float *x = ON_HOST(float, N);
    cudaops_context *cpu;
    uint64_t state = 6;
    OK(cudaops_open("cpu", &cpu));
    for (size_t at = 0; at < N; at += STRETCH)
        random_fill(&state, at / STRETCH % 3 == 2 ? DATA_UNIFORM : DATA_WIDE, CUDAOPS_TYPE_F32,
                    N - at < STRETCH ? N - at : STRETCH, x + at);
    for (size_t k = 0; k < COUNT_OF(planted); k++) {
        double found[3], expected[3];
        memcpy(x + N - STRETCH, planted[k], sizeof planted[k]);
        OK(run_both_ways(kernel, N, CUDAOPS_ARGS(x, found, found + 1, found + 2)));
        OK(cudaops_run(cpu, kernel, N, CUDAOPS_ARGS(x, expected, expected + 1, expected + 2)));
        for (int r = 0; r < 3; r++)
            SAME(found[r], expected[r]);
    }
    OK(cudaops_close(cpu));
}

/* A value, half a unit in its last place, and a nudge from far below: the last decides the rounding. */
TEST(ties_and_the_edges_of_the_range_round_correctly, ON_EACH_ISA | ON_REFERENCE)
{
    for (int single = 0; single < 2; single++) {
        double most = single ? FLT_MAX : DBL_MAX, least = single ? FLT_TRUE_MIN : DBL_TRUE_MIN,
               normal = single ? FLT_MIN : DBL_MIN;
        double epsilon = single ? FLT_EPSILON : DBL_EPSILON;
        const double values[] = {1,        1 + epsilon, 2 - epsilon, most,
                                 most / 2, 4 * normal,  0x1p31,      0x1p32 * (1 + epsilon)};
        for (size_t v = 0; v < COUNT_OF(values); v++)
            for (int variant = 0; variant < 12; variant++) {
                double sign = variant % 2 ? -1 : 1,
                       half = ldexp(epsilon, ilogb(values[v]) - 1) * (variant / 2 % 2 ? -1 : 1);
                const double x[] = {most, sign * values[v], sign * half,
                                    variant < 4   ? -least
                                    : variant < 8 ? 0
                                                  : least,
                                    -most},
                             ones[] = {1, 1, 1, 1, 1};
                check_against_mpfr(COUNT_OF(x), x, ones, single);
                check_against_mpfr(3, x + 1, ones, single);
            }
        /* Products that are below the least subnormal, or above the greatest number. */
        check_against_mpfr(1, (const double[]){least}, (const double[]){0.5}, single);
        check_against_mpfr(2, (const double[]){least, least}, (const double[]){-0.5, -least}, single);
        check_against_mpfr(3, (const double[]){most, -most, 1}, (const double[]){most, most, least}, single);
        check_against_mpfr(2, (const double[]){-least, 0}, (const double[]){least, 0}, single);
    }
}

TEST(nan_and_infinities_in_every_place, ON_EACH_ISA | ON_REFERENCE)
{
    static const double values[] = {NAN, INFINITY, -INFINITY, -0.0, 3};
    for (int single = 0; single < 2; single++)
        for (size_t a = 0; a < COUNT_OF(values); a++)
            for (size_t b = 0; b < COUNT_OF(values); b++) {
                check_against_mpfr(2, (const double[]){values[a], values[b]}, (const double[]){2, -1},
                                   single);
                check_against_mpfr(1, &values[a], &values[b], single);
                /* Enough terms for the vector loops. */
                const double x[20] = {1, 2, [9] = values[a]}, y[20] = {3, 4, [9] = values[b]};
                check_against_mpfr(COUNT_OF(x), x, y, single);
            }
}

TEST(sums_that_stall_or_cancel_elsewhere, ON_ALL)
{
    enum { ONES = 3 << 23 };
    float *ones = ON_DEVICE(float, ONES, nullptr), count;
    OK(cudaops_fill(ctx, ONES, 1.0F, ones));
    OK(cudaops_sum(ctx, ONES, ones, &count));
    SAME(count, 25165824);

    const double cancelling[] = {1e30, 0.1, -1e30}, close[] = {1e9 + 1, 1e9 + 2, 1e9 + 3};
    cudaops_summary summary;
    OK(cudaops_summarize(ctx, 3, cancelling, &summary));
    SAME(summary.sum, 0.1);
    OK(cudaops_summarize(ctx, 3, close, &summary));
    SAME(summary.variance, 1);
}

TEST(accumulators_merge_in_any_split_to_the_same_words, ON_ALL)
{
    enum { N = 3000 };
    double x[N], y[N], rounded;
    float narrow;
    uint64_t state = 3;
    for (int data = 0; data < DATA_KINDS; data++) {
        random_fill(&state, (enum data)data, CUDAOPS_TYPE_F64, N, x);
        random_fill(&state, (enum data)data, CUDAOPS_TYPE_F64, N, y);
        cudaops_accumulator whole = {}, merged = {}, added = {}, tidied = {};
        OK(cudaops_accumulate_dot(ctx, N, x, y, &whole));
        for (size_t start = 0, length; start < N; start += length) {
            cudaops_accumulator part = {};
            length = random_below(&state, N - start + 1);
            OK(run_both_ways(builtin("accumulate_dot_f64"), length,
                             CUDAOPS_ARGS(x + start, y + start, &part)));
            cudaops_accumulator_merge(&merged, &part);
            for (int k = 0; k < CUDAOPS_ACCUMULATOR_WORDS; k++)
                added.words[k] += part.words[k];
        }
        cudaops_accumulator_merge(&tidied, &added);
        HOLDS(memcmp(&whole, &merged, sizeof whole) == 0 && memcmp(&whole, &tidied, sizeof whole) == 0);
        OK(cudaops_accumulator_round(ctx, &added, &rounded));
        OK(cudaops_accumulator_round(ctx, ON_DEVICE(cudaops_accumulator, 1, &added), &narrow));
        SAME(rounded, exact_results(N, x, y, false).dot);
        SAME(narrow, exact_results(N, x, y, true).dot);
    }
}

TEST(a_billion_accumulators_add_word_by_word, ON_ALL)
{
    const double values[] = {-0x1.fffffffffffffp+63, 0x1.fffffffffffffp-1000, INFINITY, NAN};
    for (size_t v = 0; v < COUNT_OF(values); v++) {
        cudaops_accumulator acc = {};
        double rounded;
        OK(cudaops_accumulate(ctx, 1, &values[v], &acc));
        for (int k = 0; k < CUDAOPS_ACCUMULATOR_WORDS; k++)
            HOLDS(!ckd_mul(&acc.words[k], acc.words[k], 1 << 30));
        OK(cudaops_accumulator_round(ctx, &acc, &rounded));
        SAME(rounded, values[v] * 0x1p30);
        OK(cudaops_accumulate(ctx, 1, (&(double){-values[v] * 0x1p29}), &acc));
        OK(cudaops_accumulator_round(ctx, &acc, &rounded));
        SAME(rounded, values[v] * 0x1p30 - values[v] * 0x1p29);
    }
}

/* Users store these words, so their meaning may never change. */
TEST(the_accumulator_has_its_documented_layout, ON_ALL)
{
    static const struct {
        double value;
        cudaops_accumulator words;
    } saved[] = {
        {0, {{0}}},
        {1, {{[68] = 1}}},
        {-0x100000002.8p0, {{[67] = -INT64_C(0x80000000), -2, -1}}},
        {DBL_TRUE_MIN, {{[34] = 1 << 14}}},
        {NAN, {{[137] = 1}}},
        {INFINITY, {{[138] = 1}}},
        {-INFINITY, {{[139] = 1}}},
    };
    for (size_t k = 0; k < COUNT_OF(saved); k++) {
        cudaops_accumulator acc = {};
        double rounded;
        OK(cudaops_accumulate(ctx, 1, &saved[k].value, &acc));
        HOLDS(memcmp(&acc, &saved[k].words, sizeof acc) == 0);
        OK(cudaops_accumulator_round(ctx, &saved[k].words, &rounded));
        SAME(rounded, saved[k].value);
    }
}
