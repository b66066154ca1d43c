/* Entering and leaving the GPU's context, and waiting within it. */
#include "gpu/device.h"

static cudaops_status bind(struct scope *scope, int gpu)
{
    TRY(device_find(gpu, &scope->device));
    if (scope->queue && scope->queue->device != scope->device)
        return fail(DEVICE, "this stream was destroyed by cudaDeviceReset; close it and acquire another");

    CUcontext current;
    TRY(cuda_check(driver.cuCtxGetCurrent(&current), "read the current context"));
    if (current != scope->device->context) {
        TRY(cuda_check(driver.cuCtxPushCurrent(scope->device->context), "enter the GPU's context"));
        scope->pushed = true;
    }
    if (scope->queue && !scope->queue->shared)
        return CUDAOPS_OK;
    CUstreamCaptureStatus capture;
    TRY(cuda_check(driver.cuStreamIsCapturing(scope->stream, &capture), "query the stream"));
    scope->capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDAOPS_OK;
}

cudaops_status scope_enter(struct scope *scope, const cudaops_context *ctx)
{
    if (gpu_lost_to_fork())
        return fail_forked();
    *scope = (struct scope){.queue = ctx->queue,
                            .stream = ctx->queue ? ctx->queue->native : CU_STREAM_PER_THREAD,
                            .capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED,
                            .float_mode = float_mode_enter()};
    driver.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    cudaops_status status = bind(scope, ctx->gpu);
    return status == CUDAOPS_OK ? status : scope_leave(scope, status);
}

cudaops_status scope_leave(struct scope *scope, cudaops_status status)
{
    CUcontext ours;
    if (scope->pushed)
        driver.cuCtxPopCurrent(&ours);
    driver.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    float_mode_leave(scope->float_mode);
    return status;
}

cudaops_status scope_forbid_capture(const struct scope *scope, const char *what)
{
    return scope->capturing
               ? fail(UNSUPPORTED, "%s cannot be captured in a CUDA graph; do it before or after the capture",
                      what)
               : CUDAOPS_OK;
}

cudaops_status scope_wait(const struct scope *scope)
{
    TRY(scope_forbid_capture(scope, "waiting for a stream"));
    if (scope->queue && !scope->queue->shared && !scope->queue->busy)
        return CUDAOPS_OK;
    /* A stream follows the legacy one only once real work is queued on it; an event is not enough. */
    if (!scope->queue || scope->queue->follows_legacy)
        TRY(cuda_check(driver.cuMemsetD8Async(scope->device->marker, 0, 1, scope->stream),
                       "follow the default streams"));
    TRY(cuda_check(driver.cuStreamSynchronize(scope->stream), "finish the stream's work"));
    if (scope->queue)
        scope->queue->busy = false;
    return CUDAOPS_OK;
}
