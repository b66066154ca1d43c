/* Exact reductions by MPFR, the tests' oracle. */
#ifndef CUDAOPS_TESTS_EXACT_H
#define CUDAOPS_TESTS_EXACT_H

#include "harness.h"

/* Each rounded once, to a float if `single`. */
struct exact_results {
    double sum, dot, mean, variance;
};

struct exact_results exact_results(size_t n, const double *x, const double *y, bool single);

#endif
