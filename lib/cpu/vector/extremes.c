/* Minima, maxima and their places in a tile. Tiles come in rising order. */
#include "cpu/isa.h"

/* Up to so many, a plain loop beats a vector one, whose lanes must be merged at its end. */
enum { FEW = 24 };

/* In sorted input every tile wins, so the search for a place passes over strips of this length cheaply. */
enum { STRIP = 64 };

/* Keys are compared as signed numbers, since only AVX-512 can compare unsigned ones of 64 bits. */
typedef c_i32 signed_u32;
typedef c_i64 signed_u64;

/* clang-format off */
/* How many NaNs there are of each sign. */
#define NANS(t) _Generic((c_##t)0, float: (UINT32_C(1) << 23) - 1, double: (UINT64_C(1) << 52) - 1, default: 0U)

#define DEFINE_SEARCHES(t, u, rising, is_nan) \
    /* In the keys' order, with no test for NaN: those at the bottom wrap round to join those at the top. */ \
    PORTABLE c_##u rank_of_##t(c_##t x, bool least) \
    { \
        return ((rising) ^ ((c_##u)0 - least)) - NANS(t); \
    } \
    PORTABLE c_##u key_of_rank_##t(c_##u rank) \
    { \
        return rank > ~(c_##u)(2 * NANS(t)) ? ~(c_##u)0 : rank + NANS(t); \
    } \
    /* An infinity has rank 0, as a term that does not count would, so `counts` needs the keys themselves. */ \
    PORTABLE c_##u best_key_##t(const c_##t *x, const c_b8 *counts, size_t count, bool least) \
    { \
        signed_##u best = (signed_##u)TOP_BIT(u); \
        _Pragma("omp simd reduction(max:best)") \
        for (size_t j = 0; j < count; j++) { \
            c_##u key = counts ? key_of_##t(x[j], least) & ((c_##u)0 - (counts[j] != 0)) : rank_of_##t(x[j], least); \
            signed_##u lowered = (signed_##u)(key - TOP_BIT(u)); \
            best = lowered > best ? lowered : best; \
        } \
        const c_##u found = (c_##u)best + TOP_BIT(u); \
        return counts ? found : key_of_rank_##t(found); \
    } \
    PORTABLE bool strip_has_##t(const c_##t *x, c_##u wanted) \
    { \
        c_##u found = 0; \
        _Pragma("omp simd reduction(|:found)") \
        for (size_t j = 0; j < STRIP; j++) { \
            c_##u bits; \
            memcpy(&bits, &x[j], sizeof bits); \
            found |= (c_##u)0 - (bits == wanted); \
        } \
        return found; \
    } \
    /* The first place that has the key, or `count`. Only the greatest key, which NaNs share, has several values. */ \
    PORTABLE size_t place_of_##t(const c_##t *x, const c_b8 *counts, size_t count, bool least, c_##u key) \
    { \
        const c_##u wanted = (c_##u)value_of_key(key, TYPE_##t, least); \
        c_##u start = 0, first = (c_##u)count; \
        while (key != ~(c_##u)0 && count - start > STRIP && !strip_has_##t(x + start, wanted)) \
            start += STRIP; \
        _Pragma("omp simd reduction(min:first)") \
        for (c_##u j = start; j < (c_##u)count; j++) { \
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
            search_##t(words, a, nullptr, count, first, least, placed); \
    }

ORDERED_TYPES(DEFINE_SEARCHES)

#define ROWS(t, ...) \
    [REDUCE_MIN][TYPE_##t] = min_##t, [REDUCE_ARGMIN][TYPE_##t] = argmin_##t, \
    [REDUCE_MAX][TYPE_##t] = max_##t, [REDUCE_ARGMAX][TYPE_##t] = argmax_##t,
/* clang-format on */
reducer_table ISA_NAME(extreme_loops, ISA) = {ORDERED_TYPES(ROWS)};
