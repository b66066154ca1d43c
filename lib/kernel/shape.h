/* How a kernel is laid out on the GPU. The emitter writes these numbers into the code, and the launcher reads
 * the same ones. */
#ifndef CUDAOPS_SHAPE_H
#define CUDAOPS_SHAPE_H

#include "kernel/kernel.h"

/* What every supported GPU gives a block, less the skeletons' own arrays. */
enum { SHARED_OVERHEAD = 8 << 10, PORTABLE_SHARED_BYTES = (64 << 10) - SHARED_OVERHEAD };

/* The last three run segments and batches. SKELETON_LONG_ROWS is the ragged one with fewer threads that each
 * hold more: 8% quicker on rows of thousands, and a third slower on short ones. */
enum skeleton {
    SKELETON_FLAT,
    SKELETON_LADDER,
    SKELETON_HUGE_ROWS,
    SKELETON_RAGGED,
    SKELETON_LONG_ROWS,
    SKELETON_COUNT
};

struct shape {
    int threads;
    int registers;     /* the most that a thread may use */
    int lanes, unroll; /* a thread takes `unroll` vectors of `lanes` elements at a time */
    int rows, columns; /* of all the float sums' tables together */
    int tiles_per_drain;
    int places; /* how many argmin and argmax reducers */
    size_t shared_bytes;
};

struct shape shape_of(const cudaops_kernel *kernel, enum skeleton skeleton);
/* Only a light reduction is bound by the loads that it has in flight. */
bool has_long_rows_skeleton(const cudaops_kernel *kernel);
int table_rows(const struct reducer *reducer);

#endif
