/* What the host and the device code agree on: a kernel's arguments, its scratch memory and its tables. */
#ifndef CUDAOPS_LAUNCH_H
#define CUDAOPS_LAUNCH_H

#include "arithmetic/boundaries.h"
#include "arithmetic/finish.h"

/* An array or a result: its address and stride. A scalar: its bits and 0, or its address and 1. */
struct operand {
    uint64_t address;
    int64_t stride;
};

/* In a batch, an operand with this stride has the address of a table that holds each task's own. */
#define STRIDE_OF_TABLE ((int64_t)1 << 62)

/* 32 bits above the launch's 16-bit tag, in one store to host memory. The host knows from the tag alone that
 * they have arrived, so neither side waits for a fence. A state is mostly zeros, so each group of 32 words is
 * posted as a mask of those that are not, their low halves, and their high halves. With no state there is one
 * letter. */
typedef uint64_t letter;
enum { WARP = 32, GROUP_LETTERS = 72 };

/* The values of cudaops_strategy. */
enum strategy {
    STRATEGY_TUNED,
    STRATEGY_PER_ELEMENT,
    STRATEGY_GRID_STRIDE,
    STRATEGY_SERIAL,
    STRATEGY_CHUNKED,
    STRATEGY_INTERLEAVED,
    STRATEGY_SHARED_SERIAL,
    STRATEGY_SHARED_TREE,
    STRATEGY_WARP_SHUFFLE
};

/* Where the blocks that share a piece of work meet. The first word counts arrivals and the state follows;
 * the last block to arrive leaves them all zero. */
struct meeting {
    int64_t *words;
    struct ranked *partials; /* for each block, one for each argmin or argmax */
};

/* A quicker way for a small pass that only sums: one trip to memory, where a meeting takes three. Each block
 * adds each word to a running total, above 16 bits that count arrivals so that the last one makes them zero
 * again. That one posts the total, with the tag in those bits. The totals are never reset: the host
 * subtracts. */
enum { TALLY_WORDS = 256, TALLY_BITS = 16 };
/* Each four totals lie this many words from the last, so that different slices of the cache add to them. */
enum { TALLY_SPACING = 160 };

/* Where a kernel reports to the host. */
struct report {
    unsigned *fault; /* pinned: the first enum fault */
    letter *mailbox; /* pinned, or null */
    uint32_t tag;
};

enum ending {
    ENDING_FINISH, /* the kernel stores the results */
    ENDING_POST,   /* it posts the state, for the host to finish */
    ENDING_TALLY   /* the same through a tally, whose totals are the meeting's words */
};

/* A flat kernel's first argument. The second is its operands. */
struct launch {
    uint64_t count;
    uint64_t first; /* the value of i at the first element */
    struct meeting meeting;
    struct report report;
    uint64_t *span; /* null, or the complement of the earliest start, then the latest end */
    int ending;
    int strategy;
    unsigned tolerated; /* faults that are not reported */
};

/* The least of the rows' line that a warp takes. */
enum { LEAST_STRETCH = 512 };

/* The first argument of a kernel of rows. The second is its operands. */
struct ragged {
    struct boundaries rows;
    uint64_t
        *refused; /* the serial of the latest launch whose survey found bad offsets; null with no survey */
    uint64_t serial;
    uint64_t limit;         /* the greatest valid offset */
    struct meeting meeting; /* room for each block */
    unsigned *fault;
    unsigned longest_short; /* a longer row may be shared among blocks */
    bool batch;
};

/* A float sum's table has a row for each 8 (f32) or 16 (f64) bits of its format. */
enum { ROWS_F32 = 36, ROWS_F32_PRODUCT = 72, ROWS_F64 = 132, ROWS_F64_PRODUCT = 264 };

/* The terms that a 32-bit cell takes: pieces are below 2^16, but an f64's top one reaches 2^20. */
enum { CELL_TERMS = 32767, CELL_TERMS_F64 = 2047 };

/* The most terms that a thread adds between two drains of the tables, in a kernel with f32 squares. */
enum { THREAD_TERMS = 511 };

#endif
