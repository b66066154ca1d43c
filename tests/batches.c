/* What is particular to batches: bad tasks, kinds of memory that vary, and tasks of any size. */
#include "harness.h"

TEST(one_bad_task_among_thousands_is_found, ON_FAST)
{
    enum { TASKS = 12000 };
    float *x = ON_DEVICE(float, TASKS, nullptr), a = 2;
    size_t *lengths = ON_HOST(size_t, TASKS);
    cudaops_arg *args = ON_HOST(cudaops_arg, (size_t)3 * TASKS);
    for (size_t task = 0; task < TASKS; task++) {
        lengths[task] = 1;
        args[3 * task] = CUDAOPS_ARG(&a);
        args[3 * task + 1] = args[3 * task + 2] = CUDAOPS_ARG(x + task);
    }
    for (size_t task = 1; task < TASKS; task += 997) {
        char name[32];
        snprintf(name, sizeof name, "task %zu", task);
        args[3 * task + 1] = CUDAOPS_ARG(x);
        INVALID(cudaops_run_batch(ctx, builtin("scale_f32"), TASKS, lengths, 3, args), name);
        args[3 * task + 1] = args[3 * TASKS - 2] = CUDAOPS_ARG(nullptr);
        INVALID(cudaops_run_batch(ctx, builtin("scale_f32"), TASKS, lengths, 3, args), name);
        args[3 * task + 1] = args[3 * task + 2];
        args[3 * TASKS - 2] = args[3 * TASKS - 1];
    }
    OK(cudaops_run_batch(ctx, builtin("scale_f32"), TASKS, lengths, 3, args));
}

/* Any two addresses are evenly spaced. */
TEST(each_task_has_its_own_kinds_of_memory, ON_FAST)
{
    const cudaops_kernel *kernel =
        compiled("int a, const int x[], int y[], int *total", "y = a * x; total = sum(y)");
    for (int kinds = 0; kinds < MEMORY_KINDS * MEMORY_KINDS * 2; kinds++) {
        cudaops_arg args[2][4];
        for (int t = 0; t < 2; t++) {
            int kind = (t ? kinds / MEMORY_KINDS : kinds) % MEMORY_KINDS,
                *all = memory_of(kind, 6 * sizeof(int), (const int[6]){2 + t, 10, 20});
            bool in_place = kinds >= MEMORY_KINDS * MEMORY_KINDS;
            memcpy(args[t],
                   (const cudaops_arg[]){CUDAOPS_ARG(all), CUDAOPS_ARG(all + 1),
                                         CUDAOPS_ARG(all + (in_place ? 1 : 3)), CUDAOPS_ARG(all + 5)},
                   sizeof args[t]);
        }
        OK(cudaops_run_batch(ctx, kernel, 2, (const size_t[]){2, 2}, 4, args[0]));
        for (int t = 0, y[2], total; t < 2; t++) {
            OK(cudaops_copy(ctx, y, args[t][2].address, sizeof y));
            OK(cudaops_copy(ctx, &total, args[t][3].address, sizeof total));
            HOLDS(y[0] == 10 * (2 + t) && y[1] == 20 * (2 + t) && total == 30 * (2 + t));
        }
    }
}

/* On the GPU those are flat calls, which must still treat a mean of nothing as a task does. */
TEST(huge_tasks_among_tiny_ones, ON_FAST)
{
    enum { MANY = (1 << 25) + 3, TASKS = 7 };
    const size_t lengths[TASKS] = {MANY, 5, 0, MANY, MANY, 9, MANY};
    const uint8_t floors[TASKS] = {0, 0, 0, 9, 0, 9, 0};
    const cudaops_kernel *kernel =
        compiled("uint8_t least, const uint8_t x[], double *mean", "mean = mean(i, x > least)");
    const uint8_t *x = ON_DEVICE(uint8_t, MANY, memset(ON_HOST(uint8_t, MANY), 1, MANY));
    for (int way = 0; way < 4; way++) {
        cudaops_context *runner = way % 2 ? ctx : new_stream();
        double *means = way < 2 ? ON_DEVICE(double, TASKS, nullptr) : ON_HOST(double, TASKS), found[TASKS];
        cudaops_arg args[TASKS][3];
        for (int t = 0; t < TASKS; t++)
            memcpy(args[t],
                   (const cudaops_arg[]){CUDAOPS_ARG(floors + t), CUDAOPS_ARG(x), CUDAOPS_ARG(means + t)},
                   sizeof args[t]);
        OK(cudaops_run_batch(runner, kernel, TASKS, lengths, 3, args[0]));
        OK(cudaops_wait(runner));
        OK(cudaops_copy(ctx, found, means, sizeof found));
        for (int t = 0; t < TASKS; t++)
            SAME(found[t], floors[t] || !lengths[t] ? NAN : (double)(lengths[t] - 1) / 2);
    }
}

TEST(a_fault_in_a_batch_with_a_huge_task_is_reported, ON_FAST)
{
    enum { MANY = 1 << 25 };
    int32_t *x = ON_DEVICE(int32_t, MANY + 1, nullptr);
    OK(cudaops_fill(ctx, MANY + 1, 2, x));
    for (int faulty = 0; faulty <= 2; faulty++) {
        const int32_t factors[] = {faulty == 0 ? INT32_MAX : 1, faulty == 1 ? INT32_MAX : 1};
        const cudaops_arg args[] = {CUDAOPS_ARG(factors),     CUDAOPS_ARG(x),        CUDAOPS_ARG(x),
                                    CUDAOPS_ARG(factors + 1), CUDAOPS_ARG(x + MANY), CUDAOPS_ARG(x + MANY)};
        GIVES(cudaops_run_batch(ctx, builtin("scale_i32"), 2, (const size_t[]){MANY, 1}, 3, args),
              faulty < 2 ? CUDAOPS_ERROR_ARITHMETIC : CUDAOPS_OK, "overflow");
    }
}

/* The lists are read as the call goes on, unless it would write over them. */
TEST(results_may_replace_the_lengths_and_the_arguments, ON_FAST)
{
    enum { TASKS = 3 };
    const cudaops_kernel *kernel =
        compiled("size_t *count, const int x[], size_t *place", "count = sum(x > 0); place = argmax(x)");
    const int x[] = {0, 1, 0, 0, 0, 0, 0, 0, 2, 0, 0, 3};
    size_t lengths[TASKS] = {12, 9, 2};
    cudaops_arg args[TASKS][3];
    for (int t = 0; t < TASKS; t++) {
        args[t][0] = CUDAOPS_ARG(&lengths[(t + 1) % TASKS]);
        args[t][1] = CUDAOPS_ARG(x);
        args[t][2] = CUDAOPS_ARG((void *)&args[(t + 1) % TASKS][1]);
    }
    OK(cudaops_run_batch(ctx, kernel, TASKS, lengths, 3, args[0]));
    HOLDS(lengths[1] == 3 && lengths[2] == 2 && lengths[0] == 1);
    for (int t = 0; t < TASKS; t++)
        HOLDS(memcmp(&args[(t + 1) % TASKS][1], &(const size_t[]){11, 8, 1}[t], sizeof(size_t)) == 0);
}
