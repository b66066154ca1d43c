/* Cuts the terms of short segments in two, so that plain additions of the parts are exact. */
#include "cpu/isa.h"
#include "cpu/vector/anchors.h"

PORTABLE double term_at(const void *terms, bool wide, size_t j)
{
    return wide ? ((const double *)terms)[j] : ((const float *)terms)[j];
}

PORTABLE void split(double parts[][2], const void *terms, bool wide, size_t count)
{
    enum { PART_BITS = 53 - 7, GREATEST_TOP = (GREATEST_UNIT + PART_BITS + 1022) << 20 };
    static_assert(SPLIT_TERMS <= 1 << 7, "a sum grows by 7 bits");
    int32_t top = 0;
#pragma omp simd reduction(max : top)
    for (size_t j = 0; j < count; j++) {
        int32_t high = top_of(term_at(terms, wide, j));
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
