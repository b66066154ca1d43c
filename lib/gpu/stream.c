/* The GPU platform's streams and timers. */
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

static cudaops_status record(const struct scope *scope, CUevent *out)
{
    TRY(scope_forbid_capture(scope, "a timer"));
    TRY(cuda_check(driver.cuEventCreate(out, CU_EVENT_DEFAULT), "create an event"));
    CUresult result = driver.cuEventRecord(*out, scope->stream);
    if (result != CUDA_SUCCESS)
        driver.cuEventDestroy(*out);
    return cuda_check(result, "record an event");
}

static cudaops_status mark(cudaops_context *ctx, void **out)
{
    struct scope scope;
    TRY(scope_enter(&scope, ctx));
    return scope_leave(&scope, record(&scope, (CUevent *)out));
}

static cudaops_status time_from(cudaops_context *ctx, void *start, double *seconds)
{
    struct scope scope;
    CUevent end;
    cudaops_status status = scope_enter(&scope, ctx);
    if (status != CUDAOPS_OK) {
        if (device_is_alive(ctx->queue->device))
            driver.cuEventDestroy(start);
        return status;
    }
    status = record(&scope, &end);
    if (status == CUDAOPS_OK) {
        float milliseconds = 0;
        CUresult result = driver.cuEventSynchronize(end);
        status =
            cuda_check(result == CUDA_SUCCESS ? driver.cuEventElapsedTime(&milliseconds, start, end) : result,
                       "finish the timed work");
        *seconds = milliseconds / 1e3;
        driver.cuEventDestroy(end);
    }
    driver.cuEventDestroy(start);
    return scope_leave(&scope, status);
}

static cudaops_status record_span(const struct scope *scope, double *seconds)
{
    struct gpu_stream *queue = scope->queue;
    CUdeviceptr address = queue->slot->scratch + offsetof(struct scratch, span);
    uint64_t times[2];
    TRY(scope_forbid_capture(scope, "a span"));
    if (seconds && !queue->spanning)
        return fail(INVALID, "stream has no span to stop; call cudaops_span_start first");
    queue->spanning = !seconds;
    queue->busy = true;
    if (!seconds)
        return cuda_check(driver.cuMemsetD8Async(address, 0, sizeof times, scope->stream), "start the span");
    TRY(cuda_check(driver.cuMemcpyAsync((uintptr_t)times, address, sizeof times, scope->stream),
                   "read the span"));
    TRY(scope_wait(scope));
    *seconds = times[1] ? (double)(times[1] - ~times[0]) / 1e9 : 0;
    return CUDAOPS_OK;
}

static cudaops_status span(cudaops_context *stream, double *seconds)
{
    struct scope scope;
    TRY(scope_enter(&scope, stream));
    return scope_leave(&scope, record_span(&scope, seconds));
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
    .mark = mark,
    .time_from = time_from,
    .span = span,
};
