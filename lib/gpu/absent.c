/* The GPU's interface in a build without CUDA. */
#include "gpu/gpu.h"

static cudaops_status fail_absent(void)
{
    return fail(NO_DEVICE,
                "this libcudaops was built without CUDA; use \"cpu\", or build it with --with-cuda");
}

int gpu_count(void)
{
    return 0;
}

cudaops_status gpu_describe(int, cudaops_device *)
{
    return fail_absent();
}

cudaops_status gpu_open(int, const struct platform **)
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

cudaops_status gpu_locate(const cudaops_context *, struct call *)
{
    return fail_absent();
}

cudaops_status gpu_find_region(const struct argument *, const char *, struct region *)
{
    return fail_absent();
}

cudaops_status gpu_settle(int)
{
    return fail_absent();
}

cudaops_status gpu_transfer(cudaops_context *, const struct argument *, void *, bool)
{
    return fail_absent();
}

bool gpu_can_run(const cudaops_kernel *)
{
    return false;
}

void gpu_forget(cudaops_kernel *) {}
