/* A libFuzzer target. The input's first line is a kernel's parameters and the rest its body. What compiles is
 * also written as CUDA source and run on the CPU. tests/fuzz-corpus holds seeds, and whatever has once gone
 * wrong. */
#include "../lib/kernel/emitter.h"

#include <stdlib.h>

enum { N = 70 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void run(const cudaops_kernel *kernel, const uint8_t *data, size_t size)
{
    static cudaops_context *cpu;
    static cudaops_accumulator storage[MAX_PARAMETERS][N];
    cudaops_arg args[MAX_PARAMETERS];
    if (!cpu && cudaops_open("cpu", &cpu) != CUDAOPS_OK)
        abort();
    for (int p = 0; p < kernel->parameter_count; p++) {
        for (size_t at = 0; at < N * sizeof(double); at++)
            ((uint8_t *)storage[p])[at] = data[(at * 7 + (size_t)p) % size];
        args[p] = CUDAOPS_ARG((void *)storage[p]);
    }
    size_t count = (size_t)kernel->parameter_count;
    cudaops_status flat = cudaops_run(cpu, kernel, N, count, args),
                   rows = cudaops_run_segments(cpu, kernel, N, 7, CUDAOPS_ARG(nullptr), count, args);
    if ((flat != CUDAOPS_OK && flat != CUDAOPS_ERROR_EMPTY && flat != CUDAOPS_ERROR_ARITHMETIC) ||
        (rows != CUDAOPS_OK && rows != CUDAOPS_ERROR_ARITHMETIC))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    const char *text = (const char *)data, *newline = memchr(text, '\n', size);
    size_t split = newline ? (size_t)(newline - text) : size;
    char *parameters = strndup(text, split), *body = strndup(text + split, size - split);
    cudaops_kernel *kernel;
    cudaops_status status = cudaops_compile(parameters, body, &kernel);
    free(parameters);
    free(body);
    if (status == CUDAOPS_OK) {
        nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
        emit_body(nowhere, kernel, "fuzzed");
        emit_entry(nowhere, kernel, "fuzzed", SKELETON_RAGGED);
        run(kernel, data, size);
        cudaops_kernel_free(kernel);
    } else if (status != CUDAOPS_ERROR_COMPILE ||
               cudaops_last_error()[strlen(cudaops_last_error()) - 1] != '^') {
        abort();
    }
    return 0;
}
