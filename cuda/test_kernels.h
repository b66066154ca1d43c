/* A caller's own kernels, for tests/guest.c. */
#ifndef CUDAOPS_TEST_KERNELS_H
#define CUDAOPS_TEST_KERNELS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stores the value after some milliseconds. A bad address is a fault that CUDA does not recover from. */
void launch_slow_write(cudaStream_t stream, float *x, float value);
/* Runs until the pinned word is set. */
void launch_hold(cudaStream_t stream, const int *released);

#ifdef __cplusplus
}
#endif

#endif
