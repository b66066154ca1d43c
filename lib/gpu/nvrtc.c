/* NVRTC compiles the same skeletons that nvcc does, from copies of their headers in the library. */
#include "gpu/nvrtc.h"

#include "error.h"
#include "gpu/cache.h"
#include "gpu/headers.h"

#include <cuda.h>
#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdlib.h>

/* clang-format off */
#define FUNCTION_POINTER(name) typeof(name) *name;
#define RESOLVE(name) && (*(void **)&nvrtc.name = dlsym(library, #name))
/* clang-format on */

static struct {
    NVRTC_FUNCTIONS(FUNCTION_POINTER)
    int major, minor;
    bool loaded;
    char why_not[256];
} nvrtc;

/* NVRTC loads its built-ins by name alone, which fails off the loader's path unless they are loaded already.
 */
static void load_builtins(void)
{
    Dl_info where;
    char path[PATH_MAX];
    const char *slash =
        dladdr(*(void **)&nvrtc.nvrtcVersion, &where) ? strrchr(where.dli_fname, '/') : nullptr;
    if (slash && snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d",
                          (int)(slash - where.dli_fname), where.dli_fname, nvrtc.major, nvrtc.minor) > 0)
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

static void load(void)
{
    const char *named = secure_getenv("CUDAOPS_NVRTC");
    void *library = dlopen(named && *named ? named : NVRTC_SONAME, RTLD_LAZY | RTLD_LOCAL);
    if (!library && !(named && *named))
        library = dlopen(CUDA_LIBRARY_DIR "/" NVRTC_SONAME, RTLD_LAZY | RTLD_LOCAL);
    if (!(library NVRTC_FUNCTIONS(RESOLVE))) {
        snprintf(nvrtc.why_not, sizeof nvrtc.why_not, "%s", dlerror());
        return;
    }
    nvrtcResult result = nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor);
    nvrtc.loaded = result == NVRTC_SUCCESS;
    if (nvrtc.loaded)
        load_builtins();
    else
        snprintf(nvrtc.why_not, sizeof nvrtc.why_not, "its version query failed with %s",
                 nvrtc.nvrtcGetErrorString(result));
}

bool nvrtc_available(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return nvrtc.loaded;
}

/* Closes a stream from open_memstream, and gives its text; NULL if any was lost. */
static char *close_text(FILE *out, char **text)
{
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return *text;
    free(*text);
    return nullptr;
}

char *nvrtc_source(const cudaops_kernel *kernel, enum skeleton skeleton)
{
    char *text = nullptr;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return nullptr;
    fprintf(out, "#include \"%s.cuh\"\n", skeleton >= SKELETON_RAGGED ? "ragged" : skeleton_names[skeleton]);
    emit_body(out, kernel, NVRTC_KERNEL_NAME);
    emit_entry(out, kernel, NVRTC_KERNEL_NAME, skeleton);
    return close_text(out, &text);
}

static cudaops_status fail_compile(nvrtcProgram program, nvrtcResult result)
{
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return fail_host_memory();
    size_t size = 0;
    char *log = program && nvrtc.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS ? calloc(1, size + 1)
                                                                                         : nullptr;
    if (log)
        nvrtc.nvrtcGetProgramLog(program, log);
    cudaops_status status = fail(UNSUPPORTED, "NVRTC %d.%d failed with %s; is it too old for this GPU? %s",
                                 nvrtc.major, nvrtc.minor, nvrtc.nvrtcGetErrorString(result), log ? log : "");
    free(log);
    return status;
}

static cudaops_status compile(const char *source, int option_count, const char *const options[],
                              struct bytes *cubin)
{
    nvrtcProgram program = nullptr;
    nvrtcResult result =
        nvrtc.nvrtcCreateProgram(&program, source, "user.cu", header_count, header_texts, header_names);
    if (result == NVRTC_SUCCESS)
        result = nvrtc.nvrtcCompileProgram(program, option_count, options);
    if (result == NVRTC_SUCCESS)
        result = nvrtc.nvrtcGetCUBINSize(program, &cubin->size);
    if (result == NVRTC_SUCCESS)
        result = (cubin->data = malloc(cubin->size)) ? nvrtc.nvrtcGetCUBIN(program, cubin->data)
                                                     : NVRTC_ERROR_OUT_OF_MEMORY;
    cudaops_status status = result == NVRTC_SUCCESS ? CUDAOPS_OK : fail_compile(program, result);
    if (program)
        nvrtc.nvrtcDestroyProgram(&program);
    if (status != CUDAOPS_OK)
        free(cubin->data);
    return status;
}

/* All that the cubin depends on; NULL if memory has run out. */
static char *cache_key(const char *source, int option_count, const char *const options[])
{
    uint64_t headers = HASH_START;
    for (int k = 0; k < header_count; k++)
        headers = hash_bytes(headers, header_texts[k], strlen(header_texts[k]));
    char *key = nullptr;
    size_t size;
    FILE *out = open_memstream(&key, &size);
    if (!out)
        return nullptr;
    fprintf(out, "cudaops %s, headers %016llx, NVRTC %d.%d,", PACKAGE_VERSION, (unsigned long long)headers,
            nvrtc.major, nvrtc.minor);
    for (int k = 0; k < option_count; k++)
        fprintf(out, " %s", options[k]);
    fprintf(out, "\n%s", source);
    return close_text(out, &key);
}

cudaops_status nvrtc_cubin(const cudaops_kernel *kernel, enum skeleton skeleton, int architecture, bool log,
                           void **out)
{
    if (!nvrtc_available())
        return fail(UNSUPPORTED,
                    "running a compiled kernel on the GPU needs NVRTC (%s); install %s (cuda-nvrtc, or "
                    "libnvrtc in Debian), or name it in CUDAOPS_NVRTC",
                    nvrtc.why_not, NVRTC_SONAME);

    char target[32];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    /* Since 12.4 NVRTC raises the process's stack limit unless told not to. */
    const char *const options[] = {target, "--std=c++17", "--fmad=false",
                                   "--device-as-default-execution-space", "--modify-stack-limit=false"};
    int option_count = (int)(sizeof options / sizeof *options) - (100 * nvrtc.major + nvrtc.minor < 1204);

    struct bytes cubin = {};
    char *source = nvrtc_source(kernel, skeleton),
         *key = source ? cache_key(source, option_count, options) : nullptr;
    cudaops_status status = key ? CUDAOPS_OK : fail_host_memory();
    bool cached = key && cache_load(key, &cubin);
    if (key && !cached && (status = compile(source, option_count, options, &cubin)) == CUDAOPS_OK)
        cache_store(key, cubin);
    if (status == CUDAOPS_OK) {
        *out = cubin.data;
        if (log)
            fprintf(stderr, "cudaops: kernel %s for sm_%d\n",
                    cached ? "read from the cache" : "compiled by NVRTC", architecture);
    }
    free(key);
    free(source);
    return status;
}
