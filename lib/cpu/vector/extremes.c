/* Minima, maxima and their places in a tile. Tiles come in rising order. */
#include "cpu/isa.h"

/* Up to so many, a plain loop beats a vector one, whose lanes must be merged at its end. */
enum { FEW = 24 };

/* clang-format off */
#define DEFINE_SEARCHES(t, u, rising, is_nan) \
    PORTABLE c_##u best_key_##t(const c_##t *x, const c_b8 *counts, size_t count, bool least) \
    { \
        c_##u best = 0; \
        _Pragma("omp simd reduction(max:best)") \
        for (size_t j = 0; j < count; j++) { \
            c_##u key = key_of_##t(x[j], least) & (counts ? (c_##u)0 - (counts[j] != 0) : ~(c_##u)0); \
            best = key > best ? key : best; \
        } \
        return best; \
    } \
    /* The first place that has the key, or `count`. */ \
    PORTABLE size_t place_of_##t(const c_##t *x, const c_b8 *counts, size_t count, bool least, c_##u key) \
    { \
        c_##u first = (c_##u)count; \
        _Pragma("omp simd reduction(min:first)") \
        for (c_##u j = 0; j < (c_##u)count; j++) { \
            c_##u place = j | ((c_##u)0 - ((key_of_##t(x[j], least) != key) | (counts && !counts[j]))); \
            first = place < first ? place : first; \
        } \
        return (size_t)first; \
    } \
    PORTABLE void search_##t(int64_t *words, const void *x, const c_b8 *counts, size_t count, size_t first, bool least, bool placed) \
    { \
        c_##u key = 0; \
        size_t place = count; \
        if (count > FEW) \
            key = best_key_##t(x, counts, count, least); \
        else \
            for (size_t j = count; j--;) { \
                c_##u candidate = key_of_##t(((const c_##t *)x)[j], least); \
                bool better = (!counts || counts[j]) & (candidate >= key); \
                place = better ? j : place; \
                key = better ? candidate : key; \
            } \
        if (key <= (uint64_t)words[0] && (!placed || words[1])) \
            return; \
        words[0] = (int64_t)key; \
        if (placed && count > FEW) \
            place = place_of_##t(x, counts, count, least, key); \
        if (placed && place < count) \
            words[1] = (int64_t)~((uint64_t)first + place); \
    } \
    DEFINE_SEARCH(min, t, true, false) DEFINE_SEARCH(argmin, t, true, true) \
    DEFINE_SEARCH(max, t, false, false) DEFINE_SEARCH(argmax, t, false, true)

#define DEFINE_SEARCH(name, t, least, placed) \
    static void name##_##t(int64_t *words, const void *a, const void *b, size_t count, size_t first) \
    { \
        if ((placed) && b) \
            search_##t(words, a, b, count, first, least, placed); \
        else \
            search_##t(words, a, NULL, count, first, least, placed); \
    }

ORDERED_TYPES(DEFINE_SEARCHES)

#define ROWS(t, ...) \
    [REDUCE_MIN][TYPE_##t] = min_##t, [REDUCE_ARGMIN][TYPE_##t] = argmin_##t, \
    [REDUCE_MAX][TYPE_##t] = max_##t, [REDUCE_ARGMAX][TYPE_##t] = argmax_##t,
/* clang-format on */
reducer_table ISA_NAME(extreme_loops, ISA) = {ORDERED_TYPES(ROWS)};
