/* Which kind of memory an address is in. */
#include "allocations.h"
#include "gpu/device.h"

struct attributes {
    unsigned type; /* 0 if CUDA does not know the address */
    unsigned long long managed;
    int gpu;
    CUdeviceptr start;
    size_t bytes;
};

static cudaops_status query(const char *address, struct attributes *out)
{
    CUpointer_attribute which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&out->type, &out->managed, &out->gpu, &out->start, &out->bytes};
    *out = (struct attributes){0};
    return cuda_check(driver.cuPointerGetAttributes(sizeof which / sizeof *which, which, values, (uintptr_t)address), "look up an address");
}

cudaops_status gpu_locate(struct argument *argument, const char *name)
{
    const char *start = argument_start(argument);
    size_t span = argument_span(argument);
    if (gpu_lost_to_fork()) {
        struct allocation allocation;
        return allocations_find(start, &allocation) && allocation.platform == &gpu_platform ? driver_start() : CUDAOPS_OK;
    }

    struct attributes first, last;
    TRY(query(start, &first));
    if (!first.type)
        return CUDAOPS_OK;
    bool pinned = first.type == CU_MEMORYTYPE_HOST && !first.managed;
    size_t room = first.start + first.bytes - (uintptr_t)start;
    if (span > room) {
        /* Part of a malloc array may be registered, and mappings may be adjacent. */
        if (pinned)
            return CUDAOPS_OK;
        TRY(query(start + span - 1, &last));
        if (last.type != first.type)
            return fail(INVALID, "%.40s needs %zu bytes, but its allocation ends after %zu; check n", name, span, room);
    }
    argument->place = pinned ? PLACE_PINNED : first.managed ? PLACE_MANAGED : PLACE_DEVICE;
    argument->gpu = first.gpu < 0 ? 0 : first.gpu;
    return CUDAOPS_OK;
}
