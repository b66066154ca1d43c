// Runs before a ragged kernel that has offsets: checks them all, and finds each of that kernel's blocks' first row.
#pragma once

#include "completion.cuh"

extern "C" __global__ void survey_offsets(ragged how, unsigned blocks, uint64_t limit)
{
    const uint64_t rank = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x, threads = uint64_t(gridDim.x) * blockDim.x;
    bool valid = true;
#pragma unroll 4
    for (uint64_t row = rank; row < how.rows.rows; row += threads)
        valid &= row_is_valid(&how.rows, row, limit);
    if (__syncthreads_or(!valid) && threadIdx.x == 0) {
        how.survey->refused = how.serial;
        report_fault(how.fault, FAULT_OFFSETS);
    }
    for (uint64_t block = rank; block <= blocks; block += threads)
        how.survey->first_rows[block] = row_from(&how.rows, block * part_length(&how.rows, blocks));
}
