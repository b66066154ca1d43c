/* Segments and batches on the GPU. */
#ifndef CUDAOPS_RAGGED_H
#define CUDAOPS_RAGGED_H

#include "gpu/launcher.h"

/* One launch of the ragged skeleton, on memory that the GPU can reach. */
struct ragged_work {
    struct boundaries rows;
    uint64_t limit, elements; /* the greatest valid offset; and at least as many as the rows hold */
    struct operand *operands;
    size_t table_bytes; /* a batch's offsets and then its tables, all pinned; 0 for segments */
    atomic_uint *fault;
};

/* ragged.c: queues it with the slot's scratch. */
cudaops_status ragged_launch(const struct entry *entry, const cudaops_kernel *kernel, struct slot *slot,
                             CUstream stream, const struct ragged_work *work);

/* rows.c */
cudaops_status gpu_run_rows(cudaops_context *ctx, const struct scope *scope, const struct call *call);

#endif
