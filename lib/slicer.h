/* A flat call as pieces that threads take in turn. Their states are merged, and finished last. */
#ifndef CUDAOPS_SLICER_H
#define CUDAOPS_SLICER_H

#include "state.h"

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

/* Stores the results of a piece that is the whole call, unless it has faults. */
static inline void slicer_finish(const struct call *call, const struct piece *whole)
{
    *call->faults |= whole->faults || !call->kernel->result_count
                         ? whole->faults
                         : state_finish(call->kernel, call->arguments, 0, whole->state, call->n);
}

#endif
