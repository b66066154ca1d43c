/* Calls captured in the caller's CUDA graphs. */
#include "with_cuda.h"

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
    float *x = ON_DEVICE(float, N, nullptr), *totals = ON_DEVICE(float, 2, nullptr), other;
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

TEST(what_cannot_be_captured_leaves_the_capture_valid, ON_CUDA | ON_AUTO)
{
    if (!on_gpu())
        skip("there is no GPU");
    cudaops_context *stream = new_stream();
    cudaStream_t native = cudaops_stream_native(stream);
    cudaops_timer *timer;
    int32_t host[2] = {1, 2}, *x = ON_DEVICE(int32_t, 4, nullptr);

    CUDA(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    GIVES(cudaops_min(stream, 2, x, host), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_scale(stream, 2, 2, host, host), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_copy(stream, x, host, sizeof host), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_wait(stream), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_free(stream, x), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_timer_start(stream, &timer), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(cudaops_fanout(stream, 1, 1, never_runs, nullptr), CUDAOPS_ERROR_UNSUPPORTED, "captured");
    GIVES(
        cudaops_run_segments(stream, builtin("min_i32"), 2, 1, CUDAOPS_ARG(nullptr), CUDAOPS_ARGS(x, x + 2)),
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
    float *x = ON_DEVICE(float, 2, nullptr);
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
    float *x, *total = ON_DEVICE(float, 1, nullptr);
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
