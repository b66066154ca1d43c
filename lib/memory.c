/* Allocating and freeing. */
#include "allocations.h"

#include <stdckdint.h>
#include <stdlib.h>

static cudaops_status allocate(cudaops_context *ctx, cudaops_memory kind, size_t count, size_t size,
                               void **out)
{
    size_t bytes;
    if ((unsigned)kind > CUDAOPS_MEMORY_PINNED)
        return fail(INVALID, "kind %d is unknown; use CUDAOPS_MEMORY_DEVICE, _MANAGED or _PINNED", (int)kind);
    if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX / 2)
        return fail(NO_MEMORY, "count * size (%zu * %zu) is more bytes than any memory holds; ask for less",
                    count, size);
    TRY(context_resolve(&ctx));

    bytes += !bytes; /* so that NULL always means failure */
    const struct platform *platform = context_platform(ctx);
    TRY(platform->allocate(ctx, kind, bytes, out));
    cudaops_status status =
        allocations_add((struct allocation){(uintptr_t)*out, bytes, platform, ctx->gpu, kind});
    if (status != CUDAOPS_OK)
        platform->release(ctx, kind, *out);
    return status;
}

void *cudaops_alloc(cudaops_context *ctx, cudaops_memory kind, size_t count, size_t size)
{
    void *p;
    return allocate(ctx, kind, count, size, &p) == CUDAOPS_OK ? p : nullptr;
}

static cudaops_status release(cudaops_context *ctx, const struct allocation *allocation, void *p)
{
    if (ctx->platform == allocation->platform && ctx->gpu == allocation->gpu)
        return allocation->platform->release(ctx, allocation->kind, p);
    if (ctx->queue)
        TRY(context_platform(ctx)->wait(ctx, nullptr));
    return allocation->platform->release(&(cudaops_context){.gpu = allocation->gpu}, allocation->kind, p);
}

cudaops_status cudaops_free(cudaops_context *ctx, void *p)
{
    if (!p)
        return CUDAOPS_OK;
    TRY(context_resolve(&ctx));
    struct allocation *allocation = allocations_take(p);
    if (!allocation)
        return fail(INVALID,
                    "p is not from cudaops_alloc, or is freed already; free it with whatever allocated it");
    cudaops_status status = release(ctx, allocation, p);
    if (status != CUDAOPS_OK)
        allocations_restore(allocation); /* it can be freed later, as after a capture */
    else
        free(allocation);
    return status;
}
