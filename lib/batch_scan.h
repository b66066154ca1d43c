/* Going through one column of a batch, argument by argument. */
#ifndef CUDAOPS_BATCH_SCAN_H
#define CUDAOPS_BATCH_SCAN_H

#include "batch.h"
#include "gpu/gpu.h"

/* Asking the driver about each array would take longer than running it, so its answers are kept: CUDA's
 * memory by its mapping, and malloc memory by its page. */
struct atlas {
    struct region *known, latest;
    size_t mask;
};

static inline void add_span(struct column *column, struct span span)
{
    column->apart &= span.start >= column->end;
    column->start = span.start < column->start ? span.start : column->start;
    column->end = span.end > column->end ? span.end : column->end;
    column->start_bits |= span.start;
}

/* The region of one task's argument. It lasts until the next is explored. */
cudaops_status atlas_explore(struct atlas *atlas, struct call *call, size_t task, size_t p,
                             const struct region **out);

/* Checks and locates each argument, and fills in the column, which starts empty. */
cudaops_status scan_column(struct atlas *atlas, struct call *call, size_t p, struct site sites[]);

#endif
