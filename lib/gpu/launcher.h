/* One launch of a flat kernel, and the wait for it. */
#ifndef CUDAOPS_LAUNCHER_H
#define CUDAOPS_LAUNCHER_H

#include "gpu/code.h"
#include "gpu/slot.h"
#include "slicer.h"

static inline uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

/* A call's kernel, ready to launch. */
struct launcher {
    cudaops_context *ctx;
    const struct call *call;
    const struct entry *entry;
    unsigned multiprocessors;
    struct launch_shape shape; /* TUNED unless the stream's strategy applies to this kernel */
};

cudaops_status launcher_start(struct launcher *launcher, const struct scope *scope, cudaops_context *ctx,
                              const struct call *call);
/* The most elements that one launch may take. */
size_t launcher_limit(const struct launcher *launcher);

/* An argument as the kernel takes it, from element `first` on. A scalar in malloc memory is read now. */
static inline struct operand operand_of(const cudaops_parameter *parameter, const struct argument *argument,
                                        size_t first)
{
    if (parameter->role == CUDAOPS_ROLE_ARRAY)
        return (struct operand){(uintptr_t)argument->address + first * (size_t)argument->stride,
                                argument->stride};
    if (parameter->role == CUDAOPS_ROLE_RESULT)
        return (struct operand){(uintptr_t)argument->address, argument->stride};
    struct operand operand = {(uintptr_t)argument->address, argument->place != PLACE_MALLOC};
    if (!operand.stride && argument->size == 4) /* a constant size is one move */
        memcpy(&operand.address, argument->address, 4);
    else if (!operand.stride)
        memcpy(&operand.address, argument->address, argument->size);
    return operand;
}

/* Queues the whole call on the scope's stream. */
cudaops_status launch_queued(const struct launcher *launcher, const struct scope *scope,
                             const struct operand operands[]);

/* Runs a piece and waits for it. With a piece->state it gets the state, and without one the kernel stores the
 * results. */
cudaops_status launch_blocking(const struct launcher *launcher, CUstream stream, struct slot *slot,
                               const struct operand operands[], struct piece *piece);

#endif
