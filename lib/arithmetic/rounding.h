/* Exact values to floats: one rounding, to nearest even, in integer arithmetic alone. Results are the bits
 * of an f32 or an f64. */
#ifndef CUDAOPS_ROUNDING_H
#define CUDAOPS_ROUNDING_H

#include "digits.h"

PORTABLE uint64_t infinity_bits(int type)
{
    return type == TYPE_f32 ? 0x7f800000 : 0x7ff0000000000000;
}

PORTABLE uint64_t nan_bits(int type)
{
    return type == TYPE_f32 ? 0x7fc00000 : 0x7ff8000000000000;
}

PORTABLE uint64_t sign_bit(int type)
{
    return (uint64_t)1 << (type_bits(type) - 1);
}

/* Rounds leading * 2^exponent. The top bit of `leading` is set, and its last bit stands for all that follow.
 */
PORTABLE uint64_t round_leading(uint64_t leading, int exponent, bool negative, int type)
{
    int precision = type == TYPE_f32 ? 24 : 53, bias = type == TYPE_f32 ? 127 : 1023;
    int biased = exponent + 63 + bias;
    int dropped = 64 - precision + (biased < 1 ? 1 - biased : 0);
    uint64_t bits = 0;
    if (biased > 2 * bias) {
        bits = infinity_bits(type);
    } else if (dropped <= 64) {
        uint64_t kept = leading >> (dropped - 1) >> 1, rest = leading << (64 - dropped);
        kept += (rest | (kept & 1)) > (uint64_t)1 << 63;
        /* The hidden bit, and a carry out of the mantissa, add to the exponent field. */
        bits = ((uint64_t)(biased < 1 ? 0 : biased - 1) << (precision - 1)) + kept;
    }
    return negative ? bits | sign_bit(type) : bits;
}

/* An f32 other than NaN as an f64. A cast would obey the caller's flush-to-zero mode. */
PORTABLE uint64_t widen_bits(uint32_t bits)
{
    int biased = (int)(bits << 1 >> 24);
    uint64_t mantissa = (bits & 0x7fffff) | (biased ? 0x800000 : 0);
    if (!mantissa || biased == 255)
        return (uint64_t)(bits >> 31) << 63 | (mantissa ? infinity_bits(TYPE_f64) : 0);
    int room = leading_zeros(mantissa);
    return round_leading(mantissa << room, BASE_F32 + (biased ? biased : 1) - room, bits >> 31, TYPE_f64);
}

/* One step of long division in base 2^16, by a divisor below 2^48. */
PORTABLE uint64_t divide_step(uint64_t *remainder, uint64_t digit, uint64_t divisor)
{
    if (divisor == 1)
        return digit;
    uint64_t dividend = *remainder << 16 | digit, quotient = dividend / divisor;
    *remainder = dividend - quotient * divisor;
    return quotient;
}

/* Rounds the words' value over (first * second). `work` takes format.count words, and may be `words`. */
PORTABLE_OUTLINE uint64_t round_quotient(const int64_t *words, struct format format, uint64_t first,
                                         uint64_t second, int type, int64_t *work)
{
    struct magnitude m = digits_magnitude(work, words, format.count);
    if (m.low == m.high)
        return 0;

    /* Quotient digits arrive from the top, until they fill 64 bits. */
    uint64_t leading = 0, remainders[2] = {0, 0}, digit;
    int half = 2 * m.high;
    for (;;) {
        half--;
        digit = half >= 2 * m.low ? (uint64_t)work[half >> 1] >> (half & 1) * 16 & 0xffff : 0;
        digit = divide_step(&remainders[1], divide_step(&remainders[0], digit, first), second);
        if (leading >> 48)
            break;
        leading = leading << 16 | digit;
    }
    int room = leading_zeros(leading);
    bool unread = half > 2 * m.low + 1 || (half == 2 * m.low + 1 && (work[m.low] & 0xffff));
    bool sticky = unread || remainders[0] || remainders[1] || (digit << room & 0xffff);
    leading = leading << room | digit >> (16 - room) | sticky;
    return round_leading(leading, format.base + 16 * (half + 1) - room, m.negative, type);
}

/* The sum over `divisor`, with its NaN and infinities. */
PORTABLE uint64_t round_sum(const int64_t *words, struct format format, uint64_t divisor, int type,
                            int64_t *work)
{
    const int64_t *seen = words + format.count;
    if (seen[SPECIAL_NAN] || (seen[SPECIAL_PLUS] && seen[SPECIAL_MINUS]))
        return nan_bits(type);
    if (seen[SPECIAL_PLUS] || seen[SPECIAL_MINUS])
        return infinity_bits(type) | (seen[SPECIAL_MINUS] ? sign_bit(type) : 0);
    return round_quotient(words, format, divisor, 1, type, work);
}

/* A numerator n * squares takes up to four words more than the squares do. */
enum { NUMERATOR_EXTRA = 4, WORK_WORDS = 2 * DIGITS_F64_PRODUCT + NUMERATOR_EXTRA };

/* The sample variance, (n * squares - sum^2) / (n * (n - 1)). The squares' base is twice the sum's. */
PORTABLE_OUTLINE uint64_t round_variance(const int64_t *sum, int sum_count, const int64_t *squares,
                                         struct format format, uint64_t n, int type, int64_t *work)
{
    const int64_t *seen = sum + sum_count;
    if (n < 2 || seen[SPECIAL_NAN] || seen[SPECIAL_PLUS] || seen[SPECIAL_MINUS])
        return nan_bits(type);

    int64_t *numerator = work + format.count;
    struct magnitude m = digits_magnitude(work, squares, format.count);
    format.count += NUMERATOR_EXTRA;
    for (int k = 0; k < format.count; k++)
        numerator[k] = 0;
    for (int k = m.low; k < m.high; k++)
        digits_add_product(numerator, 32 * k, false, (uint64_t)work[k], n);

    m = digits_magnitude(work, sum, sum_count);
    for (int column = 2 * m.low; column < 2 * m.high - 1; column++) { /* of the sum's square */
        uint64_t middle = column % 2 ? 0 : (uint64_t)work[column / 2] * (uint64_t)work[column / 2], low = 0,
                 high = 0;
        for (int j = column < m.low + m.high ? m.low : column - m.high + 1; 2 * j < column; j++) {
            uint64_t product = (uint64_t)(uint32_t)work[j] * (uint32_t)work[column - j];
            low += (uint32_t)product;
            high += product >> 32;
        }
        numerator[column] -= (int64_t)(2 * low + (uint32_t)middle);
        numerator[column + 1] -= (int64_t)(2 * high + (middle >> 32));
    }
    return round_quotient(numerator, format, n, n - 1, type, numerator);
}

#endif
