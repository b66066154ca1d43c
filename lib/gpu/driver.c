/* Loading and starting the driver. */
#include "gpu/driver.h"

#include "float_mode.h"
#include "gpu/gpu.h"

#include <dlfcn.h>
#include <pthread.h>

struct driver driver;

static struct failure load_failure, start_failure;
static atomic_bool started; /* by us or by anyone */
static bool forked;

static void note_fork(void)
{
    forked = started;
}

bool gpu_lost_to_fork(void)
{
    return forked;
}

/* cuda.h's macros turn some names into their versioned forms, which are what the driver exports. */
#define TEXT_OF(name) #name
#define RESOLVE(name)                                                                                        \
    if (!(*(void **)&driver.name = dlsym(library, TEXT_OF(name))))                                           \
        return fail(NO_DEVICE, "the NVIDIA driver lacks %s; install one for CUDA %d or newer",               \
                    TEXT_OF(name), CUDA_VERSION < 12000 ? 12 : CUDA_VERSION / 1000);

static cudaops_status load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fail(NO_DEVICE, "no NVIDIA driver could be loaded (%s); install one, or use \"cpu\"",
                    dlerror());
    DRIVER_FUNCTIONS(RESOLVE)
    pthread_atfork(nullptr, nullptr, note_fork);
    return CUDAOPS_OK;
}

static cudaops_status start(void)
{
    int version = 0;
    CUresult result = driver.cuDriverGetVersion(&version);
    if (result == CUDA_SUCCESS && version / 1000 < CUDA_VERSION / 1000)
        return fail(NO_DEVICE,
                    "the NVIDIA driver supports CUDA %d.%d, but this libcudaops was built with CUDA %d; "
                    "update the driver",
                    version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    if (result == CUDA_SUCCESS)
        result = driver.cuInit(0);
    if (result == CUDA_ERROR_STUB_LIBRARY) /* which cannot describe its own error */
        return fail(NO_DEVICE, "libcuda.so.1 is the CUDA toolkit's stub, not the driver; take its folder out "
                               "of LD_LIBRARY_PATH, or use \"cpu\"");
    if (result != CUDA_SUCCESS) {
        driver_failure(result, "start");
        return fail(NO_DEVICE, "%s; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use \"cpu\"",
                    cudaops_last_error());
    }
    started = true;
    return CUDAOPS_OK;
}

/* Keeps the outcome for later, and leaves this thread's message and floating-point mode alone. */
static void attempt(cudaops_status (*step)(void), struct failure *outcome)
{
    struct failure last;
    failure_save(&last, CUDAOPS_ERROR_NO_DEVICE);
    float_mode mode = float_mode_enter();
    failure_save(outcome, step());
    float_mode_leave(mode);
    failure_raise(&last);
}

static void load_once(void)
{
    attempt(load, &load_failure);
}

static void start_once(void)
{
    attempt(start, &start_failure);
}

static bool loaded(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return load_failure.status == CUDAOPS_OK;
}

cudaops_status driver_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (forked)
        return fail_forked();
    if (!loaded())
        return failure_raise(&load_failure);
    pthread_once(&once, start_once);
    return failure_raise(&start_failure);
}

bool gpu_may_own_memory(void)
{
    if (atomic_load_explicit(&started, memory_order_acquire))
        return true;
    CUcontext current;
    if (!loaded() || driver.cuCtxGetCurrent(&current) != CUDA_SUCCESS)
        return false;
    started = true;
    return true;
}

cudaops_status driver_failure(CUresult result, const char *doing)
{
    const char *reason = nullptr;
    driver.cuGetErrorString(result, &reason);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return fail(NO_MEMORY, "CUDA failed to %s: out of memory; free some, or ask for less", doing);
    bool capturing =
        result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED && result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    cudaops_status status =
        capturing || result == CUDA_ERROR_NOT_SUPPORTED ? CUDAOPS_ERROR_UNSUPPORTED : CUDAOPS_ERROR_DEVICE;
    error_set(status, "CUDA failed to %s: %s (error %d)", doing, reason ? reason : "unknown error",
              (int)result);
    return status;
}
