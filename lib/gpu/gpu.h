/* All that the rest of the library knows of CUDA. absent.c stands in when it is built without. */
#ifndef CUDAOPS_GPU_H
#define CUDAOPS_GPU_H

#include "call.h"

int gpu_count(void);
void gpu_describe(int gpu, cudaops_device *out);
/* Readies the GPU for work, or says why it cannot be used. */
cudaops_status gpu_open(int gpu, const struct platform **out);
/* True in the child of a process that had started CUDA, which does not survive a fork. */
bool gpu_lost_to_fork(void);

/* False until something in the process has started CUDA. Asking does not start it. */
bool gpu_may_own_memory(void);
/* Sets the place and GPU of each argument that has none yet, and the call's places. */
cudaops_status gpu_locate(struct call *call);
/* Waits for this thread's work on the GPU's default streams. */
cudaops_status gpu_settle(int gpu);
/* Copies an argument in device memory to or from adjacent host elements, in the order of their addresses. */
cudaops_status gpu_transfer(cudaops_context *ctx, const struct argument *argument, void *host, bool to_device);

/* False for a user's kernel when NVRTC is missing. */
bool gpu_can_run(const cudaops_kernel *kernel);
/* Lets go of a kernel's code. Work that is queued or captured still runs. */
void gpu_forget(cudaops_kernel *kernel);

#endif
