// The skeleton for segments and batches, whose speed follows the elements whatever the rows' lengths.
//
// Each block takes an equal part of the line of arithmetic/boundaries.h, and each of its warps does the short
// rows that begin in one stretch of that. Then the whole block passes, as the flat skeleton does, over its
// part of each long row, and over any short one that the warps could not round.
#pragma once

#include "teams.cuh"

// A copy of the kernel's arguments, in shared memory where pointers can reach it.
template <int parameters>
struct Arguments {
    ragged how;
    Operands<parameters> operands;
};

// Out of line, so that it takes no registers from the short rows.
template <class Plan, class Body, class Arguments>
__device__ __noinline__ unsigned run_long_row(const Arguments &arguments, uint64_t part, uint64_t number)
{
    return run_block_row<Plan, Body>(arguments.how, {arguments.operands.list, number}, part);
}

// A warp's next 32 rows, of which `count` are its own. Returns the mask of those that it leaves to the block.
template <class Plan, class Body>
DEVICE unsigned run_group(const ragged &how, const operand *operands, uint64_t first, unsigned count,
                          unsigned *fault)
{
    const bool present = lane() < count;
    const bounds mine = row_bounds(&how.rows, first + (present ? lane() : 0));
    const bool is_short = present && mine.end - mine.start <= how.longest_short;
    const bool done = run_short_rows<Plan, Body>({operands, first}, first_element(how, mine),
                                                 is_short ? mine.end - mine.start : 0, is_short, fault);
    return __ballot_sync(~0U, present && !done);
}

template <template <class> class Body, class Plan, class Short, int parameters>
DEVICE void ragged_rows(const ragged &how, const Operands<parameters> &operands)
{
    static_assert(Plan::threads <= MOST_THREADS);
    constexpr unsigned warps = Plan::threads / WARP;
    __shared__ uint64_t firsts[warps];
    __shared__ unsigned left[warps][WARP];
    __shared__ Arguments<parameters> arguments;
    if (threadIdx.x == 0)
        arguments = {how, operands};

    const unsigned warp = threadIdx.x / WARP;
    const uint64_t stretch = stretch_length(how.rows, gridDim.x * warps), part = stretch * warps,
                   start = blockIdx.x * part + warp * stretch;
    const bounds mine = rows_within(how.rows, {start, start + stretch});
    if (!offsets_are_valid(how, Plan::threads))
        return;
    uint64_t next = mine.start - (warp == 0 && reaches_past(how, mine.start, start));
    const uint64_t end = mine.end;

    unsigned fault = 0;
    while (__syncthreads_or(next < end)) {
        unsigned marks = 0; // of the lane's group
        if (lane() == 0)
            firsts[warp] = next;
        for (unsigned group = 0; group < WARP && next < end; group++, next += WARP) {
            unsigned undone = run_group<Short, Body<Short>>(how, operands.list, next,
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
