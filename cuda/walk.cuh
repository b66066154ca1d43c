// A block's threads passing over elements.
#pragma once

#include "arguments.cuh"

// Binds the body's scalars, and its arrays from element `begin` on.
template <class Body, class List>
DEVICE void bind(Body &body, List operands, uint64_t begin)
{
    body.each_scalar([&](auto &scalar) { scalar.bind(operands); });
    body.each_array([&](auto &array) { array.bind(operands, begin); });
}

template <class Body>
DEVICE void visit(Body &body, uint64_t index, uint64_t first)
{
    body.each_array([&](auto &array) { array.load_one(index, 0); });
    body.element(0, static_cast<int64_t>(first + index));
    body.each_array([&](auto &array) { array.store_one(index, 0); });
}

// The elements of the thread's first `count` packs, the first of which has index i.
template <class Plan, class Body>
DEVICE void compute(Body &body, uint64_t i, int count, unsigned threads)
{
#pragma unroll
    for (int u = 0; u < Plan::unroll; u++)
        if (u < count)
#pragma unroll
            for (int j = 0; j < Plan::lanes; j++)
                body.element(u * Plan::lanes + j, static_cast<int64_t>(i + (u * threads * Plan::lanes + j)));
}

// Blocks of Plan::threads share `count` elements, whose i starts at `first`. Each takes every so manyth tile,
// while `tile_done`, called in step, says so. Single elements before the leading array's first boundary go to
// the first block, and those after the last whole pack to the last, so each thread meets its own in rising
// order. `prepare` is called, in step too, while the first loads are on their way.
template <class Plan, class Body, class Prepare, class TileDone>
DEVICE void walk(Body &body, uint64_t count, uint64_t first, Share share, Prepare prepare, TileDone tile_done)
{
    constexpr unsigned tile_packs = Plan::threads * Plan::unroll;
    const unsigned rank = threadIdx.x;
    const unsigned head = min(static_cast<uint64_t>(Plan::lanes > 1 ? body.head(Plan::alignment) : 0), count);
    const int64_t packs = (count - head) / Plan::lanes, step = int64_t(share.blocks) * tile_packs;

    if (__builtin_expect(share.block == 0 && head, 0)) {
        prepare();
        if (rank < head)
            visit(body, rank, first);
    }
    bool prepared = share.block == 0 && head;
    int64_t start = int64_t(share.block) * tile_packs;
    do {
        const int here = static_cast<int>(max(min(packs - start, int64_t(tile_packs)), int64_t(0)));
        const int mine = static_cast<int>((here + Plan::threads - 1 - rank) / Plan::threads);
        const uint64_t index = head + (start + rank) * Plan::lanes;
        body.each_array([&](auto &array) { array.load(index, mine, Plan::threads); });
        if (!prepared)
            prepare();
        prepared = true;
        bool direct = false;
        body.each_reducer([&](auto &reducer) { direct |= reducer.wants_direct(); });
        auto compute_with = [&](bool chosen) {
            body.each_reducer([&](auto &reducer) { reducer.set_direct(chosen); });
            compute<Plan>(body, first + index, mine, Plan::threads);
        };
        __builtin_expect(direct, 0) ? compute_with(true) : compute_with(false);
        body.each_array([&](auto &array) { array.store(index, mine, Plan::threads); });
    } while (tile_done() && (start += step) < packs);

    const uint64_t last = head + packs * Plan::lanes + rank;
    if (__builtin_expect(Plan::lanes > 1 && share.block == share.blocks - 1 && last < count, 0))
        visit(body, last, first);
}
