/* What is too large is refused at once: these run with little memory and processor time to spare. */
#include "harness.h"

#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { SPARE_BYTES = 256 << 20, SPARE_SECONDS = 3 };
static const size_t too_many[] = {((size_t)1 << 20 << 20) + 1, SIZE_MAX / 2, SIZE_MAX};

static void cap(int resource, rlim_t limit)
{
    struct rlimit caps;
    HOLDS(getrlimit(resource, &caps) == 0);
    caps.rlim_cur = limit;
    HOLDS(setrlimit(resource, &caps) == 0);
}

static void impose_caps(void)
{
    char line[256];
    rlim_t kilobytes = 0;
    on_gpu(); /* starts CUDA, if the context will */
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        kilobytes = strncmp(line, "VmData:", 7) == 0 ? strtoull(line + 7, nullptr, 10) : kilobytes;
    HOLDS(kilobytes && fclose(status) == 0);
    cap(RLIMIT_DATA, kilobytes * 1024 + SPARE_BYTES);
    cap(RLIMIT_CPU, (rlim_t)(clock() / CLOCKS_PER_SEC) + SPARE_SECONDS);
}

TEST(oversized_counts, ON_ALL)
{
    float *x = ON_DEVICE(float, 4, nullptr), total = 7;
    impose_caps();
    for (size_t k = 0; k < COUNT_OF(too_many); k++) {
        INVALID(cudaops_sum(ctx, too_many[k], x, &total), "limit");
        INVALID(cudaops_copy(ctx, &total, x, too_many[k]), "limit");
        INVALID(cudaops_run(ctx, builtin("sum_f32"), 4, too_many[k], (cudaops_arg[1]){}), "count");
        INVALID(cudaops_run_segments(ctx, builtin("sum_f32"), 0, too_many[k], CUDAOPS_ARG(nullptr),
                                     CUDAOPS_ARGS(x, &total)),
                "limit");
        for (int kind = 0; kind < MEMORY_MALLOC; kind++)
            HOLDS(!cudaops_alloc(ctx, (cudaops_memory)kind, too_many[k], 8) &&
                  strstr(cudaops_last_error(), "ask for less"));
    }
    INVALID(cudaops_fanout(ctx, SIZE_MAX, 0, never_runs, nullptr), "limit");
    if (on_gpu())
        INVALID(cudaops_sum(ctx, too_many[0] - 1, x, &total), "allocation ends");
    SAME(total, 7);
    OK(cudaops_sum(ctx, 4, x, &total));
    SAME(total, 0);
}

TEST(oversized_batches, ON_ALL)
{
    enum { TASKS = 200000 };
    size_t *lengths = ON_HOST(size_t, TASKS);
    cudaops_arg *args = ON_HOST(cudaops_arg, 2UL * TASKS);
    float x[4] = {}, value = 1;
    for (size_t task = 0; task < TASKS; task++) {
        lengths[task] = too_many[0] / (TASKS - 1);
        args[2 * task] = CUDAOPS_ARG(&value);
        args[2 * task + 1] = CUDAOPS_ARG(x);
    }
    impose_caps();
    for (size_t k = 0; k < COUNT_OF(too_many); k++) {
        INVALID(cudaops_run_batch(ctx, builtin("fill_f32"), too_many[k], lengths, 2, args), "limit");
        INVALID(cudaops_run_batch(ctx, builtin("fill_f32"), 1, &too_many[k], 2, args), "limit");
    }
    INVALID(cudaops_run_batch(ctx, builtin("fill_f32"), TASKS, lengths, 2, args), "limit");
    /* Within the limit, but comparing each pair of them would take minutes. */
    INVALID(cudaops_run_batch(ctx, builtin("fill_f32"), TASKS / 2, lengths, 2, args), "overlaps");
    SAME(x[0], 0);
}

TEST(oversized_kernels, ON_CPU)
{
    static const char *const bodies[][2] = {{"x = x", " + %d"},
                                            {"x = ", "(%d + "},
                                            {"x = ", "x ? %d : "},
                                            {"", "int a%d = 1;"},
                                            {"x = ", "pow(%d, "}};
    cudaops_kernel *kernel = nullptr;
    impose_caps();
    /* Within the limit on text, and then far beyond it. */
    for (int times = 60000; times <= 600000; times *= 10) {
        for (size_t k = 0; k < COUNT_OF(bodies); k++)
            GIVES(cudaops_compile("float x[]", repeated(bodies[k][0], bodies[k][1], times, ""), &kernel),
                  CUDAOPS_ERROR_COMPILE, "limit");
        GIVES(cudaops_compile(repeated("float x[]", ", float a%d", times, ""), "x = 1", &kernel),
              CUDAOPS_ERROR_COMPILE, "limit");
    }
    HOLDS(!kernel);
}
