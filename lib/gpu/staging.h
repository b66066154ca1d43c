/* Blocking calls whose arrays or results are in malloc memory. */
#ifndef CUDAOPS_STAGING_H
#define CUDAOPS_STAGING_H

#include "gpu/launcher.h"

/* Whether an array or result goes through the stage. */
static inline bool is_staged(const cudaops_parameter *parameter, const struct argument *argument)
{
    return argument->place == PLACE_MALLOC && parameter->role != CUDAOPS_ROLE_SCALAR &&
           (parameter->read || parameter->written);
}

/* A few threads saturate the bus. */
static inline unsigned staging_threads(const cudaops_context *ctx)
{
    return ctx->cpu_threads < 16 ? ctx->cpu_threads : 16;
}

cudaops_status staging_run(const struct launcher *launcher, const struct scope *scope,
                           const struct call *call);

#endif
