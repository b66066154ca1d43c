/* The GPU's interface in a build without CUDA. */
#include "gpu/gpu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cudaops_status fail_absent(void)
{
    return fail(NO_DEVICE,
                "this libcudaops was built without CUDA; use \"cpu\", or build it with --with-cuda");
}

int gpu_count(void)
{
    return 0;
}

cudaops_status gpu_describe(int gpu, cudaops_device *out)
{
    return fail_absent();
}

cudaops_status gpu_open(int gpu, const struct platform **out)
{
    return fail_absent();
}

bool gpu_lost_to_fork(void)
{
    return false;
}

bool gpu_may_own_memory(void)
{
    return false;
}

cudaops_status gpu_locate(const cudaops_context *ctx, struct call *call)
{
    return fail_absent();
}

cudaops_status gpu_find_region(const struct argument *argument, const char *name, struct region *out)
{
    return fail_absent();
}

cudaops_status gpu_settle(int gpu)
{
    return fail_absent();
}

cudaops_status gpu_transfer(cudaops_context *ctx, const struct argument *argument, void *host, bool to_device)
{
    return fail_absent();
}

bool gpu_can_run(const cudaops_kernel *kernel)
{
    return false;
}

void gpu_forget(cudaops_kernel *kernel) {}
