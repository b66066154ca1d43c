/* For tests that call CUDA's runtime themselves. */
#ifndef CUDAOPS_TESTS_WITH_CUDA_H
#define CUDAOPS_TESTS_WITH_CUDA_H

#include "harness.h"

#include <cuda_runtime_api.h>

#define CUDA(call)                                                                                           \
    do {                                                                                                     \
        cudaError_t error = (call);                                                                          \
        EXPECT(error == cudaSuccess, "%s: %s", #call, cudaGetErrorString(error));                            \
    } while (0)

#endif
