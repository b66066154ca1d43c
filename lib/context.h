/* A context, and the two tables of functions behind it: a platform owns memory and streams, and a back end
 * computes. */
#ifndef CUDAOPS_CONTEXT_H
#define CUDAOPS_CONTEXT_H

#include "error.h"

#include <stdatomic.h>

struct call;

typedef cudaops_status run_call(cudaops_context *ctx, const struct call *call);

struct backend {
    const char *name;
    run_call *run;
    run_call *run_rows; /* segments, or a batch */
};

struct platform {
    const struct backend *backend; /* NULL on the host, which has two */
    void (*describe)(const cudaops_context *ctx, cudaops_device *out);
    cudaops_status (*allocate)(cudaops_context *ctx, cudaops_memory kind, size_t bytes, void **out);
    cudaops_status (*release)(cudaops_context *ctx, cudaops_memory kind, void *p);

    /* `native` points to the stream to wrap, or is NULL for a pooled one. */
    cudaops_status (*open_stream)(cudaops_context *stream, void *const *native);
    cudaops_status (*close_stream)(cudaops_context *stream);
    void *(*native_stream)(cudaops_context *stream);
    /* Waits for the context's earlier work. `faults`, unless NULL, takes and clears what that work left. */
    cudaops_status (*wait)(cudaops_context *ctx, unsigned *faults);

    /* A mark is a moment in a stream's order. Timing from it, to now, releases it. */
    cudaops_status (*mark)(cudaops_context *ctx, void **out);
    cudaops_status (*time_from)(cudaops_context *ctx, void *mark, double *seconds);
    /* Starts recording if `seconds` is NULL, and otherwise stops. */
    cudaops_status (*span)(cudaops_context *stream, double *seconds);
};

extern const struct platform host_platform;
extern const struct backend cpu_backend, reference_backend;

struct launch_shape {
    cudaops_strategy strategy;
    unsigned blocks, threads;
};

struct cudaops_context {
    /* "auto" leaves this NULL until it needs a GPU, so that work on malloc memory never starts CUDA. */
    _Atomic(const struct platform *) platform;
    const struct backend *host_backend; /* NULL for "cuda" */
    bool automatic;
    int gpu; /* CUDA's ordinal */
    unsigned cpu_threads;
    bool log;

    bool is_stream;
    bool lent; /* to a fan-out task, which may not close it */
    struct launch_shape shape;
    struct gpu_stream *queue;
    unsigned deferred_faults; /* on the host, those that a GPU would have left for cudaops_wait */
};

/* Replaces NULL with the default context. */
cudaops_status context_resolve(cudaops_context **ctx);
const struct platform *context_platform(cudaops_context *ctx);

#endif
