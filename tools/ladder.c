/* cudaops bench ladder: the sum of the cubes of digits, on each rung. */
#include "commands.h"
#include "random.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct rung {
    cudaops_strategy strategy;
    unsigned blocks, threads;
} rungs[] = {
    {CUDAOPS_STRATEGY_SERIAL, 1, 1},           {CUDAOPS_STRATEGY_CHUNKED, 1, 1024},
    {CUDAOPS_STRATEGY_INTERLEAVED, 1, 1024},   {CUDAOPS_STRATEGY_INTERLEAVED, 32, 256},
    {CUDAOPS_STRATEGY_SHARED_SERIAL, 32, 256}, {CUDAOPS_STRATEGY_SHARED_TREE, 32, 256},
    {CUDAOPS_STRATEGY_WARP_SHUFFLE, 32, 256},  {CUDAOPS_STRATEGY_TUNED, 0, 0},
};
enum { RUNGS = sizeof rungs / sizeof *rungs, BAR = 32 };

struct climb {
    cudaops_context *stream;
    size_t n;
    int32_t *x;
    int64_t expected, total;
    double seconds[RUNGS], spans[RUNGS];
};

static void sum(void *data)
{
    struct climb *climb = data;
    require(cudaops_sum_cubes(climb->stream, climb->n, climb->x, &climb->total));
}

static void make_input(struct climb *climb)
{
    int32_t *digits = calloc(climb->n + 1, sizeof *digits);
    climb->x = cudaops_alloc(climb->stream, CUDAOPS_MEMORY_DEVICE, climb->n, sizeof *digits);
    if (!digits || !climb->x)
        errx(EXIT_TROUBLE, "cannot allocate %zu integers; lower --size", climb->n);
    random_fill(&(uint64_t){1}, DATA_DIGITS, CUDAOPS_TYPE_I32, climb->n, digits);
    for (size_t i = 0; i < climb->n; i++)
        climb->expected += (int64_t)digits[i] * digits[i] * digits[i];
    require(cudaops_copy(climb->stream, climb->x, digits, climb->n * sizeof *digits));
    free(digits);
}

static void print_json(const struct climb *climb, const cudaops_device *device)
{
    printf("{\"device\": \"%s\", \"n\": %zu, \"results\": [", device->id, climb->n);
    for (int r = 0; r < RUNGS; r++) {
        printf("%s\n  {\"strategy\": \"%s\", \"blocks\": %u, \"threads\": %u, \"seconds\": %.6g, "
               "\"span_seconds\": ",
               r ? "," : "", strategy_names[rungs[r].strategy], rungs[r].blocks, rungs[r].threads,
               climb->seconds[r]);
        printf(device->gpu >= 0 ? "%.6g}" : "null}", climb->spans[r]);
    }
    puts("\n]}");
}

static void print_table(const struct climb *climb, const cudaops_device *device)
{
    double slowest = 0, fastest = INFINITY;
    for (int r = 0; r < RUNGS; r++) {
        slowest = fmax(slowest, climb->seconds[r]);
        fastest = fmin(fastest, climb->seconds[r]);
    }
    printf("%s, %s: the sum of the cubes of %zu digits\n%s\n\n%-14s %10s %11s %11s  time, on a log scale\n",
           device->id, device->name, climb->n,
           device->gpu >= 0 ? "The span runs from the first block's start to the last block's end."
                            : "The CPU runs every rung the same way, and has no blocks to span.",
           "strategy", "shape", "call (us)", "span (us)");
    for (int r = 0; r < RUNGS; r++) {
        char shape[32], span[32];
        snprintf(shape, sizeof shape, rungs[r].threads ? "%u x %u" : "its own", rungs[r].blocks,
                 rungs[r].threads);
        snprintf(span, sizeof span, device->gpu >= 0 ? "%.1f" : "-", climb->spans[r] * 1e6);
        printf("%-14s %10s %11.1f %11s  ", strategy_names[rungs[r].strategy], shape, climb->seconds[r] * 1e6,
               span);
        for (long k = lround(BAR * log(2 * climb->seconds[r] / fastest) / log(2 * slowest / fastest)); k > 0;
             k--)
            putchar('#');
        putchar('\n');
    }
}

int command_ladder(const struct choices *choices)
{
    cudaops_device device;
    cudaops_context *ctx = open_chosen(choices, &device);
    struct climb climb = {.n = choices->size == ANY ? 1 << 20 : (size_t)choices->size};
    require(cudaops_stream_acquire(ctx, &climb.stream));
    make_input(&climb);

    for (int r = 0; r < RUNGS; r++) {
        require(cudaops_set_launch(climb.stream, rungs[r].strategy, rungs[r].blocks, rungs[r].threads));
        climb.total = -1;
        sum(&climb);
        if (climb.total != climb.expected)
            errx(EXIT_MISMATCH, "%s gave %lld, not %lld", strategy_names[rungs[r].strategy],
                 (long long)climb.total, (long long)climb.expected);
        climb.seconds[r] = median_seconds(sum, &climb);
        if (device.gpu >= 0) {
            require(cudaops_span_start(climb.stream));
            sum(&climb);
            require(cudaops_span_stop(climb.stream, &climb.spans[r]));
        }
    }
    (choices->json ? print_json : print_table)(&climb, &device);
    require(cudaops_free(climb.stream, climb.x));
    require(cudaops_close(climb.stream));
    require(cudaops_close(ctx));
    return 0;
}
