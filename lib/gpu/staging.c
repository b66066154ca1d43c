/* A thread copies a piece of each malloc array into a slot's pinned buffer, the kernel works on it there,
 * across the bus, and the thread copies the outputs back. With several threads all three overlap. */
#include "gpu/staging.h"

/* Pieces shorter than LEAST_PIECE_BYTES are not worth another thread. */
enum { LEAST_PIECE_BYTES = 128 << 10, STAGE_ALIGNMENT = 256 };

struct staging {
    const struct launcher *launcher;
    const struct scope *scope;     /* the caller's */
    size_t element_bytes, padding; /* of all the staged arrays together */
    size_t skew;                   /* elements by which an array that is not staged misses its alignment */
    bool alone;                    /* one piece, which runs on the caller's stream */
};

static bool is_staged_array(const struct call *call, int p)
{
    const cudaops_parameter *parameter = &call->kernel->parameters[p];
    return parameter->role == CUDAOPS_ROLE_ARRAY && is_staged(parameter, &call->arguments[p]);
}

static cudaops_status run_in_slot(const struct staging *staging, const struct call *call, struct piece *piece,
                                  struct slot *slot, CUstream stream)
{
    const cudaops_parameter *parameters = call->kernel->parameters;
    int count = call->kernel->parameter_count;
    struct operand operands[MAX_PARAMETERS];
    char *stage;
    TRY(slot_stage(slot, piece->count * staging->element_bytes + staging->padding, &stage));

    for (int p = 0; p < count; p++) {
        const struct argument *argument = &call->arguments[p];
        operands[p] = operand_of(&parameters[p], argument, piece->first);
        if (!is_staged_array(call, p))
            continue;
        char *copy = stage + staging->skew * argument->size;
        stage += ((staging->skew + piece->count) * argument->size + STAGE_ALIGNMENT - 1) / STAGE_ALIGNMENT *
                 STAGE_ALIGNMENT;
        operands[p] = (struct operand){(uintptr_t)copy, argument->size};
        if (parameters[p].read)
            elements_gather(copy, argument, piece->first, piece->count);
    }
    TRY(launch_blocking(staging->launcher, stream, slot, operands, piece));
    for (int p = 0; p < count; p++)
        if (parameters[p].written && is_staged_array(call, p))
            (elements_outgrow_cache(call->kernel, call->arguments, p) ? elements_stream : elements_scatter)(
                &call->arguments[p], piece->first, piece->count,
                (const char *)(uintptr_t)operands[p].address);
    elements_flush();
    return CUDAOPS_OK;
}

static cudaops_status run_with_slot(const struct staging *staging, const struct call *call,
                                    struct piece *piece)
{
    struct slot *slot;
    TRY(slot_take(staging->scope->device, &slot));
    cudaops_status status =
        run_in_slot(staging, call, piece, slot, staging->alone ? staging->scope->stream : slot->stream);
    slot_release(slot);
    return status;
}

static cudaops_status run_staged(const struct call *call, struct piece *piece, void *data)
{
    const struct staging *staging = data;
    const struct scope *callers = staging->scope;
    if (staging->alone)
        return callers->queue ? run_in_slot(staging, call, piece, callers->queue->slot, callers->stream)
                              : run_with_slot(staging, call, piece);
    struct scope scope;
    TRY(scope_enter(&scope, &(cudaops_context){.gpu = callers->device->gpu}));
    return scope_leave(&scope, run_with_slot(staging, call, piece));
}

cudaops_status staging_run(const struct launcher *launcher, const struct scope *scope,
                           const struct call *call)
{
    struct staging staging = {.launcher = launcher, .scope = scope};
    for (int p = 0; p < call->kernel->parameter_count; p++) {
        const struct argument *argument = &call->arguments[p];
        if (is_staged_array(call, p)) {
            staging.element_bytes += argument->size;
            staging.padding += 2 * (size_t)STAGE_ALIGNMENT;
        } else if (call->kernel->parameters[p].role == CUDAOPS_ROLE_ARRAY) {
            staging.skew = (uintptr_t)argument->address % 16 / argument->size;
        }
    }

    size_t length = launcher_limit(launcher);
    unsigned threads = 1;
    if (staging.element_bytes) {
        threads = staging_threads(launcher->ctx);
        size_t shortest = LEAST_PIECE_BYTES / staging.element_bytes,
               longest = (STAGE_BYTES - staging.padding) / staging.element_bytes;
        length = call->n / threads + STAGE_ALIGNMENT;
        length = (length < shortest ? shortest : length > longest ? longest : length) / 16 * 16;
    }
    staging.alone = call->n <= length;
    /* The host finishes the results, unless one launch can store them all in device memory. */
    const unsigned results = call->places[CUDAOPS_ROLE_RESULT];
    if (results & PLACE_DEVICE && (!staging.alone || results & PLACE_MALLOC))
        return run_mirrored(launcher->ctx, call, 1U << CUDAOPS_ROLE_RESULT, gpu_backend.run);
    /* Other streams do not follow the caller's; and the caller's own work on it may write the host's arrays.
     */
    if (!staging.alone || (staging.element_bytes && scope->queue && scope->queue->shared))
        TRY(scope_wait(scope));
    struct piece whole = {.count = call->n};
    TRY(results & PLACE_DEVICE ? run_staged(call, &whole, &staging)
                               : slicer_run(call, length, threads, run_staged, &staging));
    *call->faults |= whole.faults;
    if (scope->queue)
        scope->queue->busy = false;
    return CUDAOPS_OK;
}
