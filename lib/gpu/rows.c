/* Rows go to the GPU in rounds, each of which fits one pinned stage. Segments that need no stage are one
 * round. A row too long for a stage is a flat call. */
#include "gpu/packing.h"
#include "gpu/staging.h"

enum {
    /* The average lengths from which the other skeletons are quicker. */
    LONG_ROW = 3000,
    HUGE_ROW = 1 << 15,
    LONE_TASK = 1 << 25 /* the flat skeleton gains more on such a task than its launch costs */
};

struct job {
    cudaops_context *ctx;
    const struct scope *scope; /* the caller's */
    const struct entry *entry;
    struct layout layout;
    bool lone_tasks;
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

static bool is_lone(const struct call *call, size_t row)
{
    return call->rows->lengths && call->rows->lengths[row] >= LONE_TASK;
}

static cudaops_status run_round(const struct call *call, struct part *part, void *data)
{
    const struct job *job = data;
    const struct boundaries *line = &job->layout.line;
    uint64_t rounds =
        (row_position(line, part->last) - row_position(line, part->last - 1) - 1) / job->layout.round;
    if (rounds && !is_lone(call, --part->last)) {
        /* The other threads have rounds of their own, so its pieces need be no smaller than those. */
        cudaops_context opened = {.gpu = job->ctx->gpu,
                                  .cpu_threads = rounds < job->ctx->cpu_threads ? (unsigned)rounds
                                                                                : job->ctx->cpu_threads};
        TRY(rows_run_each(job->alone ? job->ctx : &opened, call, part->last, part->last + 1, gpu_backend.run,
                          &part->faults));
        part->faults &= ~call->tolerated;
    }
    for (struct part rest = {part->first, 0, 0}; rest.first < part->last; rest.first = rest.last + 1) {
        rest.last = job->lone_tasks ? rest.first : part->last;
        while (rest.last < part->last && !is_lone(call, rest.last))
            rest.last++;
        if (rest.first < rest.last)
            TRY(run_packed(job, call, &rest));
        part->faults |= rest.faults;
    }
    return CUDAOPS_OK;
}

/* These go first, so that on a stream they run while the others' tables are filled. */
static cudaops_status run_lone_tasks(cudaops_context *ctx, const struct call *call, uint64_t *elements)
{
    const size_t *lengths = call->rows->lengths,
                 tasks = lengths && call->n >= LONE_TASK ? call->rows->count : 0;
    for (size_t task = 0; task < tasks; task++)
        if (lengths[task] >= LONE_TASK) {
            *elements += lengths[task];
            TRY(rows_run_each(ctx, call, task, task + 1, gpu_backend.run, call->faults));
        }
    return CUDAOPS_OK;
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
    uint64_t lone = 0;
    TRY(run_lone_tasks(ctx, call, &lone));
    struct job job = {
        .ctx = ctx, .scope = scope, .lone_tasks = lone, .queued = scope->queue && call_can_queue(call)};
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
