/* Timers by CUDA's events, and spans by the blocks' own clock. */
#include "gpu/slot.h"

static cudaops_status record(const struct scope *scope, CUevent *out)
{
    TRY(scope_forbid_capture(scope, "a timer"));
    TRY(cuda_check(driver.cuEventCreate(out, CU_EVENT_DEFAULT), "create an event"));
    CUresult result = driver.cuEventRecord(*out, scope->stream);
    if (result != CUDA_SUCCESS)
        driver.cuEventDestroy(*out);
    return cuda_check(result, "record an event");
}

cudaops_status gpu_mark(cudaops_context *ctx, void **out)
{
    struct scope scope;
    TRY(scope_enter(&scope, ctx));
    return scope_leave(&scope, record(&scope, (CUevent *)out));
}

cudaops_status gpu_time_from(cudaops_context *ctx, void *start, double *seconds)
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

cudaops_status gpu_span(cudaops_context *stream, double *seconds)
{
    struct scope scope;
    TRY(scope_enter(&scope, stream));
    return scope_leave(&scope, record_span(&scope, seconds));
}
