/* Our hold on one GPU's primary context, and the scope in which a call uses it. */
#ifndef CUDAOPS_DEVICE_H
#define CUDAOPS_DEVICE_H

#include "float_mode.h"
#include "gpu/driver.h"
#include "gpu/gpu.h"
#include "kernel/builtins.h"

#include <pthread.h>

/* Made on first use and never freed, so nothing calls CUDA at exit. cudaDeviceReset destroys all that one
 * holds; the next call sees that, and makes another. */
struct device {
    int gpu;
    CUdevice handle;
    CUcontext context;
    unsigned long long context_id;
    CUdeviceptr marker; /* a byte to write, when only being queued matters */
    CUmemoryPool pool;  /* NULL if the GPU has no stream-ordered allocator */
    cudaops_device description;
    int shared_bytes;   /* the most that a block may have */
    int shares_managed; /* the host may touch managed memory while a kernel runs */
    int has_pools;

    pthread_mutex_t slots_mutex;
    struct slot *free_slots;

    pthread_mutex_t code_mutex;
    CUmodule builtin_modules[TYPE_COUNT];
    _Atomic(struct code *) builtin_code[BUILTIN_COUNT];
    struct code *user_code;
    _Atomic(CUfunction) survey;

    struct device *replaced;
};

/* The GPU's present one, made if need be. */
cudaops_status device_find(int gpu, struct device **out);
bool device_is_alive(const struct device *device);
/* Of a context that gpu_open has readied. */
void device_describe(const cudaops_context *ctx, cudaops_device *out);

/* What a stream context holds. */
struct gpu_stream {
    struct device *device;
    CUstream native;
    struct slot *slot;
    bool shared;         /* the caller has the stream too, and may queue work on it */
    bool follows_legacy; /* it is the caller's, and not a non-blocking one */
    bool busy;           /* we have queued work since the last wait */
    bool spanning;
    struct slot *borrowed; /* the latest first */

    /* The scratch of the calls in the latest capture, which belongs to that graph. */
    struct slot *capture_slot;
    cuuint64_t capture_id;
};

/* Between scope_enter and scope_leave the GPU's context is current, and other threads' captures forbid
 * nothing. */
struct scope {
    struct device *device;
    struct gpu_stream *queue; /* NULL for an opened context */
    CUstream stream;          /* for that, the per-thread default stream, which also follows the legacy one */
    bool capturing;

    bool pushed;
    CUstreamCaptureMode capture_mode;
    float_mode float_mode;
};

cudaops_status scope_enter(struct scope *scope, const cudaops_context *ctx);
/* Returns `status`. */
cudaops_status scope_leave(struct scope *scope, cudaops_status status);

/* Refuses during a capture. `what` completes "... cannot be captured". */
cudaops_status scope_forbid_capture(const struct scope *scope, const char *what);
/* Waits for the scope's stream; for an opened context, for both default streams. */
cudaops_status scope_wait(const struct scope *scope);

extern const struct platform gpu_platform;
extern const struct backend gpu_backend;

/* memory.c */
cudaops_status gpu_allocate(cudaops_context *ctx, cudaops_memory kind, size_t bytes, void **out);
cudaops_status gpu_release(cudaops_context *ctx, cudaops_memory kind, void *p);

/* timing.c */
cudaops_status gpu_mark(cudaops_context *ctx, void **out);
cudaops_status gpu_time_from(cudaops_context *ctx, void *start, double *seconds);
cudaops_status gpu_span(cudaops_context *stream, double *seconds);

#endif
