/* Random well-typed kernels, with the same statements as C that notes where C's behaviour is undefined. */
#ifndef CUDAOPS_TESTS_RANDOM_KERNELS_H
#define CUDAOPS_TESTS_RANDOM_KERNELS_H

#include "harness.h"

enum { KERNEL_INPUTS = 4, KERNEL_OUTPUTS = 3, KERNEL_ARRAYS = KERNEL_INPUTS + KERNEL_OUTPUTS };

extern const char *const type_names[CUDAOPS_TYPE_F64 + 1];

/* The arrays are v0, v1 and so on, the inputs first. The texts last until the test ends. */
struct random_kernel {
    cudaops_type types[KERNEL_ARRAYS];
    char *parameters, *body;
    char *checked; /* in the macros of tests/oracle_prelude.h */
};

struct random_kernel random_kernel(uint64_t seed);

#endif
