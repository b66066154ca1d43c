/* Checking rows, sharing them among threads, and running them one by one. */
#include "rows.h"

#include "workers.h"
#include "workspace.h"

struct boundaries segment_boundaries(const struct call *call, uint64_t weight)
{
    const struct rows *rows = call->rows;
    if (!rows->offsets.type)
        return (struct boundaries){rows->count, weight, nullptr, (int64_t)(call->n / rows->count), TYPE_none};
    const struct argument *offsets = &call->arguments[call->kernel->parameter_count];
    return (struct boundaries){rows->count, weight, offsets->address, offsets->stride,
                               (int)rows->offsets.type};
}

bool rows_are_valid(const struct call *call)
{
    if (!call->rows->offsets.type)
        return true;
    struct boundaries segments = segment_boundaries(call, 0);
    bool valid = true;
    for (uint64_t row = 0; row < segments.rows; row++)
        valid &= row_is_valid(&segments, row, call->n);
    *call->faults |= valid ? 0 : FAULT_OFFSETS;
    return valid;
}

static cudaops_status run_row(cudaops_context *ctx, const struct call *call, size_t row, run_call *run,
                              unsigned *faults)
{
    const cudaops_kernel *kernel = call->kernel;
    const size_t count = (size_t)kernel->parameter_count, *lengths = call->rows->lengths;
    struct argument arguments[count];
    struct call flat = {.kernel = kernel, .arguments = arguments, .argument_count = count};
    flat.faults = faults;
    flat.is_row = true;

    struct boundaries segments = lengths ? (struct boundaries){} : segment_boundaries(call, 0);
    size_t start = (size_t)row_start(&segments, row);
    flat.n = lengths ? lengths[row] : (size_t)row_start(&segments, row + 1) - start;
    for (size_t p = 0; p < count; p++) {
        cudaops_role role = kernel->parameters[p].role;
        arguments[p] =
            call->arguments ? call->arguments[lengths ? row * count + p : p] : task_argument(call, row, p);
        if (!lengths && role != CUDAOPS_ROLE_SCALAR && arguments[p].count) {
            arguments[p].address = element_at(&arguments[p], role == CUDAOPS_ROLE_ARRAY ? start : row);
            arguments[p].count = role == CUDAOPS_ROLE_ARRAY ? flat.n : 1;
        }
        flat.places[role] |= arguments[p].place;
    }
    return run(ctx, &flat);
}

cudaops_status rows_run_each(cudaops_context *ctx, const struct call *call, size_t first, size_t last,
                             run_call *run, unsigned *faults)
{
    for (size_t row = first; row < last; row++)
        TRY(run_row(ctx, call, row, run, faults));
    return CUDAOPS_OK;
}

struct cutting {
    const struct call *call;
    const struct boundaries *line;
    uint64_t length;
    run_part *run;
    void *data;
    atomic_uint faults;
};

static cudaops_status take_part(uint64_t index, void *data)
{
    struct cutting *cutting = data;
    struct part part = {(size_t)row_from(cutting->line, index * cutting->length),
                        (size_t)row_from(cutting->line, (index + 1) * cutting->length), 0};
    if (part.first < part.last)
        TRY(cutting->run(cutting->call, &part, cutting->data));
    cutting->faults |= part.faults;
    return CUDAOPS_OK;
}

cudaops_status rows_share(const struct call *call, const struct boundaries *line, uint64_t length,
                          unsigned threads, run_part *run, void *data)
{
    struct cutting cutting = {call, line, length, run, data, 0};
    TRY(workers_share(row_position(line, line->rows - 1) / length + 1, threads, take_part, &cutting));
    *call->faults |= cutting.faults;
    return CUDAOPS_OK;
}

cudaops_status batch_line(const struct call *call, uint64_t weight,
                          uint64_t (*cost)(const struct call *, size_t task), struct boundaries *out)
{
    size_t tasks = call->rows->count;
    uint64_t *totals = workspace_get(WORKSPACE_BATCH, (tasks + 1) * sizeof *totals);
    if (!totals)
        return fail_host_memory();
    totals[0] = 0;
    for (size_t task = 0; task < tasks; task++)
        totals[task + 1] = totals[task] + cost(call, task);
    *out = (struct boundaries){tasks, weight, (const char *)totals, sizeof *totals, TYPE_u64};
    return CUDAOPS_OK;
}
