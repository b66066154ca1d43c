/* Random kernels against the C compiler: the same bits where C defines them, and ARITHMETIC where it does
 * not. */
#include "random_kernels.h"

#include "../tools/trial.h"

#include <dlfcn.h>
#include <float.h>
#include <unistd.h>

enum { N = 150 };

/* Computes element `at` of the outputs as if its index were i, and returns whether that is defined. */
typedef bool oracle(char *const arrays[], size_t at, int64_t i);

/* The checked form only decides; the values come from the kernel's very text. */
static void write_oracle(FILE *out, size_t number, const struct random_kernel *kernel)
{
    fprintf(out, "bool kernel%zu(char *const arrays[], unsigned long at, int64_t i)\n{\n", number);
    for (int v = 0; v < KERNEL_ARRAYS; v++)
        fprintf(out, "    %s *p%d = (void *)arrays[%d], v%d = p%d[at];\n", type_names[kernel->types[v]], v, v,
                v, v);
    fprintf(out, "    fault = false;\n    %s\n    if (fault)\n        return false;\n    %s\n",
            kernel->checked, kernel->body);
    for (int v = KERNEL_INPUTS; v < KERNEL_ARRAYS; v++)
        fprintf(out, "    p%d[at] = v%d;\n", v, v);
    fputs("    return true;\n}\n", out);
}

static void *build_oracles(const struct random_kernel kernels[], size_t count)
{
    char path[] = "./oracle-XXXXXX";
    HOLDS(close(mkstemp(path)) == 0 && setenv("ORACLE", path, 1) == 0);
    // NOLINTNEXTLINE(bugprone-command-processor): CC may have options
    FILE *compiler = popen("${CC:-cc} -std=gnu23 -w -Wno-parentheses -O0 -frounding-math -ffp-contract=off "
                           "-shared -fPIC -I\"${srcdir:-.}/tests\" -x c - -o \"$ORACLE\" -lm",
                           "w");
    HOLDS(compiler);
    fputs("#include \"oracle_prelude.h\"\n", compiler);
    for (size_t k = 0; k < count; k++)
        write_oracle(compiler, k, &kernels[k]);
    void *library = pclose(compiler) == 0 ? dlopen(path, RTLD_NOW) : nullptr;
    unlink(path);
    EXPECT(library, "the C compiler could not build the oracles");
    return library;
}

/* Small numbers, numbers beside a power of two, and any. */
static void draw_element(uint64_t *state, cudaops_type type, char *array, size_t at)
{
    static const double reals[] = {-0.0, 0.5,          -0.75,        2.5,     INFINITY, -INFINITY,
                                   NAN,  FLT_TRUE_MIN, DBL_TRUE_MIN, FLT_MAX, 1e300};
    size_t style = random_below(state, 8);
    uint64_t edge = (UINT64_C(1) << (random_below(state, 8) * 8 + 7 - (random_below(state, 4) == 0))) *
                        (random_below(state, 4) ? 1 : 2) +
                    random_below(state, 3) - 1;
    int64_t integer = style < 5 ? (int64_t)random_below(state, 12) - 3
                                : (int64_t)(style == 5   ? edge
                                            : style == 6 ? 0 - edge
                                                         : random_next(state));
    double real = style < 2    ? (double)(int64_t)random_next(state) * 0x1p-60
                  : style == 2 ? reals[random_below(state, COUNT_OF(reals))]
                               : (double)integer;
    if (type == CUDAOPS_TYPE_F32)
        ((float *)array)[at] = (float)real;
    else if (type == CUDAOPS_TYPE_F64)
        ((double *)array)[at] = real;
    else if (type >= CUDAOPS_TYPE_I64)
        ((int64_t *)array)[at] = integer;
    else if (type >= CUDAOPS_TYPE_I32)
        ((uint32_t *)array)[at] = (uint32_t)integer;
    else if (type >= CUDAOPS_TYPE_I16)
        ((uint16_t *)array)[at] = (uint16_t)integer;
    else
        ((uint8_t *)array)[at] = (uint8_t)(type == CUDAOPS_TYPE_BOOL ? integer & 1 : integer);
}

/* Keeps drawing elements. The defined ones pile up, and a few of the others are tried behind them. */
static void check_kernel(uint64_t state, const struct random_kernel *text, oracle *defined, size_t totals[2])
{
    static alignas(8) char storage[2][KERNEL_ARRAYS][N * 8];
    const cudaops_kernel *kernel = compiled(text->parameters, text->body);
    const cudaops_parameter *parameters;
    char *expected[KERNEL_ARRAYS];
    cudaops_arg args[KERNEL_ARRAYS];
    OK(cudaops_kernel_parameters(kernel, &(size_t){}, &parameters));
    memset(storage, 0, sizeof storage);
    for (int v = 0; v < KERNEL_ARRAYS; v++) {
        expected[v] = storage[0][v];
        args[v] = (cudaops_arg){storage[v >= KERNEL_INPUTS][v], text->types[v], 0, 0};
    }

    size_t n = 0;
    for (int draws = 0, refused = 0; n < N && draws < 4 * N; draws++) {
        for (int v = 0; v < KERNEL_INPUTS; v++)
            draw_element(&state, text->types[v], expected[v], n);
        if (defined(expected, n, (int64_t)n)) {
            n++;
        } else if (refused++ < 20) {
            EXPECT(cudaops_run(ctx, kernel, n + 1, KERNEL_ARRAYS, args) == CUDAOPS_ERROR_ARITHMETIC,
                   "(%s) {%s} misses a fault at %zu", text->parameters, text->body, n);
            totals[1]++;
        }
    }
    EXPECT(cudaops_run(ctx, kernel, n, KERNEL_ARRAYS, args) == CUDAOPS_OK, "(%s) {%s}: %s", text->parameters,
           text->body, cudaops_last_error());
    for (int v = KERNEL_INPUTS; v < KERNEL_ARRAYS; v++)
        for (size_t size = parameters[v].size, at = 0; at < n * size; at += size)
            EXPECT(text->types[v] >= CUDAOPS_TYPE_F32
                       ? ulps_apart(text->types[v], expected[v] + at, storage[1][v] + at) == 0
                       : memcmp(expected[v] + at, storage[1][v] + at, size) == 0,
                   "(%s) {%s}: v%d[%zu] is not C's", text->parameters, text->body, v, at / size);
    totals[0] += n;
}

TEST(random_kernels_match_the_c_compiler, ON_EACH_ISA)
{
#ifndef __SIZEOF_INT128__
    skip("the oracle needs 128-bit integers");
#endif
    size_t count = (on_gpu() ? 60 : 250) * (size_t)test_effort(), totals[2] = {};
    const char *isa = getenv("CUDAOPS_ISA");
    uint64_t first = on_gpu() ? 0 : 1000000 * (1 + (isa ? strlen(isa) : 0));
    struct random_kernel *kernels = ON_HOST(struct random_kernel, count);
    for (size_t k = 0; k < count; k++)
        kernels[k] = random_kernel(first + k);
    void *library = build_oracles(kernels, count);
    for (size_t k = 0; k < count; k++) {
        char name[32];
        snprintf(name, sizeof name, "kernel%zu", k);
        check_kernel(first + k, &kernels[k], (oracle *)dlsym(library, name), totals);
    }
    HOLDS(totals[0] > count * N / 2 && totals[1] > count);
}
