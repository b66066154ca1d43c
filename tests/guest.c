/* Beside a program that uses CUDA itself: its streams, graphs, errors and context. */
#include "with_cuda.h"

#include "../cuda/test_kernels.h"

#include <pthread.h>

static cudaStream_t own_stream(void)
{
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static float fetch(const float *x)
{
    float value;
    CUDA(cudaMemcpy(&value, x, sizeof value, cudaMemcpyDefault));
    return value;
}

TEST(a_blocking_call_follows_both_default_streams, ON_CUDA)
{
    enum { N = 1 << 20 };
    const cudaStream_t streams[] = {cudaStreamLegacy, cudaStreamPerThread};
    float *host = ON_HOST(float, N), value = 0, found;
    cudaops_context *cpu;
    OK(cudaops_open("cpu", &cpu));
    for (int kind = 0; kind < MEMORY_MALLOC; kind++) {
        float *x = memory_of(kind, N * sizeof *x, NULL);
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
    int *released = memory_of(CUDAOPS_MEMORY_PINNED, sizeof *released, NULL);
    float *x = ON_DEVICE(float, 2, NULL), *result = memory_of(CUDAOPS_MEMORY_PINNED, sizeof *result, NULL);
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
    float *x = ON_DEVICE(float, CALLS, NULL), *sums = ON_DEVICE(float, 2UL * CALLS, NULL);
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
    int *released = memory_of(CUDAOPS_MEMORY_PINNED, sizeof *released, NULL);
    float *x = ON_DEVICE(float, N, NULL), *host = ON_HOST(float, N), total;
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

static cudaGraphExec_t end_capture(cudaStream_t native)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CUDA(cudaStreamEndCapture(native, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return executable;
}

static void replay(cudaGraphExec_t graph, cudaStream_t native)
{
    CUDA(cudaGraphLaunch(graph, native));
    CUDA(cudaStreamSynchronize(native));
}

TEST(a_graph_owns_what_it_needs, ON_CUDA)
{
    enum { N = 1 << 20 };
    cudaops_context *stream;
    cudaops_kernel *kernel;
    float *x = ON_DEVICE(float, N, NULL), *totals = ON_DEVICE(float, 2, NULL), other;
    cudaStream_t native = own_stream();
    OK(cudaops_compile("float a, const float x[], float *out", "out = sum(a * x)", &kernel));

    /* All of it is cold, and happens within the capture. */
    CUDA(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    OK(cudaops_stream_wrap(ctx, native, &stream));
    OK(cudaops_sum(stream, N, x, totals));
    OK(cudaops_run(stream, kernel, N, CUDAOPS_ARGS(&(float){2}, x, totals + 1)));
    OK(cudaops_close(stream));
    cudaGraphExec_t graph = end_capture(native);
    cudaops_kernel_free(kernel);

    stream = new_stream(); /* which must not share the graph's scratch */
    for (int round = 1; round <= 100; round++) {
        OK(cudaops_iota(ctx, 2, (float)round, (float)round, x + N - 2));
        CUDA(cudaGraphLaunch(graph, native));
        OK(cudaops_sum(stream, N, x, &other));
        CUDA(cudaStreamSynchronize(native));
        HOLDS(other == (float)(3 * round) && fetch(totals) == other && fetch(totals + 1) == 2 * other);
    }
    CUDA(cudaGraphExecDestroy(graph));
}

static cudaops_status never_runs(cudaops_context *stream, size_t index, void *user)
{
    ck_abort_msg("%p %zu %p", (void *)stream, index, user);
}

TEST(what_cannot_be_captured_leaves_the_capture_valid, ON_CUDA | ON_AUTO)
{
    if (!on_gpu())
        skip("there is no GPU");
    cudaops_context *stream = new_stream();
    cudaStream_t native = cudaops_stream_native(stream);
    cudaops_timer *timer;
    int32_t host[2] = {1, 2}, *x = ON_DEVICE(int32_t, 4, NULL);

    CUDA(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    GIVES(cudaops_min(stream, 2, x, host), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_scale(stream, 2, 2, host, host), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_copy(stream, x, host, sizeof host), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_wait(stream), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_free(stream, x), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_timer_start(stream, &timer), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_fanout(stream, 1, 1, never_runs, NULL), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_run_segments(stream, builtin("min_i32"), 2, 1, CUDAOPS_ARG(NULL), CUDAOPS_ARGS(x, x + 2)),
          CUDAOPS_ERROR_UNSUPPORTED, "captured");
    HOLDS(!cudaops_alloc(stream, CUDAOPS_MEMORY_DEVICE, 1, 1));
    OK(cudaops_scale(stream, 2, 40000, x, x));
    OK(cudaops_copy(stream, x + 2, x, sizeof host));
    cudaGraphExec_t graph = end_capture(native);

    OK(cudaops_copy(ctx, x, host, sizeof host));
    replay(graph, native);
    OK(cudaops_wait(stream));
    OK(cudaops_copy(ctx, host, x + 2, sizeof host));
    HOLDS(host[0] == 40000 && host[1] == 80000);
    replay(graph, native);
    GIVES(cudaops_wait(stream), CUDAOPS_ERROR_ARITHMETIC, "overflow");
    CUDA(cudaGraphExecDestroy(graph));

    CUDA(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    GIVES(cudaops_min(ctx, 2, x, host), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    CUDA(cudaGraphExecDestroy(end_capture(cudaStreamPerThread)));
}

TEST(a_capture_that_the_caller_broke_is_refused, ON_CUDA)
{
    cudaops_context *stream = new_stream();
    cudaStream_t native = cudaops_stream_native(stream);
    cudaGraph_t graph;
    float *x = ON_DEVICE(float, 2, NULL);
    CUDA(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    HOLDS(cudaStreamSynchronize(native) != cudaSuccess);
    GIVES(cudaops_fill(stream, 2, 1.0F, x), CUDAOPS_ERROR_UNSUPPORTED, "invalidated");
    HOLDS(cudaStreamEndCapture(native, &graph) == cudaErrorStreamCaptureInvalidated);
    OK(cudaops_fill(stream, 2, 3.0F, x));
    OK(cudaops_wait(stream));
    SAME(fetch(x + 1), 3);
}

TEST(memory_that_a_graph_allocates, ON_CUDA)
{
    cudaops_context *stream = new_stream();
    cudaStream_t native = cudaops_stream_native(stream);
    float *x, *total = ON_DEVICE(float, 1, NULL);
    CUDA(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    CUDA(cudaMallocAsync((void **)&x, 1000 * sizeof *x, native));
    OK(cudaops_fill(stream, 1000, 3.0F, x));
    OK(cudaops_sum(stream, 1000, x, total));
    CUDA(cudaFreeAsync(x, native));
    cudaGraphExec_t graph = end_capture(native);
    replay(graph, native);
    SAME(fetch(total), 3000);
    CUDA(cudaGraphExecDestroy(graph));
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
    HOLDS(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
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
    do_cold_work(NULL);
    DRIVER(cuCtxGetCurrent, &current);
    HOLDS(!current);
    return unused;
}

TEST(the_callers_error_and_context_stay, ON_CUDA)
{
    void *p;
    HOLDS(cudaMalloc(&p, (size_t)1 << 60) == cudaErrorMemoryAllocation);
    do_cold_work(NULL);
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
    INVALID(cudaops_stream_wrap(ctx, native, &(cudaops_context *){NULL}), "cuda_stream is not of");
}

TEST(a_full_card_is_no_memory_and_recovers, ON_CUDA)
{
    cudaops_device gpu;
    OK(cudaops_device_of(ctx, &gpu));
    HOLDS(!cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, gpu.memory_bytes, 1) &&
          strstr(cudaops_last_error(), "out of memory"));
    do_cold_work(NULL);
}

TEST(a_device_reset_is_survived, ON_CUDA)
{
    cudaops_context *stream;
    do_cold_work(NULL);
    OK(cudaops_stream_acquire(ctx, &stream));
    CUDA(cudaSetDevice(0));
    CUDA(cudaDeviceReset());
    GIVES(cudaops_wait(stream), CUDAOPS_ERROR_DEVICE, "cudaDeviceReset");
    GIVES(cudaops_close(stream), CUDAOPS_ERROR_DEVICE, "cudaDeviceReset");
    do_cold_work(NULL);
}

TEST(a_crash_in_the_callers_kernel_ends_the_polling, ON_CUDA)
{
    cudaops_context *stream;
    float *x = ON_DEVICE(float, 1, NULL), total;
    OK(cudaops_stream_acquire(ctx, &stream));
    OK(cudaops_sum(ctx, 1, x, &total));
    launch_slow_write(cudaStreamPerThread, NULL, 1);
    GIVES(cudaops_sum(ctx, 1, x, &total), CUDAOPS_ERROR_DEVICE, "illegal");
    GIVES(cudaops_sum(ctx, 1, x, &total), CUDAOPS_ERROR_DEVICE, "CUDA failed");
    GIVES(cudaops_sum(stream, 1, x, &total), CUDAOPS_ERROR_DEVICE, "CUDA failed");
    cudaops_close(stream);
}
