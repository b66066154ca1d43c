/* Grids and launches. */
#include "gpu/launcher.h"

#include "gpu/mailbox.h"

enum {
    /* A reduction's block pays for its table and its meeting, so it takes several tiles; but many short
     * blocks keep memory 1% busier than few long ones. */
    TILES_A_BLOCK = 8,
    MAX_WAVES = 16,
    MAX_LADDER_TERMS = 1 << 30,
    /* A block or a drain adds less than 2^32 to a word, and this many terms make fewer than 2^15 of them. */
    MAX_TALLY_TERMS = 1 << 22
};

static_assert((int)STRATEGY_WARP_SHUFFLE == CUDAOPS_STRATEGY_WARP_SHUFFLE,
              "enum strategy follows cudaops_strategy");

cudaops_status launcher_start(struct launcher *launcher, const struct scope *scope, cudaops_context *ctx,
                              const struct call *call)
{
    const struct builtin *builtin = call->kernel->builtin;
    cudaops_strategy strategy = ctx->shape.strategy;
    bool named = strategy != CUDAOPS_STRATEGY_TUNED && builtin && !call->is_row &&
                 builtin->ladder == (strategy < CUDAOPS_STRATEGY_SERIAL ? LADDER_MAP : LADDER_SUM);
    *launcher =
        (struct launcher){.ctx = ctx, .call = call, .multiprocessors = scope->device->description.processors};
    if (named)
        launcher->shape = ctx->shape;
    return code_entry(scope, call->kernel, named ? SKELETON_LADDER : SKELETON_FLAT, ctx->log,
                      &launcher->entry);
}

size_t launcher_limit(const struct launcher *launcher)
{
    if (launcher->shape.strategy >= CUDAOPS_STRATEGY_SERIAL)
        return MAX_LADDER_TERMS;
    if (launcher->shape.strategy == CUDAOPS_STRATEGY_PER_ELEMENT)
        return (size_t)INT32_MAX * launcher->shape.threads;
    return (size_t)INT32_MAX * (size_t)launcher->entry->shape.threads;
}

struct grid {
    unsigned blocks, threads;
};

static size_t divide_up(size_t a, size_t b)
{
    return a ? (a - 1) / b + 1 : 1;
}

static struct grid grid_of(const struct launcher *launcher, size_t count)
{
    const struct shape *shape = &launcher->entry->shape;
    struct launch_shape asked = launcher->shape;
    size_t resident = launcher->entry->resident;
    if (asked.strategy == CUDAOPS_STRATEGY_SERIAL)
        return (struct grid){1, 1};
    if (asked.strategy == CUDAOPS_STRATEGY_PER_ELEMENT)
        return (struct grid){(unsigned)divide_up(count, asked.threads), asked.threads};
    if (asked.strategy != CUDAOPS_STRATEGY_TUNED)
        return (struct grid){asked.blocks ? asked.blocks
                                          : (unsigned)(resident * (size_t)shape->threads / asked.threads),
                             asked.threads};

    size_t blocks = divide_up(count, (size_t)shape->threads * (size_t)(shape->lanes * shape->unroll));
    if (launcher->call->kernel->reducer_count) {
        const bool few = blocks < 6 * (size_t)launcher->multiprocessors;
        size_t waves = at_most(blocks / TILES_A_BLOCK / resident, MAX_WAVES);
        blocks = at_most(blocks, resident * (waves ? waves : 1));
        if (few) /* the blocks' atomics would take longer than their loads */
            blocks = at_most(blocks, 2 * (size_t)launcher->multiprocessors);
        blocks = shape->places ? at_most(blocks, MAX_PARTIALS / (size_t)shape->places) : blocks;
    }
    return (struct grid){(unsigned)blocks, (unsigned)shape->threads};
}

static cudaops_status launch(const struct launcher *launcher, CUstream stream, const struct slot *slot,
                             struct launch *how, struct grid grid, const struct operand operands[])
{
    const struct gpu_stream *queue = launcher->ctx->queue;
    struct scratch *scratch = (struct scratch *)(uintptr_t)slot->scratch;
    how->meeting =
        (struct meeting){how->ending == ENDING_TALLY ? scratch->tally : scratch->meeting, scratch->partials};
    how->tolerated = tolerated_faults(launcher->call);
    how->strategy = (int)launcher->shape.strategy;
    if (queue && queue->spanning)
        how->span = ((struct scratch *)(uintptr_t)queue->slot->scratch)->span;
    void *arguments[] = {how, (void *)operands};
    return cuda_check(driver.cuLaunchKernel(launcher->entry->function, grid.blocks, 1, 1, grid.threads, 1, 1,
                                            (unsigned)launcher->entry->shape.shared_bytes, stream, arguments,
                                            nullptr),
                      "launch a kernel");
}

cudaops_status launch_queued(const struct launcher *launcher, const struct scope *scope,
                             const struct operand operands[])
{
    struct slot *slot;
    TRY(slot_for_queue(scope, &slot));
    struct launch how = {.count = launcher->call->n,
                         .ending = ENDING_FINISH,
                         .report.fault = (unsigned *)&scope->queue->slot->desk->queued_fault};
    scope->queue->busy |= !scope->capturing;
    return launch(launcher, scope->stream, slot, &how, grid_of(launcher, how.count), operands);
}

static enum ending ending_of(const struct launcher *launcher, const struct piece *piece, struct grid grid)
{
    const cudaops_kernel *kernel = launcher->call->kernel;
    if (!piece->state)
        return ENDING_FINISH;
    bool tally = grid.blocks > 1 && piece->count <= MAX_TALLY_TERMS &&
                 launcher->shape.strategy == CUDAOPS_STRATEGY_TUNED && !kernel->store_count &&
                 kernel->state_words <= TALLY_WORDS;
    for (int r = 0; tally && r < kernel->reducer_count; r++)
        tally = kernel->reducers[r].kind <= REDUCE_PRODUCTS;
    return tally ? ENDING_TALLY : ENDING_POST;
}

cudaops_status launch_blocking(const struct launcher *launcher, CUstream stream, struct slot *slot,
                               const struct operand operands[], struct piece *piece)
{
    const struct call *call = launcher->call;
    struct desk *desk = slot->desk;
    struct grid grid = grid_of(launcher, piece->count);
    /* A large map's blocks are not worth counting just to post its end. */
    bool posts = call->kernel->state_words || grid.blocks <= launcher->entry->resident;
    int words = piece->state ? call->kernel->state_words : 0;
    bool managed = all_places(call) & PLACE_MANAGED;
    enum ending ending = ending_of(launcher, piece, grid);
    struct launch how = {
        .count = piece->count,
        .first = piece->first,
        .ending = (int)ending,
        .report = {(unsigned *)&desk->fault,
                   posts ? (letter *)(ending == ENDING_TALLY ? desk->tallies : desk->mailbox) : nullptr,
                   mailbox_next_tag(slot)}};

    TRY(launch(launcher, stream, slot, &how, grid, operands));
    if (posts)
        TRY(ending == ENDING_TALLY ? mailbox_read_tally(slot, stream, piece->state, words)
                                   : mailbox_read(slot, stream, piece->state, words));
    if (!posts || (managed && !slot->device->shares_managed))
        TRY(cuda_check(driver.cuStreamSynchronize(stream), "run a kernel"));
    if (desk->fault)
        piece->faults |= atomic_exchange(&desk->fault, 0);
    return CUDAOPS_OK;
}
