/* The same on the GPU, where the library finds CUDA's functions with dlsym and is given wrappers. */
#include "injection.h"
#include "with_cuda.h"

#include "gpu/nvrtc.h"
#include "gpu/slot.h"

#include <nvrtc.h>
#include <unistd.h>

/* Every function takes at most eleven integers or pointers, and returns 0 for success. */
/* clang-format off */
#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k
/* clang-format on */
typedef int any_function(PARAMETERS);

static bool is_among(const char *name, const char *names)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(names, word);
}

/* These always fail. A start is tried once in a process, so its calls cannot take turns with the others. */
static const char *broken = "";
/* No call of the library tells how its blocks were shaped, but the wrapper of a launch sees it. */
enum { ODD_THREADS = 33 };
static atomic_uint odd_launches;

static int intercept(const char *name, any_function *real, PARAMETERS)
{
    const bool fails = is_among(name, broken) ||
                       (!is_among(name, " cuInit cuDriverGetVersion cuGetErrorString ") && fails_now());
    const bool releases =
        is_among(name, " cuMemFree cuMemFreeHost cuMemFreeAsync cuMemPoolDestroy cuStreamDestroy "
                       "cuEventDestroy cuModuleUnload ");
    /* These report a fault of earlier work once they have done their own. */
    const bool late =
        is_among(name, " cuStreamSynchronize cuEventSynchronize cuCtxPopCurrent cuUserObjectRelease "
                       "cuThreadExchangeStreamCaptureMode ");
    if (releases || is_among(name, " nvrtcDestroyProgram "))
        note_released(releases ? a : *(void **)a);
    if (is_among(name, " cuDevicePrimaryCtxRelease "))
        note_released(&driver);
    odd_launches += is_among(name, " cuLaunchKernel ") && (unsigned)(uintptr_t)e == ODD_THREADS;

    const int result = !fails || late ? real(ARGUMENTS) : 0;
    if (fails)
        return *name == 'n'            ? NVRTC_ERROR_INTERNAL_ERROR
               : strstr(name, "Alloc") ? CUDA_ERROR_OUT_OF_MEMORY
                                       : CUDA_ERROR_UNKNOWN;
    if (!result &&
        is_among(name, " cuMemAlloc cuMemAllocManaged cuMemAllocFromPoolAsync cuMemHostAlloc cuMemPoolCreate "
                       "cuStreamCreate cuEventCreate cuModuleLoadData nvrtcCreateProgram "))
        note_acquired(*(void **)a);
    if (!result && is_among(name, " cuDevicePrimaryCtxRetain "))
        note_acquired(&driver);
    return result;
}

/* clang-format off */
#define WRAPPER(name) \
    static any_function *real_##name; \
    static int wrapped_##name(PARAMETERS) { return intercept(#name, real_##name, ARGUMENTS); }
DRIVER_FUNCTIONS(WRAPPER) NVRTC_FUNCTIONS(WRAPPER)

#define EXPORTED(name) #name
#define ROW(name) {EXPORTED(name), &real_##name, wrapped_##name},
static const struct { const char *symbol; any_function **real, *wrapper; } functions[] = {DRIVER_FUNCTIONS(ROW) NVRTC_FUNCTIONS(ROW)};
/* clang-format on */

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
void *__real_dlsym(void *library, const char *symbol);
void *__wrap_dlsym(void *library, const char *symbol);
void *__wrap_dlsym(void *library, const char *symbol)
{
    void *found = __real_dlsym(library, symbol);
    for (size_t k = 0; found && k < COUNT_OF(functions); k++)
        if (strcmp(symbol, functions[k].symbol) == 0 &&
            (is_among(symbol, broken) || !is_among(symbol, " nvrtcGetErrorString nvrtcVersion "))) {
            memcpy(functions[k].real, &found, sizeof found);
            memcpy(&found, &functions[k].wrapper, sizeof found);
        }
    return found;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

static cudaops_status sum_after_slow_work(cudaops_context *slow, double *x, size_t n, double *total)
{
    cudaops_status status = cudaops_sum(slow, n, x, x + n);
    return status != CUDAOPS_OK ? status : cudaops_sum(ctx, n, x, total);
}

static void wait_longer_than_polling_does(double *x, size_t n)
{
    cudaops_context *slow;
    double total = 0;
    PERSISTS(cudaops_stream_wrap(ctx, CU_STREAM_PER_THREAD, &slow));
    OK(cudaops_set_launch(slow, CUDAOPS_STRATEGY_SERIAL, 1, 1));
    PERSISTS(sum_after_slow_work(slow, x, n, &total));
    SAME(total, n);
    OK(cudaops_sum(ctx, n, x, &total));
    SAME(total, n);
    PERSISTS(cudaops_span_start(slow));
    OK(cudaops_close(slow));
}

static void capture_a_sum(double *x, size_t n)
{
    cudaops_context *stream;
    CUgraph graph;
    CUgraphExec executable;
    double total;
    PERSISTS(cudaops_stream_acquire(ctx, &stream));
    CUstream native = cudaops_stream_native(stream);
    CUcontext context;
    DRIVER(cuStreamGetCtx, native, &context);
    DRIVER(cuCtxPushCurrent_v2, context);
    DRIVER(cuStreamBeginCapture_v2, native, CU_STREAM_CAPTURE_MODE_GLOBAL);
    PERSISTS(cudaops_sum(stream, n - 1, x, x + n));
    DRIVER(cuStreamEndCapture, native, &graph);
    DRIVER(cuGraphInstantiateWithFlags, &executable, graph, 0);
    DRIVER(cuGraphLaunch, executable, native);
    PERSISTS(cudaops_copy(stream, &total, x + n, sizeof total));
    SAME(total, n - 1);
    OK(cudaops_wait(stream));
    DRIVER(cuGraphExecDestroy, executable);
    DRIVER(cuGraphDestroy, graph);
    DRIVER(cuCtxPopCurrent_v2, &context);
    OK(cudaops_close(stream));
    usleep(300000); /* CUDA gives back a graph's slots from a thread of its own */
}

/* Only for so much is the free memory counted first. */
static void allocate_gigabytes(void)
{
    void *p;
    PERSISTS((p = cudaops_alloc(ctx, CUDAOPS_MEMORY_DEVICE, 2, 1 << 30)) ? CUDAOPS_OK
                                                                         : CUDAOPS_ERROR_NO_MEMORY);
    OK(cudaops_free(ctx, p));
}

/* How many slots are pooled depends on the threads' timing, so those are not counted as held. */
static void forget_pooled_slots(void)
{
    struct device *gpu;
    OK(device_find(0, &gpu));
    pthread_mutex_lock(&gpu->slots_mutex);
    for (const struct slot *slot = gpu->free_slots; slot; slot = slot->next) {
        const void *parts[] = {slot,
                               slot->stream,
                               slot->desk,
                               slot->stage,
                               slot->done,
                               (void *)slot->scratch,
                               (void *)slot->ragged_scratch};
        for (size_t k = 0; k < COUNT_OF(parts); k++)
            note_released(parts[k]);
    }
    pthread_mutex_unlock(&gpu->slots_mutex);
}

static bool is_older;

static void use_the_gpu(void)
{
    enum { N = 100000 };
    cudaops_context *cpu;
    CUcontext current;
    double total;
    skip_if_missing(driver_start());
    if (is_older) {
        struct device *gpu;
        OK(device_find(0, &gpu));
        gpu->pool = nullptr;
        gpu->shares_managed = false;
    }
    use_everything();

    double *x = ON_DEVICE(double, N + 1, nullptr);
    OK(cudaops_fill(ctx, N, 1.0, x));
    wait_longer_than_polling_does(x, N);
    capture_a_sum(x, N);
    allocate_gigabytes();
    OK(cudaops_open("cpu", &cpu));
    PERSISTS(
        cudaops_run(cpu, builtin("sum_f64"), N / 2, CUDAOPS_ARGS(CUDAOPS_STRIDED(x, 2 * sizeof *x), x + N)));
    OK(cudaops_copy(ctx, &total, x + N, sizeof total));
    SAME(total, N / 2.0);
    OK(cudaops_close(cpu));
    HOLDS(driver.cuCtxGetCurrent(&current) == CUDA_SUCCESS && !current);
    forget_pooled_slots();
}

TEST(each_cuda_call_fails_in_turn, ON_NONE)
{
    device = "cuda";
    survives_failures(use_the_gpu);
}

TEST(on_a_cuda_device_without_pools_or_concurrent_managed_memory, ON_NONE)
{
    is_older = true;
    each_cuda_call_fails_in_turn();
}

TEST(a_named_strategy_shapes_flat_calls_but_not_long_tasks, ON_CUDA)
{
    const size_t n = (size_t)1 << 25;
    float *x = ON_DEVICE(float, n, nullptr), total;
    cudaops_context *stream = new_stream();
    OK(cudaops_fill(ctx, n, 1.0F, x));
    OK(cudaops_set_launch(stream, CUDAOPS_STRATEGY_SHARED_TREE, 100, ODD_THREADS));
    OK(cudaops_run_batch(stream, builtin("sum_f32"), 1, &n, CUDAOPS_ARGS(x, &total)));
    SAME(total, n);
    HOLDS(odd_launches == 0);
    OK(cudaops_sum(stream, n / 2, x, &total));
    SAME(total, n / 2.0);
    HOLDS(odd_launches == 1);
}

static void start_or_exit(void)
{
    if (driver_start() != CUDAOPS_OK)
        _exit(EXIT_FAILURE);
}

static void fail_to_start(const char *names)
{
    double total;
    if (child_status(start_child(start_or_exit)))
        skip_if_missing(driver_start());
    broken = names;
    for (int round = 0; round < 2; round++)
        GIVES(cudaops_open("cuda", &ctx), CUDAOPS_ERROR_NO_DEVICE, "(error 999)");
    OK(cudaops_sum(nullptr, 2, ((const double[]){1, 2}), &total));
    SAME(total, 3);
}

TEST(the_cuda_driver_fails_to_give_its_version, ON_NONE)
{
    fail_to_start(" cuDriverGetVersion ");
}

TEST(the_cuda_driver_fails_to_start_and_to_say_why, ON_NONE)
{
    fail_to_start(" cuInit cuGetErrorString ");
}

TEST(nvrtc_fails_to_give_its_version, ON_NONE)
{
    void *cubin;
    broken = " nvrtcVersion ";
    new_cache_home();
    if (!nvrtc_available() && !real_nvrtcVersion)
        skip("NVRTC is not installed");
    GIVES(nvrtc_cubin(builtin("fill_f32"), SKELETON_FLAT, 80, false, &cubin), CUDAOPS_ERROR_UNSUPPORTED,
          "NVRTC_ERROR_INTERNAL_ERROR");
}
