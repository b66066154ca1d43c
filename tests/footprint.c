/* Host arrays take little memory on their way through the GPU. Some tests hold nearly all of the GPU's, so
 * this program runs after the others. */
#include "with_cuda.h"

#include <pthread.h>
#include <stdatomic.h>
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
    OK(cudaops_fill(nullptr, large, 1.0F, x));
    long peak = 0;
    for (size_t n = SMALL; n <= large; n *= 10) {
        OK(cudaops_add(ctx, n, x, x, x));
        OK(cudaops_sum(ctx, n, x, &total));
        OK(cudaops_run_segments(ctx, builtin("sum_f32"), n, ROWS, CUDAOPS_ARG(nullptr),
                                CUDAOPS_ARGS(x, sums)));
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

struct watch {
    atomic_size_t least_free;
    atomic_bool over;
};

static void *watch_free_memory(void *data)
{
    struct watch *watch = data;
    for (size_t available, total; !watch->over && cudaMemGetInfo(&available, &total) == cudaSuccess;)
        if (available < watch->least_free)
            watch->least_free = available;
    return nullptr;
}

/* Other processes could allocate nothing while it did. */
TEST(a_refused_allocation_takes_no_memory_even_for_a_moment, ON_CUDA)
{
    const size_t tenth = free_on_the_gpu() / 10;
    cudaops_context *stream = new_stream();
    void *held = cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, 4, tenth);
    struct watch watch = {SIZE_MAX, false};
    pthread_t watcher;
    HOLDS(held && pthread_create(&watcher, nullptr, watch_free_memory, &watch) == 0);
    while (watch.least_free == SIZE_MAX)
        continue;
    for (int k = 0; k < 6; k++)
        HOLDS(!cudaops_alloc(k % 2 ? stream : ctx, k < 4 ? CUDAOPS_MEMORY_DEVICE : CUDAOPS_MEMORY_MANAGED, 7,
                             tenth) &&
              strstr(cudaops_last_error(), k < 4 ? "out of memory" : "has free"));
    watch.over = true;
    pthread_join(watcher, nullptr);
    EXPECT(watch.least_free > 5 * tenth, "free memory fell from %zu to %zu", 6 * tenth,
           (size_t)watch.least_free);

    double total;
    OK(cudaops_sum(ctx, 3, ON_DEVICE(double, 3, ((const double[]){1, 2, 4})), &total));
    SAME(total, 7);
}

static void use_and_free(cudaops_context *on, size_t n)
{
    float *x = cudaops_alloc(on, CUDAOPS_MEMORY_DEVICE, n, sizeof *x);
    EXPECT(x, "%s", cudaops_last_error());
    OK(cudaops_fill(on, n, 1.0F, x));
    OK(cudaops_free(on, x));
}

TEST(memory_that_is_idle_in_a_pool_can_be_allocated, ON_CUDA)
{
    const size_t before = free_on_the_gpu(), n = before / 4 * 3 / sizeof(float);
    cudaops_context *stream = new_stream();
    for (int k = 0; k < 3; k++) /* ours, whose frees are still queued */
        use_and_free(stream, n);
    OK(cudaops_wait(stream));

    cudaMemPool_t theirs;
    CUDA(cudaDeviceGetDefaultMemPool(&theirs, 0));
    CUDA(cudaMemPoolSetAttribute(theirs, cudaMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    for (int queued = 0; queued < 2; queued++) {
        void *idle;
        CUDA(cudaMallocAsync(&idle, before / 2, nullptr));
        CUDA(cudaFreeAsync(idle, nullptr));
        CUDA(cudaDeviceSynchronize());
        HOLDS(free_on_the_gpu() < n * sizeof(float));
        use_and_free(queued ? stream : ctx, n);
        OK(cudaops_wait(stream));
        HOLDS(free_on_the_gpu() > before / 2);
    }
}

static cudaops_status count_task(cudaops_context *, size_t, void *count)
{
    __atomic_add_fetch((int *)count, 1, __ATOMIC_RELAXED);
    return CUDAOPS_OK;
}

/* Each of these needs scratch memory on the GPU. */
static void expect_of_cold_calls(cudaops_status status, const char *mentions)
{
    enum { N = 1 << 22, ROWS = 64 };
    float *x = ON_HOST(float, N), total = -1, sums[ROWS] = {-1};
    cudaops_context *stream = nullptr;
    int tasks = 0;
    x[0] = 5;
    GIVES(cudaops_sum(ctx, N, x, &total), status, mentions);
    GIVES(cudaops_run_segments(ctx, builtin("sum_f32"), N, ROWS, CUDAOPS_ARG(nullptr), CUDAOPS_ARGS(x, sums)),
          status, mentions);
    GIVES(cudaops_fanout(ctx, 4, 2, count_task, &tasks), status, mentions);
    GIVES(cudaops_stream_acquire(ctx, &stream), status, mentions);
    HOLDS(status == CUDAOPS_OK ? total == 5 && sums[0] == 5 && tasks == 4 : total == -1 && !tasks && !stream);
}

TEST(calls_on_a_full_card_give_no_memory_and_then_recover, ON_CUDA)
{
    void *held[1000];
    size_t count = 0;
    OK(cudaops_sum(ctx, 1, &(float){}, &(float){})); /* loads the kernel */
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
