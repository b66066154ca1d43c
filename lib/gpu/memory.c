/* The GPU's allocations. */
#include "gpu/device.h"

/* From this size on, it is worth the time to look before asking. */
enum { LARGE_BYTES = 1 << 30 };

/* The GPU's free memory, and what lies idle in the pool. */
static cudaops_status pool_room(CUmemoryPool pool, size_t *out)
{
    size_t available, total;
    cuuint64_t reserved, used;
    TRY(cuda_check(driver.cuMemGetInfo(&available, &total), "count free memory"));
    TRY(cuda_check(driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved),
                   "count free memory"));
    TRY(cuda_check(driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used),
                   "count free memory"));
    *out = available + (reserved > used ? (size_t)(reserved - used) : 0);
    return CUDAOPS_OK;
}

/* A pool that is asked for too much takes all that is free before it gives up, and meanwhile other processes'
 * allocations fail. cuMemAlloc takes nothing unless it can find it all, if need be in the program's pools. */
static cudaops_status device_allocate(const struct scope *scope, size_t bytes, CUdeviceptr *out)
{
    CUmemoryPool pool = scope->device->pool;
    size_t room = LARGE_BYTES;
    if (pool && bytes > room)
        TRY(pool_room(pool, &room));
    if (scope->queue)
        scope->queue->busy = true;
    return cuda_check(pool && bytes <= room ? driver.cuMemAllocFromPoolAsync(out, bytes, pool, scope->stream)
                                            : driver.cuMemAlloc(out, bytes),
                      "allocate device memory");
}

static cudaops_status device_release(const struct scope *scope, CUdeviceptr p)
{
    if (scope->queue)
        scope->queue->busy = true;
    return cuda_check(scope->device->pool ? driver.cuMemFreeAsync(p, scope->stream) : driver.cuMemFree(p),
                      "free device memory");
}

/* Managed memory beyond what the GPU has free can hang it. */
static cudaops_status allocate_managed(size_t bytes, CUdeviceptr *out)
{
    size_t available, total;
    TRY(cuda_check(driver.cuMemGetInfo(&available, &total), "count free memory"));
    if (bytes > available)
        return fail(NO_MEMORY,
                    "%zu bytes of managed memory is more than the %zu that the GPU has free; use malloc, "
                    "whose arrays may be larger",
                    bytes, available);
    return cuda_check(driver.cuMemAllocManaged(out, bytes, CU_MEM_ATTACH_GLOBAL), "allocate managed memory");
}

static cudaops_status allocate(const struct scope *scope, cudaops_memory kind, size_t bytes, void **out)
{
    TRY(scope_forbid_capture(scope, "cudaops_alloc"));
    cudaops_device limits = scope->device->description;
    if (bytes > LARGE_BYTES) { /* the driver is slow to refuse */
        if (kind == CUDAOPS_MEMORY_PINNED)
            host_platform.describe(&(cudaops_context){.host_backend = &cpu_backend}, &limits);
        if (bytes > limits.memory_bytes)
            return fail(NO_MEMORY, "%zu bytes is more than all the memory of %s; ask for less", bytes,
                        limits.id);
    }
    if (kind == CUDAOPS_MEMORY_PINNED)
        return cuda_check(
            driver.cuMemHostAlloc(out, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
            "allocate pinned memory");

    CUdeviceptr address = 0;
    TRY(kind == CUDAOPS_MEMORY_MANAGED ? allocate_managed(bytes, &address)
                                       : device_allocate(scope, bytes, &address));
    *out = (void *)(uintptr_t)address;
    if (kind == CUDAOPS_MEMORY_MANAGED || scope->queue)
        return CUDAOPS_OK;
    /* After this any stream may use it. */
    cudaops_status status = cuda_check(driver.cuStreamSynchronize(scope->stream), "allocate device memory");
    if (status != CUDAOPS_OK)
        device_release(scope, address);
    return status;
}

cudaops_status gpu_allocate(cudaops_context *ctx, cudaops_memory kind, size_t bytes, void **out)
{
    struct scope scope;
    TRY(scope_enter(&scope, ctx));
    return scope_leave(&scope, allocate(&scope, kind, bytes, out));
}

static cudaops_status release(const struct scope *scope, cudaops_memory kind, void *p)
{
    TRY(scope_forbid_capture(scope, "cudaops_free"));
    if (kind == CUDAOPS_MEMORY_DEVICE && scope->queue)
        return device_release(scope, (uintptr_t)p);
    TRY(scope_wait(scope));
    if (kind == CUDAOPS_MEMORY_DEVICE) {
        TRY(device_release(scope, (uintptr_t)p));
        driver.cuStreamSynchronize(scope->stream); /* which only trims the pool */
        return CUDAOPS_OK;
    }
    return cuda_check(kind == CUDAOPS_MEMORY_PINNED ? driver.cuMemFreeHost(p)
                                                    : driver.cuMemFree((uintptr_t)p),
                      "free memory");
}

cudaops_status gpu_release(cudaops_context *ctx, cudaops_memory kind, void *p)
{
    struct scope scope;
    TRY(scope_enter(&scope, ctx));
    return scope_leave(&scope, release(&scope, kind, p));
}
