/* Host copies of device memory, for work that the host does. */
#include "batch.h"
#include "gpu/gpu.h"

#include <stdlib.h>

/* A copy's elements are adjacent, and lie in the order of the original's addresses. */
static cudaops_status make_copy(cudaops_context *ctx, const struct argument *original, bool read,
                                struct argument *copy)
{
    size_t size = original->size, count = original->stride ? original->count : 1;
    char *start = reallocarray(nullptr, count, size);
    if (!start)
        return fail_host_memory();
    copy->place = PLACE_MALLOC;
    copy->address = original->stride < 0 ? start + (count - 1) * size : start;
    copy->stride = (ptrdiff_t)size * ((original->stride > 0) - (original->stride < 0));
    return read ? gpu_transfer(ctx, original, start, false) : CUDAOPS_OK;
}

cudaops_status run_mirrored(cudaops_context *ctx, const struct call *call, unsigned roles, run_call *run)
{
    struct argument *copies = reallocarray(nullptr, call->argument_count, sizeof *copies);
    if (!copies)
        return fail_host_memory();
    struct call mirrored = *call;
    mirrored.arguments = copies;
    for (size_t a = 0; a < call->argument_count; a++)
        copies[a] = argument_of(call, a);
    memset(mirrored.places, 0, sizeof mirrored.places);

    cudaops_status status = CUDAOPS_OK;
    for (size_t a = 0; a < call->argument_count && status == CUDAOPS_OK; a++) {
        const cudaops_parameter *parameter = parameter_of(call, a);
        const struct argument original = copies[a];
        bool offsets = call->rows && parameter == &call->rows->offsets;
        /* Segments need not cover their arrays, and the rest must come back as it was. */
        if (copies[a].place == PLACE_DEVICE && roles & (offsets ? MIRROR_OFFSETS : 1U << parameter->role))
            status = make_copy(ctx, &original, parameter->read || (call->rows && call->rows->offsets.type),
                               &copies[a]);
        mirrored.places[parameter->role] |= copies[a].place;
    }
    if (status == CUDAOPS_OK)
        status = run(ctx, &mirrored);
    /* After a fault, parts of the copies may never have been written. */
    bool whole = !(*call->faults & ~(unsigned)FAULT_EMPTY);
    for (size_t a = 0; a < call->argument_count; a++) {
        const struct argument original = argument_of(call, a);
        if (copies[a].place == original.place)
            continue;
        if (status == CUDAOPS_OK && whole && parameter_of(call, a)->written)
            status = gpu_transfer(ctx, &original, argument_start(&copies[a]), true);
        free(argument_start(&copies[a]));
    }
    free(copies);
    return status;
}
