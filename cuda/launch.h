/* What the host and the device code agree on: a kernel's arguments, its scratch memory and its tables. */
#ifndef CUDAOPS_LAUNCH_H
#define CUDAOPS_LAUNCH_H

#include "arithmetic/finish.h"

/* An array or a result: its address and stride. A scalar: its bits and 0, or its address and 1. */
struct operand {
    uint64_t address;
    int64_t stride;
};

/* Half a word and the launch's tag, in one store to host memory. The host knows from the tag alone that the
 * half has arrived, so neither side waits for a fence. */
typedef uint64_t letter;

/* The values of cudaops_strategy. */
enum strategy { STRATEGY_TUNED, STRATEGY_PER_ELEMENT, STRATEGY_GRID_STRIDE, STRATEGY_SERIAL, STRATEGY_CHUNKED, STRATEGY_INTERLEAVED, STRATEGY_SHARED_SERIAL, STRATEGY_SHARED_TREE, STRATEGY_WARP_SHUFFLE };

/* Where the blocks that share a piece of work meet. The first word counts arrivals and the state follows;
 * the last block to arrive leaves them all zero. */
struct meeting {
    int64_t *words;
    struct ranked *partials; /* for each block, one for each argmin or argmax */
};

/* Where a kernel reports to the host. */
struct report {
    unsigned *fault; /* pinned: the first enum fault */
    letter *mailbox; /* pinned, or null: takes two letters for each word of an unfinished state, at least one */
    uint32_t tag;
};

/* A flat kernel's first argument. The second is its operands. */
struct launch {
    uint64_t count;
    uint64_t first; /* the value of i at the first element */
    struct meeting meeting;
    struct report report;
    uint64_t *span; /* null, or the complement of the earliest start, then the latest end */
    int finish;     /* whether the kernel stores the results, or the host does from the state */
    int strategy;
};

enum { WARP = 32 };

/* A float sum's table has a row for each 8 (f32) or 16 (f64) bits of its format. */
enum { ROWS_F32 = 36, ROWS_F32_PRODUCT = 72, ROWS_F64 = 132, ROWS_F64_PRODUCT = 264 };

/* The terms that a 32-bit cell takes: pieces are below 2^16, but an f64's top one reaches 2^20. */
enum { CELL_TERMS = 32767, CELL_TERMS_F64 = 2047 };

#endif
