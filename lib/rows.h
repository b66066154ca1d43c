/* The rows of a call, which are its segments or its tasks, as the host goes through them. */
#ifndef CUDAOPS_ROWS_H
#define CUDAOPS_ROWS_H

#include "arithmetic/boundaries.h"
#include "batch.h"

/* Of a call of segments. */
struct boundaries segment_boundaries(const struct call *call, uint64_t weight);

/* Offsets must be where the host can read them. Bad ones are a fault of the call, and give false. */
bool rows_are_valid(const struct call *call);

/* Runs rows [first, last) as a flat call each, and adds their faults to *faults. */
cudaops_status rows_run_each(cudaops_context *ctx, const struct call *call, size_t first, size_t last,
                             run_call *run, unsigned *faults);

/* Rows [first, last), and what running them has found. */
struct part {
    size_t first, last;
    unsigned faults;
};

typedef cudaops_status run_part(const struct call *call, struct part *part, void *data);

/* Cuts the line every `length`, and runs the rows that begin in each part on up to `threads` threads. Only a
 * part's last row can be longer than that. */
cudaops_status rows_share(const struct call *call, const struct boundaries *line, uint64_t length,
                          unsigned threads, run_part *run, void *data);

/* A line for a batch, on which each task takes `weight` and then what `cost` says. It lasts until this
 * thread's next. */
cudaops_status batch_line(const struct call *call, uint64_t weight,
                          uint64_t (*cost)(const struct call *, size_t task), struct boundaries *out);

#endif
