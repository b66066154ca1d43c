// The tuned skeleton: one pass over n elements, for any body.
#pragma once

#include "arithmetic/operations.h"
#include "completion.cuh"
#include "extremes.cuh"
#include "integer_sums.cuh"
#include "moments.cuh"
#include "walk.cuh"

template <class Plan, class Spec>
DEVICE auto tuned_reducer()
{
    if constexpr (Spec::kind >= REDUCE_ARGMIN)
        return Place<Plan, Spec>();
    else if constexpr (Spec::kind >= REDUCE_MIN)
        return Extreme<Plan, Spec>();
    else if constexpr (Spec::kind == REDUCE_WORDS)
        return Words<Plan, Spec>();
    else if constexpr (Spec::partner >= 0 && Spec::square)
        return Moments<Plan, Spec>();
    else if constexpr (Spec::partner >= 0)
        return FedSum<Plan, Spec>();
    else if constexpr (is_float<typename Spec::Term>)
        return FloatSum<Plan, Spec>();
    else
        return IntegerSum<Plan, Spec>();
}

// The numbers come from lib/kernel/shape.c. The tables must be drained every `tiles_per_drain` tiles.
template <int threads_, int lanes_, int unroll_, int rows_, int columns_, int tiles_per_drain_>
struct Tuned {
    static constexpr int threads = threads_, lanes = lanes_, unroll = unroll_;
    static constexpr int rows = rows_, columns = columns_, tiles_per_drain = tiles_per_drain_;
    static constexpr int alignment = threads < 128 ? threads : 128; // a cache line, so a warp splits none
    template <class Spec>
    using Reducer = decltype(tuned_reducer<Tuned, Spec>());
};

// The blocks that fit a multiprocessor if each thread has so many registers.
constexpr int resident_blocks(int threads, int registers)
{
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
    constexpr int most_threads = 2048;
#else
    constexpr int most_threads = 1024;
#endif
    return (65536 / registers < most_threads ? 65536 / registers : most_threads) / threads;
}

// Zeroes the block's tables and state.
template <class Plan>
DEVICE void clear_shared(int words, unsigned threads)
{
    for (int k = threadIdx.x; k < Plan::rows * Plan::columns / 4 + (words + 1) / 2; k += threads)
        shared_memory[k] = {};
    if (words)
        __syncthreads();
}

// Leaves the state of the block's share of the elements in shared memory.
template <class Plan, bool repeat, class Body>
DEVICE void block_pass(Body &body, uint64_t count, uint64_t first, Share share)
{
    int64_t *state = shared_state<Plan>();
    auto fill_tables = [&] {
        body.each_reducer([](auto &reducer) { reducer.spill(); });
        __syncthreads();
    };
    int tiles = 0;
    walk<Plan>(
        body, count, first, share, [] { clear_shared<Plan>(Body::words, Plan::threads); },
        [&] {
            body.each_reducer([](auto &reducer) { reducer.adapt(); });
            if (Plan::rows && ++tiles == Plan::tiles_per_drain) {
                tiles = 0;
                fill_tables();
                body.each_reducer([&](auto &reducer) { reducer.drain(state); });
                __syncthreads();
            }
            return repeat;
        });
    if (Plan::rows)
        fill_tables();
    body.each_reducer([&](auto &reducer) { reducer.close(state); });
}

// A map's grid has a block for each tile.
template <template <class> class Body, class Plan>
DEVICE void flat(const launch &how, const operand *operands)
{
    mark_time(how, 0);
    Body<Plan> body;
    bind(body, operands, 0);
    const Share share = {blockIdx.x, gridDim.x, Plan::threads};
    block_pass<Plan, (Body<Plan>::words > 0)>(body, how.count, how.first, share);
    complete(body, shared_state<Plan>(), how, operands, share);
}
