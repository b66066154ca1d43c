/* The life of a user's kernel. */
#include "error.h"
#include "gpu/gpu.h"

cudaops_status cudaops_compile(const char *parameters, const char *body, cudaops_kernel **out)
{
    if (!parameters || !body || !out)
        return fail_null(!parameters ? "parameters" : !body ? "body" : "out");
    return kernel_compile(parameters, body, nullptr, out);
}

void cudaops_kernel_free(cudaops_kernel *kernel)
{
    if (!kernel || kernel->builtin)
        return;
    gpu_forget(kernel);
    kernel_destroy(kernel);
}

cudaops_status cudaops_kernel_parameters(const cudaops_kernel *kernel, size_t *count,
                                         const cudaops_parameter **out)
{
    if (!kernel || !count || !out)
        return fail_null(!kernel ? "kernel" : !count ? "count" : "out");
    *count = (size_t)kernel->parameter_count;
    *out = kernel->parameters;
    return CUDAOPS_OK;
}
