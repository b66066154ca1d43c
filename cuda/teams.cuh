// A warp's work on up to 32 short rows, one to a lane.
//
// The warp splits into teams of 1 to 32 lanes, as wide as the rows at hand call for, and each team takes a
// row. A team's result goes to the row's own lane, so that all 32 are finished at once.
#pragma once

#include "brief.cuh"
#include "rows.cuh"

enum {
    MOST_THREADS = 256,
    LANE_ELEMENTS = 16, // a team is wide enough that the shortest row gives a lane about so many,
    LANE_LIMIT = 32,    // and leaves to a wider one any row that would give it more than these
    LEAST_ALIGNED = WARP / 2 * LANE_LIMIT + 1, // such a row has the whole warp
    LOOSE_SLOTS = 8 // the elements that a lane loads at once where it cannot load vectors
};

template <class Plan, bool storing, class Body>
DEVICE void team_walk(Body &body, unsigned count, unsigned width)
{
    const unsigned rank = lane() & (width - 1);
    // A long row's first few elements are worth a step of their own, to align the rest.
    const unsigned head = Plan::lanes > 1 && count >= LEAST_ALIGNED ? body.head(WARP) : 0;
    if (rank < head) {
        body.each_array([&](auto &array) { array.load_one(rank, 0); });
        body.element(0, rank);
        if (storing)
            body.each_array([&](auto &array) { array.store_one(rank, 0); });
    }
    bool aligned = true;
    body.each_array([&](auto &array) { aligned &= array.is_aligned(head); });
    const unsigned packs = __all_sync(~0U, aligned || count == 0) ? (count - head) / Plan::lanes : 0;

    for (unsigned pack = rank; pack < packs; pack += width * Plan::unroll) {
        const int mine = static_cast<int>((packs - pack + width - 1) >> (__ffs(width) - 1));
        const unsigned first = head + pack * Plan::lanes;
        body.each_array([&](auto &array) { array.load_aligned(first, mine, width); });
        compute<Plan>(body, first, mine, width);
        if (storing)
            body.each_array([&](auto &array) { array.store_aligned(first, mine, width); });
    }

    constexpr int slots =
        Plan::lanes * Plan::unroll < LOOSE_SLOTS ? Plan::lanes * Plan::unroll : int(LOOSE_SLOTS);
    for (unsigned first = head + packs * Plan::lanes + rank; first < count; first += width * slots) {
#pragma unroll
        for (int slot = 0; slot < slots; slot++)
            if (first + slot * width < count)
                body.each_array([&](auto &array) { array.load_one(first + slot * width, slot); });
#pragma unroll
        for (int slot = 0; slot < slots; slot++) {
            if (first + slot * width >= count)
                break;
            body.element(slot, first + slot * width);
            if (storing)
                body.each_array([&](auto &array) { array.store_one(first + slot * width, slot); });
        }
    }
}

DEVICE unsigned warp_minimum(unsigned value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(~0U, value);
#else
    return warp_reduce(value, [](unsigned a, unsigned b) { return min(a, b); });
#endif
}

// Passes over each lane's row, if it is `wanted`. The rows follow `first`, and each starts at its lane's
// `begin`. A storing pass stores, and the other kind reduces into `held`.
template <class Plan, bool storing, class Body>
DEVICE void team_passes(Body &held, Row first, uint64_t begin, unsigned length, bool wanted)
{
    __shared__ unsigned all_owners[MOST_THREADS]; // CUDA 11.8 leaves garbage above a byte read from here
    unsigned *owners = all_owners + (threadIdx.x - lane());
    wanted &= length > 0;
    while (unsigned waiting = __ballot_sync(~0U, wanted)) {
        // Wide enough for the shortest row, and to leave no lanes idle.
        const unsigned shortest = warp_minimum(wanted ? length : ~0U);
        const int shift =
            min(max(32 - __clz((shortest - 1) / LANE_ELEMENTS), __clz(__popc(waiting) - 1) - 27), 5);
        const unsigned width = 1U << shift;

        bool chosen = wanted && (length <= width * LANE_LIMIT || width == WARP);
        const unsigned eligible = __ballot_sync(~0U, chosen);
        uint64_t taken = begin;
        unsigned team = 0, owner = lane(), count = length;
        bool working = chosen;
        if (width > 1) {
            team = __popc(eligible & ((1U << lane()) - 1));
            chosen &= team < WARP >> shift;
            if (chosen)
                owners[team] = lane();
            __syncwarp();
            working = lane() >> shift < __popc(eligible);
            owner = owners[working ? lane() >> shift : 0];
            taken = shuffle(begin, owner);
            count = shuffle(length, owner);
            __syncwarp();
        }

        Body body;
        if (working)
            bind(body, Row{first.operands, first.number + owner}, taken);
        team_walk<Plan, storing>(body, working ? count : 0, width);
        held.fault |= body.fault;
        if (!storing)
            held.each_reducer_with(body, [&](auto &kept, auto &part) {
                for (unsigned distance = 1; distance < width; distance *= 2)
                    part.merge(shuffle(part, lane() ^ distance));
                if (width > 1)
                    part = shuffle(part, team << shift);
                if (chosen)
                    kept = part;
            });
        wanted &= !chosen;
    }
}

// Does all of each lane's row and returns true, or does none of it.
template <class Plan, class Body>
DEVICE bool run_short_rows(Row first, uint64_t begin, unsigned length, bool wanted, unsigned *fault)
{
    Body held;
    uint64_t bits[Body::results + 1];
    if (Body::results)
        team_passes<Plan, false>(held, first, begin, length, wanted);
    int next = 0;
    held.each_result([&](int, auto how, auto &...reducers) {
        wanted &= finish_brief(how, reducers..., length, &bits[next++], &held.fault);
    });

    // An input may be an output too, so nothing is stored until it is sure that no pass will be repeated.
    if (Body::stores)
        team_passes<Plan, true>(held, first, begin, length, wanted);
    next = 0;
    const Row row = {first.operands, first.number + lane()};
    held.each_result([&](int parameter, auto how, auto &...) {
        if (wanted)
            store_bits(result_at(row[parameter], row.number), how.value().type, bits[next]);
        next++;
    });
    *fault |= held.fault;
    return wanted;
}
