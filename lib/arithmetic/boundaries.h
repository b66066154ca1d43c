/* Where segments start, and how to share them out evenly.
 *
 * Work is measured along one line on which each row takes `weight` and then its elements. Cutting that line
 * into equal parts balances any mix of long, short and empty rows. */
#ifndef CUDAOPS_BOUNDARIES_H
#define CUDAOPS_BOUNDARIES_H

#include "portable.h"

struct boundaries {
    uint64_t rows, weight;
    const char *offsets; /* rows + 1 of them, or null */
    int64_t stride;      /* the bytes between offsets; with none, the length of every row */
    int type;
};

struct bounds {
    uint64_t start, end;
};

/* Two offsets, loaded together. A negative one comes out above any limit. */
PORTABLE struct bounds offset_pair(const struct boundaries *of, uint64_t first, uint64_t second)
{
    int64_t a = (int64_t)first * of->stride, b = (int64_t)second * of->stride;
    struct bounds pair = {(uint64_t)a, (uint64_t)b};
    if (!of->offsets)
        return pair;
    if (of->type == TYPE_i32 || of->type == TYPE_u32) {
        uint64_t sign = of->type == TYPE_i32 ? 0x80000000 : 0;
        pair.start = (*(const uint32_t *)(of->offsets + a) ^ sign) - sign;
        pair.end = (*(const uint32_t *)(of->offsets + b) ^ sign) - sign;
    } else {
        pair.start = *(const uint64_t *)(of->offsets + a);
        pair.end = *(const uint64_t *)(of->offsets + b);
    }
    return pair;
}

PORTABLE uint64_t row_start(const struct boundaries *of, uint64_t row)
{
    return offset_pair(of, row, row).start;
}

PORTABLE struct bounds row_bounds(const struct boundaries *of, uint64_t row)
{
    return offset_pair(of, row, row + 1);
}

PORTABLE bool row_is_valid(const struct boundaries *of, uint64_t row, uint64_t limit)
{
    struct bounds bounds = row_bounds(of, row);
    return (bounds.start <= bounds.end) & (bounds.end <= limit);
}

/* Where a row begins on the line. The line ends at the position of row `rows`. */
PORTABLE uint64_t row_position(const struct boundaries *of, uint64_t row)
{
    struct bounds before = offset_pair(of, 0, row);
    return before.end - before.start + row * of->weight;
}

/* The first row that begins at or after a position; `rows` if none does. */
PORTABLE uint64_t row_from(const struct boundaries *of, uint64_t position)
{
    uint64_t low = 0, high = of->rows;
    if (!of->offsets) {
        low = (position + (uint64_t)of->stride + of->weight - 1) / ((uint64_t)of->stride + of->weight);
        return low < high ? low : high;
    }
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (row_position(of, middle) < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
