// The end of a pass: the blocks meet, the last one finishes the results, and the host hears of it. All in the
// one launch, since a second would cost more than a small call does.
#pragma once

#include "arguments.cuh"

// The first fault stays until the host clears it.
DEVICE void report_fault(const report &to, unsigned fault)
{
    volatile unsigned *cell = to.fault;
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
        __threadfence();
        last = atomicInc(reinterpret_cast<unsigned *>(arrivals), blocks - 1) == blocks - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

// Merges the blocks' shared states. True in the one block whose shared state is then the whole.
template <class Body> DEVICE bool meet(Body &body, int64_t *state, meeting place, Share share)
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

// One thread stores entry `entry` of each result.
template <class Body> DEVICE unsigned finish(const operand *operands, uint64_t entry, const int64_t *state, uint64_t count)
{
    __shared__ int64_t work[WORK_WORDS];
    unsigned fault = 0;
    Body::each_result([&](int parameter, recipe how, auto) {
        fault |= finish_result(global_at<void>(operands[parameter].address + entry * operands[parameter].stride), how, state, count, work);
    });
    return fault;
}

// Posts the first `count` words of the state. `fenced`: the host must also see what the kernel has stored.
DEVICE void post(const report &to, const int64_t *state, unsigned count, bool fenced)
{
    if (fenced) {
        if (threadIdx.x == 0)
            __threadfence_system();
        __syncthreads();
    }
    volatile letter *mailbox = to.mailbox;
    for (unsigned k = threadIdx.x; k < max(2 * count, 1U); k += blockDim.x)
        mailbox[k] = uint64_t(to.tag) << 32 | (count ? reinterpret_cast<const uint32_t *>(state)[k] : 0);
}

// Notes the block's start (0) or end (1) on the clock that all multiprocessors share.
DEVICE void mark_time(const launch &how, int end)
{
    if (!how.span)
        return;
    __syncthreads();
    if (threadIdx.x == 0) {
        uint64_t now;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        atomicMax(atomic_word(how.span + end), end ? now : ~now);
    }
}

// Ends a flat kernel whose blocks each have their state in shared memory.
template <class Body> DEVICE void complete(Body &body, int64_t *state, const launch &how, const operand *operands)
{
    report_fault(how.report, body.fault);
    if ((Body::words || how.report.mailbox) && meet(body, state, how.meeting, {blockIdx.x, gridDim.x})) {
        if (Body::words && how.finish && threadIdx.x == 0)
            report_fault(how.report, finish<Body>(operands, 0, state, how.count));
        if (how.report.mailbox)
            post(how.report, state, how.finish ? 0 : Body::words, Body::stores || how.finish);
    }
    mark_time(how, 1);
}

template <int count> struct Operands {
    operand list[count];
};
