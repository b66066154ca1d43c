/* The platform with no GPU: all memory is host memory, and a stream's calls run at once. */
#include "context.h"
#include "cpu/isa.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void describe(const cudaops_context *ctx, cudaops_device *out)
{
    bool plain = ctx->host_backend == &reference_backend;
    long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    /* The limits on shapes are CUDA's, so that a program is refused the same ones everywhere. */
    *out =
        (cudaops_device){.gpu = -1,
                         .processors = plain ? 1 : ctx->cpu_threads,
                         .max_threads = 1024,
                         .max_blocks = INT32_MAX,
                         .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
                         .cache_bytes = cache > 0 ? (uint64_t)cache : 0};
    snprintf(out->id, sizeof out->id, "%s", ctx->host_backend->name);
    snprintf(out->name, sizeof out->name, "CPU (%s)", plain ? "plain loops" : isa_best()->name);
}

static cudaops_status allocate(cudaops_context *, cudaops_memory, size_t bytes, void **out)
{
    enum { HUGE_PAGE = 2 << 20 };
    bool large = bytes >= (size_t)2 * HUGE_PAGE;
    if (posix_memalign(out, large ? HUGE_PAGE : 256, bytes) != 0)
        return fail(NO_MEMORY, "the host cannot allocate %zu bytes; ask for less", bytes);
    if (large)
        madvise(*out, bytes, MADV_HUGEPAGE);
    return CUDAOPS_OK;
}

static cudaops_status release(cudaops_context *, cudaops_memory, void *p)
{
    free(p);
    return CUDAOPS_OK;
}

static cudaops_status open_stream(cudaops_context *, void *const *native)
{
    if (native && *native)
        return fail(UNSUPPORTED,
                    "this context runs on the CPU, so it cannot follow cuda_stream; open \"cuda\"");
    return CUDAOPS_OK;
}

static void *native_stream(cudaops_context *)
{
    return nullptr;
}

static cudaops_status wait_for_nothing(cudaops_context *ctx, unsigned *faults)
{
    if (faults && ctx->is_stream) {
        *faults = ctx->deferred_faults;
        ctx->deferred_faults = 0;
    }
    return CUDAOPS_OK;
}

static cudaops_status span(cudaops_context *, double *)
{
    return fail(UNSUPPORTED, "the CPU has no blocks to span; use cudaops_timer_start");
}

const struct platform host_platform = {
    .describe = describe,
    .allocate = allocate,
    .release = release,
    .open_stream = open_stream,
    .close_stream = cudaops_wait,
    .native_stream = native_stream,
    .wait = wait_for_nothing,
    .span = span,
};
