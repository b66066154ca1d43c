// The skeleton for rows that average many tiles. With no code for short rows, it has the flat skeleton's
// shape.
#pragma once

#include "rows.cuh"

template <template <class> class Body, class Plan>
DEVICE void huge_rows(const ragged &how, const operand *operands)
{
    const uint64_t part = stretch_length(how.rows, gridDim.x);
    bounds mine = rows_within(how.rows, {blockIdx.x * part, (blockIdx.x + 1) * part});
    if (!offsets_are_valid(how, Plan::threads))
        return;
    unsigned fault = 0;
    for (mine.start -= reaches_past(how, mine.start, blockIdx.x * part); mine.start < mine.end; mine.start++)
        fault |= run_block_row<Plan, Body<Plan>>(how, {operands, mine.start}, part);
    report_fault(how.fault, fault);
}
