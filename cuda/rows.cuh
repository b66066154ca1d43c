// What the skeletons for segments and batches share: a row's operands, finding rows on the line of
// arithmetic/boundaries.h, and a block's pass over its part of one.
#pragma once

#include "flat.cuh"

// A row's operands, as bind and finish index them.
struct Row {
    const operand *operands;
    uint64_t number;

    DEVICE operand operator[](int parameter) const
    {
        operand given = operands[parameter];
        if (given.stride == STRIDE_OF_TABLE)
            load_global(given, given.address + number * sizeof given);
        return given;
    }
};

// Where in its arrays a row begins.
DEVICE uint64_t first_element(const ragged &how, bounds row)
{
    return how.batch ? 0 : row.start;
}

DEVICE uint64_t stretch_length(const boundaries &rows, unsigned stretches)
{
    return max((row_position(&rows, rows.rows) + stretches - 1) / stretches, uint64_t(LEAST_STRETCH));
}

// The rows that begin in a span of the line. A warp narrows each end by 32 times a step.
DEVICE bounds rows_within(const boundaries &rows, bounds span)
{
    if (!rows.offsets)
        return {row_from(&rows, span.start), row_from(&rows, span.end)};
    bounds found = {0, 0};
    for (int shift = (63 - __clzll((rows.rows - 1) | 1)) / 5 * 5; shift >= 0; shift -= 5) {
        auto is_before = [&](uint64_t low, uint64_t position) {
            uint64_t probe = low + (uint64_t(lane() + 1) << shift) - 1;
            return (row_position(&rows, min(probe, rows.rows)) < position) & (probe < rows.rows);
        };
        const bool starts = is_before(found.start, span.start), ends = is_before(found.end, span.end);
        found.start += uint64_t(__popc(__ballot_sync(~0U, starts))) << shift;
        found.end += uint64_t(__popc(__ballot_sync(~0U, ends))) << shift;
    }
    return found;
}

// The same in every block, so that bad offsets leave everything unwritten.
DEVICE bool offsets_are_valid(const ragged &how, unsigned threads)
{
    bool valid = true;
    if (how.refused) {
#if __CUDA_ARCH__ >= 900 // where this kernel starts beside the survey
        asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
        valid = *static_cast<volatile uint64_t *>(how.refused) != how.serial;
    } else if (how.rows.offsets && !how.batch) {
        for (unsigned row = threadIdx.x; row < how.rows.rows; row += threads)
            valid &= row_is_valid(&how.rows, row, how.limit);
        valid = __syncthreads_and(valid);
    }
    report_fault(how.fault, valid || blockIdx.x ? 0 : FAULT_OFFSETS);
    return valid;
}

// Whether the row before `next` is one that blocks share, and reaches past `position`.
DEVICE bool reaches_past(const ragged &how, uint64_t next, uint64_t position)
{
    if (next == 0)
        return false;
    const bounds before = row_bounds(&how.rows, next - 1);
    return before.end - before.start > how.longest_short && row_position(&how.rows, next) > position;
}

// `part` is the length of a block's part of the line. Returns the faults.
template <class Plan, class Body>
DEVICE unsigned run_block_row(const ragged &how, Row row, uint64_t part)
{
    const bounds whole = row_bounds(&how.rows, row.number);
    const uint64_t length = whole.end - whole.start;
    const uint64_t position = row_position(&how.rows, row.number), elements_at = position + how.rows.weight;

    // A short row is all this block's. A long one is cut where the parts are, at a multiple of a cache line.
    const bool cut = length > how.longest_short;
    const unsigned first_block = cut ? position / part : blockIdx.x,
                   last_block = cut ? (elements_at + length - 1) / part : blockIdx.x;
    auto cut_at = [&](unsigned block) {
        return block > last_block ? length : (max(block * part, elements_at) - elements_at) / 128 * 128;
    };
    const uint64_t from = blockIdx.x == first_block ? 0 : cut_at(blockIdx.x), to = cut_at(blockIdx.x + 1);

    Body body;
    int64_t *state = shared_state<Plan>();
    bind(body, row, first_element(how, whole) + from);
    block_pass<Plan, true>(body, to - from, from, {0, 1, Plan::threads});
    if (!Body::words)
        return body.fault;

    // A block is the first of one cut row at most, so rows that meet at the same time do so in different
    // places.
    const meeting place = {how.meeting.words + first_block * (1 + Body::words),
                           how.meeting.partials + 2 * first_block * Body::places};
    if (meet(body, state, place, {blockIdx.x - first_block, last_block - first_block + 1, Plan::threads}))
        body.fault |= finish(body, row, row.number, state, length, Plan::threads) & ~FAULT_EMPTY;
    __syncthreads();
    return body.fault;
}
