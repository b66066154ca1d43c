/* Exact arithmetic done the slow and obvious way, sharing nothing with the fast code that it checks. */
#ifndef CUDAOPS_REFERENCE_EXACT_H
#define CUDAOPS_REFERENCE_EXACT_H

#include <cudaops.h>

/* The value is the sum of counts[k] * 2^(k - EXACT_POINT). */
enum { EXACT_POINT = 2304, EXACT_BITS = 4608 };

struct exact {
    int64_t counts[EXACT_BITS];
    int64_t terms; /* since carries were last passed on */
    bool nan, plus_infinity, minus_infinity;
};

/* Adds a * b * 2^exponent. */
void exact_add_integers(struct exact *sum, int64_t a, int64_t b, int exponent);
void exact_add_reals(struct exact *sum, double a, double b);
void exact_add_accumulator(struct exact *sum, const cudaops_accumulator *from);

/* These leave the sum in some other state. */
void exact_to_accumulator(struct exact *sum, cudaops_accumulator *out);
/* False if it does not fit. */
bool exact_to_integer(struct exact *sum, int64_t *out);
/* The sum over `divisor`, rounded to a float if `single`. */
double exact_to_real(struct exact *sum, uint64_t divisor, bool single);
/* The sample variance. `spare` is zero. */
double exact_variance(struct exact *sum, struct exact *squares, uint64_t n, struct exact *spare);

#endif
