/* A batch is refused exactly when an output overlaps another argument. */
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
               owner[ELEMENTS] = {};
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

/* Comparing every pair would take minutes. */
TEST(each_column_of_a_wide_matrix_is_a_task, ON_FAST)
{
    enum { COLUMNS = 200000, HEIGHT = 3 };
    float *matrix = memory_of(CUDAOPS_MEMORY_PINNED, sizeof(float) * COLUMNS * HEIGHT, nullptr),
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

enum { PLACED_TASKS = 160, PLACED_ARRAYS = 2 * PLACED_TASKS };

/* Input and output by turns, in bytes from the start of some memory. */
struct placement {
    size_t starts[PLACED_ARRAYS], lengths[PLACED_TASKS];
};

/* As allocators do: padded, in runs with wide gaps between, and the columns mixed or one after the other. */
static void place_arrays(struct placement *out, uint64_t *state)
{
    const size_t unit = (size_t)1 << random_below(state, 10), most = (size_t)2 << random_below(state, 12),
                 run = 1 + random_below(state, 100),
                 turn = (size_t[]){1, 40, PLACED_TASKS}[random_below(state, 3)];
    for (size_t t = 0; t < PLACED_TASKS; t++)
        out->lengths[t] = random_below(state, 200) ? 1 + random_below(state, most) : 0;
    for (size_t k = 0, next = 0; k < PLACED_ARRAYS; k++) {
        const size_t task = k / (2 * turn) * turn + k % turn;
        next += random_below(state, run) ? 0 : unit * random_below(state, 1024);
        out->starts[2 * task + k / turn % 2] = next;
        next += (out->lengths[task] + unit - 1) / unit * unit;
    }
}

static bool any_pair_clashes(const struct placement *placed)
{
    for (size_t out = 1; out < PLACED_ARRAYS; out += 2)
        for (size_t other = 0; other < PLACED_ARRAYS; other++) {
            const size_t a = placed->starts[out], a_length = placed->lengths[out / 2],
                         b = placed->starts[other], b_length = placed->lengths[other / 2];
            if (a_length && b_length && a < b + b_length && b < a + a_length &&
                (out / 2 != other / 2 || a != b))
                return true;
        }
    return false;
}

TEST(an_array_moved_among_runs_of_others_is_refused_only_if_it_overlaps, ON_CPU)
{
    const cudaops_kernel *kernel = compiled("const uint8_t x[], uint8_t y[]", "y = x");
    const size_t bytes = (size_t)PLACED_ARRAYS << 20;
    uint8_t *memory = calloc(bytes, 1);
    uint64_t state = 9;
    int refused = 0, rounds = 4000;
    for (int round = 0; round < rounds; round++) {
        struct placement placed;
        place_arrays(&placed, &state);
        const size_t moved = random_below(&state, PLACED_ARRAYS),
                     beside = random_below(&state, PLACED_ARRAYS), start = placed.starts[beside],
                     length = placed.lengths[beside / 2];
        const size_t places[] = {start,          start + length / 2,   start + length - !!length,
                                 start + length, placed.starts[moved], placed.starts[moved] + 1};
        placed.starts[moved] = places[random_below(&state, COUNT_OF(places))];
        if (random_below(&state, 2))
            placed.lengths[moved / 2] = 1;
        cudaops_arg args[PLACED_ARRAYS];
        for (size_t k = 0; k < PLACED_ARRAYS; k++)
            args[k] = CUDAOPS_ARG(memory + placed.starts[k]);
        const bool clash = any_pair_clashes(&placed);
        GIVES(cudaops_run_batch(ctx, kernel, PLACED_TASKS, placed.lengths, 2, args),
              clash ? CUDAOPS_ERROR_INVALID : CUDAOPS_OK, clash ? "overlaps" : "");
        refused += clash;
    }
    HOLDS(refused > rounds / 5 && refused < rounds * 4 / 5);
    free(memory);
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
        int out[ROOM] = {}, expected[ROOM] = {};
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
    args[1][2] = CUDAOPS_ARG(nullptr);
    INVALID(cudaops_run_batch(ctx, kernel, 2, lengths, 3, args[0]), "task 1: most is NULL");
}
