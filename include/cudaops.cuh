// libcudaops for nvcc users: a parallel for on a context's stream. See cudaops-c++(7).
// SPDX-License-Identifier: MIT
#ifndef CUDAOPS_CUH
#define CUDAOPS_CUH

#include "cudaops.hpp"

#include <cuda_runtime.h>

#include <algorithm>

namespace cudaops
{

// Any shape covers all n, as the grid strides. With no blocks given there is a thread for each index.
struct shape {
    unsigned blocks = 0, threads = 256;
};

namespace detail
{

template <class Body>
__global__ void for_each_index(size_t n, Body body)
{
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += size_t(gridDim.x) * blockDim.x)
        body(i);
}

inline void check_cuda(cudaError_t result)
{
    if (result != cudaSuccess)
        throw error(CUDAOPS_ERROR_DEVICE,
                    std::string("CUDA failed to run parallel_for: ") + cudaGetErrorString(result));
}

} // namespace detail

// Calls body(i) on the GPU for each i below n. It is queued on a stream context, and blocks on an opened one.
template <class Body>
void parallel_for(cudaops_context *ctx, size_t n, Body body, shape grid = {})
{
    cudaops_device device;
    cudaops::check(cudaops_device_of(ctx, &device));
    if (device.gpu < 0)
        throw error(CUDAOPS_ERROR_NO_DEVICE,
                    "parallel_for runs device code, but this context has no GPU; open \"cuda\"");
    if (grid.threads < 1 || grid.threads > device.max_threads || grid.blocks > device.max_blocks)
        throw error(CUDAOPS_ERROR_INVALID, "the shape is beyond the limit of " +
                                               std::to_string(device.max_blocks) + " blocks of 1 to " +
                                               std::to_string(device.max_threads) + " threads");
    if (n == 0)
        return;
    if (grid.blocks == 0)
        grid.blocks = static_cast<unsigned>(std::min<size_t>((n - 1) / grid.threads + 1, device.max_blocks));

    auto stream = static_cast<cudaStream_t>(cudaops_stream_native(ctx));
    void *arguments[] = {&n, &body};
    int callers = 0;
    detail::check_cuda(cudaGetDevice(&callers));
    if (callers != device.gpu)
        detail::check_cuda(cudaSetDevice(device.gpu));
    cudaError_t result = cudaLaunchKernel(reinterpret_cast<void *>(detail::for_each_index<Body>), grid.blocks,
                                          grid.threads, arguments, 0, stream);
    if (result == cudaSuccess && stream == cudaStreamPerThread)
        result = cudaStreamSynchronize(stream);
    if (callers != device.gpu)
        cudaSetDevice(callers);
    detail::check_cuda(result);
}

} // namespace cudaops

#endif
