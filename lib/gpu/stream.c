/* The GPU platform's streams. */
#include "gpu/slot.h"

#include <stdlib.h>

static cudaops_status inspect(const struct device *device, CUstream native, struct gpu_stream *queue)
{
    CUcontext owner;
    TRY(cuda_check(driver.cuStreamGetCtx(native, &owner), "look up cuda_stream"));
    if (owner != device->context)
        return fail(INVALID, "cuda_stream is not of \"cuda:%d\"; open its own GPU as \"cuda:N\"",
                    device->gpu);

    /* Asking for its flags would invalidate a capture. Assuming the worst only costs time. */
    CUstreamCaptureStatus capture;
    unsigned flags = 0;
    if (driver.cuStreamIsCapturing(native, &capture) == CUDA_SUCCESS &&
        capture == CU_STREAM_CAPTURE_STATUS_NONE)
        driver.cuStreamGetFlags(native, &flags);
    queue->follows_legacy = native && native != CU_STREAM_LEGACY && !(flags & CU_STREAM_NON_BLOCKING);
    return CUDAOPS_OK;
}

static cudaops_status start_stream(const struct scope *scope, struct gpu_stream *queue, void *const *native)
{
    if (native)
        TRY(inspect(scope->device, *native, queue));
    TRY(slot_take(scope->device, &queue->slot));
    queue->device = scope->device;
    queue->native = native ? *native : queue->slot->stream;
    queue->shared = native;
    return CUDAOPS_OK;
}

static cudaops_status open_stream(cudaops_context *stream, void *const *native)
{
    struct scope scope;
    TRY(scope_enter(&scope, stream));
    struct gpu_stream *queue = calloc(1, sizeof *queue);
    cudaops_status status = queue ? start_stream(&scope, queue, native) : fail_host_memory();
    if (status == CUDAOPS_OK)
        stream->queue = queue;
    else
        free(queue);
    return scope_leave(&scope, status);
}

static void *native_stream(cudaops_context *stream)
{
    if (!stream->queue)
        return CU_STREAM_PER_THREAD;
    stream->queue->shared = true;
    return stream->queue->native;
}

static cudaops_status wait_for(cudaops_context *ctx, unsigned *faults)
{
    struct scope scope;
    TRY(scope_enter(&scope, ctx));
    cudaops_status status = scope_wait(&scope);
    if (status == CUDAOPS_OK && faults && ctx->queue)
        *faults = atomic_exchange(&ctx->queue->slot->desk->queued_fault, 0);
    return scope_leave(&scope, status);
}

/* A slot that may still be in use is not pooled again. */
static cudaops_status close_stream(cudaops_context *stream)
{
    struct gpu_stream *queue = stream->queue;
    unsigned faults = 0;
    cudaops_status status = wait_for(stream, &faults);
    /* The caller's own stream may be closed during its capture, if nothing else is outstanding. */
    if (status == CUDAOPS_ERROR_UNSUPPORTED && !queue->busy && queue->native != queue->slot->stream)
        status = CUDAOPS_OK;
    /* CUDA reports a fault either once or for ever, and there will be no later chance to wait. */
    if (status == CUDAOPS_OK || wait_for(stream, &faults) == CUDAOPS_OK) {
        slot_return_all(queue);
        slot_release(queue->slot);
    }
    free(queue);
    return faults ? fail_faults(faults) : status;
}

const struct platform gpu_platform = {
    .backend = &gpu_backend,
    .describe = device_describe,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .native_stream = native_stream,
    .wait = wait_for,
    .mark = gpu_mark,
    .time_from = gpu_time_from,
    .span = gpu_span,
};
