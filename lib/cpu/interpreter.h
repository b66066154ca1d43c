/* Runs a program on one thread, in the default floating-point mode. */
#ifndef CUDAOPS_INTERPRETER_H
#define CUDAOPS_INTERPRETER_H

#include "call.h"
#include "cpu/program.h"

struct interpreter {
    const cudaops_kernel *kernel;
    const struct program *program;
    const struct argument *arguments;
    char **slots;
    char *buffers;
    bool streaming; /* the first store passes the cache by */
    unsigned faults;
};

/* Takes this thread's workspace, and computes what is the same for all elements, for tiles of up to `longest`. */
cudaops_status interpreter_start(struct interpreter *interpreter, const cudaops_kernel *kernel, const struct program *program, const struct argument arguments[], size_t longest);

/* Runs `count` elements from `first` on, the first of which has the given i, and adds them to the state. */
void interpreter_run(struct interpreter *interpreter, size_t first, size_t count, size_t i, int64_t *state);

#endif
