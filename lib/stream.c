/* Stream contexts and their launch shapes. */
#include "context.h"

#include <stdlib.h>

static cudaops_status open_stream(cudaops_context *ctx, void *const *native, cudaops_context **out)
{
    if (!out)
        return fail_null("out");
    TRY(context_resolve(&ctx));
    cudaops_context *stream = malloc(sizeof *stream);
    if (!stream)
        return fail_host_memory();
    *stream = (cudaops_context){.platform = context_platform(ctx),
                                .host_backend = ctx->host_backend,
                                .automatic = ctx->automatic,
                                .gpu = ctx->gpu,
                                .cpu_threads = ctx->cpu_threads,
                                .log = ctx->log,
                                .is_stream = true};
    cudaops_status status = stream->platform->open_stream(stream, native);
    if (status == CUDAOPS_OK)
        *out = stream;
    else
        free(stream);
    return status;
}

cudaops_status cudaops_stream_acquire(cudaops_context *ctx, cudaops_context **out)
{
    return open_stream(ctx, nullptr, out);
}

cudaops_status cudaops_stream_wrap(cudaops_context *ctx, void *cuda_stream, cudaops_context **out)
{
    return open_stream(ctx, &cuda_stream, out);
}

void *cudaops_stream_native(cudaops_context *stream)
{
    return context_resolve(&stream) == CUDAOPS_OK ? context_platform(stream)->native_stream(stream) : nullptr;
}

static cudaops_status require_stream(const cudaops_context *stream)
{
    if (!stream || !stream->is_stream)
        return fail(INVALID,
                    "stream is an opened context, which threads share; pass one from cudaops_stream_acquire");
    return CUDAOPS_OK;
}

cudaops_status cudaops_set_launch(cudaops_context *stream, cudaops_strategy strategy, unsigned blocks,
                                  unsigned threads)
{
    TRY(require_stream(stream));
    if ((unsigned)strategy > CUDAOPS_STRATEGY_WARP_SHUFFLE)
        return fail(INVALID, "strategy %d is unknown; use a CUDAOPS_STRATEGY_ constant", (int)strategy);
    if (strategy != CUDAOPS_STRATEGY_TUNED) {
        cudaops_device device;
        context_platform(stream)->describe(stream, &device);
        if (threads < 1 || threads > device.max_threads)
            return fail(INVALID, "threads is %u, but a block takes from 1 to the limit of %u", threads,
                        device.max_threads);
        if (blocks > device.max_blocks)
            return fail(INVALID, "blocks is %u, but a grid's limit is %u", blocks, device.max_blocks);
    }
    stream->shape = (struct launch_shape){strategy, blocks, threads};
    return CUDAOPS_OK;
}

cudaops_status cudaops_span_start(cudaops_context *stream)
{
    TRY(require_stream(stream));
    return context_platform(stream)->span(stream, nullptr);
}

cudaops_status cudaops_span_stop(cudaops_context *stream, double *seconds)
{
    TRY(require_stream(stream));
    return seconds ? context_platform(stream)->span(stream, seconds) : fail_null("seconds");
}
