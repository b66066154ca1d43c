/* CUDA's driver API, loaded at run time so that one binary runs with or without a GPU. Unlike the runtime API
 * it has no error state to disturb, and lets a call put back the context that it found. */
#ifndef CUDAOPS_DRIVER_H
#define CUDAOPS_DRIVER_H

#include "error.h"

#include <cuda.h>

/* These two are not in every supported cuda.h under these names. Drivers have both since CUDA 12.0. */
CUresult cuCtxGetId(CUcontext context, unsigned long long *id); // NOLINT(readability-redundant-declaration)
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies, size_t *count);

/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) \
    X(cuCtxGetCurrent) X(cuCtxGetId) X(cuCtxPushCurrent) X(cuCtxPopCurrent) \
    X(cuPointerGetAttributes) X(cuMemGetInfo) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) \
    X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemPoolCreate) X(cuMemPoolDestroy) X(cuMemPoolSetAttribute) \
    X(cuMemPoolGetAttribute) X(cuMemAllocFromPoolAsync) X(cuMemFreeAsync) \
    X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuMemsetD8Async) \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamGetCtx) X(cuStreamGetFlags) \
    X(cuStreamIsCapturing) X(cuStreamGetCaptureInfo_v2) X(cuThreadExchangeStreamCaptureMode) \
    X(cuUserObjectCreate) X(cuUserObjectRelease) X(cuGraphRetainUserObject) \
    X(cuEventCreate) X(cuEventRecord) X(cuEventQuery) X(cuEventSynchronize) X(cuEventElapsedTime) X(cuEventDestroy) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute) X(cuFuncSetAttribute) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuLaunchKernel) X(cuLaunchKernelEx)
/* clang-format on */

#define FUNCTION_POINTER(name) typeof(name) *name;
extern struct driver {
    DRIVER_FUNCTIONS(FUNCTION_POINTER)
} driver;

#define fail_forked()                                                                                        \
    fail(NO_DEVICE, "CUDA was started before this process forked, and does not work in the child; fork "     \
                    "first, or use \"cpu\"")

/* Loads and starts the driver, or says why there is none to use. */
cudaops_status driver_start(void);

/* The status for a failed driver call. `doing` completes "CUDA failed to ...". */
cudaops_status driver_failure(CUresult result, const char *doing);

static inline cudaops_status cuda_check(CUresult result, const char *doing)
{
    return result == CUDA_SUCCESS ? CUDAOPS_OK : driver_failure(result, doing);
}

#endif
