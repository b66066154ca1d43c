/* The version and the device list. */
#include "context.h"
#include "gpu/gpu.h"

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *cudaops_version(void)
{
    return VERSION_TEXT(CUDAOPS_VERSION_MAJOR, CUDAOPS_VERSION_MINOR, CUDAOPS_VERSION_PATCH);
}

size_t cudaops_device_count(void)
{
    return (size_t)gpu_count() + 1;
}

cudaops_status cudaops_device_of(cudaops_context *ctx, cudaops_device *out)
{
    if (!out)
        return fail_null("out");
    TRY(context_resolve(&ctx));
    context_platform(ctx)->describe(ctx, out);
    return CUDAOPS_OK;
}

cudaops_status cudaops_device_at(size_t index, cudaops_device *out)
{
    size_t count = cudaops_device_count();
    if (!out)
        return fail_null("out");
    if (index >= count)
        return fail(INVALID, "index is %zu, but the device list ends at %zu", index, count - 1);
    if (index < count - 1)
        return gpu_describe((int)index, out);
    cudaops_context *cpu;
    TRY(cudaops_open("cpu", &cpu));
    host_platform.describe(cpu, out);
    return cudaops_close(cpu);
}
