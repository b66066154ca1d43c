/* Blocking calls whose arrays or results are in malloc memory. */
#ifndef CUDAOPS_STAGING_H
#define CUDAOPS_STAGING_H

#include "gpu/launcher.h"

/* The results are in memory that the host can write. */
cudaops_status staging_run(const struct launcher *launcher, const struct scope *scope, const struct call *call);

#endif
