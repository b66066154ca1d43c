/* Timers. Queued work is timed by the device; blocking calls, wherever they run, by the host's clock. */
#include "clock.h"
#include "context.h"

#include <stdlib.h>

struct cudaops_timer {
    cudaops_context *ctx;
    void *mark;
    int64_t start;
};

cudaops_status cudaops_timer_start(cudaops_context *ctx, cudaops_timer **out)
{
    if (!out)
        return fail_null("out");
    TRY(context_resolve(&ctx));
    cudaops_timer *timer = calloc(1, sizeof *timer);
    if (!timer)
        return fail_host_memory();
    cudaops_status status = ctx->queue ? ctx->platform->mark(ctx, &timer->mark) : CUDAOPS_OK;
    if (status != CUDAOPS_OK) {
        free(timer);
        return status;
    }
    timer->ctx = ctx;
    timer->start = clock_nanoseconds();
    *out = timer;
    return CUDAOPS_OK;
}

cudaops_status cudaops_timer_stop(cudaops_timer *timer, double *seconds)
{
    if (!timer)
        return fail_null("timer");
    double elapsed = (double)(clock_nanoseconds() - timer->start) / 1e9;
    cudaops_status status =
        timer->mark ? timer->ctx->platform->time_from(timer->ctx, timer->mark, &elapsed) : CUDAOPS_OK;
    free(timer);
    if (status == CUDAOPS_OK && seconds)
        *seconds = elapsed;
    return status;
}
