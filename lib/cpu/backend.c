/* The CPU back end: the interpreter on as many threads as the work is worth. */
#include "cpu/backend.h"

#include "cpu/interpreter.h"
#include "float_mode.h"
#include "slicer.h"

/* A piece is worth waking a thread for, and short enough that its digits need no carry. */
enum { LEAST_WORK = 1 << 18, LONGEST_PIECE = 1 << 20, PIECES_A_THREAD = 4 };
enum { FEW_WORDS = 8 };

static cudaops_status interpret(const struct call *call, struct piece *piece, void *data)
{
    const struct program *program = data;
    if (!piece->count)
        return CUDAOPS_OK;
    if (!program->uses_floats) /* reading the mode is a quarter of a small call */
        return interpreter_run(call->kernel, program, call->arguments, piece);
    float_mode mode = float_mode_enter();
    cudaops_status status = interpreter_run(call->kernel, program, call->arguments, piece);
    float_mode_leave(mode);
    return status;
}

size_t cpu_piece_length(const struct program *program, size_t n, unsigned threads)
{
    if (n <= TILE)
        return TILE;
    size_t least = LEAST_WORK / program->weight, length = n / threads / PIECES_A_THREAD;
    length = length < least ? least : length > LONGEST_PIECE ? LONGEST_PIECE : length;
    return (length / TILE + 1) * TILE;
}

cudaops_status cpu_run(cudaops_context *ctx, const struct call *call)
{
    const struct program *program;
    TRY(program_of(call->kernel, &program));
    if (call->n <= TILE && call->kernel->state_words <= FEW_WORDS) { /* nothing to share out or merge */
        int64_t state[FEW_WORDS] = {};
        struct piece whole = {.count = call->n, .state = state};
        TRY(interpret(call, &whole, (void *)program));
        slicer_finish(call, &whole);
        return CUDAOPS_OK;
    }
    if (program->only_searches)
        return cpu_search(ctx, call, program);
    return slicer_run(call, cpu_piece_length(program, call->n, ctx->cpu_threads), ctx->cpu_threads, interpret,
                      (void *)program);
}

const struct backend cpu_backend = {"cpu", cpu_run, cpu_run_rows};
