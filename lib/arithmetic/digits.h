/* Exact sums as long fixed-point numbers.
 *
 * A sum is `count` signed 64-bit words, where word k weighs 2^(32k + base), and then three words that count
 * NaN, +infinity and -infinity. A term changes a word by less than 2^32, so 2^31 terms may be added, and sums
 * may be merged word by word, before carries must be passed on. */
#ifndef CUDAOPS_DIGITS_H
#define CUDAOPS_DIGITS_H

#include "portable.h"

enum { SPECIAL_NAN, SPECIAL_PLUS, SPECIAL_MINUS, SPECIAL_COUNT };

/* Each count covers the largest term times 2^40 elements. */
enum {
    DIGITS_INTEGER = 4,
    DIGITS_INTEGER_PRODUCT = 6,
    DIGITS_F32 = 11,
    DIGITS_F32_PRODUCT = 20,
    BASE_F32 = -150,
    DIGITS_F64 = 68,
    DIGITS_F64_PRODUCT = 134,
    BASE_F64 = -1075,
    DIGITS_ACCUMULATOR = 137,
    BASE_ACCUMULATOR = -2176
};

struct format {
    int count, base;
};

PORTABLE struct format format_of(int type, bool product)
{
    struct format format = {product ? DIGITS_INTEGER_PRODUCT : DIGITS_INTEGER, 0};
    if (type == TYPE_f32) {
        format.count = product ? DIGITS_F32_PRODUCT : DIGITS_F32;
        format.base = (1 + product) * BASE_F32;
    } else if (type == TYPE_f64) {
        format.count = product ? DIGITS_F64_PRODUCT : DIGITS_F64;
        format.base = (1 + product) * BASE_F64;
    } else if (type == TYPE_accumulator) {
        format.count = DIGITS_ACCUMULATOR;
        format.base = BASE_ACCUMULATOR;
    }
    return format;
}

/* Adds magnitude * 2^position, or subtracts it. Touches three words. */
PORTABLE void digits_add(int64_t *words, int position, bool negative, uint64_t magnitude)
{
    int shift = position & 31;
    int64_t sign = negative ? -1 : 1;
    uint64_t upper = magnitude >> (32 - shift);
    words += position >> 5;
    words[0] += sign * (uint32_t)(magnitude << shift);
    words[1] += sign * (uint32_t)upper;
    words[2] += sign * (int64_t)(upper >> 32);
}

/* The same for a * b. Touches five words; the middle one's two parts share no bit. */
PORTABLE void digits_add_product(int64_t *words, int position, bool negative, uint64_t a, uint64_t b)
{
    digits_add(words, position, negative, a * b);
    digits_add(words, position + 64, negative, multiply_high(a, b));
}

/* x is not finite. */
PORTABLE int special_of(double x)
{
    return x != x ? SPECIAL_NAN : x > 0 ? SPECIAL_PLUS : SPECIAL_MINUS;
}

/* A double as +-mantissa * 2^(position + BASE_F64). */
struct unpacked {
    uint64_t mantissa;
    int position;
    bool negative, special;
};

PORTABLE struct unpacked unpack(double x)
{
    uint64_t bits = bits_of_f64(x);
    uint32_t high = (uint32_t)(bits >> 32) & 0x7fffffff;
    struct unpacked parts;
    parts.position = high >> 20 ? (int)(high >> 20) : 1;
    parts.mantissa = (uint64_t)(high - ((uint32_t)(parts.position - 1) << 20)) << 32 | (uint32_t)bits;
    parts.negative = bits >> 63;
    parts.special = high >= 0x7ff00000;
    return parts;
}

/* x lies in the format's range, and is a multiple of 2^base. */
PORTABLE void digits_add_double(int64_t *words, struct format format, double x)
{
    struct unpacked parts = unpack(x);
    int position = parts.position + BASE_F64 - format.base;
    if (parts.special)
        words[format.count + special_of(x)] = 1;
    else if (position >= 0)
        digits_add(words, position, parts.negative, parts.mantissa);
    else if (parts.mantissa)
        // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): only zeros are shifted out
        digits_add(words, 0, parts.negative, parts.mantissa >> -position);
}

/* The words have the format of f64 products. */
PORTABLE void digits_add_doubles_product(int64_t *words, double x, double y)
{
    struct unpacked a = unpack(x), b = unpack(y);
    if (a.special | b.special)
        words[DIGITS_F64_PRODUCT + special_of(x * y)] = 1;
    else
        digits_add_product(words, a.position + b.position, a.negative != b.negative, a.mantissa, b.mantissa);
}

/* Passes carries on without changing the value, leaving each word but the last within 2^31 of zero. */
PORTABLE void digits_carry(int64_t *words, int count)
{
    for (int k = 0; k + 1 < count; k++) {
        int64_t carry = (int64_t)((uint64_t)words[k] + 0x80000000) >> 32;
        words[k] = (int32_t)words[k];
        words[k + 1] = (int64_t)((uint64_t)words[k + 1] + (uint64_t)carry);
    }
}

/* A sign and 32-bit digits, of which only [low, high) are set. Both end digits are non-zero. */
struct magnitude {
    int low, high;
    bool negative;
};

PORTABLE bool are_zero(const int64_t words[8])
{
    return !(((words[0] | words[1]) | (words[2] | words[3])) |
             ((words[4] | words[5]) | (words[6] | words[7])));
}

/* The words that are set. Most are zero: they are passed over eight at a time, which leaves a few at either
 * end. */
PORTABLE struct magnitude digits_range(const int64_t *words, int count)
{
    struct magnitude m = {0, count, false};
    while (m.low + 8 <= m.high && are_zero(words + m.low))
        m.low += 8;
    while (m.low + 8 <= m.high && are_zero(words + m.high - 8))
        m.high -= 8;
    while (m.low < m.high && !words[m.low])
        m.low++;
    while (m.low < m.high && !words[m.high - 1])
        m.high--;
    return m;
}

/* Writes the value's digits to `digits`, which may be `words`. */
PORTABLE_OUTLINE struct magnitude digits_magnitude(int64_t *digits, const int64_t *words, int count)
{
    struct magnitude m = digits_range(words, count);
    if (m.low == m.high)
        return m;

    /* Two's complement first, with one more digit to take the last carry. */
    int64_t carry = 0;
    m.high += m.high < count;
    for (int k = m.low; k < m.high; k++) {
        int64_t word = words[k], low = (uint32_t)word + carry;
        digits[k] = (uint32_t)low;
        carry = (word >> 32) + (low >> 32);
    }
    m.negative = carry < 0;
    if (m.negative) {
        int64_t borrow = 0;
        for (int k = m.low; k < m.high; k++) {
            borrow -= digits[k];
            digits[k] = (uint32_t)borrow;
            borrow >>= 32;
        }
        carry = borrow - carry;
    }
    if (carry && m.high < count)
        digits[m.high++] = carry;

    while (m.high > m.low && !digits[m.high - 1])
        m.high--;
    while (m.low < m.high && !digits[m.low])
        m.low++;
    return m;
}

/* Adds a sum into a public accumulator, and leaves that in the one form that its value has: every digit
 * carries the sign of the whole, or the one word that is set counts a NaN or an infinity. */
PORTABLE_OUTLINE void digits_accumulate(int64_t *accumulator, const int64_t *words, struct format format)
{
    /* No format's shift exceeds 26, so the carry stays below 2^58. The top word takes all that is left. */
    struct magnitude m = digits_range(words, format.count);
    const int offset = (format.base - BASE_ACCUMULATOR) >> 5, shift = (format.base - BASE_ACCUMULATOR) & 31;
    uint64_t *to = (uint64_t *)accumulator + offset;
    int64_t carry = 0;
    for (int k = m.low; k < m.high; k++) {
        const int64_t word = words[k];
        const uint64_t shifted = (uint64_t)(uint32_t)word << shift,
                       low = (uint64_t)(uint32_t)shifted + (uint32_t)carry;
        to[k] += (uint32_t)low;
        carry = (carry >> 32) + (int64_t)(shifted >> 32) + (int64_t)(low >> 32) +
                (word >> 32) * ((int64_t)1 << shift);
    }
    if (offset + m.high < DIGITS_ACCUMULATOR)
        to[m.high] += (uint64_t)carry;
    else
        to[m.high - 1] += (uint64_t)carry << 32;

    int64_t *seen = accumulator + DIGITS_ACCUMULATOR;
    for (int k = 0; k < SPECIAL_COUNT; k++)
        seen[k] = seen[k] || words[format.count + k];
    seen[SPECIAL_NAN] |= seen[SPECIAL_PLUS] & seen[SPECIAL_MINUS];
    seen[SPECIAL_PLUS] &= !seen[SPECIAL_NAN];
    seen[SPECIAL_MINUS] &= !seen[SPECIAL_NAN];
    bool special = seen[SPECIAL_NAN] | seen[SPECIAL_PLUS] | seen[SPECIAL_MINUS];
    m = digits_magnitude(accumulator, accumulator, DIGITS_ACCUMULATOR);
    for (int k = m.low; k < m.high && (special || m.negative); k++)
        accumulator[k] = special ? 0 : -accumulator[k];
}

#endif
