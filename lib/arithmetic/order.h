/* Minima and maxima as one problem: each value has an unsigned key, and the greatest key wins. A NaN has the
 * greatest key of all. No value's key is below 0, so a zeroed state is an empty one. */
#ifndef CUDAOPS_ORDER_H
#define CUDAOPS_ORDER_H

#include "portable.h"

/* clang-format off */
#define TOP_BIT(u) ((c_##u)1 << (8 * sizeof(c_##u) - 1))
#define FLOAT_ORDER(t, u, s) (bits_of_##t(x) ^ ((c_##u)((c_##s)bits_of_##t(x) >> (8 * sizeof x - 1)) | TOP_BIT(u)))
#ifdef __CUDACC__
#define IS_NAN(t) (x != x)
#else /* which needs no floating-point mode, and sets no flag */
#define IS_NAN(t) (bits_of_##t(x) << 1 > bits_of_##t(INFINITY) << 1)
#endif

/* X(type, key type, an unsigned value that rises with x, whether x is NaN) */
#define ORDERED_TYPES(X) \
    X(i32, u32, (c_u32)x ^ TOP_BIT(u32),    false) \
    X(u32, u32, x,                          false) \
    X(i64, u64, (c_u64)x ^ TOP_BIT(u64),    false) \
    X(u64, u64, x,                          false) \
    X(f32, u32, FLOAT_ORDER(f32, u32, i32), IS_NAN(f32)) \
    X(f64, u64, FLOAT_ORDER(f64, u64, i64), IS_NAN(f64))

#define DEFINE_KEY(t, u, rising, is_nan) \
    PORTABLE c_##u key_of_##t(c_##t x, bool least) \
    { \
        return ((rising) ^ ((c_##u)0 - least)) | ((c_##u)0 - (is_nan)); \
    }
/* clang-format on */
ORDERED_TYPES(DEFINE_KEY)

/* The bits of the value that has this key, sign-extended for a signed type. */
PORTABLE uint64_t value_of_key(uint64_t key, int type, bool least)
{
    uint64_t top = (uint64_t)1 << (type_bits(type) - 1), all = top | (top - 1);
    uint64_t rising = least ? key ^ all : key;
    if (type_is_float(type))
        return rising & top ? rising ^ top : rising ^ all;
    return type_is_signed(type) ? rising - top : rising;
}

/* An argmin or argmax in two words. The index is complemented, so that among equal keys the first place is
 * the greatest, and zero stands for SIZE_MAX. */
struct ranked {
    uint64_t key, place;
};

PORTABLE struct ranked ranked_best(struct ranked a, struct ranked b)
{
    return a.key > b.key || (a.key == b.key && a.place > b.place) ? a : b;
}

#endif
