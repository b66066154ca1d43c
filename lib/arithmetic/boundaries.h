/* Where segments start, and how to share them out evenly.
 *
 * Work is measured along one line on which each row takes `weight` and then its elements. Cutting that line into
 * equal parts balances any mix of long, short and empty rows. */
#ifndef CUDAOPS_BOUNDARIES_H
#define CUDAOPS_BOUNDARIES_H

#include "portable.h"

struct boundaries {
    uint64_t rows, weight;
    const char *offsets; /* rows + 1 of them, or null */
    int64_t stride;      /* the bytes between offsets; with none, the length of every row */
    int type;
};

/* A negative offset comes out above any limit. */
PORTABLE uint64_t row_start(const struct boundaries *of, uint64_t row)
{
    int64_t at = (int64_t)row * of->stride;
    if (!of->offsets)
        return (uint64_t)at;
    if (of->type == TYPE_i32 || of->type == TYPE_u32) {
        uint32_t offset = *(const uint32_t *)(of->offsets + at);
        return of->type == TYPE_i32 ? (uint64_t)(int64_t)(int32_t)offset : offset;
    }
    return *(const uint64_t *)(of->offsets + at);
}

PORTABLE bool row_is_valid(const struct boundaries *of, uint64_t row, uint64_t limit)
{
    uint64_t start = row_start(of, row), end = row_start(of, row + 1);
    return (start <= end) & (end <= limit);
}

/* Where a row begins on the line. The line ends at the position of row `rows`. */
PORTABLE uint64_t row_position(const struct boundaries *of, uint64_t row) { return row_start(of, row) - row_start(of, 0) + row * of->weight; }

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
