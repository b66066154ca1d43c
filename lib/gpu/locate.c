/* Which kind of memory each argument is in. */
#include "allocations.h"
#include "gpu/device.h"

/* Addresses that are known to be of one kind. */
struct region {
    uintptr_t start, end;
    uint8_t place;
    int gpu;
};

enum { PAGE_BYTES = 4096, MAPPING_SHIFT = 21, KNOWN_REGIONS = 256 };

/* `mapped`: the region is the driver's whole mapping, which holds many small allocations, not just this one. */
static cudaops_status query(uintptr_t address, bool mapped, struct region *out)
{
    unsigned type = 0;
    unsigned long long managed = 0;
    int gpu = 0;
    CUdeviceptr start = 0, mapping = 0;
    size_t bytes = 0, mapping_bytes = 0;
    CUpointer_attribute which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
    void *values[] = {&type, &managed, &gpu, &start, &bytes, &mapping, &mapping_bytes};
    TRY(cuda_check(driver.cuPointerGetAttributes(mapped ? 7 : 5, which, values, address), "look up an address"));

    enum place place = !type ? PLACE_MALLOC : managed ? PLACE_MANAGED : type == CU_MEMORYTYPE_HOST ? PLACE_PINNED : PLACE_DEVICE;
    *out = (struct region){start, start + bytes, (uint8_t)place, gpu < 0 ? 0 : gpu};
    if (place == PLACE_MALLOC)
        *out = (struct region){address / PAGE_BYTES * PAGE_BYTES, (address / PAGE_BYTES + 1) * PAGE_BYTES, PLACE_MALLOC, 0};
    else if (place == PLACE_DEVICE && mapping_bytes > bytes)
        *out = (struct region){mapping, mapping + mapping_bytes, PLACE_DEVICE, out->gpu};
    return CUDAOPS_OK;
}

static bool holds(const struct region *region, uintptr_t start, uintptr_t end)
{
    return start >= region->start && (region->place == PLACE_MALLOC ? start < region->end : end <= region->end);
}

/* Leaves in `region` one whose place is the argument's. */
static cudaops_status look_up(const struct argument *argument, const char *name, bool mapped, struct region *region)
{
    uintptr_t start = (uintptr_t)argument_start(argument), end = start + argument_span(argument);
    if (gpu_lost_to_fork()) {
        struct allocation allocation;
        *region = (struct region){.place = PLACE_MALLOC};
        return allocations_find(argument->address, &allocation) && allocation.platform == &gpu_platform ? driver_start() : CUDAOPS_OK;
    }
    TRY(query(start, mapped, region));
    if (holds(region, start, end))
        return CUDAOPS_OK;

    /* Part of a malloc array may be registered, and mappings may be adjacent. */
    struct region last;
    if (region->place == PLACE_PINNED) {
        *region = (struct region){.place = PLACE_MALLOC};
        return CUDAOPS_OK;
    }
    TRY(query(end - 1, mapped, &last));
    if (last.place != region->place)
        return fail(INVALID, "%.40s needs %zu bytes, but its allocation ends after %zu; check n", name, (size_t)(end - start), (size_t)(region->end - start));
    return CUDAOPS_OK;
}

/* Asking the driver about each array of a batch would take longer than running it. */
static cudaops_status locate_batch(struct call *call)
{
    struct region known[KNOWN_REGIONS] = {{0}};
    const cudaops_kernel *kernel = call->kernel;
    for (int p = 0; p < kernel->parameter_count; p++) {
        unsigned places = 0;
        for (size_t a = (size_t)p; a < call->argument_count; a += (size_t)kernel->parameter_count) {
            struct argument *argument = &call->arguments[a];
            if (!argument->count)
                continue;
            uintptr_t start = (uintptr_t)argument_start(argument);
            struct region *region = &known[(start >> MAPPING_SHIFT) % KNOWN_REGIONS];
            if (!holds(region, start, start + argument_span(argument)))
                TRY(look_up(argument, kernel->parameters[p].name, true, region));
            places |= argument->place = region->place;
            argument->gpu = region->gpu;
        }
        call->places[kernel->parameters[p].role] |= places;
    }
    return CUDAOPS_OK;
}

cudaops_status gpu_locate(struct call *call)
{
    if (call->rows && call->rows->lengths)
        return locate_batch(call);
    for (size_t a = 0; a < call->argument_count; a++) {
        struct argument *argument = &call->arguments[a];
        if (argument->count && !argument->place) {
            struct region region;
            TRY(look_up(argument, parameter_of(call, a)->name, false, &region));
            argument->place = region.place;
            argument->gpu = region.gpu;
        }
        call->places[parameter_of(call, a)->role] |= argument->place;
    }
    return CUDAOPS_OK;
}
