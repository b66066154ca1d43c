/* Copies of device memory, for work that the host does. */
#include "gpu/device.h"

cudaops_status gpu_settle(int gpu)
{
    return gpu_platform.wait(&(cudaops_context){.gpu = gpu}, nullptr);
}

static cudaops_status transfer(const struct scope *scope, const struct argument *argument, void *host,
                               bool to_device)
{
    CUdeviceptr device = (uintptr_t)argument_start(argument), to = to_device ? device : (uintptr_t)host,
                from = to_device ? (uintptr_t)host : device;
    size_t pitch = magnitude_of(argument->stride), size = argument->size;
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = from,
                          .srcPitch = to_device ? size : pitch,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = to,
                          .dstPitch = to_device ? pitch : size,
                          .WidthInBytes = size,
                          .Height = argument->count};
    TRY(scope_forbid_capture(scope, "a call that the host takes part in"));
    TRY(cuda_check(pitch <= size ? driver.cuMemcpyAsync(to, from, argument_span(argument), scope->stream)
                                 : driver.cuMemcpy2DAsync(&rows, scope->stream),
                   "copy"));
    return cuda_check(driver.cuStreamSynchronize(scope->stream), "copy");
}

cudaops_status gpu_transfer(cudaops_context *ctx, const struct argument *argument, void *host, bool to_device)
{
    struct scope scope;
    TRY(scope_enter(
        &scope, ctx->queue && ctx->gpu == argument->gpu ? ctx : &(cudaops_context){.gpu = argument->gpu}));
    return scope_leave(&scope, transfer(&scope, argument, host, to_device));
}
