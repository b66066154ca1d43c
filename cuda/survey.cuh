// Runs before a ragged kernel that has many offsets: checks them all, and finds each stretch's first row.
#pragma once

#include "block.cuh"

extern "C" __global__ void survey_offsets(ragged how, unsigned stretches)
{
    const uint64_t rank = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x,
                   threads = uint64_t(gridDim.x) * blockDim.x;
    bool valid = true;
#pragma unroll 4
    for (uint64_t row = rank; row < how.rows.rows; row += threads)
        valid &= row_is_valid(&how.rows, row, how.limit);
    if (!valid)
        how.survey->refused = how.serial;
    for (uint64_t stretch = rank; stretch <= stretches; stretch += threads)
        how.survey->first_rows[stretch] = row_from(&how.rows, stretch * stretch_length(&how.rows, stretches));
}
