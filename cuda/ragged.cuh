// The skeleton for segments and batches, whose speed follows the elements whatever the rows' lengths.
//
// Each block takes an equal part of the line of arithmetic/boundaries.h, and each of its warps does the short
// rows that begin in one stretch of that. Then the whole block passes, as the flat skeleton does, over its
// part of each long row, and over any short one that the warps could not round.
#pragma once

#include "flat.cuh"
#include "teams.cuh"

// A copy of the kernel's arguments, in shared memory where pointers can reach it.
template <int parameters>
struct Arguments {
    ragged how;
    Operands<parameters> operands;
};

template <int parameters>
DEVICE Row row_at(const ragged &how, const Operands<parameters> &operands, uint64_t row, uint64_t start)
{
    return how.table ? Row{how.table + row * parameters, 0, 0} : Row{operands.list, start, row};
}

// Out of line, so that it takes no registers from the short rows. `part` is the length of a block's part.
template <class Plan, class Body, class Arguments>
__device__ __noinline__ unsigned run_long_row(const Arguments &arguments, uint64_t part, uint64_t number)
{
    const ragged &how = arguments.how;
    const bounds whole = row_bounds(&how.rows, number);
    const uint64_t start = whole.start, length = whole.end - start;
    const uint64_t position = row_position(&how.rows, number), elements_at = position + how.rows.weight;

    // A short row is all this block's. A long one is cut where the parts are, at a multiple of a cache line.
    const bool cut = length > how.longest_short;
    const unsigned first_block = cut ? position / part : blockIdx.x,
                   last_block = cut ? (elements_at + length - 1) / part : blockIdx.x;
    auto cut_at = [&](unsigned block) {
        return block > last_block ? length : (max(block * part, elements_at) - elements_at) / 128 * 128;
    };
    const uint64_t from = blockIdx.x == first_block ? 0 : cut_at(blockIdx.x), to = cut_at(blockIdx.x + 1);

    Body body;
    const Row row = row_at(how, arguments.operands, number, start);
    int64_t *state = shared_state<Plan>();
    bind(body, row.operands, row.begin + from);
    block_pass<Plan, true>(body, to - from, from, {0, 1, Plan::threads});

    // A block is the first of one cut row at most, so rows that meet at the same time do so in different
    // places.
    const meeting place = {how.meeting.words + first_block * (1 + Body::words),
                           how.meeting.partials + 2 * first_block * Body::places};
    if (Body::words &&
        meet(body, state, place, {blockIdx.x - first_block, last_block - first_block + 1, Plan::threads}) &&
        threadIdx.x == 0)
        body.fault |= finish(body, row.operands, row.entry, state, length) & ~FAULT_EMPTY;
    __syncthreads();
    return body.fault;
}

// The first rows that begin at or after two positions. False if the offsets are bad. A few offsets are
// quicker to look through here than to survey beforehand.
DEVICE bool find_rows(const ragged &how, unsigned stretch, uint64_t length, uint64_t *begin, uint64_t *end)
{
    if (how.survey) {
        *begin = how.survey->first_rows[stretch];
        *end = how.survey->first_rows[stretch + 1];
        return how.survey->refused != how.serial;
    }
    if (!how.rows.offsets) {
        *begin = row_from(&how.rows, stretch * length);
        *end = row_from(&how.rows, (stretch + 1) * length);
        return true;
    }
    bool valid = true;
    unsigned before = 0;
#pragma unroll 4
    for (unsigned row = lane(); row < how.rows.rows; row += WARP) {
        uint64_t position = row_position(&how.rows, row);
        valid &= row_is_valid(&how.rows, row, how.limit);
        before += (position < stretch * length) + ((position < (stretch + 1) * length) << 16);
    }
    before = warp_reduce(before, [](unsigned a, unsigned b) { return a + b; });
    *begin = before & 0xffff;
    *end = before >> 16;
    return __all_sync(~0U, valid);
}

// A warp's next 32 rows, of which `count` are its own. Returns the mask of those that it leaves to the block.
template <class Plan, class Body, class Operands>
DEVICE unsigned run_group(const ragged &how, const Operands &operands, uint64_t first, unsigned count,
                          unsigned *fault)
{
    const bool present = lane() < count;
    const uint64_t number = first + (present ? lane() : 0);
    const bounds mine = row_bounds(&how.rows, number);
    const bool is_short = present && mine.end - mine.start <= how.longest_short;
    const bool done = run_short_rows<Plan, Body>(row_at(how, operands, number, mine.start),
                                                 is_short ? mine.end - mine.start : 0, is_short, fault);
    return __ballot_sync(~0U, present && !done);
}

template <template <class> class Body, class Plan, class Short, int parameters>
DEVICE void ragged_rows(const ragged &how, const Operands<parameters> &operands)
{
    constexpr unsigned warps = Plan::threads / WARP;
    __shared__ uint64_t firsts[warps];
    __shared__ unsigned left[warps][WARP];
    __shared__ Arguments<parameters> arguments;
    if (threadIdx.x == 0)
        arguments = {how, operands};

    const unsigned warp = threadIdx.x / WARP;
    const uint64_t stretch = stretch_length(&how.rows, gridDim.x * warps), part = stretch * warps;
    uint64_t next, end;
    if (!find_rows(how, blockIdx.x * warps + warp, stretch, &next, &end))
        return report_fault(how.fault, blockIdx.x == 0 ? FAULT_OFFSETS : 0);

    // The row before may be a long one that reaches into this part.
    if (warp == 0 && next > 0) {
        const bounds before = row_bounds(&how.rows, next - 1);
        next -= before.end - before.start > how.longest_short &&
                row_position(&how.rows, next) > blockIdx.x * part;
    }

    unsigned fault = 0;
    while (__syncthreads_or(next < end)) {
        unsigned marks = 0; // of the lane's group
        if (lane() == 0)
            firsts[warp] = next;
        for (unsigned group = 0; group < WARP && next < end; group++, next += WARP) {
            unsigned undone = run_group<Short, Body<Short>>(how, arguments.operands, next,
                                                            min(end - next, uint64_t(WARP)), &fault);
            marks = lane() == group ? undone : marks;
        }
        left[warp][lane()] = marks;
        if (!__syncthreads_or(marks))
            continue;
#pragma unroll 1
        for (unsigned w = 0; w < warps; w++)
            for (unsigned groups = __ballot_sync(~0U, left[w][lane()]); groups; groups &= groups - 1)
                for (unsigned group = __ffs(groups) - 1, rows = left[w][group]; rows; rows &= rows - 1)
                    fault |= run_long_row<Plan, Body<Plan>>(arguments, part,
                                                            firsts[w] + group * WARP + __ffs(rows) - 1);
    }
    report_fault(how.fault, fault);
}
