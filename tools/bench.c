/* cudaops bench: each built-in as a blocking call, with its results on the host. */
#include "commands.h"
#include "trial.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

enum { ARRAYS = 3, SAMPLE_ELEMENTS = 1 << 16 };

struct bench {
    cudaops_context *ctx;
    size_t n;
    char *arrays[ARRAYS];

    const cudaops_kernel *kernel;
    size_t count;
    cudaops_arg args[MAX_ARGUMENTS];
    cudaops_accumulator values[MAX_ARGUMENTS]; /* room for any scalar or result */
};

static void copy(void *data)
{
    struct bench *bench = data;
    require(cudaops_copy(bench->ctx, bench->arrays[1], bench->arrays[0], bench->n * sizeof(double)));
}

static void run(void *data)
{
    struct bench *bench = data;
    require(cudaops_run(bench->ctx, bench->kernel, bench->n, bench->count, bench->args));
}

/* A random sample, doubled until it fills the array. Integers are digits, so that nothing overflows. */
static void fill(struct bench *bench, const cudaops_parameter *parameter, char *array, uint64_t seed)
{
    static double sample[SAMPLE_ELEMENTS];
    size_t done = bench->n < SAMPLE_ELEMENTS ? bench->n : SAMPLE_ELEMENTS, size = parameter->size;
    random_fill(&seed, parameter->type >= CUDAOPS_TYPE_F32 ? DATA_UNIFORM : DATA_DIGITS, parameter->type,
                done, sample);
    require(cudaops_copy(bench->ctx, array, sample, done * size));
    for (; done < bench->n; done *= 2)
        require(cudaops_copy(bench->ctx, array + done * size, array,
                             (done < bench->n - done ? done : bench->n - done) * size));
}

/* 1, unless an iota of n would then overflow. */
static void set_scalar(cudaops_type type, size_t n, void *to)
{
    if (type == CUDAOPS_TYPE_F32)
        memcpy(to, &(float){1}, sizeof(float));
    else if (type == CUDAOPS_TYPE_F64)
        memcpy(to, &(double){1}, sizeof(double));
    else if (type == CUDAOPS_TYPE_I32)
        memcpy(to, &(int32_t){n < INT32_MAX}, sizeof(int32_t));
    else
        memcpy(to, &(int64_t){1}, sizeof(int64_t));
}

/* Returns the bytes that one call moves. */
static double prepare(struct bench *bench, const char *name)
{
    const cudaops_parameter *parameters;
    require(cudaops_builtin(name, &bench->kernel));
    require(cudaops_kernel_parameters(bench->kernel, &bench->count, &parameters));
    size_t bytes = 0;
    for (size_t a = 0, arrays = 0; a < bench->count; a++) {
        const cudaops_parameter *parameter = &parameters[a];
        void *address = &bench->values[a];
        bench->values[a] = (cudaops_accumulator){};
        if (parameter->role == CUDAOPS_ROLE_ARRAY) {
            address = bench->arrays[arrays++];
            fill(bench, parameter, address, a);
            bytes += parameter->size * (size_t)(parameter->read + parameter->written);
        } else if (parameter->role == CUDAOPS_ROLE_SCALAR) {
            set_scalar(parameter->type, bench->n, address);
        }
        bench->args[a] = CUDAOPS_ARG(address);
    }
    return (double)bytes * (double)bench->n;
}

int command_bench(const struct choices *choices)
{
    cudaops_device device;
    struct bench bench = {.ctx = open_chosen(choices, &device)};
    int memory = choices->memory == ANY ? CUDAOPS_MEMORY_DEVICE : choices->memory;
    bench.n = choices->size != ANY
                  ? (size_t)choices->size
                  : (size_t)1 << (device.gpu >= 0 && memory <= CUDAOPS_MEMORY_MANAGED ? 26 : 24);
    if (bench.n == 0)
        errx(EXIT_TROUBLE, "--size must be at least 1 to be timed");
    for (int k = 0; k < ARRAYS; k++)
        if (!(bench.arrays[k] = memory_allocate(bench.ctx, memory, bench.n * sizeof(double))))
            errx(EXIT_TROUBLE, "cannot allocate %d arrays of %zu doubles in %s memory; lower --size", ARRAYS,
                 bench.n, memory_names[memory]);

    fill(&bench, &(cudaops_parameter){.type = CUDAOPS_TYPE_F64, .size = sizeof(double)}, bench.arrays[0], 0);
    double copy_speed = 2.0 * (double)bench.n * sizeof(double) / median_seconds(copy, &bench) / 1e9;
    if (choices->json)
        printf("{\"device\": \"%s\", \"n\": %zu, \"memory\": \"%s\", \"copy_gb_per_s\": %.6g, \"results\": [",
               device.id, bench.n, memory_names[memory], copy_speed);
    else
        printf("%s, %s: %zu elements in %s memory\nA copy moves %.1f GB/s, read plus written.\n\n%-16s %12s "
               "%10s %8s\n",
               device.id, device.name, bench.n, memory_names[memory], copy_speed, "built-in", "time (us)",
               "GB/s", "of copy");

    const char *name, *separator = "";
    for (size_t index = 0; (name = cudaops_builtin_name(index)); index++) {
        if (!is_chosen(choices, name))
            continue;
        double bytes = prepare(&bench, name), seconds = median_seconds(run, &bench),
               speed = bytes / seconds / 1e9;
        if (choices->json)
            printf("%s\n  {\"name\": \"%s\", \"seconds\": %.6g, \"gb_per_s\": %.6g, \"share_of_copy\": %.4g}",
                   separator, name, seconds, speed, speed / copy_speed);
        else
            printf("%-16s %12.2f %10.1f %7.0f%%\n", name, seconds * 1e6, speed, 100 * speed / copy_speed);
        separator = ",";
    }
    if (choices->json)
        puts("\n]}");
    for (int k = 0; k < ARRAYS; k++)
        memory_free(bench.ctx, memory, bench.arrays[k]);
    require(cudaops_close(bench.ctx));
    return 0;
}
