/* Flat calls: users' kernels, and the built-ins' typed entry points. */
#include "call.h"
#include "kernel/builtins.h"

/* `by_value`: the scalars are on our own stack, so their place need not be asked. */
static cudaops_status run_flat(cudaops_context *ctx, const cudaops_kernel *kernel, size_t n, size_t count,
                               const cudaops_arg args[], bool by_value)
{
    TRY(check_counts(kernel, n, count));
    if (!args)
        return fail_null("args");
    struct argument arguments[count];
    for (size_t p = 0; p < count; p++) {
        const cudaops_parameter *parameter = &kernel->parameters[p];
        TRY(check_argument(parameter, &args[p], parameter->role == CUDAOPS_ROLE_ARRAY ? n : 1,
                           &arguments[p]));
        if (by_value && parameter->role == CUDAOPS_ROLE_SCALAR)
            arguments[p].place = PLACE_MALLOC;
    }
    struct call call = {.kernel = kernel, .n = n, .arguments = arguments, .argument_count = count};
    TRY(check_overlaps(&call));
    return call_dispatch(ctx, &call);
}

cudaops_status cudaops_run(cudaops_context *ctx, const cudaops_kernel *kernel, size_t n, size_t count,
                           const cudaops_arg args[])
{
    return run_flat(ctx, kernel, n, count, args, false);
}

static cudaops_status run_builtin(cudaops_context *ctx, enum builtin_code code, size_t n, size_t count,
                                  const cudaops_arg args[])
{
    const cudaops_kernel *kernel;
    TRY(builtin_kernel(code, &kernel));
    return run_flat(ctx, kernel, n, count, args, true);
}

cudaops_status cudaops_copy(cudaops_context *ctx, void *to, const void *from, size_t bytes)
{
    return run_builtin(ctx, BUILTIN_copy_u8, bytes, CUDAOPS_ARGS(from, to));
}

/* clang-format off */
#define UNPACK(...) __VA_ARGS__
#define ENTRY(name, t, parameters, ...) \
    cudaops_status cudaops_##name##_##t(cudaops_context *ctx, size_t n, UNPACK parameters) \
    { \
        return run_builtin(ctx, BUILTIN_##name##_##t, n, CUDAOPS_ARGS(__VA_ARGS__)); \
    }

#define ANY_ENTRIES(t, T, S) \
    ENTRY(add,    t, (const T *x, const T *y, T *out), x, y, out) \
    ENTRY(sub,    t, (const T *x, const T *y, T *out), x, y, out) \
    ENTRY(mul,    t, (const T *x, const T *y, T *out), x, y, out) \
    ENTRY(scale,  t, (T a, const T *x, T *out), &a, x, out) \
    ENTRY(axpy,   t, (T a, const T *x, T *y), &a, x, y) \
    ENTRY(fill,   t, (T value, T *out), &value, out) \
    ENTRY(iota,   t, (T start, T step, T *out), &start, &step, out) \
    ENTRY(sum,    t, (const T *x, S *out), x, out) \
    ENTRY(min,    t, (const T *x, T *out), x, out) \
    ENTRY(max,    t, (const T *x, T *out), x, out) \
    ENTRY(argmin, t, (const T *x, size_t *out), x, out) \
    ENTRY(argmax, t, (const T *x, size_t *out), x, out)

#define PRODUCT_ENTRIES(t, T, S) \
    ANY_ENTRIES(t, T, S) \
    ENTRY(sum_cubes, t, (const T *x, S *out), x, out) \
    ENTRY(dot,       t, (const T *x, const T *y, S *out), x, y, out)

#define FLOAT_ENTRIES(t, T) \
    PRODUCT_ENTRIES(t, T, T) \
    ENTRY(sin,        t, (const T *x, T *out), x, out) \
    ENTRY(accumulate, t, (const T *x, cudaops_accumulator *acc), x, acc) \
    ENTRY(accumulate_dot, t, (const T *x, const T *y, cudaops_accumulator *acc), x, y, acc) \
    cudaops_status cudaops_summarize_##t(cudaops_context *ctx, size_t n, const T *x, cudaops_summary *out) \
    { \
        return !out ? fail_null("out") : run_builtin(ctx, BUILTIN_summarize_##t, n, \
            CUDAOPS_ARGS(x, &out->sum, &out->mean, &out->variance, &out->min, &out->max)); \
    } \
    cudaops_status cudaops_accumulator_round_##t(cudaops_context *ctx, const cudaops_accumulator *acc, T *out) \
    { \
        return run_builtin(ctx, BUILTIN_round_##t, CUDAOPS_ACCUMULATOR_WORDS, CUDAOPS_ARGS((const void *)acc, out)); \
    }

FLOAT_ENTRIES(f32, float)
FLOAT_ENTRIES(f64, double)
PRODUCT_ENTRIES(i32, int32_t, int64_t)
ANY_ENTRIES(i64, int64_t, int64_t)
/* clang-format on */
