/* What is particular to batches: overlap across tasks, kinds of memory that vary, and tasks of any size. */
#include "harness.h"

/* Against an owner for every element. */
TEST(overlap_across_tasks_is_decided_exactly, ON_CPU)
{
    enum { ELEMENTS = 4096, TASKS = 24 };
    static float memory[ELEMENTS];
    static const float one = 1;
    uint64_t state = 7;
    int refused = 0, rounds = 6000;
    for (int round = 0; round < rounds; round++) {
        size_t tasks = 1 + random_below(&state, TASKS), lengths[TASKS], starts[TASKS][2], steps[TASKS][2],
               owner[ELEMENTS] = {0};
        cudaops_arg args[TASKS][3];
        bool columns = round % 3 == 0, clash = false;
        for (size_t t = 0; t < tasks; t++) {
            lengths[t] = random_below(&state, columns ? 14 : 6);
            bool in_place = round % 5 == 0 || random_below(&state, 4) == 0;
            for (int side = 0; side < 2; side++) {
                starts[t][side] =
                    in_place && side ? starts[t][0] : random_below(&state, columns ? 700 : 3000);
                steps[t][side] = in_place && side ? steps[t][0]
                                 : columns        ? 250
                                 : round % 3 == 1 ? 1
                                                  : 1 + random_below(&state, 40);
                args[t][1 + side] =
                    CUDAOPS_STRIDED(memory + starts[t][side], steps[t][side] * sizeof *memory);
            }
            args[t][0] = CUDAOPS_ARG(&one);
            for (size_t i = 0; i < lengths[t]; i++) {
                clash |= owner[starts[t][1] + i * steps[t][1]] != 0;
                owner[starts[t][1] + i * steps[t][1]] = t + 1;
            }
        }
        for (size_t t = 0; t < tasks; t++) {
            bool exactly = starts[t][0] == starts[t][1] && (steps[t][0] == steps[t][1] || lengths[t] == 1);
            for (size_t i = 0; i < lengths[t] && !exactly; i++)
                clash |= owner[starts[t][0] + i * steps[t][0]] != 0;
        }
        GIVES(cudaops_run_batch(ctx, builtin("scale_f32"), tasks, lengths, 3, args[0]),
              clash ? CUDAOPS_ERROR_INVALID : CUDAOPS_OK, clash ? "of task" : "");
        refused += clash;
    }
    HOLDS(refused > rounds / 10 && refused < rounds * 9 / 10);
}

/* Several threads check a batch this large. */
TEST(one_bad_task_among_thousands_is_found, ON_FAST)
{
    enum { TASKS = 12000 };
    float *x = ON_DEVICE(float, TASKS, NULL), a = 2;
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
        args[3 * task + 1] = args[3 * TASKS - 2] = CUDAOPS_ARG(NULL);
        INVALID(cudaops_run_batch(ctx, builtin("scale_f32"), TASKS, lengths, 3, args), name);
        args[3 * task + 1] = args[3 * task + 2];
        args[3 * TASKS - 2] = args[3 * TASKS - 1];
    }
    OK(cudaops_run_batch(ctx, builtin("scale_f32"), TASKS, lengths, 3, args));
}

/* Comparing every pair would take minutes. */
TEST(each_column_of_a_wide_matrix_is_a_task, ON_FAST)
{
    enum { COLUMNS = 200000, HEIGHT = 3 };
    float *matrix = memory_of(CUDAOPS_MEMORY_PINNED, sizeof(float) * COLUMNS * HEIGHT, NULL),
          *values = ON_HOST(float, COLUMNS);
    size_t *lengths = ON_HOST(size_t, COLUMNS);
    cudaops_arg *args = ON_HOST(cudaops_arg, (size_t)2 * COLUMNS);
    for (size_t column = 0; column < COLUMNS; column++) {
        lengths[column] = HEIGHT;
        args[2 * column] = CUDAOPS_ARG(values + column);
        args[2 * column + 1] = CUDAOPS_STRIDED(matrix + column, COLUMNS * sizeof(float));
    }
    cudaops_context *stream = new_stream();
    for (size_t round = 0; round < 6; round++) { /* more tables than a stream keeps queued */
        for (size_t column = 0; column < COLUMNS; column++)
            values[column] = (float)(column + round);
        OK(cudaops_run_batch(stream, builtin("fill_f32"), COLUMNS, lengths, 2, args));
    }
    OK(cudaops_wait(stream));
    for (size_t i = 0; i < (size_t)COLUMNS * HEIGHT; i++)
        HOLDS(matrix[i] == (float)(i % COLUMNS + 5));
}

/* Arrays that tile a buffer, on every alignment and at every density, until one grows by an element. */
TEST(one_shared_element_is_an_overlap, ON_CPU)
{
    enum { TASKS = 12 };
    float *memory = ON_HOST(float, 1 << 20), one = 1;
    uint64_t state = 8;
    for (int round = 0; round < 3000; round++) {
        const size_t unit = (size_t)1 << random_below(&state, 8), most = 1 + random_below(&state, 300);
        size_t lengths[TASKS], starts[2 * TASKS], end = 0, next = 0;
        cudaops_arg args[TASKS][3];
        for (size_t t = 0; t < TASKS; t++) {
            lengths[t] = unit * (1 + random_below(&state, most));
            args[t][0] = CUDAOPS_ARG(&one);
            for (int side = 0; side < 2; side++, end += lengths[t])
                starts[next++] = end;
        }
        for (size_t t = 0, turn = random_below(&state, 2); t < TASKS; t++)
            for (size_t side = 0; side < 2; side++)
                args[t][1 + side] = CUDAOPS_ARG(memory + starts[2 * t + (side ^ turn)]);
        OK(cudaops_run_batch(ctx, builtin("scale_f32"), TASKS, lengths, 3, args[0]));
        lengths[random_below(&state, TASKS)]++;
        INVALID(cudaops_run_batch(ctx, builtin("scale_f32"), TASKS, lengths, 3, args[0]), "overlaps");
    }
}

/* Evenly spaced results are checked as one strided argument. */
TEST(evenly_spaced_results_are_checked_like_any_others, ON_FAST)
{
    enum { TASKS = 3, ROOM = 40 };
    const cudaops_kernel *kernel =
        compiled("const int x[], int *least, int *most", "least = min(x); most = max(x)");
    const int *x = ON_DEVICE(int, 4, ((const int[]){1, 2, 3, 4}));
    const size_t lengths[TASKS] = {2, 2, 2};
    cudaops_arg args[TASKS][3];
    for (int layout = 0; layout < 7 * 7 * 9; layout++) {
        const int steps[] = {layout % 7 - 3, layout / 7 % 7 - 3},
                  firsts[] = {ROOM / 2, ROOM / 2 + layout / 49 - 4};
        int out[ROOM] = {0}, expected[ROOM] = {0};
        bool clash = false;
        for (int t = 0; t < TASKS; t++) {
            args[t][0] = CUDAOPS_ARG(x + t);
            for (int r = 0; r < 2; r++) {
                int at = firsts[r] + t * steps[r];
                args[t][1 + r] = CUDAOPS_ARG(out + at);
                clash |= expected[at] != 0;
                expected[at] = 1 + t + r;
            }
        }
        GIVES(cudaops_run_batch(ctx, kernel, TASKS, lengths, 3, args[0]),
              clash ? CUDAOPS_ERROR_INVALID : CUDAOPS_OK, clash ? "overlaps" : "");
        for (int at = 0; at < ROOM; at++)
            HOLDS(out[at] == (clash ? 0 : expected[at]));
    }
    args[1][2] = CUDAOPS_ARG(NULL);
    INVALID(cudaops_run_batch(ctx, kernel, 2, lengths, 3, args[0]), "task 1: most is NULL");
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
        double *means = way < 2 ? ON_DEVICE(double, TASKS, NULL) : ON_HOST(double, TASKS), found[TASKS];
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
    int32_t *x = ON_DEVICE(int32_t, MANY + 1, NULL);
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
