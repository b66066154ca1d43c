/* Exact float sums and dot products of a tile.
 *
 * A term plus an anchor has its number of whole units in the low bits, where integer adds can total it. Two
 * such stages, the first sized by the tile's largest term, take 102 bits. Terms that reach further down are
 * sorted into a table by their exponents. */
#include "cpu/isa.h"
#include "cpu/vector/anchors.h"
#include "prefetch.h"

enum { STAGE_BITS = 51, TOP_OF_INFINITY = 0x7ff00000 };
/* So few terms go straight to the digits. */
enum { FEW = 7 };
/* Three quarters of a tile. Asking for all of it stalls the processor, which finds the rest by itself. */
enum { LINES_AHEAD = 48 };

PORTABLE void add_units(int64_t *words, struct format format, uint64_t total, size_t count, int unit)
{
    int64_t units = (int64_t)(total - count * bits_of_f64(anchor_of(unit)));
    digits_add(words, unit - format.base, units < 0, magnitude_of(units));
}

/* For a tile that has a NaN or an infinity, which overrides all the finite terms. Without y, x are the terms.
 */
static void add_specials(int64_t *words, struct format format, const double *x, const double *y, size_t count)
{
    double total = 0;
    const double *other = y ? y : x;
#pragma omp simd reduction(+ : total)
    for (size_t j = 0; j < count; j++)
        total += ((fabs(x[j]) < INFINITY) & (fabs(other[j]) < INFINITY)) ? 0 : x[j] * (y ? other[j] : 1);
    words[format.count + special_of(total)] = 1;
}

/* Adds finite terms of any exponents, each times 2^scales[j] if there are scales. A term is 32 low bits and
 * 52 high ones, which are added to the row of its word. */
PORTABLE void add_by_table(int64_t *words, struct format format, const double *x, const int32_t *scales,
                           size_t count)
{
    enum { BELOW = 2 }; /* rows for the zeros at the end of a mantissa */
    static_assert(TILE <= 1 << 10, "a row's total must fit 64 bits");
    int64_t lows[BELOW + DIGITS_F64_PRODUCT], highs[BELOW + DIGITS_F64_PRODUCT], low[TILE], high[TILE],
        rows[TILE];
    memset(lows, 0, (size_t)(BELOW + format.count) * sizeof *lows);
    memset(highs, 0, (size_t)(BELOW + format.count) * sizeof *highs);
#pragma omp simd
    for (size_t j = 0; j < count; j++) {
        const int64_t bits = (int64_t)bits_of_f64(x[j]), sign = bits >> 63, biased = bits >> 52 & 0x7ff;
        const int64_t exponent = biased ? biased : 1,
                      mantissa = (((bits & INT64_MAX) - ((exponent - 1) << 52)) ^ sign) - sign;
        int64_t position = exponent + BASE_F64 - format.base + (int64_t)32 * BELOW + (scales ? scales[j] : 0);
        position = position < 0 ? 0 : position; /* only a zero's is */
        low[j] = (int64_t)((uint64_t)mantissa << (position & 31) & UINT32_MAX);
        high[j] = mantissa >> (32 - (position & 31));
        rows[j] = position >> 5;
    }
#pragma GCC unroll 4
    for (size_t j = 0; j < count; j++) {
        lows[rows[j]] += low[j];
        highs[rows[j]] += high[j];
    }
#pragma omp simd
    for (int k = BELOW; k < BELOW + format.count; k++)
        words[k - BELOW] +=
            (lows[k] & UINT32_MAX) + (lows[k - 1] >> 32) + (highs[k - 1] & UINT32_MAX) + (highs[k - 2] >> 32);
}

static void add_scattered(int64_t *words, struct format format, const double *x, size_t count)
{
    add_by_table(words, format, x, nullptr, count);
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

/* Whether two of the first terms lie wholly below the unit. */
PORTABLE bool are_below(const double *x, int unit)
{
    int found = 0;
    for (int j = 0; j < 4; j++)
        found += (x[j] != 0) & ((top_of(x[j]) >> 20) - 1023 < unit);
    return found >= 2;
}

/* No term's exponent exceeds that of `top`, which is laid out as a top_of. */
static void add_below(int64_t *words, struct format format, const double *x, size_t count, int32_t top)
{
    /* Every term is below 2^STAGE_BITS units, and a multiple of the least one. */
    int least = greater(format.base, LEAST_UNIT);
    int upper_unit = greater((top >> 20) - 1022 - STAGE_BITS, least),
        lower_unit = greater(upper_unit - STAGE_BITS, least);
    if (top >= TOP_OF_INFINITY) {
        add_specials(words, format, x, nullptr, count);
        return;
    }
    /* The anchor would overflow; or a glance says that the stages would be wasted. */
    if (upper_unit > GREATEST_UNIT || (lower_unit > least && are_below(x, lower_unit))) {
        add_scattered(words, format, x, count);
        return;
    }

    double upper = anchor_of(upper_unit), lower = anchor_of(lower_unit);
    uint64_t upper_total = 0, lower_total = 0, leftovers = 0;
#pragma omp simd reduction(+ : upper_total, lower_total, leftovers)
    for (size_t j = 0; j < count; j++) {
        const double rest = below(x[j], upper);
        upper_total += bits_of_f64(x[j] + upper);
        lower_total += bits_of_f64(rest + lower);
        leftovers += in_whole_units(rest, lower) != rest;
    }
    if (leftovers > count / 16) { /* picking them out would cost more */
        add_scattered(words, format, x, count);
        return;
    }
    if (leftovers)
        add_leftovers(words, format, x, count, upper, lower);
    add_units(words, format, upper_total, count, upper_unit);
    add_units(words, format, lower_total, count, lower_unit);
}

/* `more_follow` if the next tile is likely to lie after this one. It is then fetched during the stages. */
static void add_doubles(int64_t *words, struct format format, const double *x, size_t count, bool more_follow)
{
    int32_t top = 0;
    if (count <= FEW) {
        for (size_t j = 0; j < count; j++)
            digits_add_double(words, format, x[j]);
        return;
    }
#pragma omp simd reduction(max : top)
    for (size_t j = 0; j < count; j++)
        top = greater(top, top_of(x[j]));
    for (size_t line = 0; more_follow && line < LINES_AHEAD; line++)
        fetch_ahead(x, line);
    add_below(words, format, x, count, top);
}

REDUCER(sum_f64)
{
    add_doubles(words, format_of(TYPE_f64, false), a, count, count == TILE);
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
    static_assert(TILE <= 1 << 9, "a tile's sum grows by 9 bits");
    if ((int)(top >> 24) - (int)(bottom >> 24) <= 53 - 24 - 9 || !isfinite(total)) {
        digits_add_double(words, format_of(TYPE_f32, false), total);
        return;
    }
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        terms[j] = x[j];
    add_doubles(words, format_of(TYPE_f32, false), terms, count, false);
}

/* The factors' exponents bound the products. The products' own would need shuffles to fill a vector. */
REDUCER(products_f32)
{
    const struct format format = format_of(TYPE_f32, true);
    const float *x = a, *y = b;
    double terms[TILE];
    uint32_t both = 0, either = 0;
#pragma omp simd reduction(max : both, either)
    for (size_t j = 0; j < count; j++) {
        const uint32_t p = bits_of_f32(x[j]) & INT32_MAX, q = bits_of_f32(y[j]) & INT32_MAX,
                       larger = p > q ? p : q;
        both = p + q > both ? p + q : both;
        either = larger > either ? larger : either;
        terms[j] = (double)x[j] * y[j];
    }
    /* A float is below 2^(its biased exponent - 126). */
    const int greatest_exponent = (int)(both >> 23) - 2 * 126 - 1;
    if (count <= FEW || either >= bits_of_f32(INFINITY))
        add_doubles(words, format, terms, count, false);
    else
        add_below(words, format, terms, count, (greatest_exponent + 1023) << 20);
}

#if defined __FMA__ || defined FP_FAST_FMA

/* x is mantissa_of(x) * 2^scale_of(x), and that mantissa is below 2 in size. */
PORTABLE int32_t scale_of(double x)
{
    return greater(top_of(x) >> 20, 1) - 1023;
}

PORTABLE double mantissa_of(double x)
{
    const double normal = f64_of_bits((bits_of_f64(x) & ~((uint64_t)0x7ff << 52)) | bits_of_f64(1));
    return normal - copysign(fabs(x) < 0x1p-1022 ? 1 : 0, x);
}

/* Products of any exponents: those of the mantissas can neither overflow nor underflow. */
static void add_scattered_products(int64_t *words, struct format format, const double *x, const double *y,
                                   size_t count)
{
    double rounded[TILE], errors[TILE];
    int32_t scales[TILE], top = 0;
#pragma omp simd reduction(max : top)
    for (size_t j = 0; j < count; j++) {
        const double a = mantissa_of(x[j]), b = mantissa_of(y[j]);
        top = greater(top, greater(top_of(x[j]), top_of(y[j])));
        scales[j] = scale_of(x[j]) + scale_of(y[j]);
        rounded[j] = a * b;
        errors[j] = fma(a, b, -rounded[j]);
    }
    if (top >= TOP_OF_INFINITY) {
        add_specials(words, format, x, y, count);
        return;
    }
    add_by_table(words, format, rounded, scales, count);
    add_by_table(words, format, errors, scales, count);
}

/* A product is its rounded value plus an error that fma gives exactly, unless it is near either end of the
 * range. */
static void add_products(int64_t *words, const double *x, const double *y, size_t count)
{
    enum { LEAST_TOP = (1023 - 960) << 20, ERROR_TOP = 53 << 20 };
    const struct format format = format_of(TYPE_f64, true);
    double rounded[TILE], errors[TILE];
    int64_t top = 0, bottom = INT64_MAX;
#pragma omp simd reduction(max : top) reduction(min : bottom)
    for (size_t j = 0; j < count; j++) {
        rounded[j] = x[j] * y[j];
        errors[j] = fma(x[j], y[j], -rounded[j]);
        const int64_t size = (int64_t)bits_of_f64(rounded[j]) & INT64_MAX,
                      nonzero = ((x[j] != 0) & (y[j] != 0)) ? size : INT64_MAX;
        top = size > top ? size : top;
        bottom = nonzero < bottom ? nonzero : bottom;
    }
    if (top >> 32 >= TOP_OF_INFINITY || bottom >> 32 < LEAST_TOP) {
        add_scattered_products(words, format, x, y, count);
        return;
    }
    add_below(words, format, rounded, count, (int32_t)(top >> 32));
    add_below(words, format, errors, count, greater((int32_t)(top >> 32) - ERROR_TOP, 0));
}

#endif

REDUCER(products_f64)
{
    const double *x = a, *y = b;
#if defined __FMA__ || defined FP_FAST_FMA
    if (count > FEW) {
        add_products(words, x, y, count);
        return;
    }
#endif
    for (size_t j = 0; j < count; j++)
        digits_add_doubles_product(words, x[j], y[j]);
}

reducer_table ISA_NAME(float_sum_loops,
                       ISA) = {[REDUCE_SUM] = {[TYPE_f32] = sum_f32, [TYPE_f64] = sum_f64},
                               [REDUCE_PRODUCTS] = {[TYPE_f32] = products_f32, [TYPE_f64] = products_f64}};
