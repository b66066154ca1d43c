/* Results of very short segments, without the digits' cost of some 50 ns each. */
#ifndef CUDAOPS_CPU_BRIEF_H
#define CUDAOPS_CPU_BRIEF_H

#include "cpu/interpreter.h"

/* Stores what results it can of the tile's segments, which are entries `first_row` on. Sets `undecided` for
 * each segment that it leaves, and returns whether there is any. */
bool brief_results(const struct interpreter *interpreter, size_t first_row, size_t rows,
                   const uint16_t starts[], bool undecided[]);

#endif
