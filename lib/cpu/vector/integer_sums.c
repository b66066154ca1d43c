/* Exact integer sums and dot products of a tile. */
#include "cpu/isa.h"

/* clang-format off */
/* The halves of 64-bit terms are totalled apart. */
#define INTEGER_SUM(name, t, Wide, term) \
    REDUCER(name##_##t) \
    { \
        [[maybe_unused]] const c_##t *x = a, *y = b; \
        int64_t low = 0, high = 0; \
        _Pragma("omp simd reduction(+:low, high)") \
        for (size_t j = 0; j < count; j++) { \
            low += (uint32_t)(Wide)(term); \
            high += (int64_t)((Wide)(term) >> 32); \
        } \
        words[0] += low; \
        words[1] += high; \
    }
INTEGER_SUM(sum, i32, int64_t, x[j])
INTEGER_SUM(sum, u32, uint64_t, x[j])
INTEGER_SUM(sum, i64, int64_t, x[j])
INTEGER_SUM(sum, u64, uint64_t, x[j])
INTEGER_SUM(products, i32, int64_t, (int64_t)x[j] * y[j])
INTEGER_SUM(products, u32, uint64_t, (uint64_t)x[j] * y[j])
/* clang-format on */

/* Four products of halves, as unsigned numbers. A negative factor then counts 2^64 too much of the other. */
PORTABLE void add_wide_products(int64_t *words, const uint64_t *x, const uint64_t *y, size_t count,
                                bool is_signed)
{
    uint64_t w0 = 0, w1 = 0, w2 = 0, w3 = 0, w4 = 0;
#pragma omp simd reduction(+ : w0, w1, w2, w3, w4)
    for (size_t j = 0; j < count; j++) {
        uint64_t x_low = (uint32_t)x[j], x_high = x[j] >> 32, y_low = (uint32_t)y[j], y_high = y[j] >> 32;
        uint64_t low = x_low * y_low, left = x_high * y_low, right = x_low * y_high, high = x_high * y_high;
        uint64_t x_sign = is_signed ? 0 - (x[j] >> 63) : 0, y_sign = is_signed ? 0 - (y[j] >> 63) : 0;
        w0 += (uint32_t)low;
        w1 += (low >> 32) + (uint32_t)left + (uint32_t)right;
        w2 += (left >> 32) + (right >> 32) + (uint32_t)high - (x_sign & y_low) - (y_sign & x_low);
        w3 += (high >> 32) - (x_sign & y_high) - (y_sign & x_high);
        w4 += x_sign & y_sign & 1;
    }
    const uint64_t totals[] = {w0, w1, w2, w3, w4};
    for (int k = 0; k < 5; k++)
        words[k] += (int64_t)totals[k];
}

REDUCER(products_i64)
{
    add_wide_products(words, a, b, count, true);
}

REDUCER(products_u64)
{
    add_wide_products(words, a, b, count, false);
}

REDUCER(words_i64)
{
    memcpy(words + first, a, count * sizeof *words);
}

#define ROWS(t) [REDUCE_SUM][TYPE_##t] = sum_##t, [REDUCE_PRODUCTS][TYPE_##t] = products_##t,
reducer_table ISA_NAME(integer_sum_loops, ISA) = {[REDUCE_WORDS][TYPE_i64] = words_i64,
                                                  ROWS(i32) ROWS(u32) ROWS(i64) ROWS(u64)};
