/* Rows go to the GPU in rounds, each of which fits one pinned stage. Segments that need no stage are one
 * round. A row too long for a stage is a flat call. */
#include "gpu/packing.h"
#include "gpu/staging.h"

enum {
    /* The average lengths from which the other skeletons are quicker. */
    LONG_ROW = 3000,
    HUGE_ROW = 1 << 15,
    /* A task is a flat call if it is a quarter of its batch and has the lesser of these, or has the greater.
     */
    LEAST_LONE = 1 << 23,
    ALWAYS_LONE = 1 << 25
};

struct job {
    cudaops_context *ctx;
    const struct scope *scope; /* the caller's */
    const struct entry *entry;
    struct layout layout;
    size_t lone;        /* the length from which a task is a flat call; 0 if none is */
    bool queued, alone; /* either way, on the caller's stream */
};

/* `holder` has the stage, and `slot` the scratch. */
static cudaops_status run_in_slots(const struct job *job, const struct call *call, struct part *part,
                                   struct slot *holder, struct slot *slot, CUstream stream)
{
    struct operand operands[call->kernel->parameter_count];
    struct ragged_work work = {.operands = memset(operands, 0, sizeof operands),
                               .fault = job->queued ? &slot->desk->queued_fault : &slot->desk->fault};
    char *stage;
    TRY(slot_stage(holder, layout_bytes(&job->layout, call, part), &stage));
    layout_pack(&job->layout, call, part, stage, false, &work);
    TRY(ragged_launch(job->entry, call->kernel, slot, stream, &work));
    if (job->queued)
        return CUDAOPS_OK;
    TRY(cuda_check(driver.cuStreamSynchronize(stream), "run a kernel"));
    if (!(part->faults |= atomic_exchange(work.fault, 0)) && job->layout.staging)
        layout_pack(&job->layout, call, part, stage, true, &work);
    return CUDAOPS_OK;
}

static cudaops_status run_queued(const struct job *job, const struct call *call, struct part *part)
{
    const struct scope *scope = job->scope;
    struct slot *holder, *slot = scope->queue->slot;
    scope->queue->busy = true;
    if (!call->rows->lengths)
        return run_in_slots(job, call, part, slot, slot, scope->stream);
    TRY(slot_borrow(scope, &holder));
    cudaops_status status = run_in_slots(job, call, part, holder, slot, scope->stream),
                   returned = slot_return_later(scope, holder);
    return status != CUDAOPS_OK ? status : returned;
}

static cudaops_status run_blocking(const struct job *job, const struct call *call, struct part *part)
{
    struct slot *slot;
    TRY(slot_take(job->scope->device, &slot));
    cudaops_status status =
        run_in_slots(job, call, part, slot, slot, job->alone ? job->scope->stream : slot->stream);
    slot_release(slot);
    return status;
}

static cudaops_status run_packed(const struct job *job, const struct call *call, struct part *part)
{
    if (job->queued)
        return run_queued(job, call, part);
    if (job->alone)
        return run_blocking(job, call, part);
    struct scope scope;
    TRY(scope_enter(&scope, &(cudaops_context){.gpu = job->ctx->gpu}));
    return scope_leave(&scope, run_blocking(job, call, part));
}

static size_t lone_length(const struct call *call)
{
    size_t length = call->n / 4 < LEAST_LONE    ? LEAST_LONE
                    : call->n / 4 > ALWAYS_LONE ? ALWAYS_LONE
                                                : call->n / 4;
    return call->rows->longest >= length ? length : 0;
}

static bool is_lone(const struct job *job, const struct call *call, size_t row)
{
    return job->lone && call->rows->lengths[row] >= job->lone;
}

static cudaops_status run_round(const struct call *call, struct part *part, void *data)
{
    const struct job *job = data;
    const struct boundaries *line = &job->layout.line;
    uint64_t rounds =
        (row_position(line, part->last) - row_position(line, part->last - 1) - 1) / job->layout.round;
    if (rounds && !is_lone(job, call, --part->last)) {
        /* The other threads have rounds of their own, so its pieces need be no smaller than those. */
        cudaops_context opened = {.gpu = job->ctx->gpu,
                                  .cpu_threads = rounds < job->ctx->cpu_threads ? (unsigned)rounds
                                                                                : job->ctx->cpu_threads};
        TRY(rows_run_each(job->alone ? job->ctx : &opened, call, part->last, part->last + 1, gpu_backend.run,
                          &part->faults));
    }
    for (struct part rest = {part->first, 0, 0}; rest.first < part->last; rest.first = rest.last + 1) {
        rest.last = job->lone ? rest.first : part->last;
        while (rest.last < part->last && !is_lone(job, call, rest.last))
            rest.last++;
        if (rest.first < rest.last)
            TRY(run_packed(job, call, &rest));
        part->faults |= rest.faults;
    }
    return CUDAOPS_OK;
}

/* These go first, so that on a stream they run while the others' tables are filled. */
static cudaops_status run_lone_tasks(const struct job *job, const struct call *call, uint64_t *elements)
{
    for (size_t task = 0; job->lone && task < call->rows->count; task++)
        if (is_lone(job, call, task)) {
            *elements += call->rows->lengths[task];
            TRY(rows_run_each(job->ctx, call, task, task + 1, gpu_backend.run, call->faults));
        }
    return CUDAOPS_OK;
}

/* A blocking call of several launches waits only once this way. */
static cudaops_status queue_and_wait(const cudaops_context *ctx, const struct call *call)
{
    cudaops_context stream = {.gpu = ctx->gpu, .cpu_threads = ctx->cpu_threads, .log = ctx->log};
    TRY(gpu_platform.open_stream(&stream, &(void *){CU_STREAM_PER_THREAD}));
    cudaops_status status = gpu_backend.run(&stream, call), closed = gpu_platform.close_stream(&stream);
    return status != CUDAOPS_OK ? status : closed;
}

static enum skeleton skeleton_for(const struct call *call, uint64_t elements)
{
    uint64_t average = elements / call->rows->count;
    return average >= HUGE_ROW                                           ? SKELETON_HUGE_ROWS
           : average >= LONG_ROW && has_long_rows_skeleton(call->kernel) ? SKELETON_LONG_ROWS
                                                                         : SKELETON_RAGGED;
}

cudaops_status gpu_run_rows(cudaops_context *ctx, const struct scope *scope, const struct call *call)
{
    TRY(scope_forbid_capture(scope, "a batch, or a call of segments,"));
    struct job job = {.ctx = ctx,
                      .scope = scope,
                      .lone = lone_length(call),
                      .queued = scope->queue && call_can_queue(call)};
    if (job.lone && !scope->queue && call_can_queue(call))
        return queue_and_wait(ctx, call);
    uint64_t lone = 0;
    TRY(run_lone_tasks(&job, call, &lone));
    TRY(code_entry(scope, call->kernel, skeleton_for(call, call->n - lone), ctx->log, &job.entry));
    if (!call_can_queue(call))
        TRY(scope_wait(scope));

    if (call->rows->offsets.type) {
        enum place place = call->arguments[call->kernel->parameter_count].place;
        if (stages_elements(call) && place == PLACE_DEVICE)
            return run_mirrored(ctx, call, MIRROR_OFFSETS, gpu_backend.run);
        if ((stages_elements(call) || place == PLACE_MALLOC) && !rows_are_valid(call))
            return CUDAOPS_OK;
    }
    TRY(layout_measure(&job.layout, call));
    const struct boundaries *line = &job.layout.line;
    job.alone = row_position(line, line->rows - 1) < job.layout.round;
    if (!job.alone && !job.queued)
        TRY(scope_wait(scope)); /* other streams do not follow the caller's */
    return rows_share(call, line, job.layout.round, job.queued ? 1 : staging_threads(ctx), run_round, &job);
}
