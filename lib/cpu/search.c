/* A kernel that only seeks extremes stops at terms that nothing can beat, such as a NaN. */
#include "cpu/backend.h"

#include "cpu/interpreter.h"

/* The elements between two looks at the state, after a piece's first tile. */
enum { STRETCH = 32 * TILE };

struct search {
    const struct program *program;
    atomic_size_t enough; /* no element from here on can change a result; any thread's bound will do */
};

static bool is_unbeatable(const cudaops_kernel *kernel, const int64_t *state)
{
    for (int r = 0; r < kernel->reducer_count; r++) {
        const struct reducer *reducer = &kernel->reducers[r];
        if ((uint64_t)state[reducer->word] != UINT64_MAX >> (64 - type_bits(reducer->type)))
            return false;
    }
    return true;
}

static cudaops_status search_piece(const struct call *call, struct piece *piece, void *data)
{
    struct search *search = data;
    const size_t end = piece->first + piece->count;
    for (size_t at = piece->first, next = TILE; at < end && at < search->enough; at += next, next = STRETCH) {
        struct piece stretch = {at, end - at < next ? end - at : next, piece->state, 0};
        TRY(interpreter_run(call->kernel, search->program, call->arguments, &stretch));
        if (is_unbeatable(call->kernel, piece->state))
            search->enough = at + stretch.count;
    }
    return CUDAOPS_OK;
}

cudaops_status cpu_search(const cudaops_context *ctx, const struct call *call, const struct program *program)
{
    struct search search = {program, call->n};
    const size_t length = cpu_piece_length(program, call->n, ctx->cpu_threads);
    if (call->n > length) { /* where NaNs are common the first tile has one, and no thread need be woken */
        int64_t state[call->kernel->state_words];
        TRY(search_piece(call, &(struct piece){.count = TILE, .state = memset(state, 0, sizeof state)},
                         &search));
    }
    return slicer_run(call, search.enough < call->n ? call->n : length, ctx->cpu_threads, search_piece,
                      &search);
}
