/* For tests that call CUDA themselves. */
#ifndef CUDAOPS_TESTS_WITH_CUDA_H
#define CUDAOPS_TESTS_WITH_CUDA_H

#include "harness.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#define CUDA(call)                                                                                           \
    do {                                                                                                     \
        cudaError_t error = (call);                                                                          \
        EXPECT(error == cudaSuccess, "%s: %s", #call, cudaGetErrorString(error));                            \
    } while (0)

/* The tests do not link the driver, which may be missing. */
static inline void *driver_function(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}
#define DRIVER(name, ...) HOLDS(((__typeof__(name) *)driver_function(#name))(__VA_ARGS__) == CUDA_SUCCESS)

#endif
