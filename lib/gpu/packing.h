/* Rows in a pinned stage. */
#ifndef CUDAOPS_PACKING_H
#define CUDAOPS_PACKING_H

#include "gpu/ragged.h"
#include "rows.h"

struct layout {
    struct boundaries line; /* measured in `unit` bytes of stage */
    uint64_t unit;
    uint64_t round; /* a stage holds this much of the line, and as much again for the last row */
    bool staging;   /* some array or result is in malloc memory */
};

/* Whether some array of segments is staged. The host must then be able to read the offsets, and they must be
 * valid. */
bool stages_elements(const struct call *call);
cudaops_status layout_measure(struct layout *layout, const struct call *call);

size_t layout_bytes(const struct layout *layout, const struct call *call, const struct part *part);
/* Fills the stage and describes it in `work`; or, `emptying`, copies its outputs back. */
void layout_pack(const struct layout *layout, const struct call *call, const struct part *part, char *stage,
                 bool emptying, struct ragged_work *work);

#endif
