/* Finding, loading and keeping kernels' code. Users' kernels that mean the same share theirs. */
#include "gpu/code.h"

#include "gpu/nvrtc.h"

#include <stdlib.h>

/* Code outlives its kernels, in case they are compiled again; this many are kept. */
enum { MAX_IDLE_CODE = 256 };

struct code {
    struct entry entries[SKELETON_COUNT];
    pthread_mutex_t mutex; /* held while an entry is made */

    /* Users' code only. */
    char *source;
    atomic_int users;
    atomic_bool captured; /* a graph may hold it, so it stays */
    struct code *next;
};

/* A user's kernel's code on one device. */
struct gpu_binding {
    const struct device *device;
    struct code *code;
    struct gpu_binding *next;
};

/* Fat binaries that nvcc made of the built-ins, one for each suffix. */
extern const unsigned char image_f32[], image_f64[], image_i32[], image_i64[], image_u8[];

cudaops_status code_builtin_module(struct device *device, enum type type, CUmodule *out)
{
    static const void *const images[TYPE_COUNT] = {[TYPE_f32] = image_f32,
                                                   [TYPE_f64] = image_f64,
                                                   [TYPE_i32] = image_i32,
                                                   [TYPE_i64] = image_i64,
                                                   [TYPE_u8] = image_u8};
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&device->code_mutex);
    *out = device->builtin_modules[type];
    if (!*out && (result = driver.cuModuleLoadData(out, images[type])) == CUDA_SUCCESS)
        device->builtin_modules[type] = *out;
    pthread_mutex_unlock(&device->code_mutex);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return fail(
            NO_DEVICE,
            "this libcudaops has no code for the GPU's architecture; build it with --with-cuda-arch=%d",
            device->description.compute_capability);
    return cuda_check(result, "load the built-in kernels");
}

static struct code *new_code(void)
{
    struct code *code = calloc(1, sizeof *code);
    if (code)
        pthread_mutex_init(&code->mutex, nullptr);
    return code;
}

static cudaops_status find_builtin(struct device *device, const struct builtin *builtin, struct code **out)
{
    _Atomic(struct code *) *place = &device->builtin_code[builtin - builtins];
    if ((*out = atomic_load_explicit(place, memory_order_acquire)))
        return CUDAOPS_OK;
    struct code *mine = new_code();
    if (!mine)
        return fail_host_memory();
    if (atomic_compare_exchange_strong(place, out, mine))
        *out = mine;
    else
        free(mine);
    return CUDAOPS_OK;
}

/* The list runs from the newest to the oldest. Unloading waits for the GPU's queued work. */
static void drop_idle_code(struct device *device)
{
    int idle = 0;
    for (struct code **link = &device->user_code, *code; (code = *link);) {
        if (code->users || code->captured || ++idle <= MAX_IDLE_CODE) {
            link = &code->next;
            continue;
        }
        *link = code->next;
        for (int skeleton = 0; skeleton < SKELETON_COUNT; skeleton++)
            if (code->entries[skeleton].module)
                driver.cuModuleUnload(code->entries[skeleton].module);
        free(code->source);
        free(code);
    }
}

/* Takes `source`. NULL if memory has run out. */
static struct code *share_code(struct device *device, char *source)
{
    pthread_mutex_lock(&device->code_mutex);
    struct code *code = device->user_code;
    while (code && strcmp(code->source, source) != 0)
        code = code->next;
    if (!code && (code = new_code())) {
        drop_idle_code(device);
        code->source = source;
        source = nullptr;
        code->next = device->user_code;
        device->user_code = code;
    }
    if (code)
        code->users++;
    pthread_mutex_unlock(&device->code_mutex);
    free(source);
    return code;
}

static cudaops_status find_users(struct device *device, const cudaops_kernel *kernel, struct code **out)
{
    struct gpu_binding *binding = atomic_load_explicit(&kernel->gpu_bindings, memory_order_acquire);
    while (binding && binding->device != device)
        binding = binding->next;
    if (!binding) {
        char *source = (binding = malloc(sizeof *binding)) ? nvrtc_source(kernel, SKELETON_FLAT) : nullptr;
        struct code *code = source ? share_code(device, source) : nullptr;
        if (!code) {
            free(binding);
            return fail_host_memory();
        }
        *binding = (struct gpu_binding){device, code, nullptr};
        while (
            !atomic_compare_exchange_weak(&((cudaops_kernel *)kernel)->gpu_bindings, &binding->next, binding))
            continue;
    }
    *out = binding->code;
    return CUDAOPS_OK;
}

void gpu_forget(cudaops_kernel *kernel)
{
    for (struct gpu_binding *binding = kernel->gpu_bindings, *next; binding; binding = next) {
        next = binding->next;
        binding->code->users--;
        free(binding);
    }
}

bool gpu_can_run(const cudaops_kernel *kernel)
{
    return kernel->builtin || nvrtc_available();
}

static cudaops_status load_users(const struct device *device, const cudaops_kernel *kernel,
                                 enum skeleton skeleton, bool log, CUmodule *out)
{
    void *cubin;
    TRY(nvrtc_cubin(kernel, skeleton, device->description.compute_capability, log, &cubin));
    CUmodule module;
    CUresult result = driver.cuModuleLoadData(&module, cubin);
    free(cubin);
    if (result == CUDA_SUCCESS)
        *out = module;
    return cuda_check(result, "load the compiled kernel");
}

static cudaops_status make_entry(struct device *device, const cudaops_kernel *kernel, enum skeleton skeleton,
                                 bool log, struct entry *entry)
{
    struct shape *shape = &entry->shape;
    *shape = shape_of(kernel, skeleton);
    if (shape->shared_bytes + SHARED_OVERHEAD > (size_t)device->shared_bytes)
        return fail(UNSUPPORTED,
                    "the kernel's sums need %zu bytes of shared memory, above this GPU's limit of %d; split "
                    "the kernel",
                    shape->shared_bytes + SHARED_OVERHEAD, device->shared_bytes);
    if (!entry->module)
        TRY(kernel->builtin ? code_builtin_module(device, kernel->builtin->type, &entry->module)
                            : load_users(device, kernel, skeleton, log, &entry->module));

    char name[64];
    int resident = 0, version = 0;
    snprintf(name, sizeof name, "%s_%s", kernel->builtin ? kernel->builtin->name : NVRTC_KERNEL_NAME,
             skeleton_names[skeleton]);
    TRY(cuda_check(driver.cuModuleGetFunction(&entry->function, entry->module, name), "load a kernel"));
    TRY(cuda_check(driver.cuFuncSetAttribute(entry->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             (int)shape->shared_bytes),
                   "reserve shared memory"));
    TRY(cuda_check(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, entry->function,
                                                                      shape->threads, shape->shared_bytes),
                   "size a grid"));
    entry->resident = (unsigned)(resident ? resident : 1) * device->description.processors;
    TRY(cuda_check(driver.cuFuncGetAttribute(&version, CU_FUNC_ATTRIBUTE_PTX_VERSION, entry->function),
                   "query a kernel"));
    entry->awaits_survey = version >= 90;
    entry->skeleton = skeleton;
    entry->ready = true;
    return CUDAOPS_OK;
}

cudaops_status code_entry(const struct scope *scope, const cudaops_kernel *kernel, enum skeleton skeleton,
                          bool log, const struct entry **out)
{
    struct code *code;
    TRY(kernel->builtin ? find_builtin(scope->device, kernel->builtin, &code)
                        : find_users(scope->device, kernel, &code));
    if (scope->capturing)
        code->captured = true;
    struct entry *entry = &code->entries[skeleton];
    *out = entry;
    if (atomic_load_explicit(&entry->ready, memory_order_acquire))
        return CUDAOPS_OK;
    pthread_mutex_lock(&code->mutex);
    cudaops_status status =
        entry->ready ? CUDAOPS_OK : make_entry(scope->device, kernel, skeleton, log, entry);
    pthread_mutex_unlock(&code->mutex);
    return status;
}
