/* Checking a batch, in time that follows its size. */
#ifndef CUDAOPS_BATCH_H
#define CUDAOPS_BATCH_H

#include "call.h"

/* batch_check.c: fills in the call's arguments, their places and its n. */
cudaops_status check_batch(struct call *call, const cudaops_arg args[], unsigned threads);

/* A range of addresses that an argument spans. Kept small, since sorting them is bound by the cache. */
struct range {
    uintptr_t start;
    uint32_t length; /* 0 for an empty argument; UINT32_MAX if it is that or more */
    uint32_t argument;
};

static inline struct range range_between(uintptr_t start, uintptr_t end, size_t argument)
{
    return (struct range){start, end - start < UINT32_MAX ? (uint32_t)(end - start) : UINT32_MAX,
                          (uint32_t)argument};
}

/* All of one parameter's arguments together. */
struct extent {
    uintptr_t start, end;
    int twin;             /* an output that this input is exactly in every task, or NONE */
    struct range *ranges; /* an output's, one for each task */
    bool suspect;         /* its arguments must be sorted and compared */
};

/* batch_overlap.c: there is an extent for each parameter. */
cudaops_status check_batch_overlaps(const struct call *call, struct extent extents[]);

#endif
