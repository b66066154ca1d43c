/* Host arrays take little memory on their way through the GPU. Some tests hold nearly all of the GPU's, so
 * this program runs after the others. */
#include "with_cuda.h"

#include <sys/resource.h>

static size_t free_on_the_gpu(void)
{
    size_t available, total;
    CUDA(cudaMemGetInfo(&available, &total));
    return available;
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

TEST(host_arrays_take_no_more_memory_as_they_grow, ON_CUDA)
{
    enum { SMALL = 1 << 26, ROWS = 1 << 10 };
    const size_t large = (size_t)10 * SMALL;
    float *x = malloc(large * sizeof *x), total, sums[ROWS];
    OK(cudaops_fill(NULL, large, 1.0F, x));
    long peak = 0;
    for (size_t n = SMALL; n <= large; n *= 10) {
        OK(cudaops_add(ctx, n, x, x, x));
        OK(cudaops_sum(ctx, n, x, &total));
        OK(cudaops_run_segments(ctx, builtin("sum_f32"), n, ROWS, CUDAOPS_ARG(NULL), CUDAOPS_ARGS(x, sums)));
        HOLDS(total == (n == SMALL ? 2.0F * SMALL : 22.0F * SMALL) && sums[ROWS - 1] * ROWS == 2 * (float)n);
        peak = peak ? peak : peak_kilobytes();
    }
    /* The input grew by 2.25 GiB. A thread or two may have joined, each with its 2 MiB stage. */
    printf("# peak host memory grew by %ld KiB\n", peak_kilobytes() - peak);
    HOLDS(peak_kilobytes() - peak < 64 << 10);
    free(x);
}

TEST(an_input_larger_than_the_free_device_memory, ON_CUDA)
{
    const size_t n = (size_t)1 << 29;
    void *held;
    float *x = malloc(n * sizeof *x), total;
    CUDA(cudaMalloc(&held, free_on_the_gpu() - n));
    HOLDS(free_on_the_gpu() <= n * sizeof *x / 4);
    OK(cudaops_fill(ctx, n, 1.5F, x));
    OK(cudaops_add(ctx, n, x, x, x));
    OK(cudaops_sum(ctx, n, x, &total));
    SAME(total, 3.0 * (double)n);
    free(x);
}

/* The pool may take all that is free before it gives up. */
TEST(asking_for_the_whole_card_is_no_memory_and_recovers, ON_CUDA)
{
    cudaops_device gpu;
    double total;
    OK(cudaops_device_of(ctx, &gpu));
    HOLDS(!cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, gpu.memory_bytes, 1) &&
          strstr(cudaops_last_error(), "out of memory"));
    OK(cudaops_sum(ctx, 3, ON_DEVICE(double, 3, ((const double[]){1, 2, 4})), &total));
    SAME(total, 7);
}

static cudaops_status count_task(cudaops_context *stream, size_t index, void *count)
{
    (void)stream, (void)index;
    __atomic_add_fetch((int *)count, 1, __ATOMIC_RELAXED);
    return CUDAOPS_OK;
}

/* Each of these needs scratch memory on the GPU. */
static void expect_of_cold_calls(cudaops_status status, const char *mentions)
{
    enum { N = 1 << 22, ROWS = 64 };
    float *x = ON_HOST(float, N), total = -1, sums[ROWS] = {-1};
    cudaops_context *stream = NULL;
    int tasks = 0;
    x[0] = 5;
    GIVES(cudaops_sum(ctx, N, x, &total), status, mentions);
    GIVES(cudaops_run_segments(ctx, builtin("sum_f32"), N, ROWS, CUDAOPS_ARG(NULL), CUDAOPS_ARGS(x, sums)),
          status, mentions);
    GIVES(cudaops_fanout(ctx, 4, 2, count_task, &tasks), status, mentions);
    GIVES(cudaops_stream_acquire(ctx, &stream), status, mentions);
    HOLDS(status == CUDAOPS_OK ? total == 5 && sums[0] == 5 && tasks == 4 : total == -1 && !tasks && !stream);
}

TEST(calls_on_a_full_card_give_no_memory_and_then_recover, ON_CUDA)
{
    void *held[1000];
    size_t count = 0;
    OK(cudaops_sum(ctx, 1, &(float){0}, &(float){0})); /* loads the kernel */
    for (size_t bytes = free_on_the_gpu(); bytes >= 4096; bytes /= 2)
        while (count < COUNT_OF(held) && cudaMalloc(&held[count], bytes) == cudaSuccess)
            count++;
    for (cudaops_context *pooled; cudaops_stream_acquire(ctx, &pooled) == CUDAOPS_OK;)
        continue;
    expect_of_cold_calls(CUDAOPS_ERROR_NO_MEMORY, "out of memory");
    HOLDS(!cudaops_alloc(ctx, CUDAOPS_MEMORY_MANAGED, 1 << 28, 1) &&
          strstr(cudaops_last_error(), "has free"));
    while (count)
        CUDA(cudaFree(held[--count]));
    expect_of_cold_calls(CUDAOPS_OK, "");
}
