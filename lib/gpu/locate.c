/* Which kind of memory each argument is in. */
#include "allocations.h"
#include "gpu/device.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

/* `mapped`: the region is the driver's whole mapping, which holds many small allocations, not just this one.
 * So it is too if this one is a range of addresses that is mapped in parts. */
static cudaops_status query(uintptr_t address, bool mapped, struct region *out)
{
    unsigned type = 0;
    unsigned long long managed = 0;
    int gpu = 0;
    CUdeviceptr start = 0, mapping = 0;
    size_t bytes = 0, mapping_bytes = 0;
    CUpointer_attribute which[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
        CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
    void *values[] = {&type, &managed, &gpu, &start, &bytes, &mapping, &mapping_bytes};
    TRY(cuda_check(driver.cuPointerGetAttributes(7, which, values, address), "look up an address"));

    enum place place = !type                        ? PLACE_MALLOC
                       : managed                    ? PLACE_MANAGED
                       : type == CU_MEMORYTYPE_HOST ? PLACE_PINNED
                                                    : PLACE_DEVICE;
    *out = (struct region){start, start + bytes, (uint8_t)place, gpu < 0 ? 0 : gpu,
                           (uint64_t)(place == PLACE_DEVICE) << (gpu & 63)};
    if (place == PLACE_MALLOC)
        *out = (struct region){address / PAGE_BYTES * PAGE_BYTES, (address / PAGE_BYTES + 1) * PAGE_BYTES,
                               PLACE_MALLOC, 0, 0};
    else if (place == PLACE_DEVICE && mapping_bytes && (mapped || mapping_bytes < bytes))
        *out = (struct region){mapping, mapping + mapping_bytes, PLACE_DEVICE, out->gpu, out->gpus};
    return CUDAOPS_OK;
}

/* Leaves in `region` one whose place is the argument's. */
static cudaops_status look_up(const struct argument *argument, const char *name, bool mapped,
                              struct region *region)
{
    uintptr_t start = (uintptr_t)argument_start(argument), end = start + argument_span(argument);
    if (gpu_lost_to_fork()) {
        struct allocation allocation;
        *region = (struct region){.place = PLACE_MALLOC};
        return allocations_find(argument->address, &allocation) && allocation.platform == &gpu_platform
                   ? fail_forked()
                   : CUDAOPS_OK;
    }
    TRY(query(start, mapped, region));
    if (region_holds(region, start, end))
        return CUDAOPS_OK;

    /* Part of a malloc array may be registered, and mappings may be adjacent. */
    struct region last;
    if (region->place == PLACE_PINNED) {
        *region = (struct region){.place = PLACE_MALLOC};
        return CUDAOPS_OK;
    }
    TRY(query(end - 1, mapped, &last));
    if (last.place != region->place)
        return fail(INVALID, "%.40s needs %zu bytes, but its allocation ends after %zu; check n", name,
                    (size_t)(end - start), (size_t)(region->end - start));
    return CUDAOPS_OK;
}

/* What cudaMallocAsync gives during a capture is unknown to CUDA until the graph runs. Unlike malloc memory,
 * the host cannot read it. */
static bool awaits_its_graph(const struct gpu_stream *queue, const struct argument *argument)
{
    CUstreamCaptureStatus capture;
    char byte;
    return queue && queue->shared && !gpu_lost_to_fork() &&
           driver.cuStreamIsCapturing(queue->native, &capture) == CUDA_SUCCESS &&
           capture == CU_STREAM_CAPTURE_STATUS_ACTIVE &&
           process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){argument->address, 1}, 1,
                            0) < 0 &&
           errno == EFAULT;
}

/* A result is often a local variable, and CUDA takes 0.2 us to say that it does not know an address. */
static bool is_on_our_stack(const struct argument *argument)
{
    enum { NEAR_BYTES = 1 << 20 };
    static thread_local struct region stack;
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0), address = (uintptr_t)argument->address;
    if (address - frame > NEAR_BYTES) /* asking for the main thread's stack reads all of the process's map */
        return false;
    pthread_attr_t attributes;
    if (!stack.end) {
        void *start = nullptr;
        size_t bytes = 1;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, &start, &bytes);
            pthread_attr_destroy(&attributes);
        }
        stack = (struct region){.start = (uintptr_t)start, .end = (uintptr_t)start + bytes};
    }
    /* Only the part in use is certain to be stack; and a coroutine's frames are elsewhere. */
    return stack.start <= frame && address < stack.end;
}

cudaops_status gpu_find_region(const struct argument *argument, const char *name, struct region *out)
{
    return look_up(argument, name, true, out);
}

cudaops_status gpu_locate(const cudaops_context *ctx, struct call *call)
{
    for (size_t a = 0; a < call->argument_count; a++) {
        struct argument *argument = &call->arguments[a];
        struct region region = {.place = argument->place};
        /* Stack that the caller has registered with CUDA may matter to queued work. */
        if (argument->count && !ctx->queue && parameter_of(call, a)->role == CUDAOPS_ROLE_RESULT &&
            is_on_our_stack(argument)) {
            region.place = PLACE_MALLOC;
        } else if (argument->count && !argument->place) {
            TRY(look_up(argument, parameter_of(call, a)->name, false, &region));
            if (region.place == PLACE_MALLOC && awaits_its_graph(ctx->queue, argument))
                region = (struct region){.place = PLACE_DEVICE, .gpu = ctx->gpu};
        }
        argument->place = region.place;
        argument->gpu = region.gpu;
        call->places[parameter_of(call, a)->role] |= region.place;
        call->gpus |= region.gpus;
    }
    return CUDAOPS_OK;
}
