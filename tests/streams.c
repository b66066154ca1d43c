/* Stream contexts, launch shapes, timers, fan-out and threads. */
#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

TEST(queued_calls_pass_scalars_and_results_in_order, ON_ALL)
{
    enum { N = 100000 };
    cudaops_context *stream = new_stream();
    int64_t *x = cudaops_alloc(stream, CUDAOPS_MEMORY_DEVICE, N, sizeof *x),
            *factor = ON_DEVICE(int64_t, 1, nullptr);
    int64_t *totals = memory_of(CUDAOPS_MEMORY_PINNED, 2 * sizeof *totals, nullptr), on_stack = 1;
    OK(cudaops_run(stream, builtin("fill_i64"), N, CUDAOPS_ARGS(&on_stack, x)));
    on_stack = 99; /* it was copied */
    OK(cudaops_sum(stream, N, x, factor));
    OK(cudaops_run(stream, builtin("scale_i64"), N, CUDAOPS_ARGS(factor, x, x)));
    OK(cudaops_sum(stream, N, x, &totals[0]));
    OK(cudaops_run(stream, builtin("fill_i64"), N, CUDAOPS_ARGS(&totals[0], x)));
    OK(cudaops_max(stream, N, x, &totals[1]));
    OK(cudaops_sum(stream, 2, x, &on_stack)); /* a result on the stack blocks */
    HOLDS(on_stack == (int64_t)2 * N * N);
    OK(cudaops_free(stream, x));
    OK(cudaops_wait(stream));
    HOLDS(totals[0] == (int64_t)N * N && totals[1] == totals[0]);
}

TEST(wait_gives_the_first_queued_fault_once, ON_ALL)
{
    cudaops_context *stream = new_stream(), *other;
    int32_t *x = ON_DEVICE(int32_t, 2, ((const int32_t[]){INT32_MAX, 1})),
            *out = ON_DEVICE(int32_t, 2, nullptr), least;
    OK(cudaops_add(stream, 2, x, x, out));
    OK(cudaops_min(stream, 0, x, out));
    OK(cudaops_min(stream, 2, x, &least)); /* a blocking call has its own status */
    GIVES(cudaops_min(stream, 0, x, &least), CUDAOPS_ERROR_EMPTY, "no elements");
    GIVES(cudaops_wait(stream), CUDAOPS_ERROR_ARITHMETIC, "overflow");
    OK(cudaops_wait(stream));

    OK(cudaops_stream_acquire(stream, &other));
    OK(cudaops_min(other, 0, x, out));
    OK(cudaops_wait(stream));
    GIVES(cudaops_close(other), CUDAOPS_ERROR_EMPTY, "no elements");
    OK(cudaops_wait(new_stream())); /* the same stream, reset */
}

TEST(the_pool_grows_and_reuses, ON_FAST)
{
    enum { STREAMS = 100 };
    cudaops_context *streams[STREAMS];
    void *natives[STREAMS];
    for (int round = 0; round < 2; round++) {
        for (int s = 0; s < STREAMS; s++) {
            OK(cudaops_stream_acquire(ctx, &streams[s]));
            void *native = cudaops_stream_native(streams[s]);
            HOLDS(!native == !on_gpu() && (round == 0 || native == natives[s]));
            natives[s] = native;
            for (int earlier = 0; earlier < s && native; earlier++)
                HOLDS(natives[earlier] != native);
        }
        for (int s = STREAMS - 1; s >= 0; s--)
            OK(cudaops_close(streams[s]));
    }
    INVALID(cudaops_stream_acquire(ctx, nullptr), "out");
}

TEST(the_cpu_wraps_no_cuda_stream, ON_CPU)
{
    cudaops_context *stream;
    GIVES(cudaops_stream_wrap(ctx, &stream, &stream), CUDAOPS_ERROR_UNSUPPORTED, "CPU");
    OK(cudaops_stream_wrap(ctx, nullptr, &stream));
    GIVES(cudaops_span_start(stream), CUDAOPS_ERROR_UNSUPPORTED, "CPU");
    OK(cudaops_close(stream));
}

TEST(shapes_beyond_the_limits_are_refused, ON_ALL)
{
    cudaops_context *stream = new_stream();
    INVALID(cudaops_set_launch(stream, CUDAOPS_STRATEGY_SHARED_TREE, 1, 1025), "1024");
    INVALID(cudaops_set_launch(stream, CUDAOPS_STRATEGY_GRID_STRIDE, 1, 0), "1024");
    INVALID(cudaops_set_launch(stream, CUDAOPS_STRATEGY_CHUNKED, 1U << 31, 1), "2147483647");
    INVALID(cudaops_set_launch(stream, (cudaops_strategy)42, 1, 1), "strategy");
    INVALID(cudaops_set_launch(ctx, CUDAOPS_STRATEGY_SERIAL, 1, 1), "cudaops_stream_acquire");
    INVALID(cudaops_span_stop(stream, nullptr), "seconds");

    /* A strategy leaves alone the calls that it is not for. */
    double *x = ON_DEVICE(double, 100, nullptr), total, most;
    OK(cudaops_set_launch(stream, CUDAOPS_STRATEGY_WARP_SHUFFLE, 70000, 3));
    OK(cudaops_iota(stream, 100, 1.0, 1.0, x));
    OK(cudaops_max(stream, 100, x, &most));
    OK(cudaops_sum(stream, 100, x, &total));
    HOLDS(most == 100 && total == 5050);
}

TEST(timers_and_spans_cover_the_work, ON_FAST)
{
    enum { N = 1 << 16 };
    cudaops_context *contexts[] = {ctx, new_stream()};
    float *x = ON_DEVICE(float, N + 1, nullptr);
    for (int c = 0; c < 2; c++) {
        cudaops_timer *timer;
        double seconds = -1, span = -1;
        bool spans = c == 1 && on_gpu();
        OK(cudaops_timer_start(contexts[c], &timer));
        if (spans) {
            INVALID(cudaops_span_stop(contexts[c], &span), "cudaops_span_start");
            OK(cudaops_span_start(contexts[c]));
        }
        OK(cudaops_sum(contexts[c], N, x, x + N));
        if (spans)
            OK(cudaops_span_stop(contexts[c], &span));
        usleep(2000);
        OK(cudaops_timer_stop(timer, &seconds));
        HOLDS(seconds > 0 && (spans ? span > 0 && span < seconds : seconds >= 0.002));
    }
    INVALID(cudaops_timer_start(ctx, nullptr), "out");
    INVALID(cudaops_timer_stop(nullptr, nullptr), "timer");
}

/* ---- Fan-out ---- */

enum { TASKS = 200, WIDTH = 10 };

static cudaops_status sum_to_index(cudaops_context *stream, size_t index, void *totals)
{
    int64_t *x = cudaops_alloc(stream, CUDAOPS_MEMORY_DEVICE, index, sizeof *x);
    OK(cudaops_iota(stream, index, 1, 1, x));
    OK(cudaops_sum(stream, index, x, (int64_t *)totals + index)); /* still queued on return */
    return cudaops_free(stream, x);
}

TEST(fanout_finishes_every_task, ON_ALL)
{
    const unsigned widths[] = {0, 1, 7};
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        int64_t *totals = memory_of(CUDAOPS_MEMORY_PINNED, TASKS * sizeof *totals, nullptr);
        OK(cudaops_fanout(ctx, TASKS, widths[w], sum_to_index, totals));
        for (int64_t t = 0; t < TASKS; t++)
            HOLDS(totals[t] == t * (t + 1) / 2);
    }
    OK(cudaops_fanout(ctx, 0, 4, sum_to_index, nullptr));
    INVALID(cudaops_fanout(ctx, 1, 1, nullptr, nullptr), "task");
    INVALID(cudaops_fanout(ctx, SIZE_MAX, 1, sum_to_index, nullptr), "limit");
}

static pthread_barrier_t barrier;

static cudaops_status meet_the_others(cudaops_context *stream, size_t index, void *streams)
{
    ((cudaops_context **)streams)[index] = stream;
    pthread_barrier_wait(&barrier);
    INVALID(cudaops_close(stream), "cudaops_fanout");
    return CUDAOPS_OK;
}

TEST(fanout_has_the_threads_asked_for_and_a_stream_each, ON_FAST)
{
    cudaops_context *streams[WIDTH];
    pthread_barrier_init(&barrier, nullptr, WIDTH);
    for (int round = 0; round < 3; round++) {
        OK(cudaops_fanout(ctx, WIDTH, WIDTH, meet_the_others, streams));
        for (int a = 0; a < WIDTH; a++)
            for (int b = 0; b < a; b++)
                HOLDS(streams[a] != streams[b]);
    }
}

static cudaops_status fan_out_again(cudaops_context *stream, size_t index, void *totals)
{
    return cudaops_fanout(stream, WIDTH, 4, sum_to_index, (int64_t *)totals + index * WIDTH);
}

TEST(fanout_nests, ON_FAST)
{
    int64_t *totals = memory_of(CUDAOPS_MEMORY_PINNED, TASKS * sizeof *totals, nullptr);
    OK(cudaops_fanout(ctx, TASKS / WIDTH, 4, fan_out_again, totals));
    for (int64_t t = 0; t < TASKS; t++)
        HOLDS(totals[t] == t % WIDTH * (t % WIDTH + 1) / 2);
}

struct failing {
    size_t queued, refused, silent; /* the tasks that fail in each way */
    int32_t *x;
    atomic_int ran;
};

static cudaops_status fail_some(cudaops_context *stream, size_t index, void *user)
{
    struct failing *plan = user;
    plan->ran++;
    if (index == plan->queued)
        return cudaops_add(stream, 1, plan->x, plan->x, plan->x + 1);
    if (index == plan->refused)
        return cudaops_fill_i32(stream, 1, 0, nullptr);
    INVALID(cudaops_fill_i32(stream, 1, 0, nullptr), ""); /* a failure that the task gets over */
    return index == plan->silent ? CUDAOPS_ERROR_UNSUPPORTED : CUDAOPS_OK;
}

TEST(fanout_reports_the_lowest_index_that_failed, ON_ALL)
{
    int32_t *x = ON_DEVICE(int32_t, 2, ((const int32_t[]){INT32_MAX, 0}));
    struct failing plans[] = {{30, 31, 32, x, 0}, {150, 5, 199, x, 0}, {9, 8, 7, x, 0}};
    GIVES(cudaops_fanout(ctx, TASKS, 4, fail_some, &plans[0]), CUDAOPS_ERROR_ARITHMETIC, "overflow");
    INVALID(cudaops_fanout(ctx, TASKS, 4, fail_some, &plans[1]), "out is NULL");
    GIVES(cudaops_fanout(ctx, TASKS, 4, fail_some, &plans[2]), CUDAOPS_ERROR_UNSUPPORTED, "task 7");
    HOLDS(plans[0].ran == TASKS && plans[1].ran == TASKS && plans[2].ran == TASKS);
}

/* ---- The caller's own threads ---- */

static const cudaops_kernel *shared_kernel;

static void *hammer(void *seed)
{
    enum { LONGEST = 300000 };
    uint64_t state = *(uint64_t *)seed;
    int kind = state % 4 ? CUDAOPS_MEMORY_DEVICE : MEMORY_MALLOC;
    double *x = memory_allocate(ctx, kind, LONGEST * sizeof *x), total;
    for (int round = 0; round < 20; round++) {
        size_t n = 1 + random_below(&state, round % 5 ? 9000 : LONGEST), place;
        double step = (double)random_below(&state, 1000) + 1;
        OK(cudaops_iota(ctx, n, step, step, x));
        OK(round % 2 ? cudaops_sum(ctx, n, x, &total)
                     : cudaops_run(ctx, shared_kernel, n, CUDAOPS_ARGS(x, &total)));
        OK(cudaops_argmax(ctx, n, x, &place));
        HOLDS(total == step * (double)n * (double)(n + 1) / 2 && place == n - 1);
    }
    memory_free(ctx, kind, x);
    return nullptr;
}

TEST(sixty_four_threads_share_a_context, ON_FAST | ON_AUTO)
{
    enum { THREADS = 64 };
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    shared_kernel = compiled("const double x[], double *total", "total = sum(fabs(x))");
    for (int t = 0; t < THREADS; t++) {
        seeds[t] = (uint64_t)t;
        HOLDS(pthread_create(&threads[t], nullptr, hammer, &seeds[t]) == 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], nullptr);
}

/* A mailbox's tags have 16 bits. */
TEST(old_results_never_pass_for_new_ones, ON_CUDA)
{
    enum { N = 10000, TAGS = 65535 };
    double *x = ON_DEVICE(double, N, nullptr), total, least;
    for (int round = 1; round <= 2; round++) {
        OK(cudaops_fill(ctx, N, round, x));
        OK(cudaops_sum(ctx, N, x, &total));
        OK(cudaops_min(ctx, N, x, &least));
        HOLDS(total == round * N && least == round);
        for (int call = 3; call < TAGS && round == 1; call++)
            OK(cudaops_fill(ctx, 1, 0.0, x));
    }
}

TEST(a_stream_frees_another_devices_memory_after_its_own_work, ON_FAST)
{
    cudaops_context *cpu, *stream = new_stream();
    float *total = memory_of(CUDAOPS_MEMORY_PINNED, sizeof *total, nullptr),
          *x = ON_DEVICE(float, 1 << 20, nullptr);
    OK(cudaops_open("cpu", &cpu));
    void *other = cudaops_alloc(cpu, CUDAOPS_MEMORY_DEVICE, 1, 1);
    OK(cudaops_fill(stream, 1 << 20, 1.0F, x));
    OK(cudaops_sum(stream, 1 << 20, x, total));
    OK(cudaops_free(stream, other));
    SAME(*total, 1 << 20);
    OK(cudaops_close(cpu));
}
