/* Cuts a double at a power of two, its unit. Adding the anchor, 1.5 * 2^52 units, rounds it to whole ones. */
#ifndef CUDAOPS_CPU_ANCHORS_H
#define CUDAOPS_CPU_ANCHORS_H

#include "arithmetic/portable.h"

/* The exponents of the units that have an anchor. */
enum { LEAST_UNIT = -1074, GREATEST_UNIT = 970 };

PORTABLE double anchor_of(int unit)
{
    return f64_of_bits((uint64_t)(unit + 52 + 1023) << 52 | (uint64_t)1 << 51);
}

PORTABLE int greater(int a, int b)
{
    return a > b ? a : b;
}

PORTABLE double in_whole_units(double x, double anchor)
{
    return (x + anchor) - anchor;
}

/* What is left of x below the anchor's unit. */
PORTABLE double below(double x, double anchor)
{
    return x - in_whole_units(x, anchor);
}

/* The upper half of a double, without its sign. It rises with the magnitude. */
PORTABLE int32_t top_of(double x)
{
    return (int32_t)(bits_of_f64(x) >> 32) & 0x7fffffff;
}

#endif
