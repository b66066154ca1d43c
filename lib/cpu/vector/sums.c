/* Exact sums and dot products of a tile.
 *
 * Adding 1.5 * 2^52 units to a double rounds it to whole units, and leaves their number in the low bits of
 * the sum, where integer adds can total it. Two such stages, the first sized by the tile's largest term, take
 * 102 bits. Only what is left below them goes to the digits one term at a time. */
#include "cpu/isa.h"

enum { STAGE_BITS = 51, LEAST_UNIT = -1074, GREATEST_UNIT = 970 };

PORTABLE double anchor_of(int unit)
{
    return f64_of_bits((uint64_t)(unit + 52 + 1023) << 52 | (uint64_t)1 << 51);
}

PORTABLE void add_units(int64_t *words, struct format format, uint64_t total, size_t count, int unit)
{
    int64_t units = (int64_t)(total - count * bits_of_f64(anchor_of(unit)));
    digits_add(words, unit - format.base, units < 0, magnitude_of(units));
}

PORTABLE int greater(int a, int b)
{
    return a > b ? a : b;
}

/* What is left of x below the anchor's unit. */
PORTABLE double below(double x, double anchor)
{
    return x - ((x + anchor) - anchor);
}

static void add_each(int64_t *words, struct format format, const double *x, size_t count)
{
    for (size_t j = 0; j < count; j++)
        digits_add_double(words, format, x[j]);
}

static void add_leftovers(int64_t *words, struct format format, const double *x, size_t count, double upper,
                          double lower)
{
    double rests[TILE];
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        rests[j] = below(below(x[j], upper), lower);
    for (size_t j = 0; j < count; j++)
        if (rests[j] != 0)
            digits_add_double(words, format, rests[j]);
}

static void add_doubles(int64_t *words, struct format format, const double *x, size_t count)
{
    if (count <= FEW) {
        add_each(words, format, x, count);
        return;
    }
    int32_t top = 0;
#pragma omp simd reduction(max : top)
    for (size_t j = 0; j < count; j++)
        top = greater(top, (int32_t)(bits_of_f64(x[j]) >> 32) & 0x7fffffff);

    /* Every term is below 2^STAGE_BITS units, and a multiple of the least one. */
    int least = greater(format.base, LEAST_UNIT);
    int upper_unit = greater((top >> 20) - 1022 - STAGE_BITS, least),
        lower_unit = greater(upper_unit - STAGE_BITS, least);
    if (upper_unit > GREATEST_UNIT) { /* the anchor would overflow, or a term is not finite */
        add_each(words, format, x, count);
        return;
    }

    double upper = anchor_of(upper_unit), lower = anchor_of(lower_unit);
    uint64_t upper_total = 0, lower_total = 0, leftovers = 0;
#pragma omp simd reduction(+ : upper_total, lower_total, leftovers)
    for (size_t j = 0; j < count; j++) {
        upper_total += bits_of_f64(x[j] + upper);
        lower_total += bits_of_f64(below(x[j], upper) + lower);
        leftovers += below(below(x[j], upper), lower) != 0;
    }
    if (leftovers > count / 16) { /* picking them out would cost more */
        add_each(words, format, x, count);
        return;
    }
    if (leftovers)
        add_leftovers(words, format, x, count, upper, lower);
    add_units(words, format, upper_total, count, upper_unit);
    add_units(words, format, lower_total, count, lower_unit);
}

PORTABLE double term_at(const void *terms, bool wide, size_t j)
{
    return wide ? ((const double *)terms)[j] : ((const float *)terms)[j];
}

PORTABLE void split(double parts[][2], const void *terms, bool wide, size_t count)
{
    enum { PART_BITS = 53 - 7, GREATEST_TOP = (GREATEST_UNIT + PART_BITS + 1022) << 20 };
    _Static_assert(SPLIT_TERMS <= 1 << 7, "a sum grows by 7 bits");
    int32_t top = 0;
#pragma omp simd reduction(max : top)
    for (size_t j = 0; j < count; j++) {
        int32_t high = (int32_t)(bits_of_f64(term_at(terms, wide, j)) >> 32) & 0x7fffffff;
        top = greater(top, high < GREATEST_TOP ? high : 0);
    }
    int upper_unit = greater((top >> 20) - 1022 - PART_BITS, LEAST_UNIT);
    double upper = anchor_of(upper_unit), lower = anchor_of(greater(upper_unit - PART_BITS, LEAST_UNIT));
#pragma omp simd
    for (size_t j = 0; j < count; j++) {
        double x = term_at(terms, wide, j), rest = below(x, upper);
        bool whole = below(rest, lower) == 0, small = fabs(x) < f64_of_bits((uint64_t)GREATEST_TOP << 32);
        parts[j][0] = x - rest;
        parts[j][1] = f64_of_bits(bits_of_f64(rest) | ((whole & small) ? 0 : UINT64_MAX));
    }
}

void ISA_NAME(split_terms, ISA)(double parts[][2], const void *terms, int type, size_t count)
{
    if (type == TYPE_f64)
        split(parts, terms, true, count);
    else
        split(parts, terms, false, count);
}

#define REDUCER(name)                                                                                        \
    static void name(int64_t *words, const void *a, __attribute__((unused)) const void *b, size_t count,     \
                     __attribute__((unused)) size_t first)

REDUCER(sum_f64)
{
    add_doubles(words, format_of(TYPE_f64, false), a, count);
}

/* A double holds the sum of a tile of floats whose exponents are close enough, in any order. */
REDUCER(sum_f32)
{
    const float *x = a;
    double total = 0, terms[TILE];
    uint32_t top = 0, bottom = UINT32_MAX;
#pragma omp simd reduction(+ : total) reduction(max : top) reduction(min : bottom)
    for (size_t j = 0; j < count; j++) {
        uint32_t bits = bits_of_f32(x[j]) << 1;
        top = bits > top ? bits : top;
        bottom = bits - 1 < bottom ? bits - 1 : bottom; /* a zero wraps, and so does not count */
        total += x[j];
    }
    _Static_assert(TILE <= 1 << 9, "a tile's sum grows by 9 bits");
    if ((int)(top >> 24) - (int)(bottom >> 24) <= 53 - 24 - 9) {
        digits_add_double(words, format_of(TYPE_f32, false), total);
        return;
    }
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        terms[j] = x[j];
    add_doubles(words, format_of(TYPE_f32, false), terms, count);
}

REDUCER(products_f32)
{
    const float *x = a, *y = b;
    double terms[TILE];
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        terms[j] = (double)x[j] * y[j];
    add_doubles(words, format_of(TYPE_f32, true), terms, count);
}

/* A product is its rounded value plus an error that fma gives exactly, unless it is near either end of the
 * range. */
REDUCER(products_f64)
{
    const double *x = a, *y = b;
#if defined __FMA__ || defined FP_FAST_FMA
    double rounded[TILE], errors[TILE];
    uint64_t unsafe = count <= FEW;
    size_t vectorised = unsafe ? 0 : count;
#pragma omp simd reduction(+ : unsafe)
    for (size_t j = 0; j < vectorised; j++) {
        rounded[j] = x[j] * y[j];
        errors[j] = fma(x[j], y[j], -rounded[j]);
        unsafe +=
            !((fabs(rounded[j]) < 0x1p1023) & ((fabs(rounded[j]) > 0x1p-960) | (x[j] == 0) | (y[j] == 0)));
    }
    if (!unsafe) {
        add_doubles(words, format_of(TYPE_f64, true), rounded, count);
        add_doubles(words, format_of(TYPE_f64, true), errors, count);
        return;
    }
#endif
    for (size_t j = 0; j < count; j++)
        digits_add_doubles_product(words, x[j], y[j]);
}

/* clang-format off */
/* The halves of 64-bit terms are totalled apart. */
#define INTEGER_SUM(name, t, Wide, term) \
    REDUCER(name##_##t) \
    { \
        __attribute__((unused)) const c_##t *x = a, *y = b; \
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

#define ROWS(t, ...) [REDUCE_SUM][TYPE_##t] = sum_##t, [REDUCE_PRODUCTS][TYPE_##t] = products_##t,
reducer_table ISA_NAME(sum_loops, ISA) = {[REDUCE_WORDS][TYPE_i64] = words_i64, ORDERED_TYPES(ROWS)};
