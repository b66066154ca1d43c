/* A flat call as pieces that threads take in turn. Their states are merged, and finished last. */
#ifndef CUDAOPS_SLICER_H
#define CUDAOPS_SLICER_H

#include "call.h"

struct piece {
    size_t first, count;
    int64_t *state; /* zero on entry */
    unsigned faults;
};

typedef cudaops_status run_piece(const struct call *call, struct piece *piece, void *data);

/* Runs pieces of `length` elements on up to `threads` threads. The results are in memory that the host can
 * write. No piece is empty, unless the call is. */
cudaops_status slicer_run(const struct call *call, size_t length, unsigned threads, run_piece *run,
                          void *data);

/* The same, but leaves the merged state in whole->state, for the elements that `whole` names. */
cudaops_status slicer_reduce(const struct call *call, struct piece *whole, size_t length, unsigned threads,
                             run_piece *run, void *data);

#endif
