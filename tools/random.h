/* Seeded test data, smooth and nasty. */
#ifndef CUDAOPS_TOOLS_RANDOM_H
#define CUDAOPS_TOOLS_RANDOM_H

#include <cudaops.h>

/* The state is any number. */
uint64_t random_next(uint64_t *state);
/* From 0 to bound - 1. */
size_t random_below(uint64_t *state, size_t bound);

enum data {
    DATA_DIGITS,     /* 0 to 9 */
    DATA_UNIFORM,    /* floats in (-1, 1); integers whose products fit */
    DATA_WIDE,       /* every exponent; every integer */
    DATA_CANCELLING, /* wide values and their negatives, around a few small ones */
    DATA_TINY,       /* subnormals and their neighbours */
    DATA_HUGE,       /* at the edge of overflow */
    DATA_SPECIAL,    /* zeros of both signs, with a few infinities and NaNs */
    DATA_RISING,
    DATA_KINDS
};

extern const char *const data_names[DATA_KINDS];

/* `type` is f32, f64, i32 or i64. */
void random_fill(uint64_t *state, enum data data, cudaops_type type, size_t n, void *out);

#endif
