/* Polling hears of a kernel's end 2 us before CUDA does, but would never hear of its crash; so it is brief.
 */
#include "gpu/mailbox.h"

#include "clock.h"

#include <sched.h>

enum { YIELD_NANOSECONDS = 100000, POLL_NANOSECONDS = 2000000, LINE_LETTERS = 64 / sizeof(letter) };

uint32_t mailbox_next_tag(struct slot *slot)
{
    if (++slot->tag == 1 << TALLY_BITS) { /* old letters could pass for new ones */
        memset(slot->desk->mailbox, 0, sizeof slot->desk->mailbox);
        memset(slot->desk->tallies, 0, sizeof slot->desk->tallies);
        slot->tag = 1;
    }
    return slot->tag;
}

static cudaops_status await(const struct slot *slot, CUstream stream, const _Atomic(letter) *box, letter *out)
{
    int64_t start = 0;
    for (unsigned spins = 1; (uint16_t)(*out = atomic_load_explicit(box, memory_order_acquire)) != slot->tag;
         spins++) {
        spin_pause();
        if (spins % 128)
            continue;
        int64_t now = clock_nanoseconds();
        start = start ? start : now;
        if (now - start > POLL_NANOSECONDS) {
            /* A letter that came must be read, or the next tally would be counted from an old total. */
            CUresult result = driver.cuStreamSynchronize(stream);
            if ((uint16_t)*box != slot->tag)
                return result != CUDA_SUCCESS
                           ? driver_failure(result, "run a kernel")
                           : fail(DEVICE,
                                  "a kernel ended without its result; was the device reset during the call?");
        } else if (now - start > YIELD_NANOSECONDS) {
            sched_yield();
        }
    }
    return CUDAOPS_OK;
}

cudaops_status mailbox_read(const struct slot *slot, CUstream stream, int64_t *state, int words)
{
    const _Atomic(letter) *groups = slot->desk->mailbox;
    for (int group = 0; group == 0 || group < words; group += WARP, groups += GROUP_LETTERS) {
        const _Atomic(letter) *box = groups;
        letter mask, low, high;
        TRY(await(slot, stream, box++, &mask));
        uint32_t present = (uint32_t)(mask >> 32);
        /* Each line that the GPU has written is a cache miss, so they are fetched together. */
        for (int ahead = WARP; group == 0 && ahead < words; ahead += WARP)
            __builtin_prefetch(groups + (ptrdiff_t)(ahead / WARP) * GROUP_LETTERS);
        int count = __builtin_popcount(present);
        for (int ahead = LINE_LETTERS; ahead <= 2 * count; ahead += LINE_LETTERS)
            __builtin_prefetch(box + ahead);
        for (; present; present &= present - 1, box++) {
            TRY(await(slot, stream, box, &low));
            TRY(await(slot, stream, box + count, &high));
            state[group + __builtin_ctz(present)] = (int64_t)(high >> 32 << 32 | low >> 32);
        }
    }
    return CUDAOPS_OK;
}

cudaops_status mailbox_read_tally(struct slot *slot, CUstream stream, int64_t *state, int words)
{
    const _Atomic(letter) *boxes = slot->desk->tallies;
    for (int k = 0; k < words; k++) {
        letter total;
        TRY(await(slot, stream, boxes + k, &total));
        for (int ahead = LINE_LETTERS; k == 0 && ahead < words; ahead += LINE_LETTERS)
            __builtin_prefetch(boxes + ahead);
        total -= slot->tag;
        state[k] = ((int64_t)(total - slot->tallied[k]) >> TALLY_BITS) - 1; /* the arrivals carried 1 */
        slot->tallied[k] = total;
    }
    return CUDAOPS_OK;
}
