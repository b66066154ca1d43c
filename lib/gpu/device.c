/* The GPUs, their contexts, and scopes. */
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

static int attribute(int gpu, CUdevice_attribute which)
{
    CUdevice handle = 0;
    int value = 0;
    driver.cuDeviceGet(&handle, gpu);
    driver.cuDeviceGetAttribute(&value, which, handle);
    return value;
}

void gpu_describe(int gpu, cudaops_device *out)
{
    const struct device *known = atomic_load_explicit(&devices[gpu], memory_order_acquire);
    if (known) {
        *out = known->description;
        return;
    }
    *out = (cudaops_device){
        .gpu = gpu,
        .compute_capability = 10 * attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                              attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .processors = (unsigned)attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .max_threads = (unsigned)attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .max_blocks = (unsigned)attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
        .cache_bytes = (uint64_t)attribute(gpu, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
    CUdevice handle = 0;
    size_t memory = 0;
    driver.cuDeviceGet(&handle, gpu);
    driver.cuDeviceGetName(out->name, sizeof out->name, handle);
    driver.cuDeviceTotalMem(&memory, handle);
    out->memory_bytes = memory;
    snprintf(out->id, sizeof out->id, "cuda:%d", gpu);
}

/* A pool of our own, so that the default one's settings stay the program's. It keeps a sixteenth of the GPU's
 * memory for reuse, and gives back the rest. */
static cudaops_status create_pool(struct device *device)
{
    if (!attribute(device->gpu, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return CUDAOPS_OK;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->gpu}};
    TRY(cuda_check(driver.cuMemPoolCreate(&device->pool, &properties), "create a memory pool"));
    driver.cuMemPoolSetAttribute(device->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                 &(cuuint64_t){device->description.memory_bytes / 16});
    return CUDAOPS_OK;
}

static cudaops_status create_marker(struct device *device)
{
    TRY(cuda_check(driver.cuCtxPushCurrent(device->context), "enter the GPU's context"));
    CUresult result = driver.cuMemAlloc(&device->marker, 1);
    driver.cuCtxPopCurrent(&(CUcontext){NULL});
    return cuda_check(result, "allocate scratch memory");
}

static cudaops_status create_device(int gpu, struct device *replaced)
{
    CUdevice handle;
    struct device made = {.gpu = gpu,
                          .shared_bytes =
                              attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                          .shares_managed = attribute(gpu, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS),
                          .slots_mutex = PTHREAD_MUTEX_INITIALIZER,
                          .code_mutex = PTHREAD_MUTEX_INITIALIZER,
                          .replaced = replaced};
    gpu_describe(gpu, &made.description);
    TRY(cuda_check(driver.cuDeviceGet(&handle, gpu), "find the GPU"));
    TRY(cuda_check(driver.cuDevicePrimaryCtxRetain(&made.context, handle), "create the GPU's context"));

    struct device *device = malloc(sizeof *device);
    cudaops_status status =
        device ? cuda_check(driver.cuCtxGetId(made.context, &made.context_id), "name its context")
               : fail_host_memory();
    if (status == CUDAOPS_OK)
        status = create_marker(&made);
    if (status == CUDAOPS_OK)
        status = create_pool(&made);
    if (status != CUDAOPS_OK) {
        if (made.marker)
            driver.cuMemFree(made.marker);
        free(device);
        driver.cuDevicePrimaryCtxRelease(handle);
        return status;
    }
    *device = made;
    devices[gpu] = device;
    return CUDAOPS_OK;
}

static bool is_alive(const struct device *device)
{
    unsigned long long id = 0;
    if (!device)
        return false;
    CUresult result = driver.cuCtxGetId(device->context, &id);
    return result == CUDA_SUCCESS
               ? id == device->context_id
               : result != CUDA_ERROR_CONTEXT_IS_DESTROYED && result != CUDA_ERROR_INVALID_CONTEXT;
}

static cudaops_status find_device(int gpu, struct device **out)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    *out = atomic_load_explicit(&devices[gpu], memory_order_acquire);
    if (is_alive(*out))
        return CUDAOPS_OK;
    pthread_mutex_lock(&mutex);
    cudaops_status status = is_alive(devices[gpu]) ? CUDAOPS_OK : create_device(gpu, devices[gpu]);
    *out = devices[gpu];
    pthread_mutex_unlock(&mutex);
    return status;
}

static cudaops_status bind(struct scope *scope, int gpu)
{
    TRY(find_device(gpu, &scope->device));
    if (scope->queue && scope->queue->device != scope->device)
        return fail(DEVICE, "this stream was destroyed by cudaDeviceReset; close it and acquire another");

    CUcontext current;
    TRY(cuda_check(driver.cuCtxGetCurrent(&current), "read the current context"));
    if (current != scope->device->context) {
        TRY(cuda_check(driver.cuCtxPushCurrent(scope->device->context), "enter the GPU's context"));
        scope->pushed = true;
    }
    if (scope->queue && !scope->queue->shared)
        return CUDAOPS_OK;
    CUstreamCaptureStatus capture;
    TRY(cuda_check(driver.cuStreamIsCapturing(scope->stream, &capture), "query the stream"));
    scope->capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDAOPS_OK;
}

cudaops_status scope_enter(struct scope *scope, const cudaops_context *ctx)
{
    if (gpu_lost_to_fork())
        return fail_forked();
    *scope = (struct scope){.queue = ctx->queue,
                            .stream = ctx->queue ? ctx->queue->native : CU_STREAM_PER_THREAD,
                            .capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED,
                            .float_mode = float_mode_enter()};
    driver.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    cudaops_status status = bind(scope, ctx->gpu);
    return status == CUDAOPS_OK ? status : scope_leave(scope, status);
}

cudaops_status scope_leave(struct scope *scope, cudaops_status status)
{
    CUcontext ours;
    if (scope->pushed)
        driver.cuCtxPopCurrent(&ours);
    driver.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    float_mode_leave(scope->float_mode);
    return status;
}

cudaops_status scope_forbid_capture(const struct scope *scope, const char *what)
{
    return scope->capturing
               ? fail(UNSUPPORTED, "%s cannot be captured in a CUDA graph; do it before or after the capture",
                      what)
               : CUDAOPS_OK;
}

cudaops_status scope_wait(const struct scope *scope)
{
    TRY(scope_forbid_capture(scope, "waiting for a stream"));
    if (scope->queue && !scope->queue->shared && !scope->queue->busy)
        return CUDAOPS_OK;
    /* A stream follows the legacy one only once real work is queued on it; an event is not enough. */
    if (!scope->queue || scope->queue->follows_legacy)
        TRY(cuda_check(driver.cuMemsetD8Async(scope->device->marker, 0, 1, scope->stream),
                       "follow the default streams"));
    TRY(cuda_check(driver.cuStreamSynchronize(scope->stream), "finish the stream's work"));
    if (scope->queue)
        scope->queue->busy = false;
    return CUDAOPS_OK;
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
    return status == CUDAOPS_OK || status == CUDAOPS_ERROR_NO_MEMORY ? status : CUDAOPS_ERROR_NO_DEVICE;
}
