/* Segments and batches on the CPU. Short segments share a tile; every other row is a flat call, which idle
 * threads join if it is long. */
#include "rows.h"

#include "cpu/backend.h"
#include "cpu/brief.h"
#include "cpu/interpreter.h"
#include "float_mode.h"
#include "state.h"

/* What a row costs beside its elements, in elements. */
enum { SEGMENT_WEIGHT = 32, TASK_WEIGHT = 128 };

struct job {
    cudaops_context *ctx;
    const struct program *program;
    struct boundaries line;
};

/* Whole segments that fit one tile. */
struct tile {
    struct interpreter interpreter;
    const struct call *call;
    size_t first_row, rows;
    uint16_t starts[TILE + 1]; /* within the tile */
};

static void reduce_segments(void *data)
{
    struct tile *tile = data;
    const cudaops_kernel *kernel = tile->call->kernel;
    if (!kernel->result_count)
        return;
    bool undecided[TILE];
    if (!brief_results(&tile->interpreter, tile->first_row, tile->rows, tile->starts, undecided))
        return;
    int64_t state[kernel->state_words];
    for (size_t row = 0; row < tile->rows; row++) {
        if (!undecided[row])
            continue;
        size_t length = (size_t)(tile->starts[row + 1] - tile->starts[row]);
        memset(state, 0, sizeof state);
        if (length)
            interpreter_reduce(&tile->interpreter, tile->starts[row], length, 0, state);
        tile->interpreter.faults |=
            state_finish(kernel, tile->call->arguments, tile->first_row + row, state, length);
    }
}

/* Takes as many segments from tile->first_row on as fit, which may be none. */
static void fill_tile(const struct job *job, struct tile *tile, size_t last_row)
{
    uint64_t start = row_start(&job->line, tile->first_row), length;
    tile->rows = tile->starts[0] = 0;
    while (tile->rows < TILE && tile->first_row + tile->rows < last_row &&
           (length = row_start(&job->line, tile->first_row + tile->rows + 1) - start) <= job->program->tile)
        tile->starts[++tile->rows] = (uint16_t)length;
}

static void run_tile(const struct job *job, struct tile *tile)
{
    int64_t indices[TILE];
    for (size_t row = 0; job->program->indexed && row < tile->rows; row++)
        for (int at = tile->starts[row]; at < tile->starts[row + 1]; at++)
            indices[at] = at - tile->starts[row];
    if (tile->starts[tile->rows])
        interpreter_tile(&tile->interpreter, (size_t)row_start(&job->line, tile->first_row),
                         tile->starts[tile->rows], indices, reduce_segments, tile);
    else
        reduce_segments(tile);
}

/* Runs tiles until the part ends or a segment is too long for one. */
static cudaops_status run_tiles(const struct job *job, struct tile *tile, struct part *part)
{
    /* With no elements, what is the same for all of them cannot fault either. */
    bool any = row_start(&job->line, part->last) > row_start(&job->line, tile->first_row);
    TRY(interpreter_start(&tile->interpreter, tile->call->kernel, job->program, tile->call->arguments,
                          any ? TILE : 0));
    do {
        run_tile(job, tile);
        tile->first_row += tile->rows;
        fill_tile(job, tile, part->last);
    } while (tile->rows);
    part->faults |= tile->interpreter.faults;
    return CUDAOPS_OK;
}

static cudaops_status run_segments(const struct call *call, struct part *part, void *data)
{
    const struct job *job = data;
    struct tile tile = {.call = call, .first_row = part->first};
    cudaops_status status = CUDAOPS_OK;
    float_mode mode = float_mode_enter();
    while (status == CUDAOPS_OK && tile.first_row < part->last) {
        fill_tile(job, &tile, part->last);
        if (tile.rows) {
            status = run_tiles(job, &tile, part);
        } else {
            status =
                rows_run_each(job->ctx, call, tile.first_row, tile.first_row + 1, cpu_run, &part->faults);
            tile.first_row++;
        }
    }
    float_mode_leave(mode);
    return status;
}

static cudaops_status run_tasks(const struct call *call, struct part *part, void *data)
{
    return rows_run_each(((struct job *)data)->ctx, call, part->first, part->last, cpu_run, &part->faults);
}

static uint64_t task_length(const struct call *call, size_t task)
{
    return call->rows->lengths[task];
}

cudaops_status cpu_run_rows(cudaops_context *ctx, const struct call *call)
{
    struct job job = {.ctx = ctx};
    TRY(program_of(call->kernel, &job.program));
    if (call->rows->lengths)
        TRY(batch_line(call, TASK_WEIGHT, task_length, &job.line));
    else if (rows_are_valid(call))
        job.line = segment_boundaries(call, SEGMENT_WEIGHT);
    else
        return CUDAOPS_OK;
    size_t length =
        cpu_piece_length(job.program, (size_t)row_position(&job.line, job.line.rows), ctx->cpu_threads);
    return rows_share(call, &job.line, length, ctx->cpu_threads,
                      call->rows->lengths ? run_tasks : run_segments, &job);
}
