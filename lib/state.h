/* A pass's state on the host: kernel->state_words words, all zero before the first element. */
#ifndef CUDAOPS_STATE_H
#define CUDAOPS_STATE_H

#include "call.h"

/* Carries are passed on, so any number of states may be merged. */
void state_merge(const cudaops_kernel *kernel, int64_t *into, const int64_t *from);

/* Stores entry `entry` of each result, for a pass over n elements. Returns the faults. */
unsigned state_finish(const cudaops_kernel *kernel, const struct argument arguments[], size_t entry,
                      const int64_t *state, size_t n);

#endif
