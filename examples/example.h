/* What the examples share: they stop at the first failure, with the library's message. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <cudaops.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(cudaops_status status)
{
    if (status != CUDAOPS_OK)
        errx(EXIT_FAILURE, "%s", cudaops_last_error());
}

static inline void *allocate(cudaops_context *ctx, cudaops_memory kind, size_t count, size_t size)
{
    void *p = cudaops_alloc(ctx, kind, count, size);
    if (!p)
        errx(EXIT_FAILURE, "%s", cudaops_last_error());
    return p;
}

#endif
