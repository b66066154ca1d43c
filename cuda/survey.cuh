// Runs before a kernel of segments that has many offsets, and checks them all.
#pragma once

#include "block.cuh"

extern "C" __global__ void survey_offsets(ragged how)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    const uint64_t threads = uint64_t(gridDim.x) * blockDim.x;
    bool valid = true;
#pragma unroll 4
    for (uint64_t row = uint64_t(blockIdx.x) * blockDim.x + threadIdx.x; row < how.rows.rows; row += threads)
        valid &= row_is_valid(&how.rows, row, how.limit);
    if (!valid)
        *how.refused = how.serial;
}
