/* Batches and segments give the bits of a flat call for each task or segment. */
#include "harness.h"

#include "../tools/trial.h"

enum { MAX_PARAMETERS = 12, POISON = 0x5a, GUARD = 64 };

/* Each is run on data of its arrays' types. */
static const struct subject {
    const char *parameters, *body; /* or a built-in's name alone */
} subjects[] = {
    {"sum_f32", nullptr},
    {"sum_f64", nullptr},
    {"sum_i32", nullptr},
    {"sum_i64", nullptr},
    {"dot_f32", nullptr},
    {"dot_f64", nullptr},
    {"sum_cubes_i32", nullptr},
    {"summarize_f32", nullptr},
    {"summarize_f64", nullptr},
    {"min_f64", nullptr},
    {"max_i32", nullptr},
    {"argmin_f32", nullptr},
    {"argmax_i64", nullptr},
    {"accumulate_f64", nullptr},
    {"axpy_f32", nullptr},
    {"iota_f64", nullptr},
    {"add_i32", nullptr},
    {"float a, float y[], const double w[], float *mean, float *variance, double *dot, int *place, double "
     "*most",
     "y = a * y + i; mean = mean(y, !isnan(y)); variance = variance(w, y > 0); dot = dot(y, w); place = "
     "argmax(w, i % 3); most = max(y)"},
    {"const int x[], double *mean, double *variance, float *sum, size_t *first, size_t *last",
     "mean = mean(x); variance = variance(x); sum = sum(x); first = argmin(x); last = argmax(i)"},
};

static const cudaops_kernel *kernel_of(const struct subject *subject)
{
    return subject->body ? compiled(subject->parameters, subject->body) : builtin(subject->parameters);
}

/* About the most elements of a shape. */
static size_t budget = 400000;

/* Mostly of one kind, with a few long ones; some shapes are all alike. */
static size_t draw_lengths(uint64_t *state, size_t lengths[], size_t most_rows)
{
    static const size_t typical[] = {0, 1, 3, 4, 16, 33, 100, 256, 700, 1500, 9000, 40000, 150000};
    size_t length = typical[random_below(state, COUNT_OF(typical))], style = random_below(state, 3);
    length = length < budget / 2 ? length : budget / 2;
    size_t most = budget / (length + 40),
           rows = 1 + random_below(state, 1 + (most < most_rows ? most : most_rows - 1));
    for (size_t row = 0; row < rows; row++)
        lengths[row] = style == 0 ? length
                       : style == 1 || random_below(state, rows + 9) > 8
                           ? random_below(state, 2 * length + 2)
                           : ((size_t)1 << random_below(state, 19)) % budget;
    return rows;
}

/* One parameter's memory: as the flat calls leave it on the host, and as the call under test does. */
struct column {
    char *expected, *tested;
    size_t bytes, stride;
};

struct scene {
    const cudaops_kernel *kernel;
    const cudaops_parameter *parameters;
    size_t count, rows, n, *starts;
    struct column columns[MAX_PARAMETERS];
    cudaops_context *flat, *runner;
};

static void draw_column(uint64_t *state, struct scene *scene, size_t p, size_t elements, enum data data,
                        int memory)
{
    const cudaops_parameter *parameter = &scene->parameters[p];
    struct column *column = &scene->columns[p];
    column->stride = parameter->size * (random_below(state, 6) ? 1 : 2);
    column->bytes = elements * column->stride + (size_t)2 * GUARD;
    column->expected = memset(ON_HOST(char, column->bytes),
                              parameter->type == CUDAOPS_TYPE_ACCUMULATOR ? 0 : POISON, column->bytes);
    if (parameter->role != CUDAOPS_ROLE_RESULT)
        random_fill(state, data, parameter->type, column->bytes / parameter->size, column->expected);
    column->tested = memory_of(memory, column->bytes, column->expected);
}

static cudaops_arg arg_at(const struct scene *scene, size_t p, const char *memory, size_t element)
{
    const struct column *column = &scene->columns[p];
    return (cudaops_arg){memory + GUARD + element * column->stride, scene->parameters[p].type,
                         column->stride != scene->parameters[p].size, (ptrdiff_t)column->stride};
}

/* A batch has a scalar for each row, and segments share one. */
static cudaops_arg row_arg(const struct scene *scene, size_t p, const char *memory, size_t row, bool batch)
{
    cudaops_role role = scene->parameters[p].role;
    return arg_at(scene, p, memory,
                  role == CUDAOPS_ROLE_ARRAY             ? scene->starts[row]
                  : role == CUDAOPS_ROLE_RESULT || batch ? row
                                                         : 0);
}

static cudaops_status run_flat_calls(const struct scene *scene, bool batch)
{
    cudaops_status worst = CUDAOPS_OK;
    for (size_t row = 0; row < scene->rows; row++) {
        cudaops_arg args[MAX_PARAMETERS];
        for (size_t p = 0; p < scene->count; p++)
            args[p] = row_arg(scene, p, scene->columns[p].expected, row, batch);
        cudaops_status status = cudaops_run(scene->flat, scene->kernel,
                                            scene->starts[row + 1] - scene->starts[row], scene->count, args);
        worst = status == CUDAOPS_OK || status == CUDAOPS_ERROR_EMPTY ? worst : status;
    }
    return worst;
}

/* The tasks come in a random order, or else rising or falling, where their results are evenly spaced. */
static cudaops_status run_as_batch(uint64_t *state, const struct scene *scene)
{
    size_t *lengths = ON_HOST(size_t, scene->rows), *order = ON_HOST(size_t, scene->rows);
    cudaops_arg *args = ON_HOST(cudaops_arg, scene->rows * scene->count);
    size_t style = random_below(state, 4);
    for (size_t task = 0; task < scene->rows; task++) {
        size_t other = style < 2 ? random_below(state, task + 1) : task;
        order[task] = order[other];
        order[other] = style == 2 ? scene->rows - 1 - task : task;
    }
    for (size_t task = 0; task < scene->rows; task++) {
        lengths[task] = scene->starts[order[task] + 1] - scene->starts[order[task]];
        for (size_t p = 0; p < scene->count; p++)
            args[task * scene->count + p] = row_arg(scene, p, scene->columns[p].tested, order[task], true);
    }
    cudaops_status status =
        cudaops_run_batch(scene->runner, scene->kernel, scene->rows, lengths, scene->count, args);
    memset(args, 0, scene->rows * scene->count * sizeof *args); /* they were copied */
    memset(lengths, 0, scene->rows * sizeof *lengths);
    return status;
}

static cudaops_status run_as_segments(uint64_t *state, const struct scene *scene, bool equal, int memory)
{
    cudaops_arg args[MAX_PARAMETERS],
        offsets = {nullptr, (cudaops_type)(CUDAOPS_TYPE_I32 + random_below(state, 4)), 0, 0};
    for (size_t p = 0; p < scene->count; p++)
        args[p] = arg_at(scene, p, scene->columns[p].tested, 0);
    uint64_t *wide = ON_HOST(uint64_t, scene->rows + 1);
    uint32_t *narrow = ON_HOST(uint32_t, scene->rows + 1);
    for (size_t row = 0; row <= scene->rows; row++)
        wide[row] = narrow[row] = (uint32_t)scene->starts[row];
    if (!equal)
        offsets.address = offsets.type <= CUDAOPS_TYPE_U32 ? memory_of(memory, (scene->rows + 1) * 4, narrow)
                                                           : memory_of(memory, (scene->rows + 1) * 8, wide);
    return cudaops_run_segments(scene->runner, scene->kernel, scene->n, scene->rows, offsets, scene->count,
                                args);
}

static void compare_columns(const struct scene *scene, const char *name, uint64_t seed)
{
    for (size_t p = 0; p < scene->count; p++) {
        const struct column *column = &scene->columns[p];
        cudaops_type type = scene->parameters[p].type;
        size_t size = type == CUDAOPS_TYPE_ACCUMULATOR ? 8 : scene->parameters[p].size;
        char *found = ON_HOST(char, column->bytes);
        OK(cudaops_copy(ctx, found, column->tested, column->bytes));
        for (size_t at = 0; at < column->bytes; at += size)
            EXPECT(memcmp(found + at, column->expected + at, size) == 0 ||
                       ((type == CUDAOPS_TYPE_F32 || type == CUDAOPS_TYPE_F64) &&
                        ulps_apart(type, found + at, column->expected + at) == 0),
                   "%.40s, seed %llu, %zu rows, n %zu: %s differs at byte %td", name,
                   (unsigned long long)seed, scene->rows, scene->n, scene->parameters[p].name,
                   (ptrdiff_t)at - GUARD);
    }
}

static void check_one_shape(const struct subject *subject, uint64_t seed, bool batch)
{
    uint64_t state = seed;
    bool reference = strcmp(device, "reference") == 0;
    size_t most_rows = reference                                   ? 20
                       : strstr(subject->parameters, "accumulate") ? 2500
                                                                   : 30000,
           *lengths = ON_HOST(size_t, most_rows);
    struct scene scene = {.kernel = kernel_of(subject),
                          .rows = draw_lengths(&state, lengths, most_rows),
                          .runner = random_below(&state, 2) ? ctx : new_stream()};
    OK(cudaops_kernel_parameters(scene.kernel, &scene.count, &scene.parameters));
    OK(cudaops_open("cpu", &scene.flat));

    bool equal = random_below(&state, 2);
    for (size_t row = 1; row < scene.rows; row++)
        equal &= lengths[row] == lengths[0];
    scene.starts = ON_HOST(size_t, scene.rows + 1);
    scene.starts[0] = equal || random_below(&state, 2) ? 0 : random_below(&state, 10);
    for (size_t row = 0; row < scene.rows; row++)
        scene.starts[row + 1] = scene.starts[row] + lengths[row];
    scene.n = scene.starts[scene.rows] + (equal ? 0 : random_below(&state, 3));

    enum data data = random_below(&state, 3) ? (enum data)random_below(&state, DATA_KINDS) : DATA_UNIFORM;
    size_t mix = random_below(&state, 4);
    int memory[MAX_PARAMETERS + 1];
    for (size_t p = 0; p <= scene.count; p++)
        memory[p] = mix < 2                                    ? CUDAOPS_MEMORY_DEVICE
                    : mix == 2 || random_below(&state, 3) == 0 ? MEMORY_MALLOC
                                                               : (int)random_below(&state, MEMORY_MALLOC);
    for (size_t p = 0; p < scene.count; p++)
        draw_column(&state, &scene, p, scene.parameters[p].role == CUDAOPS_ROLE_ARRAY ? scene.n : scene.rows,
                    data, memory[p]);

    cudaops_status expected = run_flat_calls(&scene, batch);
    cudaops_status status =
        batch ? run_as_batch(&state, &scene) : run_as_segments(&state, &scene, equal, memory[scene.count]);
    status = status == CUDAOPS_OK ? cudaops_wait(scene.runner) : status;
    EXPECT(status == expected, "%.40s, seed %llu: \"%s\", not \"%s\" (%s)", subject->parameters,
           (unsigned long long)seed, cudaops_strerror(status), cudaops_strerror(expected),
           cudaops_last_error());
    if (status == CUDAOPS_OK)
        compare_columns(&scene, subject->parameters, seed);
    OK(cudaops_close(scene.flat));
    release_test_resources();
}

static void check_random_shapes(bool batch)
{
    bool reference = strcmp(device, "reference") == 0;
    for (size_t s = 0; s < COUNT_OF(subjects); s++)
        for (uint64_t round = 0;
             round < (reference ? 1UL : 16UL) * test_effort() && !(reference && subjects[s].body); round++)
            check_one_shape(&subjects[s], (batch ? 1000000 : 0) + 10000 * s + round, batch);
}

TEST(segments_match_flat_calls, ON_FAST | ON_REFERENCE)
{
    check_random_shapes(false);
}

TEST(batches_match_flat_calls, ON_FAST | ON_REFERENCE)
{
    check_random_shapes(true);
}

/* Quick enough for compute-sanitizer's racecheck. */
TEST(small_shapes_of_every_kind, ON_FAST)
{
    budget = 12000;
    for (uint64_t round = 0; round < 2 * COUNT_OF(subjects); round++)
        check_one_shape(&subjects[round / 2], round, round % 2);
}

TEST(every_builtin_has_segments, ON_FAST)
{
    for (size_t index = 0; cudaops_builtin_name(index); index++)
        if (strncmp(cudaops_builtin_name(index), "sin_", 4) != 0 ||
            !on_gpu()) /* the flat calls are the CPU's */
            check_one_shape(&(struct subject){cudaops_builtin_name(index), nullptr}, index, false);
}
