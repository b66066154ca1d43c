/* A counter for each bit position, and schoolbook arithmetic on single bits. */
#include "reference/exact.h"

#include <float.h>
#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>

/* The public accumulator, as cudaops_accumulate(3) documents it. */
enum { ACCUMULATOR_DIGITS = 137, ACCUMULATOR_POINT = 2176 };

/* Leaves every counter but the last 0 or 1: two's complement. */
static void carry(struct exact *sum)
{
    for (int k = 0; k + 1 < EXACT_BITS; k++) {
        int64_t bit = sum->counts[k] & 1;
        sum->counts[k + 1] += (sum->counts[k] - bit) / 2;
        sum->counts[k] = bit;
    }
    sum->terms = 0;
}

/* Leaves the magnitude's bits, and says whether the sum was negative. */
static bool take_sign(struct exact *sum)
{
    carry(sum);
    if (sum->counts[EXACT_BITS - 1] >= 0)
        return false;
    for (int k = 0; k < EXACT_BITS; k++)
        sum->counts[k] = -sum->counts[k];
    carry(sum);
    return true;
}

void exact_add_integers(struct exact *sum, int64_t a, int64_t b, int exponent)
{
    /* In base 2^16, so that a counter grows by less than 2^34. */
    const int64_t base = 1 << 16;
    int64_t *counts = sum->counts + EXACT_POINT + exponent;
    for (; a; a /= base, counts += 16)
        for (int64_t rest = b, k = 0; rest; rest /= base, k += 16)
            counts[k] += a % base * (rest % base);
    if (++sum->terms == 1 << 24)
        carry(sum);
}

void exact_add_reals(struct exact *sum, double a, double b)
{
    if (isfinite(a) && isfinite(b)) {
        int a_exponent, b_exponent;
        int64_t a_digits = (int64_t)(frexp(a, &a_exponent) * 0x1p53),
                b_digits = (int64_t)(frexp(b, &b_exponent) * 0x1p53);
        exact_add_integers(sum, a_digits, b_digits, a_exponent + b_exponent - 2 * 53);
    } else {
        *(isnan(a * b) ? &sum->nan : a * b > 0 ? &sum->plus_infinity : &sum->minus_infinity) = true;
    }
}

void exact_add_accumulator(struct exact *sum, const cudaops_accumulator *from)
{
    for (int k = 0; k < ACCUMULATOR_DIGITS; k++)
        exact_add_integers(sum, from->words[k], 1, 32 * k - ACCUMULATOR_POINT);
    sum->nan |= from->words[ACCUMULATOR_DIGITS] != 0;
    sum->plus_infinity |= from->words[ACCUMULATOR_DIGITS + 1] != 0;
    sum->minus_infinity |= from->words[ACCUMULATOR_DIGITS + 2] != 0;
}

static bool is_special(const struct exact *sum)
{
    return sum->nan || sum->plus_infinity || sum->minus_infinity;
}

static bool is_nan(const struct exact *sum)
{
    return sum->nan || (sum->plus_infinity && sum->minus_infinity);
}

void exact_to_accumulator(struct exact *sum, cudaops_accumulator *out)
{
    int64_t sign = take_sign(sum) ? -1 : 1;
    *out = (cudaops_accumulator){};
    if (is_special(sum))
        out->words[ACCUMULATOR_DIGITS + (is_nan(sum) ? 0 : sum->plus_infinity ? 1 : 2)] = 1;
    for (int k = 0; k < 32 * ACCUMULATOR_DIGITS && !is_special(sum); k++)
        out->words[k / 32] += sign * (sum->counts[k + EXACT_POINT - ACCUMULATOR_POINT] << k % 32);
}

bool exact_to_integer(struct exact *sum, int64_t *out)
{
    carry(sum);
    int64_t value = sum->counts[EXACT_BITS - 1];
    for (int k = EXACT_BITS - 2; k >= EXACT_POINT; k--)
        if (ckd_mul(&value, value, 2) || ckd_add(&value, value, sum->counts[k]))
            return false;
    *out = value;
    return true;
}

/* Divides a magnitude's bits. Any remainder sets the last bit, far below all that is rounded to. */
static void divide(struct exact *sum, uint64_t divisor)
{
    uint64_t remainder = 0;
    for (int k = EXACT_BITS - 1; k >= 0; k--) {
        remainder = 2 * remainder + (uint64_t)sum->counts[k];
        sum->counts[k] = remainder >= divisor;
        remainder -= remainder >= divisor ? divisor : 0;
    }
    sum->counts[0] |= remainder != 0;
}

double exact_to_real(struct exact *sum, uint64_t divisor, bool single)
{
    if (is_special(sum))
        return is_nan(sum) ? NAN : sum->plus_infinity ? INFINITY : -INFINITY;
    bool negative = take_sign(sum);
    divide(sum, divisor);

    int top = EXACT_BITS - 1;
    while (top > 0 && !sum->counts[top])
        top--;
    int last = top + 1 - (single ? FLT_MANT_DIG : DBL_MANT_DIG);
    int least = EXACT_POINT + (single ? FLT_MIN_EXP - FLT_MANT_DIG : DBL_MIN_EXP - DBL_MANT_DIG);
    last = last < least ? least : last;

    double kept = 0;
    bool beyond_half = false;
    for (int k = top; k >= last; k--)
        kept = 2 * kept + (double)sum->counts[k];
    for (int k = 0; k < last - 1; k++)
        beyond_half |= sum->counts[k] != 0;
    if (sum->counts[last - 1] && (beyond_half || sum->counts[last]))
        kept++;
    double value = ldexp(kept, last - EXACT_POINT);
    value = single && value > FLT_MAX ? INFINITY : value;
    return negative ? -value : value;
}

double exact_variance(struct exact *sum, struct exact *squares, uint64_t n, struct exact *spare)
{
    if (n < 2 || is_special(sum))
        return NAN;
    take_sign(sum);
    take_sign(squares);
    for (int j = 0; j < EXACT_BITS; j++) {
        spare->counts[j] += squares->counts[j] * (int64_t)n;
        for (int k = 0; sum->counts[j] && k < EXACT_BITS; k++)
            if (sum->counts[k])
                // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a double's square is within the counts
                spare->counts[j + k - EXACT_POINT]--;
    }
    take_sign(spare);
    divide(spare, n);
    return exact_to_real(spare, n - 1, false);
}
