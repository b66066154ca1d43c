/* Opening and closing contexts, and the environment that shapes them. */
#include "context.h"

#include "gpu/gpu.h"
#include "workers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

static bool is_blank(const char *text)
{
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stops at the end
    return !text || !text[strspn(text, blanks)];
}

/* What follows `word` at the start of the text, in any case; NULL if it is not there. */
static const char *after_word(const char *text, const char *word)
{
    text += strspn(text, blanks);
    return strncasecmp(text, word, strlen(word)) == 0 ? text + strlen(word) : nullptr;
}

static bool is_word(const char *text, const char *word)
{
    const char *rest = after_word(text, word);
    return rest && is_blank(rest);
}

/* Negative unless the text is one decimal number. */
static int read_number(const char *text)
{
    text += strspn(text, blanks);
    size_t digits = strspn(text, "0123456789");
    unsigned long value = strtoul(text, nullptr, 10);
    return digits && is_blank(text + digits) ? (value > INT_MAX ? INT_MAX : (int)value) : -1;
}

static cudaops_status read_environment(cudaops_context *ctx)
{
    const char *threads = getenv("CUDAOPS_THREADS"), *log = getenv("CUDAOPS_LOG");
    ctx->log = !is_blank(log) && read_number(log) > 0;
    ctx->cpu_threads = workers_cores();
    if (is_blank(threads))
        return CUDAOPS_OK;
    int cap = read_number(threads);
    if (cap < 0)
        return fail(INVALID,
                    "CUDAOPS_THREADS is \"%.40s\"; set it to a number of threads, or to 0 for one a core",
                    threads);
    if (cap && (unsigned)cap < ctx->cpu_threads)
        ctx->cpu_threads = (unsigned)cap;
    return CUDAOPS_OK;
}

static cudaops_status choose_device(cudaops_context *ctx, const char *device)
{
    const char *source = "device";
    if (!device) {
        source = "CUDAOPS_DEVICE";
        device = getenv(source);
        device = !device || is_blank(device) ? "auto" : device;
    }
    const char *ordinal = after_word(device, "cuda:");
    if (is_word(device, "auto")) {
        ctx->automatic = true;
        ctx->host_backend = &cpu_backend;
    } else if (is_word(device, "cpu") || is_word(device, "reference")) {
        ctx->host_backend = is_word(device, "cpu") ? &cpu_backend : &reference_backend;
        ctx->platform = &host_platform;
    } else if (is_word(device, "cuda") || (ordinal && read_number(ordinal) >= 0)) {
        const struct platform *platform;
        ctx->gpu = ordinal ? read_number(ordinal) : 0;
        TRY(gpu_open(ctx->gpu, &platform));
        ctx->platform = platform;
    } else {
        return fail(INVALID,
                    "%s \"%.40s\" is unknown; use \"auto\", \"cuda\", \"cuda:N\", \"cpu\" or \"reference\"",
                    source, device);
    }
    return CUDAOPS_OK;
}

cudaops_status cudaops_open(const char *device, cudaops_context **out)
{
    if (!out)
        return fail_null("out");
    cudaops_context opened = {.gpu = 0};
    TRY(read_environment(&opened));
    TRY(choose_device(&opened, device));
    cudaops_context *ctx = malloc(sizeof *ctx);
    if (!ctx)
        return fail_host_memory();
    *ctx = opened;
    *out = ctx;
    return CUDAOPS_OK;
}

cudaops_status context_resolve(cudaops_context **ctx)
{
    static _Atomic(cudaops_context *) default_context;
    if (*ctx || (*ctx = atomic_load_explicit(&default_context, memory_order_acquire)))
        return CUDAOPS_OK;
    cudaops_context *mine;
    TRY(cudaops_open(nullptr, &mine));
    if (atomic_compare_exchange_strong(&default_context, ctx, mine))
        *ctx = mine;
    else
        free(mine);
    return CUDAOPS_OK;
}

const struct platform *context_platform(cudaops_context *ctx)
{
    const struct platform *platform = atomic_load_explicit(&ctx->platform, memory_order_acquire);
    if (ctx->automatic && gpu_lost_to_fork())
        return &host_platform;
    if (platform)
        return platform;

    /* Having no GPU is no failure of this call, so the last message stays. */
    struct failure last;
    failure_save(&last, CUDAOPS_ERROR_NO_DEVICE);
    const struct platform *found = &host_platform;
    if (gpu_open(ctx->gpu, &found) != CUDAOPS_OK)
        failure_raise(&last);
    return atomic_compare_exchange_strong(&ctx->platform, &platform, found) ? found : platform;
}

cudaops_status cudaops_wait(cudaops_context *ctx)
{
    TRY(context_resolve(&ctx));
    unsigned faults = 0;
    if (ctx->platform)
        TRY(context_platform(ctx)->wait(ctx, &faults));
    return faults ? fail_faults(faults) : CUDAOPS_OK;
}

cudaops_status cudaops_close(cudaops_context *ctx)
{
    if (!ctx)
        return CUDAOPS_OK;
    if (ctx->lent)
        return fail(INVALID, "this stream belongs to cudaops_fanout, which closes it; the task must not");
    cudaops_status status = ctx->is_stream ? ctx->platform->close_stream(ctx) : CUDAOPS_OK;
    free(ctx);
    return status;
}
