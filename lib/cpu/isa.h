/* The vector loops, once for each instruction set. The files in vector/ are compiled once for each,
 * with ISA defined as its name. */
#ifndef CUDAOPS_ISA_H
#define CUDAOPS_ISA_H

#include "kernel/kernel.h"

/* The most elements that a loop is given. The sums' bounds rely on it. */
enum { TILE = 512 };

/* One operation over a tile; returns its faults. `out` may be exactly an operand. */
typedef unsigned loop(void *out, const void *a, const void *b, const void *c, size_t count);

/* Adds a tile, whose first element has index `first`, into a reducer's words. `b` is its second operand or
 * NULL. */
typedef void reducer_loop(int64_t *words, const void *a, const void *b, size_t count, size_t first);

#define REDUCER(name)                                                                                        \
    static void name(int64_t *words, const void *a, [[maybe_unused]] const void *b, size_t count,            \
                     [[maybe_unused]] size_t first)

/* By operation or kind, and by the operands' type. */
typedef loop *const loop_table[OP_COUNT][TYPE_COUNT];
typedef reducer_loop *const reducer_table[REDUCE_ARGMAX + 1][TYPE_COUNT];

/* Cuts a tile of f32 or f64 terms in two, so that any SPLIT_TERMS of the upper parts have an exact sum, and
 * so have the lower ones. A term that does not fit gets a NaN. */
enum { SPLIT_TERMS = 128 };
typedef void split_loop(double parts[][2], const void *terms, int type, size_t count);

/* The leaves. `repeat` fills whole cache lines; `count_up` writes integers of 4 or 8 bytes, which wrap. */
typedef void repeat_loop(void *out, uint64_t pattern, size_t bytes);
typedef void count_loop(void *out, size_t size, uint64_t first, uint64_t step, size_t count);

struct isa {
    const char *name;
    loop_table *exact, *inexact;
    reducer_table *float_sums, *integer_sums, *extremes;
    split_loop *split;
    repeat_loop *repeat;
    count_loop *count_up;
};

#define ISA_PASTE(name, isa) name##_##isa
#define ISA_NAME(name, isa) ISA_PASTE(name, isa)
#define DECLARE_ISA(isa)                                                                                     \
    extern loop_table ISA_NAME(exact_loops, isa), ISA_NAME(inexact_loops, isa);                              \
    repeat_loop ISA_NAME(repeat, isa);                                                                       \
    count_loop ISA_NAME(count_up, isa);                                                                      \
    split_loop ISA_NAME(split_terms, isa);                                                                   \
    extern reducer_table ISA_NAME(float_sum_loops, isa), ISA_NAME(integer_sum_loops, isa),                   \
        ISA_NAME(extreme_loops, isa)
#ifdef ISA
DECLARE_ISA(ISA);
#endif

/* The widest that this processor has, or a narrower one that CUDAOPS_ISA names. */
const struct isa *isa_best(void);

#endif
