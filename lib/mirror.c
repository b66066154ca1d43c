/* Host copies of device memory, for work that the host does. */
#include "call.h"
#include "gpu/gpu.h"

#include <stdlib.h>

/* A copy's elements are adjacent, and lie in the order of the original's addresses. */
static cudaops_status make_copy(cudaops_context *ctx, const struct argument *original, bool read, struct argument *copy, void **memory)
{
    size_t size = original->size, count = original->stride ? original->count : 1;
    char *start = *memory = reallocarray(NULL, count, size);
    if (!start)
        return fail_host_memory();
    copy->place = PLACE_MALLOC;
    copy->address = original->stride < 0 ? start + (count - 1) * size : start;
    copy->stride = (ptrdiff_t)size * ((original->stride > 0) - (original->stride < 0));
    return read ? gpu_transfer(ctx, original, start, false) : CUDAOPS_OK;
}

cudaops_status run_mirrored(cudaops_context *ctx, const struct call *call, unsigned roles, cudaops_status (*run)(cudaops_context *, const struct call *))
{
    const cudaops_parameter *parameters = call->kernel->parameters;
    int count = call->kernel->parameter_count;
    struct argument copies[count];
    void *memory[count];
    struct call mirrored = *call;
    mirrored.arguments = copies;

    cudaops_status status = CUDAOPS_OK;
    for (int p = 0; p < count; p++) {
        copies[p] = call->arguments[p];
        memory[p] = NULL;
        if (status == CUDAOPS_OK && copies[p].place == PLACE_DEVICE && roles >> parameters[p].role & 1)
            status = make_copy(ctx, &call->arguments[p], parameters[p].read, &copies[p], &memory[p]);
        if (memory[p])
            mirrored.places[parameters[p].role] = (mirrored.places[parameters[p].role] & ~(unsigned)PLACE_DEVICE) | PLACE_MALLOC;
    }
    if (status == CUDAOPS_OK)
        status = run(ctx, &mirrored);
    /* After a fault, parts of the copies may never have been written. */
    bool whole = !(*call->faults & ~(unsigned)FAULT_EMPTY);
    for (int p = 0; p < count; p++) {
        if (status == CUDAOPS_OK && whole && memory[p] && parameters[p].written)
            status = gpu_transfer(ctx, &call->arguments[p], memory[p], true);
        free(memory[p]);
    }
    return status;
}
