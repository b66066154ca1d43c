/* The overlap check for a batch, in time that follows its size. */
#ifndef CUDAOPS_BATCH_OVERLAP_H
#define CUDAOPS_BATCH_OVERLAP_H

#include "call.h"

/* All of one parameter's arguments together. */
struct extent {
    uintptr_t start, end;
    bool rising;  /* each begins where the last has ended, or later */
    int twin;     /* an output that this input is exactly in every task, or NONE */
    bool suspect; /* its arguments must be sorted and compared */
};

static inline bool is_same_arg(const cudaops_arg *a, const cudaops_arg *b)
{
    return a->address == b->address && a->strided == b->strided && a->stride == b->stride;
}

/* There is an extent for each parameter. They start from the first task, and then take in each argument's
 * range in order. */
void extents_start(const cudaops_kernel *kernel, const cudaops_arg task[], struct extent extents[]);

static inline void extent_add(struct extent *extent, uintptr_t start, uintptr_t end)
{
    extent->rising &= start >= extent->end;
    extent->start = start < extent->start ? start : extent->start;
    extent->end = end > extent->end ? end : extent->end;
}

cudaops_status check_batch_overlaps(const struct call *call, struct extent extents[]);

#endif
