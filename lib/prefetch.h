/* For loops that would otherwise wait for memory. */
#ifndef CUDAOPS_PREFETCH_H
#define CUDAOPS_PREFETCH_H

#include <stdint.h>

/* Asks for a cache line a page after `p`. The processor's own prefetch stops at each page. */
static inline void fetch_ahead(const void *p, uintptr_t line)
{
    __builtin_prefetch((const void *)((uintptr_t)p + 4096 + 64 * line));
}

#endif
