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
#define DRIVER(name, ...) HOLDS(((typeof(name) *)driver_function(#name))(__VA_ARGS__) == CUDA_SUCCESS)

static inline cudaStream_t own_stream(void)
{
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static inline float fetch(const float *x)
{
    float value;
    CUDA(cudaMemcpy(&value, x, sizeof value, cudaMemcpyDefault));
    return value;
}

static inline cudaGraphExec_t end_capture(cudaStream_t native)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CUDA(cudaStreamEndCapture(native, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return executable;
}

#endif
