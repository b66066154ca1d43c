/* Reading what a kernel posts to a slot's pinned mailbox. */
#ifndef CUDAOPS_MAILBOX_H
#define CUDAOPS_MAILBOX_H

#include "gpu/slot.h"

/* The tag for the slot's next launch. */
uint32_t mailbox_next_tag(struct slot *slot);

/* Waits for that launch's letters, and fills in the words of `state` that are not zero. */
cudaops_status mailbox_read(const struct slot *slot, CUstream stream, int64_t *state, int words);

/* The same for a launch that ends in a tally. */
cudaops_status mailbox_read_tally(struct slot *slot, CUstream stream, int64_t *state, int words);

#endif
