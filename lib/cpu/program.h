/* A kernel as the CPU runs it: a list of vector loops over tiles.
 *
 * Each value has a slot, which points to a tile of it. The first slots are the parameters', and point into
 * the caller's arrays where they can. The others are buffers, reused once their value is dead. */
#ifndef CUDAOPS_PROGRAM_H
#define CUDAOPS_PROGRAM_H

#include "cpu/isa.h"

struct step {
    loop *run; /* NULL for a leaf: a constant, a scalar or i */
    const struct node *node;
    int out, operands[3];
};

struct program {
    const struct isa *isa;
    int slots;
    size_t tile;       /* elements; fewer when there are many slots, so that all stay in the cache */
    int uniform_steps; /* these come first, and run once for all tiles */
    int step_count;
    /* A lone store whose last step writes straight into the array. */
    bool direct;
    /* It is direct, and each step's value is a signed integer a + b * i, so none can fault between two
     * elements where none does. */
    bool linear;
    /* It takes extremes of its arrays as they are: it stores nothing, and has no step that could fault. */
    bool only_searches;
    unsigned weight; /* about the time of an element, in vector adds */

    struct reducer_step {
        reducer_loop *run;
        int word, operands[2];
        size_t sizes[2];
    } reducers[MAX_REDUCERS];
    bool uses_floats; /* whether the floating-point mode matters to it, or it may set a flag */
    bool indexed;     /* whether it reads i */
    int input_count, inputs[MAX_PARAMETERS]; /* the arrays that are read */
    size_t input_bytes;                      /* of an element of each */
    int stored[MAX_PARAMETERS];              /* the slot of each store's value */
    bool buffered[MAX_PARAMETERS]; /* an input that a store copies, and that another store might overwrite
                                      first */
    struct step steps[];
};

/* Made on first need, in one allocation that kernel_destroy frees. */
cudaops_status program_make(const cudaops_kernel *kernel, const struct program **out);

static inline cudaops_status program_of(const cudaops_kernel *kernel, const struct program **out)
{
    *out = atomic_load_explicit(&kernel->program, memory_order_acquire);
    return *out ? CUDAOPS_OK : program_make(kernel, out);
}

#endif
