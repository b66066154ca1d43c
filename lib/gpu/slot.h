/* A slot is all that one line of work on the GPU needs: a stream, scratch memory, a mailbox and a staging
 * buffer. Slots are pooled, so a warm call allocates nothing. */
#ifndef CUDAOPS_SLOT_H
#define CUDAOPS_SLOT_H

#include "gpu/device.h"
#include "launch.h"

enum { MAX_PARTIALS = 8192, SMALL_STAGE_BYTES = 64 << 10, STAGE_BYTES = 2 << 20 };

/* In device memory, where the meeting is zero between launches. */
struct scratch {
    struct ranked partials[MAX_PARTIALS];
    int64_t tally[TALLY_WORDS / 4 * TALLY_SPACING];
    int64_t meeting[1 + MAX_STATE_WORDS];
    uint64_t span[2];
};

/* In pinned memory. */
struct desk {
    alignas(256) char small_stage[SMALL_STAGE_BYTES];
    alignas(64) atomic_uint queued_fault; /* the first, until a wait takes it */
    atomic_uint fault;                    /* of the blocking launch at hand */
    alignas(64) _Atomic(letter) tallies[TALLY_WORDS];
    _Atomic(letter) mailbox[(MAX_STATE_WORDS / WARP + 1) * GROUP_LETTERS];
};

struct slot {
    struct device *device;
    CUstream stream;
    CUdeviceptr scratch;
    struct desk *desk;
    char *stage;                /* pinned STAGE_BYTES, from first need */
    CUdeviceptr ragged_scratch; /* likewise */
    uint64_t ragged_serial;
    CUevent done; /* likewise: the end of the queued work that reads the stage */
    uint32_t tag;
    uint64_t tallied[TALLY_WORDS]; /* the tally's totals, as last read */
    atomic_int holders;
    struct slot *next;
};

/* Inside a scope. */
cudaops_status slot_take(struct device *device, struct slot **out);
/* A staging buffer of at least `bytes`, which is STAGE_BYTES or less. */
cudaops_status slot_stage(struct slot *slot, size_t bytes, char **out);
/* The last holder's release returns it to the pool. This calls no CUDA. */
void slot_release(struct slot *slot);

/* A slot whose stage stays untouched until the work queued before slot_return_later is done. */
cudaops_status slot_borrow(const struct scope *scope, struct slot **out);
cudaops_status slot_return_later(const struct scope *scope, struct slot *slot);
/* Once the stream is idle. */
void slot_return_all(struct gpu_stream *queue);

/* The slot whose scratch a queued launch uses: the stream's own, or during a capture one that the graph owns.
 */
cudaops_status slot_for_queue(const struct scope *scope, struct slot **out);

#endif
