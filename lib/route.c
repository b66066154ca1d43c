/* Finds where a call's arguments live, picks its back end, and runs it. */
#include "allocations.h"
#include "batch.h"
#include "gpu/gpu.h"
#include "kernel/builtins.h"

#include <stdio.h>

static cudaops_status locate(const cudaops_context *ctx, struct call *call)
{
    if (call->rows && call->rows->lengths) /* a batch's are known already */
        return CUDAOPS_OK;
    if (gpu_may_own_memory())
        return gpu_locate(ctx, call);
    for (size_t a = 0; a < call->argument_count; a++)
        if (call->arguments[a].count)
            call->places[parameter_of(call, a)->role] = call->arguments[a].place = PLACE_MALLOC;
    return CUDAOPS_OK;
}

static const struct backend *choose_backend(cudaops_context *ctx, const struct call *call)
{
    const cudaops_kernel *kernel = call->kernel;
    if (ctx->automatic && kernel->array_count && !kernel->inexact && !(all_places(call) & PLACES_OF_CUDA))
        return ctx->host_backend;
    const struct backend *backend = context_platform(ctx)->backend;
    if (backend && ctx->automatic && !(all_places(call) & PLACES_OF_CUDA) && !gpu_can_run(kernel))
        return ctx->host_backend;
    return backend ? backend : ctx->host_backend;
}

static void log_route(const cudaops_context *ctx, const struct call *call, const struct backend *backend)
{
    unsigned places = all_places(call);
    bool queued = ctx->queue && backend != ctx->host_backend && call_can_queue(call);
    fprintf(stderr, "cudaops: %s n=%zu memory:%s%s%s%s -> %s%s\n",
            call->kernel->builtin ? call->kernel->builtin->name : "kernel", call->n,
            places & PLACE_MALLOC ? " malloc" : "", places & PLACE_PINNED ? " pinned" : "",
            places & PLACE_MANAGED ? " managed" : "", places & PLACE_DEVICE ? " device" : "", backend->name,
            queued ? ", queued" : "");
}

static run_call *entry_for(const struct backend *backend, const struct call *call)
{
    return call->rows ? backend->run_rows : backend->run;
}

/* The host reads CUDA's memory only after the work that may be writing it. */
static cudaops_status run_on_host(cudaops_context *ctx, const struct call *call)
{
    if (ctx->queue)
        TRY(context_platform(ctx)->wait(ctx, nullptr));
    if (!(all_places(call) & PLACES_OF_CUDA))
        return entry_for(ctx->host_backend, call)(ctx, call);
    int settled = NONE;
    for (size_t a = 0; a < call->argument_count; a++) {
        struct argument argument = argument_of(call, a);
        if (argument.place & PLACES_OF_CUDA && argument.gpu != settled)
            TRY(gpu_settle(settled = argument.gpu));
    }
    return run_mirrored(ctx, call, ~0U, entry_for(ctx->host_backend, call));
}

/* Whether a GPU's stream would have queued this call: on the host, memory from cudaops_alloc stands for
 * CUDA's. So one program sees each fault at the same point on both. */
static bool would_be_queued(const struct call *call)
{
    struct allocation allocation;
    for (size_t a = 0; a < call->argument_count; a++) {
        struct argument argument = argument_of(call, a);
        if (parameter_of(call, a)->role != CUDAOPS_ROLE_SCALAR && argument.place == PLACE_MALLOC &&
            !allocations_find(argument.address, &allocation))
            return false;
    }
    return true;
}

cudaops_status call_dispatch(cudaops_context *ctx, struct call *call)
{
    TRY(context_resolve(&ctx));
    if (call->rows ? call->rows->count == 0 : call->n == 0 && !call->kernel->result_count)
        return CUDAOPS_OK;
    TRY(locate(ctx, call));
    const struct backend *backend = choose_backend(ctx, call);
    if (ctx->log)
        log_route(ctx, call, backend);

    unsigned faults = 0;
    call->faults = &faults;
    cudaops_status status =
        backend == ctx->host_backend ? run_on_host(ctx, call) : entry_for(backend, call)(ctx, call);
    call->faults = nullptr;
    faults &= ~tolerated_faults(call);
    if (status != CUDAOPS_OK || !faults)
        return status;
    if (!ctx->is_stream || context_platform(ctx) != &host_platform || !would_be_queued(call))
        return fail_faults(faults);
    if (!ctx->deferred_faults)
        ctx->deferred_faults = faults;
    return CUDAOPS_OK;
}
