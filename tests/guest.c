/* Beside a program that uses CUDA itself: its streams, errors and context. */
#include "with_cuda.h"

#include "../cuda/test_kernels.h"

#include <pthread.h>
#include <unistd.h>

TEST(a_blocking_call_follows_both_default_streams, ON_CUDA)
{
    enum { N = 1 << 20 };
    const cudaStream_t streams[] = {cudaStreamLegacy, cudaStreamPerThread};
    float *host = ON_HOST(float, N), value = 0, found;
    cudaops_context *cpu;
    OK(cudaops_open("cpu", &cpu));
    for (int kind = 0; kind < MEMORY_MALLOC; kind++) {
        float *x = memory_of(kind, N * sizeof *x, nullptr);
        for (int way = 0; way < 16; way++) {
            launch_slow_write(streams[way % 2], x + N - 1, ++value);
            if (way / 2 % 4 == 0)
                OK(cudaops_sum(ctx, N, x, &found));
            else if (way / 2 % 4 == 1)
                OK(cudaops_sum(cpu, N, x, &found));
            else if (way / 2 % 4 == 2)
                OK(cudaops_copy(ctx, &found, x + N - 1, sizeof found));
            else
                found = cudaops_scale(ctx, N, 1.0F, x, host) == CUDAOPS_OK
                            ? host[N - 1]
                            : NAN; /* on other threads' streams */
            SAME(found, value);
        }
    }
    OK(cudaops_close(cpu));
}

TEST(a_wrapped_stream_queues_behind_the_callers_work, ON_CUDA)
{
    cudaStream_t native = own_stream();
    cudaops_context *stream;
    int *released = memory_of(CUDAOPS_MEMORY_PINNED, sizeof *released, nullptr);
    float *x = ON_DEVICE(float, 2, nullptr),
          *result = memory_of(CUDAOPS_MEMORY_PINNED, sizeof *result, nullptr);
    OK(cudaops_stream_wrap(ctx, native, &stream));
    HOLDS(cudaops_stream_native(stream) == native);
    OK(cudaops_sum(stream, 2, x, result)); /* loading a kernel may wait for the GPU */
    launch_slow_write(native, x, 1);

    launch_hold(native, released);
    launch_slow_write(native, x, 5);
    OK(cudaops_sum(stream, 2, x, result));
    HOLDS(cudaStreamQuery(native) == cudaErrorNotReady && *result == 0);
    __atomic_store_n(released, 1, __ATOMIC_SEQ_CST);
    OK(cudaops_close(stream));
    SAME(*result, 5);
    CUDA(cudaStreamDestroy(native)); /* it is still the caller's */
}

TEST(batches_queue_far_ahead_of_a_slow_stream, ON_CUDA)
{
    enum { CALLS = 200 };
    cudaops_context *stream = new_stream();
    float *x = ON_DEVICE(float, CALLS, nullptr), *sums = ON_DEVICE(float, 2UL * CALLS, nullptr);
    OK(cudaops_fill(ctx, CALLS, 1.0F, x));
    for (size_t call = 0; call < CALLS; call++) {
        const cudaops_arg tasks[] = {CUDAOPS_ARG(x), CUDAOPS_ARG(sums + 2 * call), CUDAOPS_ARG(x + call),
                                     CUDAOPS_ARG(sums + 2 * call + 1)};
        if (call % 4 == 0)
            launch_slow_write(cudaops_stream_native(stream), x, 1);
        OK(cudaops_run_batch(stream, builtin("sum_f32"), 2, (const size_t[]){call, CALLS - call}, 2, tasks));
    }
    OK(cudaops_wait(stream));
    for (size_t call = 0; call < CALLS; call++) {
        SAME(fetch(sums + 2 * call), call);
        SAME(fetch(sums + 2 * call + 1), CALLS - call);
    }
}

/* Any call that allocated from the driver, or waited for the whole device, would never return. */
TEST(warm_calls_pass_a_held_stream, ON_CUDA)
{
    enum { N = 5000 };
    cudaops_context *stream = new_stream();
    int *released = memory_of(CUDAOPS_MEMORY_PINNED, sizeof *released, nullptr);
    float *x = ON_DEVICE(float, N, nullptr), *host = ON_HOST(float, N), total;
    for (int call = -1; call < 1000; call++) {
        if (call == 0)
            launch_hold(own_stream(), released);
        float *y = cudaops_alloc(stream, CUDAOPS_MEMORY_DEVICE, N, sizeof *y);
        OK(cudaops_fill(stream, N, (float)call, y));
        OK(cudaops_copy(stream, host, y, N * sizeof *y));
        OK(cudaops_free(stream, y));
        OK(cudaops_scale(ctx, N, 2.0F, host, x));
        OK(cudaops_sum(ctx, N, x, &total));
        SAME(total, 2 * call * N);
    }
    __atomic_store_n(released, 1, __ATOMIC_SEQ_CST);
    CUDA(cudaDeviceSynchronize());
}

static void *do_cold_work(void *unused)
{
    double *x = cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, 10, sizeof *x), total;
    OK(cudaops_fill(ctx, 10, 1.0, x));
    OK(cudaops_sum(ctx, 10, x, &total));
    SAME(total, 10);
    OK(cudaops_free(ctx, x));
    return unused;
}

static void on_another_thread(void *(*work)(void *))
{
    pthread_t thread;
    HOLDS(pthread_create(&thread, nullptr, work, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
}

TEST(another_threads_capture_forbids_nothing, ON_CUDA)
{
    cudaStream_t native = own_stream();
    CUDA(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    on_another_thread(do_cold_work);
    CUDA(cudaGraphExecDestroy(end_capture(native)));
}

static void *work_with_no_context(void *unused)
{
    CUcontext current;
    do_cold_work(nullptr);
    DRIVER(cuCtxGetCurrent, &current);
    HOLDS(!current);
    return unused;
}

TEST(the_callers_error_and_context_stay, ON_CUDA)
{
    void *p;
    HOLDS(cudaMalloc(&p, (size_t)1 << 60) == cudaErrorMemoryAllocation);
    do_cold_work(nullptr);
    HOLDS(cudaGetLastError() == cudaErrorMemoryAllocation);
    HOLDS(!cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, (size_t)1 << 60, 1));
    HOLDS(cudaGetLastError() == cudaSuccess);
    on_another_thread(work_with_no_context);
}

TEST(a_stream_of_another_context_is_refused, ON_CUDA)
{
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_function("cuCtxCreate_v2");
    CUcontext other;
    CUstream native;
    HOLDS(create(&other, 0, 0) == CUDA_SUCCESS);
    DRIVER(cuStreamCreate, &native, 0);
    INVALID(cudaops_stream_wrap(ctx, native, &(cudaops_context *){nullptr}), "cuda_stream is not of");
}

TEST(a_device_reset_is_survived, ON_CUDA)
{
    cudaops_context *stream;
    do_cold_work(nullptr);
    OK(cudaops_stream_acquire(ctx, &stream));
    CUDA(cudaSetDevice(0));
    CUDA(cudaDeviceReset());
    GIVES(cudaops_wait(stream), CUDAOPS_ERROR_DEVICE, "cudaDeviceReset");
    GIVES(cudaops_close(stream), CUDAOPS_ERROR_DEVICE, "cudaDeviceReset");
    do_cold_work(nullptr);
}

TEST(a_crash_in_the_callers_kernel_ends_the_polling, ON_CUDA)
{
    enum { N = 1 << 22 };
    cudaops_context *stream;
    float *x = cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, 2, sizeof *x), *host = ON_HOST(float, N), total;
    OK(cudaops_stream_acquire(ctx, &stream));
    OK(cudaops_fill(stream, 2, 1.0F, x));
    OK(cudaops_sum(ctx, 1, x, &total));
    alarm(60); /* ends a hang */
    launch_slow_write(cudaStreamPerThread, nullptr, 1);
    GIVES(cudaops_sum(ctx, 1, x, &total), CUDAOPS_ERROR_DEVICE, "illegal");
    for (int queued = 0; queued < 2; queued++) {
        cudaops_context *on = queued ? stream : ctx;
        GIVES(cudaops_sum(on, 1, x, &total), CUDAOPS_ERROR_DEVICE, "illegal");
        GIVES(cudaops_sum(on, N, host, &total), CUDAOPS_ERROR_DEVICE, "illegal");
        GIVES(cudaops_run_batch(on, builtin("sum_f32"), 1, &(size_t){1}, CUDAOPS_ARGS(x, x + 1)),
              CUDAOPS_ERROR_DEVICE, "illegal");
        GIVES(cudaops_fanout(on, 4, 4, never_runs, nullptr), CUDAOPS_ERROR_DEVICE, "illegal");
        GIVES(cudaops_wait(on), CUDAOPS_ERROR_DEVICE, "illegal");
    }
    GIVES(cudaops_free(ctx, x), CUDAOPS_ERROR_DEVICE, "illegal");
    GIVES(cudaops_close(stream), CUDAOPS_ERROR_DEVICE, "illegal");
    OK(cudaops_sum(nullptr, N, host, &total)); /* the CPU still works */
}
