/* The GPUs, and our hold on their contexts. */
#include "gpu/device.h"

#include "gpu/code.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_GPUS = 64 };

static _Atomic(struct device *) devices[MAX_GPUS];

int gpu_count(void)
{
    int count = 0;
    if (driver_start() == CUDAOPS_OK)
        driver.cuDeviceGetCount(&count);
    return count < MAX_GPUS ? count : MAX_GPUS;
}

/* Fills in the device's traits. */
static cudaops_status inspect(int gpu, struct device *out)
{
    int major, minor, processors, threads, blocks, cache;
    const struct {
        CUdevice_attribute which;
        int *value;
    } attributes[] = {{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
                      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
                      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &processors},
                      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &threads},
                      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &blocks},
                      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &cache},
                      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &out->shared_bytes},
                      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &out->shares_managed},
                      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &out->has_pools}};
    size_t memory;
    TRY(cuda_check(driver.cuDeviceGet(&out->handle, gpu), "find the GPU"));
    TRY(cuda_check(driver.cuDeviceTotalMem(&memory, out->handle), "describe the GPU"));
    for (size_t k = 0; k < sizeof attributes / sizeof *attributes; k++)
        TRY(cuda_check(driver.cuDeviceGetAttribute(attributes[k].value, attributes[k].which, out->handle),
                       "describe the GPU"));

    cudaops_device *description = &out->description;
    *description = (cudaops_device){.gpu = gpu,
                                    .compute_capability = 10 * major + minor,
                                    .processors = (unsigned)processors,
                                    .max_threads = (unsigned)threads,
                                    .max_blocks = (unsigned)blocks,
                                    .memory_bytes = memory,
                                    .cache_bytes = (uint64_t)cache};
    snprintf(description->id, sizeof description->id, "cuda:%d", gpu);
    return cuda_check(driver.cuDeviceGetName(description->name, sizeof description->name, out->handle),
                      "describe the GPU");
}

cudaops_status gpu_describe(int gpu, cudaops_device *out)
{
    struct device unopened;
    TRY(inspect(gpu, &unopened));
    *out = unopened.description;
    return CUDAOPS_OK;
}

void device_describe(const cudaops_context *ctx, cudaops_device *out)
{
    *out = atomic_load_explicit(&devices[ctx->gpu], memory_order_acquire)->description;
}

/* A pool of our own, so that the default one's settings stay the program's. It keeps a sixteenth of the GPU's
 * memory for reuse, and gives back the rest. */
static cudaops_status create_pool(struct device *device)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->gpu}};
    TRY(cuda_check(driver.cuMemPoolCreate(&device->pool, &properties), "create a memory pool"));
    return cuda_check(driver.cuMemPoolSetAttribute(device->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                                   &(cuuint64_t){device->description.memory_bytes / 16}),
                      "create a memory pool");
}

static cudaops_status furnish(struct device *device)
{
    TRY(inspect(device->gpu, device));
    TRY(cuda_check(driver.cuDevicePrimaryCtxRetain(&device->context, device->handle),
                   "create the GPU's context"));
    TRY(cuda_check(driver.cuCtxGetId(device->context, &device->context_id), "name its context"));
    if (device->has_pools)
        TRY(create_pool(device));
    TRY(cuda_check(driver.cuCtxPushCurrent(device->context), "enter the GPU's context"));
    CUresult result = driver.cuMemAlloc(&device->marker, 1);
    driver.cuCtxPopCurrent(&(CUcontext){nullptr});
    return cuda_check(result, "allocate scratch memory");
}

static cudaops_status create_device(int gpu, struct device *replaced)
{
    struct device *device = malloc(sizeof *device);
    if (!device)
        return fail_host_memory();
    *device = (struct device){.gpu = gpu,
                              .slots_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .code_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .replaced = replaced};
    cudaops_status status = furnish(device);
    if (status == CUDAOPS_OK) {
        devices[gpu] = device;
        return status;
    }
    if (device->pool)
        driver.cuMemPoolDestroy(device->pool);
    if (device->context)
        driver.cuDevicePrimaryCtxRelease(device->handle);
    free(device);
    return status;
}

bool device_is_alive(const struct device *device)
{
    unsigned long long id = 0;
    if (!device || gpu_lost_to_fork())
        return false;
    CUresult result = driver.cuCtxGetId(device->context, &id);
    return result == CUDA_SUCCESS
               ? id == device->context_id
               : result != CUDA_ERROR_CONTEXT_IS_DESTROYED && result != CUDA_ERROR_INVALID_CONTEXT;
}

cudaops_status device_find(int gpu, struct device **out)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    *out = atomic_load_explicit(&devices[gpu], memory_order_acquire);
    if (device_is_alive(*out))
        return CUDAOPS_OK;
    pthread_mutex_lock(&mutex);
    cudaops_status status = device_is_alive(devices[gpu]) ? CUDAOPS_OK : create_device(gpu, devices[gpu]);
    *out = devices[gpu];
    pthread_mutex_unlock(&mutex);
    return status;
}

cudaops_status gpu_open(int gpu, const struct platform **out)
{
    TRY(driver_start());
    if (gpu >= gpu_count())
        return fail(NO_DEVICE, "there is no device \"cuda:%d\", as CUDA sees %d GPU(s); run `cudaops info`",
                    gpu, gpu_count());

    /* A GPU is usable once some of our code has loaded on it. */
    struct scope scope;
    CUmodule module;
    cudaops_status status = scope_enter(&scope, &(cudaops_context){.gpu = gpu});
    if (status == CUDAOPS_OK)
        status = scope_leave(&scope, code_builtin_module(scope.device, TYPE_u8, &module));
    if (status == CUDAOPS_OK)
        *out = &gpu_platform;
    return status == CUDAOPS_OK || status == CUDAOPS_ERROR_NO_MEMORY
               ? status
               : fail(NO_DEVICE, "%s", cudaops_last_error());
}
