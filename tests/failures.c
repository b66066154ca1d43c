/* Whatever fails beneath it, a call gives a status or the right answer, leaks nothing, and works when
 * repeated. */
#include "injection.h"

/* LONG is enough for several threads, and for several pieces of staging. */
enum { SHORT = 5000, LONG = 200000, ROWS = 1000, TASKS = 4, HUGE_TASK = 1 << 23 };

static cudaops_kernel *kernel;

static double triangle(size_t n)
{
    return (double)n * (double)(n + 1) / 2;
}

static cudaops_status allocate(cudaops_context *on, int kind, size_t count, double **out)
{
    return (*out = cudaops_alloc(on, (cudaops_memory)kind, count, sizeof **out)) ? CUDAOPS_OK
                                                                                 : CUDAOPS_ERROR_NO_MEMORY;
}

static void expect_at(cudaops_context *on, double *result, double expected)
{
    double found;
    PERSISTS(cudaops_wait(on));
    OK(cudaops_copy(ctx, &found, result, sizeof found));
    SAME(found, expected);
    OK(cudaops_fill(ctx, 1, -1.0, result));
}

/* Each takes x as 1, 2, 3 and so on. */
static void flat_calls(cudaops_context *on, size_t n, double *x, double *results)
{
    double total = 0, last = 0;
    PERSISTS(cudaops_iota(on, n, 1.0, 1.0, x));
    PERSISTS(cudaops_sum(on, n, x, &total));
    PERSISTS(cudaops_copy(on, &last, x + n - 1, sizeof last));
    HOLDS(total == triangle(n) && last == (double)n);
    PERSISTS(cudaops_copy(on, results, x + 1, sizeof last));
    expect_at(on, results, 2);
    PERSISTS(cudaops_run(on, kernel, n, CUDAOPS_ARGS(&(double){2}, x, results)));
    expect_at(on, results, 3 * triangle(n));
}

static void calls_of_rows(cudaops_context *on, double *x, double *results, int32_t *offsets)
{
    PERSISTS(cudaops_iota(on, ROWS + 1, 0, 2, offsets));
    PERSISTS(cudaops_run_segments(on, builtin("sum_f64"), SHORT, ROWS, CUDAOPS_ARG(offsets),
                                  CUDAOPS_ARGS(x, results)));
    expect_at(on, results + ROWS - 1, 4 * ROWS - 1);

    /* The results are out of order, and too far apart for the quick proofs that they do not overlap. */
    double apart = 0;
    const size_t lengths[] = {3, SHORT, 10};
    const cudaops_arg args[] = {CUDAOPS_ARG(x),       CUDAOPS_ARG(results + 9), CUDAOPS_ARG(x),
                                CUDAOPS_ARG(results), CUDAOPS_ARG(x),           CUDAOPS_ARG(&apart)};
    for (size_t tasks = 2; tasks <= 3; tasks++) {
        PERSISTS(cudaops_run_batch(on, builtin("sum_f64"), tasks, lengths, 2, args));
        expect_at(on, results, triangle(SHORT));
    }
    SAME(apart, 55);
}

static void calls_on(cudaops_context *on, int kind)
{
    double *x, *results, *offsets, *host = ON_HOST(double, LONG);
    PERSISTS(allocate(on, kind, LONG, &x));
    PERSISTS(allocate(on, kind, ROWS, &results));
    PERSISTS(allocate(on, kind, ROWS, &offsets));
    flat_calls(on, LONG, x, results);
    calls_of_rows(on, x, results, (int32_t *)offsets);
    flat_calls(on, SHORT, host, results);
    flat_calls(on, LONG, host, results);
    calls_of_rows(on, host, results, (int32_t *)offsets);
    PERSISTS(cudaops_free(on, offsets));
    PERSISTS(cudaops_free(on, results));
    PERSISTS(cudaops_free(on, x));
}

static void a_huge_task(void)
{
    double *x, *sums;
    PERSISTS(allocate(ctx, CUDAOPS_MEMORY_DEVICE, HUGE_TASK, &x));
    PERSISTS(allocate(ctx, CUDAOPS_MEMORY_DEVICE, 2, &sums));
    OK(cudaops_iota(ctx, HUGE_TASK, 1.0, 1.0, x));
    const cudaops_arg args[] = {CUDAOPS_ARG(x), CUDAOPS_ARG(sums), CUDAOPS_ARG(x), CUDAOPS_ARG(sums + 1)};
    PERSISTS(cudaops_run_batch(ctx, builtin("sum_f64"), 2, (const size_t[]){4, HUGE_TASK}, 2, args));
    expect_at(ctx, sums, 10);
    expect_at(ctx, sums + 1, triangle(HUGE_TASK));
    PERSISTS(cudaops_free(ctx, sums));
    PERSISTS(cudaops_free(ctx, x));
}

/* Stopping a timer and closing a stream release them even in failure, so each is repeated with its start. */
static cudaops_status time_a_call(cudaops_context *on)
{
    cudaops_timer *timer;
    cudaops_status status = cudaops_timer_start(on, &timer);
    return status != CUDAOPS_OK ? status : cudaops_timer_stop(timer, &(double){});
}

static cudaops_status use_a_stream(void)
{
    cudaops_context *stream;
    cudaops_status status = cudaops_stream_acquire(ctx, &stream);
    if (status != CUDAOPS_OK)
        return status;
    cudaops_stream_native(stream);
    return cudaops_close(stream);
}

static cudaops_status sum_task(cudaops_context *stream, size_t index, void *sums)
{
    return cudaops_sum(stream, 2, ((const double[]){(double)index, 1}), (double *)sums + index);
}

void use_everything(void)
{
    cudaops_context *stream;
    const cudaops_kernel *known;
    double sums[TASKS] = {};
    PERSISTS(cudaops_open(device, &ctx));
    PERSISTS(cudaops_device_at(0, &(cudaops_device){}));
    PERSISTS(cudaops_builtin("sum_f64", &known));
    PERSISTS(cudaops_compile("double a, const double x[], double *out",
                             "double y = a * x; out = sum(1.5 * y)", &kernel));
    PERSISTS(cudaops_stream_acquire(ctx, &stream));
    PERSISTS(cudaops_fill(ctx, 1, 0.0, sums));
    for (int kind = 0; kind < (on_gpu() ? MEMORY_MALLOC : 1); kind++) {
        calls_on(ctx, kind);
        calls_on(stream, kind);
    }
    if (on_gpu())
        a_huge_task();
    PERSISTS(time_a_call(stream));
    PERSISTS(use_a_stream());
    PERSISTS(cudaops_fanout(ctx, TASKS, TASKS, sum_task, sums));
    for (int task = 0; task < TASKS; task++)
        SAME(sums[task], task + 1);
    OK(cudaops_close(stream));
    cudaops_kernel_free(kernel);
}

TEST(each_host_allocation_and_thread_fails_in_turn, ON_NONE)
{
    device = "cpu";
    survives_failures(use_everything);
}
