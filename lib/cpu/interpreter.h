/* Runs a program on one thread, in the default floating-point mode. */
#ifndef CUDAOPS_INTERPRETER_H
#define CUDAOPS_INTERPRETER_H

#include "cpu/program.h"
#include "slicer.h"

/* Runs a piece of a flat call. */
cudaops_status interpreter_run(const cudaops_kernel *kernel, const struct program *program,
                               const struct argument arguments[], struct piece *piece);

/* The rest is for running tiles of several segments. */
struct interpreter {
    const cudaops_kernel *kernel;
    const struct program *program;
    const struct argument *arguments;
    char **slots;
    char *buffers;
    const int64_t *indices; /* each element's i, where they do not simply rise */
    bool streaming;         /* the first store passes the cache by */
    unsigned faults;
};

/* Takes this thread's workspace, and computes what is the same for all elements, for tiles of up to
 * `longest`. */
cudaops_status interpreter_start(struct interpreter *interpreter, const cudaops_kernel *kernel,
                                 const struct program *program, const struct argument arguments[],
                                 size_t longest);

/* Runs one tile whose elements have the given indices. In place of adding them to a state it calls `reduce`,
 * which may use the two functions below. */
void interpreter_tile(struct interpreter *interpreter, size_t first, size_t count, const int64_t *indices,
                      void (*reduce)(void *), void *data);
/* Adds `count` of the tile's elements, from its element `from` on, to the state. */
void interpreter_reduce(const struct interpreter *interpreter, size_t from, size_t count, size_t i,
                        int64_t *state);

/* A reducer's operand, from the tile's element `from` on. */
static inline const void *interpreter_terms(const struct interpreter *interpreter, int reducer, int operand,
                                            size_t from)
{
    const struct reducer_step *step = &interpreter->program->reducers[reducer];
    return interpreter->slots[step->operands[operand]] + from * step->sizes[operand];
}

#endif
