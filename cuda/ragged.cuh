// The skeleton for segments and batches, whose speed follows the elements whatever the rows' lengths.
//
// Each block takes an equal part of the line of arithmetic/boundaries.h. Its warps do the short rows that begin
// there. Then the whole block passes, as the flat skeleton does, over its part of each long row, and over any short
// one that the warps could not round.
#pragma once

#include "flat.cuh"
#include "teams.cuh"

enum { ROUND_ROWS = 8192 }; // between two barriers

// What a block knows of its part.
template <int parameters> struct Part {
    const ragged &how;
    const operand *operands;
    uint64_t length; // on the line

    DEVICE Row row_at(uint64_t row, uint64_t start) const { return how.table ? Row{how.table + row * parameters, 0} : Row{operands, start}; }
    DEVICE uint64_t entry_of(uint64_t row) const { return how.table ? 0 : row; }
};

template <class Plan, class Body, class Part> DEVICE unsigned run_long_row(const Part &part, uint64_t number)
{
    const ragged &how = part.how;
    const uint64_t start = row_start(&how.rows, number), length = row_start(&how.rows, number + 1) - start;
    const uint64_t position = row_position(&how.rows, number), elements_at = position + how.rows.weight;

    // A short row is all this block's. A long one is cut where the parts are, at a multiple of a cache line.
    const bool cut = length > how.longest_short;
    const unsigned first_block = cut ? position / part.length : blockIdx.x, last_block = cut ? (elements_at + length - 1) / part.length : blockIdx.x;
    auto cut_at = [&](unsigned block) { return block > last_block ? length : (max(block * part.length, elements_at) - elements_at) / 128 * 128; };
    const uint64_t from = blockIdx.x == first_block ? 0 : cut_at(blockIdx.x), to = cut_at(blockIdx.x + 1);

    Body body;
    const Row row = part.row_at(number, start);
    int64_t *state = shared_state<Plan>();
    bind(body, row.operands, row.begin + from);
    block_pass<Plan, true>(body, to - from, from, {0, 1, Plan::threads});

    // A block is the first of one cut row at most, so rows that meet at the same time do so in different places.
    const meeting place = {how.meeting.words + first_block * (1 + Body::words), how.meeting.partials + 2 * first_block * Body::places};
    if (Body::words && meet(body, state, place, {blockIdx.x - first_block, last_block - first_block + 1, Plan::threads}) && threadIdx.x == 0)
        body.fault |= finish(body, row.operands, part.entry_of(number), state, length) & ~FAULT_EMPTY;
    __syncthreads();
    return body.fault;
}

// The warps take groups of the `count` rows from `first` on, and mark in `left` those that they leave to the block.
template <class Plan, class Body, class Part> DEVICE unsigned run_groups(const Part &part, uint64_t first, unsigned count, unsigned warps, unsigned *taken, unsigned *left)
{
    const unsigned group = min(max(count / (2 * warps), 1U), unsigned(WARP));
    struct Next {
        unsigned index;
        uint64_t start, end;
    };
    auto take = [&] {
        Next next = {shuffle(lane() == 0 ? atomicAdd(taken, group) : 0, 0) + lane(), 0, 0};
        if (lane() >= group || next.index >= count)
            return Next{count, 0, 0};
        next.start = row_start(&part.how.rows, first + next.index);
        next.end = row_start(&part.how.rows, first + next.index + 1);
        return next;
    };

    unsigned fault = 0;
    for (Next next = take(); __any_sync(~0U, next.index < count);) {
        const Next mine = next;
        next = take(); // its offsets load meanwhile
        const uint64_t number = first + mine.index, length = mine.end - mine.start;
        const bool present = mine.index < count, is_short = present && length <= part.how.longest_short;
        if (!run_short_rows<Plan, Body>(part.row_at(number, mine.start), is_short ? length : 0, part.entry_of(number), is_short, &fault) && present)
            atomicOr(&left[mine.index / WARP], 1U << mine.index % WARP);
    }
    return fault;
}

template <template <class> class Body, class Plan, class Short, int parameters> DEVICE void ragged_rows(const ragged &how, const Operands<parameters> &operands)
{
    __shared__ unsigned taken, left[ROUND_ROWS / WARP];
    if (how.survey && how.survey->refused == how.serial)
        return;

    // A row's operands are reached through a pointer, so these are copied to where one can point. (Marking them
    // __grid_constant__ instead makes nvcc 13.0 loop forever on some kernels.)
    __shared__ Operands<parameters> shared_operands;
    if (threadIdx.x == 0)
        shared_operands = operands;
    const Part<parameters> part = {how, shared_operands.list, part_length(&how.rows, gridDim.x)};
    const uint64_t position = blockIdx.x * part.length;
    const uint64_t begin = how.survey ? how.survey->first_rows[blockIdx.x] : row_from(&how.rows, position);
    const uint64_t end = how.survey ? how.survey->first_rows[blockIdx.x + 1] : row_from(&how.rows, position + part.length);

    // The row before may be a long one that reaches into this part.
    bool reached = begin > 0 && row_position(&how.rows, begin) > position && row_start(&how.rows, begin) - row_start(&how.rows, begin - 1) > how.longest_short;
    unsigned fault = 0;
    for (uint64_t first = begin - reached; first < end; first += ROUND_ROWS) {
        const unsigned count = min(end - first, uint64_t(ROUND_ROWS)), words = (count + WARP - 1) / WARP;
        for (unsigned k = threadIdx.x; k < words; k += Plan::threads)
            left[k] = 0;
        if (threadIdx.x == 0)
            taken = 0;
        __syncthreads();
        fault |= run_groups<Short, Body<Short>>(part, first, count, Plan::threads / WARP, &taken, left);
        __syncthreads();

        bool any = false;
        for (unsigned k = lane(); k < words; k += WARP)
            any |= left[k] != 0;
        for (unsigned k = 0, stop = __any_sync(~0U, any) ? words : 0; k < stop; k++)
            for (unsigned marks = left[k]; marks; marks &= marks - 1)
                fault |= run_long_row<Plan, Body<Plan>>(part, first + k * WARP + __ffs(marks) - 1);
        __syncthreads();
    }
    report_fault(how.fault, fault);
}
