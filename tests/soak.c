/* Mixed calls from 32 threads keep giving right answers, and keep no more memory as time goes on. */
#include "harness.h"
#ifdef WITH_CUDA_RUNTIME
#include "with_cuda.h"
#endif

#include <malloc.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 32, PHASES = 6, LONGEST = 150000, ROWS = 8, KERNELS = 3 };

struct worker {
    pthread_t thread;
    uint64_t state;
    unsigned long rounds;
    double deadline;
};

/* x holds first, first + 1, and so on. */
struct round {
    cudaops_context *on;
    size_t n;
    double first, *x, *results;
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double sum_of(const struct round *round, size_t start, size_t count)
{
    return (double)count * (round->first + (double)start + ((double)count - 1) / 2);
}

static double result_of(const struct round *round, size_t index)
{
    double value;
    OK(cudaops_copy(round->on, &value, round->results + index, sizeof value));
    return value;
}

static void builtins(const struct round *round)
{
    cudaops_summary summary;
    size_t place;
    OK(cudaops_add(round->on, round->n, round->x, round->x, round->x));
    OK(cudaops_sum(round->on, round->n, round->x, round->results));
    OK(cudaops_argmax(round->on, round->n, round->x, &place));
    OK(cudaops_summarize(round->on, round->n, round->x, &summary));
    SAME(result_of(round, 0), 2 * sum_of(round, 0, round->n));
    HOLDS(place == round->n - 1 && summary.min == 2 * round->first && summary.sum == result_of(round, 0));
}

static void a_new_kernel(const struct round *round)
{
    char body[32];
    cudaops_kernel *kernel;
    const size_t factor = 2 + round->n % KERNELS;
    snprintf(body, sizeof body, "out = sum(%zu * x)", factor);
    OK(cudaops_compile("const double x[], double *out", body, &kernel));
    OK(cudaops_run(round->on, kernel, round->n, CUDAOPS_ARGS(round->x, round->results)));
    cudaops_kernel_free(kernel);
    SAME(result_of(round, 0), (double)factor * sum_of(round, 0, round->n));
}

static void rows(const struct round *round)
{
    const size_t length = round->n / ROWS, lengths[] = {length, round->n};
    const cudaops_arg args[] = {CUDAOPS_ARG(round->x), CUDAOPS_ARG(round->results + 1), CUDAOPS_ARG(round->x),
                                CUDAOPS_ARG(round->results)};
    OK(cudaops_run_segments(round->on, builtin("sum_f64"), length * ROWS, ROWS, CUDAOPS_ARG(nullptr),
                            CUDAOPS_ARGS(round->x, round->results)));
    OK(cudaops_run_batch(round->on, builtin("sum_f64"), 2, lengths, 2, args));
    SAME(result_of(round, ROWS - 1), sum_of(round, (ROWS - 1) * length, length));
    SAME(result_of(round, 0), sum_of(round, 0, round->n));
}

static cudaops_status sum_task(cudaops_context *stream, size_t index, void *data)
{
    const struct round *round = data;
    return cudaops_sum(stream, round->n - index, round->x + index, round->results + index);
}

static void fan_out(const struct round *round)
{
    OK(cudaops_fanout(round->on, ROWS, 3, sum_task, (void *)round));
    SAME(result_of(round, ROWS - 1), sum_of(round, ROWS - 1, round->n - (ROWS - 1)));
}

static void mistakes(const struct round *round)
{
    cudaops_timer *timer;
    OK(cudaops_timer_start(round->on, &timer));
    INVALID(cudaops_add(round->on, round->n - 1, round->x, round->x, round->x + 1), "overlaps");
    GIVES(cudaops_sum(round->on, 2, ((const int64_t[]){INT64_MAX, 1}), &(int64_t){}),
          CUDAOPS_ERROR_ARITHMETIC, "overflow");
    GIVES(cudaops_compile("float x[]", "x = y", &(cudaops_kernel *){nullptr}), CUDAOPS_ERROR_COMPILE,
          "unknown");
    OK(cudaops_timer_stop(timer, nullptr));
}

static void run_round(uint64_t *state, double *const lasting[])
{
    static void (*const kinds[])(const struct round *) = {builtins, a_new_kernel, rows, fan_out, mistakes};
    const size_t memory = random_below(state, MEMORY_KINDS);
    struct round round = {ctx, ROWS + random_below(state, LONGEST >> random_below(state, 10)),
                          (double)(1 + random_below(state, 1000)), lasting[memory], nullptr};
    if (random_below(state, 2))
        OK(cudaops_stream_acquire(ctx, &round.on));
    HOLDS(round.results = cudaops_alloc(round.on, CUDAOPS_MEMORY_DEVICE, ROWS, sizeof(double)));
    OK(cudaops_iota(round.on, round.n, round.first, 1.0, round.x));
    kinds[random_below(state, COUNT_OF(kinds))](&round);
    OK(cudaops_free(round.on, round.results));
    if (round.on != ctx)
        OK(cudaops_close(round.on));
}

static void *work(void *data)
{
    struct worker *worker = data;
    double *lasting[MEMORY_KINDS];
    for (int memory = 0; memory < MEMORY_KINDS; memory++)
        HOLDS(lasting[memory] = memory_allocate(ctx, memory, (LONGEST + ROWS) * sizeof(double)));
    do
        run_round(&worker->state, lasting);
    while (++worker->rounds % 16 || seconds_now() < worker->deadline);
    for (int memory = 0; memory < MEMORY_KINDS; memory++)
        memory_free(ctx, memory, lasting[memory]);
    return nullptr;
}

/* In KiB. Pinned memory is resident, but not the heap's. */
struct usage {
    long heap, resident, device;
};

static struct usage usage_now(void)
{
    char line[128] = "";
    malloc_trim(0);
    FILE *file = fopen("/proc/self/statm", "r");
    HOLDS(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    struct usage usage = {(long)((mallinfo2().uordblks + mallinfo2().hblkhd) >> 10),
                          strtol(strchr(line, ' '), nullptr, 10) * (sysconf(_SC_PAGESIZE) >> 10), 0};
#ifdef WITH_CUDA_RUNTIME
    size_t available = 0, total = 0;
    if (strcmp(device, "cuda") == 0)
        CUDA(cudaMemGetInfo(&available, &total));
    usage.device = (long)((total - available) >> 10);
#endif
    return usage;
}

TEST(thirty_two_threads_of_mixed_calls, ON_FAST)
{
    const char *asked = getenv("CUDAOPS_TEST_SOAK");
    const double seconds = asked ? (double)strtol(asked, nullptr, 10) : 3;
    struct worker workers[THREADS] = {};
    [[maybe_unused]] struct usage halfway = {}, last = {};
    for (int phase = 1; phase <= PHASES; phase++) {
        unsigned long rounds = 0;
        for (int t = 0; t < THREADS; t++) {
            workers[t].state = (uint64_t)phase * THREADS + (uint64_t)t;
            workers[t].deadline = seconds_now() + seconds / PHASES;
            HOLDS(pthread_create(&workers[t].thread, nullptr, work, &workers[t]) == 0);
        }
        for (int t = 0; t < THREADS; t++) {
            HOLDS(pthread_join(workers[t].thread, nullptr) == 0);
            rounds += workers[t].rounds;
        }
        last = usage_now();
        halfway = phase == PHASES / 2 ? last : halfway;
        printf("# after %lu rounds: heap %ld, resident %ld, device %ld KiB\n", rounds, last.heap,
               last.resident, last.device);
    }
#ifndef __SANITIZE_ADDRESS__ /* which keeps freed memory, and looks for leaks itself */
    /* The pool of slots follows the most that were ever busy at once, which may still rise by a few. */
    HOLDS(last.heap - halfway.heap < (on_gpu() ? 4096 : 512));
    HOLDS(last.resident - halfway.resident < 64 << 10 && last.device - halfway.device < 128 << 10);
#endif
}
