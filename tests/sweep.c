/* The sweep of `cudaops verify` on each back end, proof that it can fail, and counts past 32 bits. */
#include "harness.h"

#include "../tools/sweep.h"

TEST(every_builtin_matches_the_reference, ON_EACH_ISA | ON_AUTO)
{
    struct sweep sweep = {.choices = NO_CHOICES, .report = stderr};
    sweep.choices.device = device;
    sweep.choices.seed = strcmp(device, "auto") == 0 ? 2 : 1;
    OK(sweep_run(&sweep));
    EXPECT(sweep.failed == 0 && sweep.passed > 10000, "%zu cases failed and %zu passed", sweep.failed,
           sweep.passed);
}

/* Returns the report. */
static char *sweep_planted(struct sweep *sweep)
{
    char *report;
    size_t size;
    sweep->report = open_memstream(&report, &size);
    sweep->choices.device = device;
    sweep->passed = sweep->failed = 0;
    OK(sweep_run(sweep));
    fclose(sweep->report);
    return report;
}

TEST(planted_kernels_are_caught_and_can_be_repeated, ON_FAST)
{
    static const struct {
        const char *builtin, *parameters, *body;
    } plants[] = {
        {"sum_f32", "const float x[], float *out", "out = sum(x, i != 8192)"},
        {"axpy_f64", "double a, const double x[], double y[]", "y = fma(a, x, y)"},
        {"dot_f32", "const float x[], const float y[], float *out", "out = sum(x * y)"},
        {"max_f64", "const double x[], double *out", "out = max(x, !isnan(x))"},
        {"add_i32", "const int x[], const int y[], int out[]", "out = (int64_t)x + y > INT_MAX ? 0 : x + y"},
        {"sub_f32", "float x[], const float y[], float out[]", "out = x - y; x = 0"},
    };
    for (size_t k = 0; k < COUNT_OF(plants); k++) {
        struct sweep sweep = {.choices = NO_CHOICES,
                              .planted = compiled(plants[k].parameters, plants[k].body)};
        sweep.choices.op = plants[k].builtin;
        char *report = sweep_planted(&sweep);
        const char *repeat = strstr(report, "--case ");
        EXPECT(sweep.failed > 0 && repeat, "the sweep missed \"%s\"", plants[k].body);

        sweep.choices.op = nullptr;
        sweep.choices.only_case = strtoll(repeat + strlen("--case "), nullptr, 10);
        char *again = sweep_planted(&sweep);
        HOLDS(sweep.failed == 1 && sweep.passed == 0 && strncmp(report, again, strlen(again)) == 0);
        free(report);
        free(again);
    }
}

static const size_t past_32_bits = (size_t)((UINT64_C(1) << 32) + 5);

static void *huge_array(size_t size)
{
    cudaops_device opened;
    OK(cudaops_device_of(ctx, &opened));
    void *p = SIZE_MAX > UINT32_MAX && past_32_bits * size < opened.memory_bytes / 2
                  ? cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, past_32_bits, size)
                  : nullptr;
    if (!p)
        skip("too little memory for 2^32 elements");
    return p;
}

TEST(a_kernel_sums_bytes_past_32_bits, ON_FAST)
{
    uint8_t *x = huge_array(1);
    uint64_t total, place;
    OK(cudaops_run(ctx, compiled("uint8_t x[]", "x = 1"), past_32_bits, CUDAOPS_ARGS(x)));
    OK(cudaops_run(ctx,
                   compiled("const uint8_t x[], uint64_t *total, uint64_t *place",
                            "total = sum(x); place = argmax(x + (i >= 4294967298))"),
                   past_32_bits, CUDAOPS_ARGS(x, &total, &place)));
    HOLDS(total == 4294967301 && place == 4294967298);
    OK(cudaops_free(ctx, x));
}

TEST(builtins_count_past_32_bits, ON_FAST)
{
    const size_t n = past_32_bits;
    float *x = huge_array(sizeof *x), total;
    cudaops_context *stream = new_stream();
    cudaops_summary summary;
    size_t place;
    OK(cudaops_fill(ctx, n, 0.5F, x));
    OK(cudaops_add(ctx, n, x, x, x));
    OK(cudaops_fill(ctx, 1, 1020.0F, x + n - 2));
    OK(cudaops_argmax(ctx, n, x, &place));
    OK(cudaops_summarize(ctx, n, x, &summary));
    HOLDS(place == n - 2 && summary.sum == 0x1p32 + 1024 && summary.min == 1 && summary.max == 1020);
    SAME(summary.variance, 1019.0 * 1019 / (double)n);

    OK(cudaops_set_launch(stream, CUDAOPS_STRATEGY_SHARED_TREE, 1000, 333));
    OK(cudaops_sum(stream, n, x, &total));
    SAME(total, 0x1p32F + 1024);
    OK(cudaops_set_launch(stream, CUDAOPS_STRATEGY_PER_ELEMENT, 0, 1000));
    OK(cudaops_scale(stream, n, 2.0F, x, x));
    OK(cudaops_sum(stream, n, x, &total));
    SAME(total, 0x1p33F + 2048);
    OK(cudaops_free(ctx, x));
}

/* Terms whose pieces are all ones fill a cell of the GPU's tables, and a digit, as fast as any can. */
TEST(long_sums_of_full_mantissas_carry_in_time, ON_FAST)
{
    const size_t n = (size_t)1 << (on_gpu() && SIZE_MAX > UINT32_MAX ? 35 : 27);
    const float f = -0x1.fffffep8F;
    const double d = 0x1.fffffffffffffp0;
    double sums[5];
    OK(cudaops_run(ctx,
                   compiled("float f, double d, double *a, double *b, double *c, double *e, double *v",
                            "a = sum(f); b = sum(d); c = dot(f, -f); e = dot(d, d); v = variance(f)"),
                   n, CUDAOPS_ARGS(&f, &d, &sums[0], &sums[1], &sums[2], &sums[3], &sums[4])));
    SAME(sums[0], (double)f * (double)n);
    SAME(sums[1], d * (double)n);
    SAME(sums[2], -(double)f * f * (double)n);
    SAME(sums[3], d * d * (double)n);
    SAME(sums[4], 0.0);
}
