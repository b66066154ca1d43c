/* libcudaops: array operations on the GPU or the CPU, with the same bits on both. See cudaops(7).
 * SPDX-License-Identifier: MIT
 *
 * Any address may be malloc, pinned, managed or device memory. Inputs may overlap, and an output may be
 * exactly an input; any other overlap with an output is refused. No call exits, aborts or prints. */
#ifndef CUDAOPS_H
#define CUDAOPS_H

#include <stddef.h>
#include <stdint.h>

#define CUDAOPS_VERSION_MAJOR 0
#define CUDAOPS_VERSION_MINOR 1
#define CUDAOPS_VERSION_PATCH 0

#ifdef __GNUC__
#define CUDAOPS_API __attribute__((visibility("default")))
#else
#define CUDAOPS_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Statuses ---- */

typedef enum cudaops_status {
    CUDAOPS_OK = 0,
    CUDAOPS_ERROR_INVALID,     /* a bad argument; nothing was written */
    CUDAOPS_ERROR_NO_DEVICE,   /* the GPU asked for is absent or unusable */
    CUDAOPS_ERROR_NO_MEMORY,   /* host or device memory ran out */
    CUDAOPS_ERROR_UNSUPPORTED, /* a valid request that this context cannot serve */
    CUDAOPS_ERROR_EMPTY,       /* a mean, variance or extreme of no elements; its stand-in was stored */
    CUDAOPS_ERROR_ARITHMETIC,  /* integer overflow or the like; the outputs are unspecified */
    CUDAOPS_ERROR_COMPILE,     /* a mistake in a kernel's text */
    CUDAOPS_ERROR_DEVICE       /* CUDA reported a fault */
} cudaops_status;

/* The running library's version, as "MAJOR.MINOR.PATCH". */
CUDAOPS_API const char *cudaops_version(void);
CUDAOPS_API const char *cudaops_strerror(cudaops_status status);
/* This thread's last failure, or "". The text holds until the thread's next failure. */
CUDAOPS_API const char *cudaops_last_error(void);

/* ---- Contexts ---- */

/* Where calls run. NULL is the process's default context. Calls on an opened context block and are
 * thread-safe; calls on a stream context are queued, and come from one thread at a time. */
typedef struct cudaops_context cudaops_context;

/* device: "auto", "cuda", "cuda:N", "cpu" or "reference". NULL: $CUDAOPS_DEVICE, else "auto". */
CUDAOPS_API cudaops_status cudaops_open(const char *device, cudaops_context **out);
/* Waits as cudaops_wait does, and releases ctx whatever the status. */
CUDAOPS_API cudaops_status cudaops_close(cudaops_context *ctx);
/* Waits for queued work, and gives its first fault, once. */
CUDAOPS_API cudaops_status cudaops_wait(cudaops_context *ctx);

/* A stream context on ctx's device, over a pooled stream or over the caller's cudaStream_t. */
CUDAOPS_API cudaops_status cudaops_stream_acquire(cudaops_context *ctx, cudaops_context **out);
CUDAOPS_API cudaops_status cudaops_stream_wrap(cudaops_context *ctx, void *cuda_stream,
                                               cudaops_context **out);
/* The cudaStream_t that the context's calls use, or NULL if they run on the CPU. */
CUDAOPS_API void *cudaops_stream_native(cudaops_context *stream);

/* Runs task once for each index, on up to `threads` threads (0: one a core) with a stream each. Gives the
 * status and message of the lowest index that failed. */
CUDAOPS_API cudaops_status cudaops_fanout(cudaops_context *ctx, size_t tasks, unsigned threads,
                                          cudaops_status (*task)(cudaops_context *stream, size_t index,
                                                                 void *user),
                                          void *user);

/* ---- Devices ---- */

typedef struct cudaops_device {
    char id[32];            /* for cudaops_open: "cuda:0", "cpu" */
    char name[256];         /* the GPU's model, or the CPU's vector instructions */
    int gpu;                /* CUDA's ordinal, or -1 */
    int compute_capability; /* 90 for 9.0; 0 on the CPU */
    unsigned processors;    /* multiprocessors, or CPU threads */
    unsigned max_threads;   /* in a block */
    unsigned max_blocks;    /* in a grid */
    uint64_t memory_bytes;
    uint64_t cache_bytes; /* the last level; 0 if unknown */
} cudaops_device;

/* The list holds each GPU, then the CPU. */
CUDAOPS_API size_t cudaops_device_count(void);
CUDAOPS_API cudaops_status cudaops_device_at(size_t index, cudaops_device *out);
CUDAOPS_API cudaops_status cudaops_device_of(cudaops_context *ctx, cudaops_device *out);

/* ---- Memory ---- */

/* On the CPU all three are host memory. */
typedef enum cudaops_memory {
    CUDAOPS_MEMORY_DEVICE,
    CUDAOPS_MEMORY_MANAGED,
    CUDAOPS_MEMORY_PINNED
} cudaops_memory;

/* count * size uninitialised bytes, aligned to 256; NULL on failure. */
CUDAOPS_API void *cudaops_alloc(cudaops_context *ctx, cudaops_memory kind, size_t count, size_t size);
/* Releases p, from cudaops_alloc or NULL, after ctx's queued work. */
CUDAOPS_API cudaops_status cudaops_free(cudaops_context *ctx, void *p);
CUDAOPS_API cudaops_status cudaops_copy(cudaops_context *ctx, void *to, const void *from, size_t bytes);

/* ---- Launch shapes and timing ---- */

typedef enum cudaops_strategy {
    CUDAOPS_STRATEGY_TUNED,         /* the default; picks its own shape */
    CUDAOPS_STRATEGY_PER_ELEMENT,   /* maps: a thread an element; the grid follows from n */
    CUDAOPS_STRATEGY_GRID_STRIDE,   /* maps: a fixed grid that strides */
    CUDAOPS_STRATEGY_SERIAL,        /* sums: one thread */
    CUDAOPS_STRATEGY_CHUNKED,       /* sums: a contiguous slice a thread */
    CUDAOPS_STRATEGY_INTERLEAVED,   /* sums: a grid stride, a partial sum a thread */
    CUDAOPS_STRATEGY_SHARED_SERIAL, /* sums: a block's first thread adds its partial sums */
    CUDAOPS_STRATEGY_SHARED_TREE,   /* sums: a tree in shared memory */
    CUDAOPS_STRATEGY_WARP_SHUFFLE   /* sums: a tree of shuffles in each warp */
} cudaops_strategy;

/* Picks the kernel for the stream's later built-in maps, or for its sum and sum_cubes; other calls stay
 * tuned. threads is 1 to 1024; blocks may be 0 for enough to fill the GPU. Results never change. */
CUDAOPS_API cudaops_status cudaops_set_launch(cudaops_context *stream, cudaops_strategy strategy,
                                              unsigned blocks, unsigned threads);

typedef struct cudaops_timer cudaops_timer;

/* Times the work given to ctx between the two calls. Stopping waits for it, and releases the timer. */
CUDAOPS_API cudaops_status cudaops_timer_start(cudaops_context *ctx, cudaops_timer **out);
CUDAOPS_API cudaops_status cudaops_timer_stop(cudaops_timer *timer, double *seconds);

/* The time from the first block's start to the last block's end, over the GPU stream's flat calls between
 * these two, read in the kernels from the clock that all multiprocessors share. */
CUDAOPS_API cudaops_status cudaops_span_start(cudaops_context *stream);
CUDAOPS_API cudaops_status cudaops_span_stop(cudaops_context *stream, double *seconds);

/* ---- Built-ins. The bare names, such as cudaops_sum, pick the suffix by the array's type. ---- */

typedef struct cudaops_summary {
    double sum, mean, variance, min, max; /* the sample variance */
} cudaops_summary;

/* An exact sum in pieces. All zeros is empty, and adding up to 2^30 of them word by word merges them.
 * cudaops_accumulate(3) gives the layout. */
#define CUDAOPS_ACCUMULATOR_WORDS 140
typedef struct cudaops_accumulator {
    int64_t words[CUDAOPS_ACCUMULATOR_WORDS];
} cudaops_accumulator;

/* out = x + y, x - y, x * y */
CUDAOPS_API cudaops_status cudaops_add_f32(cudaops_context *ctx, size_t n, const float *x, const float *y,
                                           float *out);
CUDAOPS_API cudaops_status cudaops_add_f64(cudaops_context *ctx, size_t n, const double *x, const double *y,
                                           double *out);
CUDAOPS_API cudaops_status cudaops_add_i32(cudaops_context *ctx, size_t n, const int32_t *x, const int32_t *y,
                                           int32_t *out);
CUDAOPS_API cudaops_status cudaops_add_i64(cudaops_context *ctx, size_t n, const int64_t *x, const int64_t *y,
                                           int64_t *out);
CUDAOPS_API cudaops_status cudaops_sub_f32(cudaops_context *ctx, size_t n, const float *x, const float *y,
                                           float *out);
CUDAOPS_API cudaops_status cudaops_sub_f64(cudaops_context *ctx, size_t n, const double *x, const double *y,
                                           double *out);
CUDAOPS_API cudaops_status cudaops_sub_i32(cudaops_context *ctx, size_t n, const int32_t *x, const int32_t *y,
                                           int32_t *out);
CUDAOPS_API cudaops_status cudaops_sub_i64(cudaops_context *ctx, size_t n, const int64_t *x, const int64_t *y,
                                           int64_t *out);
CUDAOPS_API cudaops_status cudaops_mul_f32(cudaops_context *ctx, size_t n, const float *x, const float *y,
                                           float *out);
CUDAOPS_API cudaops_status cudaops_mul_f64(cudaops_context *ctx, size_t n, const double *x, const double *y,
                                           double *out);
CUDAOPS_API cudaops_status cudaops_mul_i32(cudaops_context *ctx, size_t n, const int32_t *x, const int32_t *y,
                                           int32_t *out);
CUDAOPS_API cudaops_status cudaops_mul_i64(cudaops_context *ctx, size_t n, const int64_t *x, const int64_t *y,
                                           int64_t *out);

/* out = a * x */
CUDAOPS_API cudaops_status cudaops_scale_f32(cudaops_context *ctx, size_t n, float a, const float *x,
                                             float *out);
CUDAOPS_API cudaops_status cudaops_scale_f64(cudaops_context *ctx, size_t n, double a, const double *x,
                                             double *out);
CUDAOPS_API cudaops_status cudaops_scale_i32(cudaops_context *ctx, size_t n, int32_t a, const int32_t *x,
                                             int32_t *out);
CUDAOPS_API cudaops_status cudaops_scale_i64(cudaops_context *ctx, size_t n, int64_t a, const int64_t *x,
                                             int64_t *out);

/* y = a * x + y, with the product rounded first */
CUDAOPS_API cudaops_status cudaops_axpy_f32(cudaops_context *ctx, size_t n, float a, const float *x,
                                            float *y);
CUDAOPS_API cudaops_status cudaops_axpy_f64(cudaops_context *ctx, size_t n, double a, const double *x,
                                            double *y);
CUDAOPS_API cudaops_status cudaops_axpy_i32(cudaops_context *ctx, size_t n, int32_t a, const int32_t *x,
                                            int32_t *y);
CUDAOPS_API cudaops_status cudaops_axpy_i64(cudaops_context *ctx, size_t n, int64_t a, const int64_t *x,
                                            int64_t *y);

/* out = value */
CUDAOPS_API cudaops_status cudaops_fill_f32(cudaops_context *ctx, size_t n, float value, float *out);
CUDAOPS_API cudaops_status cudaops_fill_f64(cudaops_context *ctx, size_t n, double value, double *out);
CUDAOPS_API cudaops_status cudaops_fill_i32(cudaops_context *ctx, size_t n, int32_t value, int32_t *out);
CUDAOPS_API cudaops_status cudaops_fill_i64(cudaops_context *ctx, size_t n, int64_t value, int64_t *out);

/* out = start + i * step */
CUDAOPS_API cudaops_status cudaops_iota_f32(cudaops_context *ctx, size_t n, float start, float step,
                                            float *out);
CUDAOPS_API cudaops_status cudaops_iota_f64(cudaops_context *ctx, size_t n, double start, double step,
                                            double *out);
CUDAOPS_API cudaops_status cudaops_iota_i32(cudaops_context *ctx, size_t n, int32_t start, int32_t step,
                                            int32_t *out);
CUDAOPS_API cudaops_status cudaops_iota_i64(cudaops_context *ctx, size_t n, int64_t start, int64_t step,
                                            int64_t *out);

/* out = sin(x), within 4 ulp */
CUDAOPS_API cudaops_status cudaops_sin_f32(cudaops_context *ctx, size_t n, const float *x, float *out);
CUDAOPS_API cudaops_status cudaops_sin_f64(cudaops_context *ctx, size_t n, const double *x, double *out);

/* The exact sum of x, of x * x * x and of x * y, rounded once. A float cube is rounded as in C. */
CUDAOPS_API cudaops_status cudaops_sum_f32(cudaops_context *ctx, size_t n, const float *x, float *out);
CUDAOPS_API cudaops_status cudaops_sum_f64(cudaops_context *ctx, size_t n, const double *x, double *out);
CUDAOPS_API cudaops_status cudaops_sum_i32(cudaops_context *ctx, size_t n, const int32_t *x, int64_t *out);
CUDAOPS_API cudaops_status cudaops_sum_i64(cudaops_context *ctx, size_t n, const int64_t *x, int64_t *out);
CUDAOPS_API cudaops_status cudaops_sum_cubes_f32(cudaops_context *ctx, size_t n, const float *x, float *out);
CUDAOPS_API cudaops_status cudaops_sum_cubes_f64(cudaops_context *ctx, size_t n, const double *x,
                                                 double *out);
CUDAOPS_API cudaops_status cudaops_sum_cubes_i32(cudaops_context *ctx, size_t n, const int32_t *x,
                                                 int64_t *out);
CUDAOPS_API cudaops_status cudaops_dot_f32(cudaops_context *ctx, size_t n, const float *x, const float *y,
                                           float *out);
CUDAOPS_API cudaops_status cudaops_dot_f64(cudaops_context *ctx, size_t n, const double *x, const double *y,
                                           double *out);
CUDAOPS_API cudaops_status cudaops_dot_i32(cudaops_context *ctx, size_t n, const int32_t *x, const int32_t *y,
                                           int64_t *out);

/* The least and greatest element, and its first index. A NaN wins, and -0 is below +0. */
CUDAOPS_API cudaops_status cudaops_min_f32(cudaops_context *ctx, size_t n, const float *x, float *out);
CUDAOPS_API cudaops_status cudaops_min_f64(cudaops_context *ctx, size_t n, const double *x, double *out);
CUDAOPS_API cudaops_status cudaops_min_i32(cudaops_context *ctx, size_t n, const int32_t *x, int32_t *out);
CUDAOPS_API cudaops_status cudaops_min_i64(cudaops_context *ctx, size_t n, const int64_t *x, int64_t *out);
CUDAOPS_API cudaops_status cudaops_max_f32(cudaops_context *ctx, size_t n, const float *x, float *out);
CUDAOPS_API cudaops_status cudaops_max_f64(cudaops_context *ctx, size_t n, const double *x, double *out);
CUDAOPS_API cudaops_status cudaops_max_i32(cudaops_context *ctx, size_t n, const int32_t *x, int32_t *out);
CUDAOPS_API cudaops_status cudaops_max_i64(cudaops_context *ctx, size_t n, const int64_t *x, int64_t *out);
CUDAOPS_API cudaops_status cudaops_argmin_f32(cudaops_context *ctx, size_t n, const float *x, size_t *out);
CUDAOPS_API cudaops_status cudaops_argmin_f64(cudaops_context *ctx, size_t n, const double *x, size_t *out);
CUDAOPS_API cudaops_status cudaops_argmin_i32(cudaops_context *ctx, size_t n, const int32_t *x, size_t *out);
CUDAOPS_API cudaops_status cudaops_argmin_i64(cudaops_context *ctx, size_t n, const int64_t *x, size_t *out);
CUDAOPS_API cudaops_status cudaops_argmax_f32(cudaops_context *ctx, size_t n, const float *x, size_t *out);
CUDAOPS_API cudaops_status cudaops_argmax_f64(cudaops_context *ctx, size_t n, const double *x, size_t *out);
CUDAOPS_API cudaops_status cudaops_argmax_i32(cudaops_context *ctx, size_t n, const int32_t *x, size_t *out);
CUDAOPS_API cudaops_status cudaops_argmax_i64(cudaops_context *ctx, size_t n, const int64_t *x, size_t *out);

/* Every field of a cudaops_summary, in one pass */
CUDAOPS_API cudaops_status cudaops_summarize_f32(cudaops_context *ctx, size_t n, const float *x,
                                                 cudaops_summary *out);
CUDAOPS_API cudaops_status cudaops_summarize_f64(cudaops_context *ctx, size_t n, const double *x,
                                                 cudaops_summary *out);

/* Adds the exact sum of x into acc. */
CUDAOPS_API cudaops_status cudaops_accumulate_f32(cudaops_context *ctx, size_t n, const float *x,
                                                  cudaops_accumulator *acc);
CUDAOPS_API cudaops_status cudaops_accumulate_f64(cudaops_context *ctx, size_t n, const double *x,
                                                  cudaops_accumulator *acc);
/* Adds the exact sum of x * y into acc. */
CUDAOPS_API cudaops_status cudaops_accumulate_dot_f32(cudaops_context *ctx, size_t n, const float *x,
                                                      const float *y, cudaops_accumulator *acc);
CUDAOPS_API cudaops_status cudaops_accumulate_dot_f64(cudaops_context *ctx, size_t n, const double *x,
                                                      const double *y, cudaops_accumulator *acc);

/* Both must be in memory that the host can read. */
CUDAOPS_API void cudaops_accumulator_merge(cudaops_accumulator *into, const cudaops_accumulator *from);
CUDAOPS_API cudaops_status cudaops_accumulator_round_f32(cudaops_context *ctx, const cudaops_accumulator *acc,
                                                         float *out);
CUDAOPS_API cudaops_status cudaops_accumulator_round_f64(cudaops_context *ctx, const cudaops_accumulator *acc,
                                                         double *out);

/* ---- Kernels. See cudaops-kernel(7). ---- */

typedef struct cudaops_kernel cudaops_kernel;

typedef enum cudaops_type {
    CUDAOPS_TYPE_UNCHECKED, /* from a void pointer */
    CUDAOPS_TYPE_BOOL,
    CUDAOPS_TYPE_I8,
    CUDAOPS_TYPE_U8,
    CUDAOPS_TYPE_I16,
    CUDAOPS_TYPE_U16,
    CUDAOPS_TYPE_I32,
    CUDAOPS_TYPE_U32,
    CUDAOPS_TYPE_I64,
    CUDAOPS_TYPE_U64,
    CUDAOPS_TYPE_F32,
    CUDAOPS_TYPE_F64,
    CUDAOPS_TYPE_ACCUMULATOR
} cudaops_type;

/* Made by CUDAOPS_ARG(p), CUDAOPS_STRIDED(p, bytes) or CUDAOPS_ARGS(...). */
typedef struct cudaops_arg {
    const void *address;
    cudaops_type type;
    int strided;      /* 0: the elements are adjacent */
    ptrdiff_t stride; /* otherwise, the bytes from one to the next */
} cudaops_arg;

typedef enum cudaops_role { CUDAOPS_ROLE_SCALAR, CUDAOPS_ROLE_ARRAY, CUDAOPS_ROLE_RESULT } cudaops_role;

typedef struct cudaops_parameter {
    const char *name;
    cudaops_type type;
    cudaops_role role;
    size_t size; /* of one element */
    int read, written;
} cudaops_parameter;

CUDAOPS_API cudaops_status cudaops_compile(const char *parameters, const char *body, cudaops_kernel **out);
CUDAOPS_API void cudaops_kernel_free(cudaops_kernel *kernel);
/* A built-in as a kernel, by a name such as "scale_f32". It lives as long as the process. */
CUDAOPS_API cudaops_status cudaops_builtin(const char *name, const cudaops_kernel **out);
/* Each built-in's name in turn, then NULL. */
CUDAOPS_API const char *cudaops_builtin_name(size_t index);
/* The list lives as long as the kernel. */
CUDAOPS_API cudaops_status cudaops_kernel_parameters(const cudaops_kernel *kernel, size_t *count,
                                                     const cudaops_parameter **out);

CUDAOPS_API cudaops_status cudaops_run(cudaops_context *ctx, const cudaops_kernel *kernel, size_t n,
                                       size_t count, const cudaops_arg args[]);

/* Runs the kernel once for each task, on n[task] elements. `args` holds `count` arguments for each task in
 * turn. */
CUDAOPS_API cudaops_status cudaops_run_batch(cudaops_context *ctx, const cudaops_kernel *kernel, size_t tasks,
                                             const size_t n[], size_t count, const cudaops_arg args[]);

/* Runs it on each segment of arrays of n elements. `offsets` holds segments + 1 integers of 32 or 64 bits, or
 * is CUDAOPS_ARG(NULL) for equal rows. Each result is an array with an entry for each segment. */
CUDAOPS_API cudaops_status cudaops_run_segments(cudaops_context *ctx, const cudaops_kernel *kernel, size_t n,
                                                size_t segments, cudaops_arg offsets, size_t count,
                                                const cudaops_arg args[]);

#ifdef __cplusplus
}
#endif

#include "cudaops_generic.h"

#endif
