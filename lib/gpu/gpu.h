/* All that the rest of the library knows of CUDA. absent.c stands in when it is built without. */
#ifndef CUDAOPS_GPU_H
#define CUDAOPS_GPU_H

#include "call.h"

int gpu_count(void);
cudaops_status gpu_describe(int gpu, cudaops_device *out);
/* Readies the GPU for work, or says why it cannot be used. */
cudaops_status gpu_open(int gpu, const struct platform **out);
/* True in the child of a process that had started CUDA, which does not survive a fork. */
bool gpu_lost_to_fork(void);

/* False until something in the process has started CUDA. Asking does not start it. */
bool gpu_may_own_memory(void);
/* Sets the place and GPU of each argument that has none yet, and the call's places. */
cudaops_status gpu_locate(const cudaops_context *ctx, struct call *call);

/* Addresses that are known to be of one kind. */
struct region {
    uintptr_t start, end;
    uint8_t place;
    int gpu;
    uint64_t gpus; /* as in struct call */
};

static inline bool region_holds(const struct region *region, uintptr_t start, uintptr_t end)
{
    return start >= region->start &&
           (region->place == PLACE_MALLOC ? start < region->end : end <= region->end);
}

/* A region whose place is the non-empty argument's, as large as can be known. */
cudaops_status gpu_find_region(const struct argument *argument, const char *name, struct region *out);

/* Waits for this thread's work on the GPU's default streams. */
cudaops_status gpu_settle(int gpu);
/* Copies an argument in device memory to or from adjacent host elements, in the order of their addresses. */
cudaops_status gpu_transfer(cudaops_context *ctx, const struct argument *argument, void *host,
                            bool to_device);

/* False for a user's kernel when NVRTC is missing. */
bool gpu_can_run(const cudaops_kernel *kernel);
/* Lets go of a kernel's code. Work that is queued or captured still runs. */
void gpu_forget(cudaops_kernel *kernel);

#endif
