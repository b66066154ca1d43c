/* The record of what cudaops_alloc has handed out. */
#ifndef CUDAOPS_ALLOCATIONS_H
#define CUDAOPS_ALLOCATIONS_H

#include "context.h"

struct allocation {
    uintptr_t start;
    size_t bytes;
    const struct platform *platform;
    int gpu;
    cudaops_memory kind;
};

cudaops_status allocations_add(struct allocation allocation);
/* The one that holds `address`, if any. */
bool allocations_find(const void *address, struct allocation *out);
/* Removes the one that starts at `address`, if any. Hand it to allocations_restore, or to free. */
struct allocation *allocations_take(const void *address);
void allocations_restore(struct allocation *allocation);

#endif
