/* cudaops info */
#include "commands.h"

#include <stdio.h>

static void print_device(const cudaops_device *device)
{
    printf("%-8s %s\n         ", device->id, device->name);
    if (device->gpu >= 0)
        printf("compute capability %d.%d, %u multiprocessors, ", device->compute_capability / 10,
               device->compute_capability % 10, device->processors);
    else
        printf("%u threads, ", device->processors);
    printf("%.1f GiB of memory, %.0f MiB of cache\n", (double)device->memory_bytes / (1 << 30),
           (double)device->cache_bytes / (1 << 20));

    cudaops_context *ctx = nullptr;
    if (cudaops_open(device->id, &ctx) != CUDAOPS_OK)
        printf("         not usable: %s\n", cudaops_last_error());
    cudaops_close(ctx);
}

int command_info(const struct choices *)
{
    cudaops_device device;
    printf("libcudaops %s\n\n", cudaops_version());
    for (size_t index = 0; index < cudaops_device_count(); index++) {
        require(cudaops_device_at(index, &device));
        print_device(&device);
    }

    cudaops_context *gpu = nullptr;
    if (cudaops_open("cuda", &gpu) != CUDAOPS_OK)
        printf("\nNo GPU is usable: %s\n", cudaops_last_error());
    cudaops_close(gpu);
    require(cudaops_device_of(nullptr, &device));
    printf("\nThe default context uses %s.\n", device.id);
    return 0;
}
