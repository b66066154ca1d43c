/* What tests are given: memory, kernels and streams that last until the test ends, and child processes. */
#include "harness.h"

#include "../tools/trial.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KERNEL = MEMORY_KINDS, STREAM, CHILD_SECONDS = 300 };

static struct resource {
    int kind;
    void *p;
    struct resource *earlier;
} *resources;

static void *keep(int kind, void *p)
{
    struct resource *resource = malloc(sizeof *resource);
    EXPECT(p && resource, "out of memory: %s", cudaops_last_error());
    *resource = (struct resource){kind, p, resources};
    resources = resource;
    return p;
}

static void release_since(const struct resource *mark)
{
    while (resources != mark) {
        struct resource *resource = resources;
        resources = resource->earlier;
        if (resource->kind == KERNEL)
            cudaops_kernel_free(resource->p);
        else if (resource->kind == STREAM)
            OK(cudaops_close(resource->p));
        else
            memory_free(ctx, resource->kind, resource->p);
        free(resource);
    }
}

void release_test_resources(void)
{
    release_since(nullptr);
}

bool on_gpu(void)
{
    cudaops_device opened;
    OK(cudaops_device_of(ctx, &opened));
    return opened.gpu >= 0;
}

unsigned test_effort(void)
{
    const char *effort = getenv("CUDAOPS_TEST_EFFORT");
    return effort && strtol(effort, nullptr, 10) > 0 ? (unsigned)strtol(effort, nullptr, 10) : 1;
}

bool same_real(double a, double b)
{
    return ulps_apart(CUDAOPS_TYPE_F64, &a, &b) == 0;
}

void *memory_of(int kind, size_t bytes, const void *from)
{
    void *zeros = calloc(bytes + 1, 1), *p = keep(kind, memory_allocate(ctx, kind, bytes));
    if (kind == MEMORY_MALLOC)
        memcpy(p, from ? from : zeros, bytes);
    else
        OK(cudaops_copy(ctx, p, from ? from : zeros, bytes));
    free(zeros);
    return p;
}

const cudaops_kernel *compiled(const char *parameters, const char *body)
{
    cudaops_kernel *kernel;
    OK(cudaops_compile(parameters, body, &kernel));
    return keep(KERNEL, kernel);
}

const cudaops_kernel *builtin(const char *name)
{
    const cudaops_kernel *kernel;
    OK(cudaops_builtin(name, &kernel));
    return kernel;
}

cudaops_context *new_stream(void)
{
    cudaops_context *stream;
    OK(cudaops_stream_acquire(ctx, &stream));
    return keep(STREAM, stream);
}

cudaops_status run_both_ways(const cudaops_kernel *kernel, size_t n, size_t count, const cudaops_arg args[])
{
    const struct resource *mark = resources;
    const cudaops_parameter *parameters;
    cudaops_arg copies[count];
    size_t lengths[count];
    OK(cudaops_kernel_parameters(kernel, &(size_t){}, &parameters));
    for (size_t p = 0; p < count; p++) {
        lengths[p] = parameters[p].role == CUDAOPS_ROLE_ARRAY ? n : 1;
        copies[p] =
            CUDAOPS_ARG(memory_of(CUDAOPS_MEMORY_DEVICE, lengths[p] * parameters[p].size, args[p].address));
    }
    cudaops_context *stream = new_stream();
    OK(cudaops_run(stream, kernel, n, count, copies));
    cudaops_status queued = cudaops_wait(stream), status = cudaops_run(ctx, kernel, n, count, args);
    EXPECT(queued == status, "queued, the call gave \"%s\", but blocking \"%s\"", cudaops_strerror(queued),
           cudaops_strerror(status));

    for (size_t p = 0; p < count && status != CUDAOPS_ERROR_ARITHMETIC; p++) {
        size_t size = parameters[p].size;
        bool real = parameters[p].type == CUDAOPS_TYPE_F32 || parameters[p].type == CUDAOPS_TYPE_F64;
        char *found = ON_HOST(char, lengths[p] * size);
        OK(cudaops_copy(ctx, found, copies[p].address, lengths[p] * size));
        for (size_t i = 0; i < lengths[p]; i++) {
            const char *expected = (const char *)args[p].address + i * size;
            EXPECT(real ? ulps_apart(parameters[p].type, found + i * size, expected) == 0
                        : memcmp(found + i * size, expected, size) == 0,
                   "%s[%zu] differs between device and host memory", parameters[p].name, i);
        }
    }
    release_since(mark);
    return status;
}

cudaops_status never_runs(cudaops_context *stream, size_t index, void *user)
{
    ck_abort_msg("%p %zu %p", (void *)stream, index, user);
}

const char *repeated(const char *before, const char *format, int times, const char *after)
{
    char *text = ON_HOST(char, strlen(before) + (strlen(format) + 16) * (size_t)times + strlen(after) + 1),
         *end = stpcpy(text, before);
    for (int k = 0; k < times; k++)
        end += sprintf(end, format, k, k);
    stpcpy(end, after);
    return text;
}

const char *stderr_of(void (*action)(void))
{
    FILE *file = tmpfile();
    int saved = dup(STDERR_FILENO);
    HOLDS(file && saved >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0);
    action();
    dup2(saved, STDERR_FILENO);
    close(saved);
    size_t bytes = (size_t)lseek(fileno(file), 0, SEEK_END);
    char *text = ON_HOST(char, bytes + 1);
    HOLDS(pread(fileno(file), text, bytes, 0) == (ssize_t)bytes);
    fclose(file);
    return text;
}

static char home[] = "/tmp/cudaops-test-XXXXXX";
static pid_t owner;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void remove_home(void)
{
    if (getpid() == owner)
        nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *new_cache_home(void)
{
    HOLDS(mkdtemp(home) && setenv("XDG_CACHE_HOME", home, 1) == 0);
    owner = getpid();
    atexit(remove_home);
    return home;
}

int start_child(void (*action)(void))
{
    pid_t child = fork();
    HOLDS(child >= 0);
    if (child == 0) {
        alarm(CHILD_SECONDS);
        action();
        exit(EXIT_SUCCESS);
    }
    return child;
}

int child_status(int child)
{
    int status;
    HOLDS(waitpid(child, &status, 0) == child);
    return status;
}
