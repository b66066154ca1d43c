/* The library as a guest in someone's process: floating-point modes, signals, fork and exit. */
#include "harness.h"

#include <fenv.h>
#include <float.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { N = 1 << 19 }; /* enough for the worker threads */

struct outcome {
    float x[N], y[N], dot, least;
    cudaops_summary summary;
    double literal;
};

static void compute(const float *input, struct outcome *out)
{
    OK(cudaops_scale(ctx, N, 1.1F, input, out->x));
    OK(cudaops_iota(ctx, N, 0.0F, 0.1F, out->y));
    OK(cudaops_dot(ctx, N, out->x, out->y, &out->dot));
    OK(cudaops_min(ctx, N, out->x, &out->least));
    OK(cudaops_summarize(ctx, N, input, &out->summary));
    if (strcmp(device, "reference") != 0)
        OK(cudaops_run(ctx, compiled("double x[]", "x = 0.1 + 0.3f / 7 + (0.0 / 0 != 0)"), 1,
                       CUDAOPS_ARGS(&out->literal)));
}

TEST(checking_an_integer_product_sets_no_floating_point_flag, ON_CPU)
{
    int32_t narrow = 46339;
    int64_t wide = 3037000499;
    feclearexcept(FE_ALL_EXCEPT);
    OK(cudaops_mul(ctx, 1, &narrow, &narrow, &narrow));
    OK(cudaops_mul(ctx, 1, &wide, &wide, &wide));
    HOLDS(!fetestexcept(FE_ALL_EXCEPT));
}

TEST(results_ignore_the_callers_floating_point_mode, ON_ALL)
{
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    struct outcome *found = ON_HOST(struct outcome, COUNT_OF(modes)), *expected = ON_HOST(struct outcome, 1);
    float *input = ON_HOST(float, N);
    for (int i = 0; i < N; i++)
        input[i] = (float)(i + 1) * FLT_TRUE_MIN;

    /* The odd modes come first, so that the worker threads are made under them. */
    for (size_t m = 0; m < COUNT_OF(modes); m++) {
        feclearexcept(FE_ALL_EXCEPT);
        fesetround(modes[m]);
#ifdef __x86_64__
        _mm_setcsr((_mm_getcsr() | 0x8040) &
                   ~(unsigned)(_MM_MASK_INVALID | _MM_MASK_UNDERFLOW)); /* flush to zero, and trap */
        unsigned before = _mm_getcsr();
        compute(input, &found[m]);
        HOLDS(_mm_getcsr() == before);
#else
        compute(input, &found[m]);
#endif
        HOLDS(fegetround() == modes[m] && !fetestexcept(FE_ALL_EXCEPT));
        fesetenv(FE_DFL_ENV);
    }
    compute(input, expected);
    HOLDS(expected->least == FLT_TRUE_MIN && expected->summary.min == FLT_TRUE_MIN);
    for (size_t m = 0; m < COUNT_OF(modes); m++)
        HOLDS(memcmp((char *)&found[m], (char *)expected, sizeof *expected) == 0);
}

static void check_sum(cudaops_context *context, const double *x)
{
    double total;
    OK(cudaops_sum(context, N, x, &total));
    HOLDS(total == N);
}

static double *ones(int kind)
{
    double *x = memory_of(kind, N * sizeof *x, nullptr);
    OK(cudaops_fill(ctx, N, 1.0, x));
    return x;
}

TEST(signals_stay_the_programs, ON_CPU)
{
    sigset_t blocked, after;
    check_sum(ctx, ones(MEMORY_MALLOC));
    HOLDS(pthread_sigmask(SIG_SETMASK, nullptr, &after) == 0 && !sigismember(&after, SIGUSR1));
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    kill(getpid(), SIGUSR1); /* a worker that took it would end the process */
    usleep(10000);
    HOLDS(sigtimedwait(&blocked, nullptr, &(struct timespec){}) == SIGUSR1);
}

static double *inherited, *inherited_on_device;
static bool parent_had_gpu;

static void compute_in_child(void)
{
    double total;
    check_sum(nullptr, inherited);
    check_sum(nullptr, memory_of(MEMORY_MALLOC, N * sizeof total, inherited));
    if (parent_had_gpu)
        GIVES(cudaops_sum(ctx, N, inherited_on_device, &total), CUDAOPS_ERROR_NO_DEVICE, "forked");
    else
        check_sum(ctx, inherited_on_device);
    if (strcmp(device, "cuda") == 0)
        GIVES(cudaops_sum(ctx, N, inherited, &total), CUDAOPS_ERROR_NO_DEVICE, "forked");
    else
        OK(cudaops_sin(ctx, N, inherited, inherited));
    _exit(EXIT_SUCCESS); /* as cudaops(7) asks */
}

TEST(a_forked_child_gets_an_answer_or_a_status, ON_FAST | ON_AUTO)
{
#ifdef __SANITIZE_THREAD__
    skip("ThreadSanitizer cannot follow threads across a fork");
#endif
    inherited = ones(MEMORY_MALLOC);
    inherited_on_device = ones(CUDAOPS_MEMORY_DEVICE);
    parent_had_gpu = on_gpu();
    check_sum(ctx, inherited);
    int status = child_status(start_child(compute_in_child));
    EXPECT(status == 0, "the child's status is %#x", status);
    check_sum(ctx, inherited_on_device);
}

static cudaops_context *left_open;
static double *left_allocated;

static void clean_up_at_exit(void)
{
    cudaops_free(left_open, left_allocated);
    cudaops_close(left_open);
}

static void exit_with_live_contexts(void)
{
    static cudaops_context *never_closed;
    atexit(clean_up_at_exit); /* before CUDA's own handlers, so it runs after them */
    OK(cudaops_stream_acquire(nullptr, &left_open));
    OK(cudaops_stream_acquire(nullptr, &never_closed));
    left_allocated = cudaops_alloc(nullptr, CUDAOPS_MEMORY_DEVICE, N, sizeof(double));
    OK(cudaops_fill(never_closed, N, 1.0, left_allocated));
    check_sum(never_closed, left_allocated);
    OK(cudaops_fill(left_open, N, 2.0, left_allocated));
}

static void run_exiting_child(void)
{
    HOLDS(child_status(start_child(exit_with_live_contexts)) == 0);
}

TEST(exit_is_clean_and_silent, ON_NONE)
{
    const char *printed = stderr_of(run_exiting_child);
    EXPECT(!*printed, "it printed %s", printed);
}

TEST(warm_calls_keep_no_memory, ON_FAST)
{
    double *x = ones(CUDAOPS_MEMORY_DEVICE), total;
    size_t before = 0;
    for (int call = -100; call < 1000; call++) {
        before = call == 0 ? mallinfo2().uordblks : before;
        OK(cudaops_dot(ctx, 1000, x, x, &total));
        OK(cudaops_scale(ctx, 1000, 1.0, x, x));
    }
    HOLDS(mallinfo2().uordblks <= before);
}
