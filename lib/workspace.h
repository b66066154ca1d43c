/* Memory that a thread keeps between calls, so that a warm call allocates nothing. */
#ifndef CUDAOPS_WORKSPACE_H
#define CUDAOPS_WORKSPACE_H

#include <stddef.h>

/* Each has its own memory, so one may be used within another. */
enum workspace_use { WORKSPACE_TILES, WORKSPACE_SITES, WORKSPACE_LISTS, WORKSPACE_BATCH, WORKSPACE_USES };

/* At least `bytes`, aligned to a cache line, until this thread next asks for the same use. NULL on failure.
 */
void *workspace_get(enum workspace_use use, size_t bytes);

#endif
