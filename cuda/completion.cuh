// The end of a pass: the blocks meet, the last one finishes the results, and the host hears of it. All in the
// one launch, since a second would cost more than a small call does.
#pragma once

#include "finish.cuh"

// The first fault stays until the host clears it.
DEVICE void report_fault(volatile unsigned *cell, unsigned fault)
{
    if (fault && *cell == 0) {
        *cell = fault;
        __threadfence_system();
    }
}

// True in the last of `blocks` to arrive, which then sees all that the others wrote.
DEVICE bool arrives_last(int64_t *arrivals, unsigned blocks)
{
    bool last = false;
    __syncthreads();
    if (threadIdx.x == 0) {
        unsigned before;
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(before)
                     : "l"(arrivals), "r"(blocks - 1)
                     : "memory");
        last = before == blocks - 1;
    }
    return __syncthreads_or(last);
}

// Merges the blocks' shared states. True in the one block whose shared state is then the whole.
template <class Body>
DEVICE bool meet(Body &body, int64_t *state, meeting place, Share share)
{
    __syncthreads();
    if (share.blocks == 1)
        return true;
    body.each_reducer([&](auto &reducer) { reducer.publish(state, place, share); });
    if (!arrives_last(place.words, share.blocks))
        return false;
    body.each_reducer([&](auto &reducer) { reducer.gather(state, place, share); });
    __syncthreads();
    return true;
}

// Posts the first `count` words of the state. `fenced`: the host must also see what the kernel has stored.
DEVICE void post(const report &to, const int64_t *state, unsigned count, bool fenced, unsigned threads)
{
    if (fenced) {
        if (threadIdx.x == 0)
            asm volatile("fence.acq_rel.sys;" ::: "memory");
        __syncthreads();
    }
    const uint64_t tag = to.tag;
    if (count == 0 && threadIdx.x == 0)
        *static_cast<volatile letter *>(to.mailbox) = tag;

    // Each whole warp posts a group. A block of less than one takes a group in several steps.
    const unsigned lanes = min(threads, unsigned(WARP)), posters = threads / lanes * lanes;
    for (unsigned first = threadIdx.x - lane(); first < count && threadIdx.x < posters;
         first += max(posters, unsigned(WARP))) {
        volatile letter *letters = to.mailbox + first / WARP * GROUP_LETTERS;
        unsigned present = 0;
        for (unsigned k = 0; k < WARP; k += lanes)
            present |=
                __ballot_sync(~0U >> (WARP - lanes), first + k + lane() < count && state[first + k + lane()])
                << k;
        if (lane() == 0)
            letters[0] = uint64_t(present) << 32 | tag;
        for (unsigned k = lane(); k < WARP; k += lanes)
            if (present >> k & 1) {
                unsigned at = 1 + __popc(present & ((1U << k) - 1));
                letters[at] = static_cast<uint64_t>(state[first + k]) << 32 | tag;
                letters[at + __popc(present)] = static_cast<uint64_t>(state[first + k]) >> 32 << 32 | tag;
            }
    }
}

DEVICE void tally(const launch &how, const int64_t *state, unsigned count, Share share)
{
    constexpr uint64_t round = 1 << TALLY_BITS;
    __syncthreads();
    for (unsigned k = threadIdx.x; k < count; k += share.threads) {
        uint64_t mine =
            static_cast<uint64_t>(state[k]) * round + (share.block ? 1 : round - (share.blocks - 1));
        uint64_t total =
            atomicAdd(atomic_word(how.meeting.words + k / 4 * TALLY_SPACING + k % 4), mine) + mine;
        if (total % round == 0)
            static_cast<volatile letter *>(how.report.mailbox)[k] = total | how.report.tag;
    }
}

// Notes the block's start (0) or end (1) on the clock that all multiprocessors share.
DEVICE void mark_time(const launch &how, int end)
{
    if (__builtin_expect(!how.span, 1))
        return;
    __syncthreads();
    if (threadIdx.x == 0) {
        uint64_t now;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        atomicMax(atomic_word(how.span + end), end ? now : ~now);
    }
}

// Ends a flat kernel whose blocks each have their state in shared memory.
template <class Body>
DEVICE void complete(Body &body, int64_t *state, const launch &how, const operand *operands, Share share)
{
    report_fault(how.report.fault, body.fault);
    const bool finishing = how.ending == ENDING_FINISH;
    if (Body::words && how.ending == ENDING_TALLY) {
        tally(how, state, Body::words, share);
    } else if ((Body::words || how.report.mailbox) && meet(body, state, how.meeting, share)) {
        if (Body::words && finishing)
            report_fault(how.report.fault,
                         finish(body, operands, 0, state, how.count, share.threads) & ~how.tolerated);
        if (how.report.mailbox)
            post(how.report, state, finishing ? 0 : Body::words, Body::stores || finishing, share.threads);
    }
    mark_time(how, 1);
}

template <int count>
struct Operands {
    operand list[count];
};
