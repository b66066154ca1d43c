/* The GPU back end: a flat call is queued, run and waited for, or staged. */
#include "batch.h"
#include "gpu/ragged.h"
#include "gpu/staging.h"

static cudaops_status check_gpus(const cudaops_context *ctx, const struct call *call)
{
    for (size_t a = 0; call->gpus & ~((uint64_t)1 << ctx->gpu) && a < call->argument_count; a++) {
        const struct argument argument = argument_of(call, a);
        if (argument.place == PLACE_DEVICE && argument.gpu != ctx->gpu)
            return fail(INVALID, "%.40s is on GPU %d, but the context uses GPU %d; open \"cuda:%d\"",
                        parameter_of(call, a)->name, argument.gpu, ctx->gpu, argument.gpu);
    }
    return CUDAOPS_OK;
}

/* The copy engines do this while kernels run, and between GPUs too. */
static cudaops_status copy(const struct scope *scope, const struct call *call)
{
    if (!scope->queue)
        TRY(scope_forbid_capture(scope, "a call on an opened context"));
    TRY(cuda_check(driver.cuMemcpyAsync((uintptr_t)call->arguments[1].address,
                                        (uintptr_t)call->arguments[0].address, call->n, scope->stream),
                   "copy"));
    if (!scope->queue)
        return cuda_check(driver.cuStreamSynchronize(scope->stream), "copy");
    scope->queue->busy |= !scope->capturing;
    return CUDAOPS_OK;
}

/* One launch that needs nothing of the host. */
static cudaops_status run_resident(const struct launcher *launcher, const struct scope *scope)
{
    const struct call *call = launcher->call;
    struct operand operands[call->kernel->parameter_count];
    for (int p = 0; p < call->kernel->parameter_count; p++)
        operands[p] = operand_of(&call->kernel->parameters[p], &call->arguments[p], 0);
    if (scope->queue)
        return launch_queued(launcher, scope, operands);

    struct slot *slot;
    struct piece whole = {.count = call->n};
    TRY(slot_take(scope->device, &slot));
    cudaops_status status = launch_blocking(launcher, scope->stream, slot, operands, &whole);
    slot_release(slot);
    *call->faults |= whole.faults;
    return status;
}

static cudaops_status run_in_scope(cudaops_context *ctx, const struct scope *scope, const struct call *call)
{
    if (call->kernel->builtin == &builtins[BUILTIN_copy_u8] && call_can_queue(call))
        return copy(scope, call);
    TRY(check_gpus(ctx, call));
    if (call->rows)
        return gpu_run_rows(ctx, scope, call);

    struct launcher launcher;
    TRY(launcher_start(&launcher, scope, ctx, call));
    bool resident = call_can_queue(call) && call->n <= launcher_limit(&launcher);
    if (!resident || !scope->queue)
        TRY(scope_forbid_capture(scope, scope->queue ? "a call with an array or a result in malloc memory"
                                                     : "a call on an opened context"));
    /* The host finishes a result sooner than one thread of the GPU does. */
    if (resident && (scope->queue || call->places[CUDAOPS_ROLE_RESULT] != PLACE_PINNED))
        return run_resident(&launcher, scope);
    return staging_run(&launcher, scope, call);
}

static cudaops_status run(cudaops_context *ctx, const struct call *call)
{
    struct scope scope;
    TRY(scope_enter(&scope, ctx));
    return scope_leave(&scope, run_in_scope(ctx, &scope, call));
}

const struct backend gpu_backend = {"cuda", run, run};
