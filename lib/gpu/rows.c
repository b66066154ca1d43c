/* Rows go to the GPU in rounds, each of which fits one pinned stage: a batch's table, and whatever is in
 * malloc memory. Segments that need no stage are one round. A row too long for a stage is a flat call. */
#include "rows.h"

#include "gpu/ragged.h"
#include "gpu/staging.h"

enum { ALIGNMENT = 16, LONG_ROW = 3000 };

struct job {
    cudaops_context *ctx;
    const struct scope *scope; /* the caller's */
    const struct entry *entry;
    struct boundaries line; /* measured in `unit` bytes of stage */
    uint64_t unit,
        round;          /* a round takes this much of the line, and at most as much again for its last row */
    bool staging;       /* some array or result is in malloc memory */
    bool queued, alone; /* either way, on the caller's stream */
};

/* A stage being filled; or, in the same order, emptied. */
struct packer {
    char *next;
    bool emptying;
};

static size_t padded(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The operand whose element 0 is the argument's element `first`, of which `count` are needed. */
static inline __attribute__((always_inline)) struct operand pack(struct packer *packer,
                                                                 const cudaops_parameter *parameter,
                                                                 const struct argument *argument,
                                                                 size_t first, size_t count)
{
    if (!is_staged(parameter, argument)) {
        struct operand operand = operand_of(parameter, argument, 0);
        operand.address += parameter->role == CUDAOPS_ROLE_SCALAR ? 0 : first * (size_t)argument->stride;
        return operand;
    }
    char *copy = packer->next;
    packer->next += padded(count * argument->size);
    if (!packer->emptying && parameter->read)
        elements_gather(copy, argument, first, count);
    if (packer->emptying && parameter->written)
        elements_scatter(argument, first, count, copy);
    return (struct operand){(uintptr_t)copy, argument->size};
}

struct table {
    struct packer *packer;
    const cudaops_kernel *kernel;
    const struct argument *arguments;
    struct operand *operands;
};

static void fill_table(void *data, unsigned thread, size_t first, size_t last)
{
    (void)thread;
    const struct table table = *(struct table *)data;
    const size_t count = (size_t)table.kernel->parameter_count;
    for (size_t p = 0; p < count; p++) {
        const cudaops_parameter parameter = table.kernel->parameters[p];
        for (size_t a = first * count + p; a < last * count; a += count)
            table.operands[a] =
                pack(table.packer, &parameter, &table.arguments[a], 0, table.arguments[a].count);
    }
}

static void pack_tasks(struct packer *packer, const struct job *job, const struct call *call,
                       const struct part *part, struct ragged_work *work)
{
    size_t tasks = part->last - part->first, count = (size_t)call->kernel->parameter_count;
    struct table table = {packer, call->kernel, call->arguments + part->first * count,
                          (struct operand *)packer->next};
    uint64_t *offsets = (uint64_t *)(table.operands + tasks * count), total = 0;
    packer->next = (char *)offsets + padded((tasks + 1) * sizeof *offsets);
    work->table = table.operands;
    work->table_bytes = (size_t)(packer->next - (char *)table.operands);
    batch_visit(tasks, job->staging ? 1 : job->ctx->cpu_threads, fill_table,
                &table); /* staged data is packed in order */

    for (size_t task = 0; task < tasks; task++) {
        offsets[task] = total;
        total += call->rows->lengths[part->first + task];
    }
    offsets[tasks] = work->limit = work->elements = total;
    work->rows = (struct boundaries){tasks, 0, (const char *)offsets, sizeof *offsets, TYPE_u64};
}

static void pack_segments(struct packer *packer, const struct job *job, const struct call *call,
                          const struct part *part, struct ragged_work *work, struct operand operands[])
{
    const cudaops_kernel *kernel = call->kernel;
    struct boundaries all = segment_boundaries(call, 0);
    size_t rows = part->last - part->first;
    /* Unless an array is staged, the offsets may be where the host cannot read them. */
    bool known = !all.offsets || job->line.offsets;
    size_t start = known ? (size_t)row_start(&all, part->first) : 0,
           elements = known ? (size_t)row_start(&all, part->last) - start : call->n;

    work->rows = all;
    work->rows.rows = rows;
    work->limit = call->n;
    work->elements = elements;
    if (all.offsets) {
        struct operand offsets = pack(packer, &call->rows->offsets, &call->arguments[kernel->parameter_count],
                                      part->first, rows + 1);
        work->rows.offsets = (const char *)(uintptr_t)offsets.address;
        work->rows.stride = offsets.stride;
    }
    for (int p = 0; p < kernel->parameter_count; p++) {
        bool array = kernel->parameters[p].role == CUDAOPS_ROLE_ARRAY;
        operands[p] = pack(packer, &kernel->parameters[p], &call->arguments[p], array ? start : part->first,
                           array ? elements : rows);
        if (array && all.offsets) /* which count from the array's own start */
            operands[p].address -= start * (size_t)operands[p].stride;
    }
}

/* Each argument's padding, and the last offset. */
static size_t slack(const struct call *call)
{
    return ((size_t)call->kernel->parameter_count + 3) * ALIGNMENT;
}

/* `holder` has the stage, and `slot` the scratch. */
static cudaops_status run_in_slots(const struct job *job, const struct call *call, struct part *part,
                                   struct slot *holder, struct slot *slot, CUstream stream)
{
    struct operand operands[call->kernel->parameter_count];
    struct ragged_work work = {.operands = memset(operands, 0, sizeof operands),
                               .fault = job->queued ? &slot->desk->queued_fault : &slot->desk->fault};
    uint64_t bytes =
        job->unit * (row_position(&job->line, part->last) - row_position(&job->line, part->first)) +
        slack(call);
    char *stage;
    TRY(slot_stage(holder, (size_t)bytes, &stage));

    for (int emptying = 0; emptying < 1 + job->staging; emptying++) {
        struct packer packer = {stage, emptying};
        if (call->rows->lengths)
            pack_tasks(&packer, job, call, part, &work);
        else
            pack_segments(&packer, job, call, part, &work, operands);
        if (emptying)
            break;
        TRY(ragged_launch(job->entry, call->kernel, slot, stream, &work));
        if (job->queued)
            break;
        TRY(cuda_check(driver.cuStreamSynchronize(stream), "run a kernel"));
        if ((part->faults |= atomic_exchange(work.fault, 0)))
            break;
    }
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

static cudaops_status run_round(const struct call *call, struct part *part, void *data)
{
    const struct job *job = data;
    if (job->queued)
        return run_queued(job, call, part);

    cudaops_context opened = {.gpu = job->ctx->gpu, .cpu_threads = job->ctx->cpu_threads};
    if (row_position(&job->line, part->last) - row_position(&job->line, part->last - 1) > job->round) {
        part->last--;
        TRY(rows_run_each(job->alone ? job->ctx : &opened, call, part->last, part->last + 1, gpu_backend.run,
                          &part->faults));
        part->faults &= ~(unsigned)FAULT_EMPTY;
    }
    if (part->first == part->last)
        return CUDAOPS_OK;
    if (job->alone)
        return run_blocking(job, call, part);
    struct scope scope;
    TRY(scope_enter(&scope, &opened));
    return scope_leave(&scope, run_blocking(job, call, part));
}

static uint64_t staged_bytes(const struct call *call, size_t task)
{
    const struct argument *arguments = call->arguments + task * (size_t)call->kernel->parameter_count;
    uint64_t bytes = 0;
    for (int p = 0; p < call->kernel->parameter_count; p++)
        bytes += is_staged(&call->kernel->parameters[p], &arguments[p])
                     ? padded(arguments[p].count * arguments[p].size)
                     : 0;
    return bytes;
}

static cudaops_status measure_batch(struct job *job, const struct call *call)
{
    uint64_t weight = (uint64_t)call->kernel->parameter_count * sizeof(struct operand) + sizeof(uint64_t);
    job->unit = 1;
    job->line = (struct boundaries){.rows = call->rows->count, .weight = weight};
    return job->staging ? batch_line(call, weight, staged_bytes, &job->line) : CUDAOPS_OK;
}

/* The bytes that segments stage for each element, or else for each row. */
static uint64_t segment_bytes(const struct call *call, bool of_elements)
{
    uint64_t bytes = 0;
    for (size_t a = 0; a < call->argument_count; a++) {
        const cudaops_parameter *parameter = parameter_of(call, a);
        if (is_staged(parameter, &call->arguments[a]) &&
            of_elements == (parameter->role == CUDAOPS_ROLE_ARRAY && parameter != &call->rows->offsets))
            bytes += parameter->size;
    }
    return bytes;
}

static void measure_segments(struct job *job, const struct call *call)
{
    uint64_t element_bytes = segment_bytes(call, true), row_bytes = segment_bytes(call, false);
    job->unit = element_bytes ? element_bytes : row_bytes;
    job->line = element_bytes ? segment_boundaries(call, row_bytes / element_bytes + 1)
                              : (struct boundaries){.rows = call->rows->count, .weight = 1};
}

cudaops_status gpu_run_rows(cudaops_context *ctx, const struct scope *scope, const struct call *call)
{
    TRY(scope_forbid_capture(scope, "a batch, or a call of segments,"));
    struct job job = {.ctx = ctx,
                      .scope = scope,
                      .staging = !call_can_queue(call),
                      .queued = scope->queue && call_can_queue(call)};
    bool long_rows = call->n / call->rows->count >= LONG_ROW && has_long_rows_skeleton(call->kernel);
    TRY(code_entry(scope, call->kernel, long_rows ? SKELETON_LONG_ROWS : SKELETON_RAGGED, ctx->log,
                   &job.entry));
    if (job.staging)
        TRY(scope_wait(scope));

    if (call->rows->offsets.type) {
        enum place place = call->arguments[call->kernel->parameter_count].place;
        bool read_here = segment_bytes(call, true) > 0;
        if (read_here && place == PLACE_DEVICE)
            return run_mirrored(ctx, call, MIRROR_OFFSETS, gpu_backend.run);
        if ((read_here || place == PLACE_MALLOC) && !rows_are_valid(call))
            return CUDAOPS_OK;
    }
    if (call->rows->lengths)
        TRY(measure_batch(&job, call));
    else
        measure_segments(&job, call);

    job.round = job.unit ? (STAGE_BYTES - slack(call)) / 2 / job.unit : job.line.rows;
    job.alone = row_position(&job.line, job.line.rows - 1) < job.round;
    if (!job.alone && !job.queued)
        TRY(scope_wait(scope)); /* other streams do not follow the caller's */
    return rows_share(call, &job.line, job.round, job.queued ? 1 : staging_threads(ctx), run_round, &job);
}
