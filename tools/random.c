/* SplitMix64, and arrays drawn from it. */
#include "random.h"

#include <float.h>
#include <math.h>

const char *const data_names[DATA_KINDS] = {"digits", "uniform", "wide",    "cancelling",
                                            "tiny",   "huge",    "special", "rising"};

uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

size_t random_below(uint64_t *state, size_t bound)
{
    return (size_t)(random_next(state) % bound);
}

static double random_real(uint64_t *state, enum data data, bool single, size_t i, size_t n)
{
    int top = single ? FLT_MAX_EXP : DBL_MAX_EXP,
        bottom = single ? FLT_MIN_EXP - FLT_MANT_DIG : DBL_MIN_EXP - DBL_MANT_DIG;
    double unit = (double)((int64_t)random_next(state) >> 10) * 0x1p-53;
    switch (data) {
    case DATA_DIGITS:
        return (double)random_below(state, 10);
    case DATA_UNIFORM:
        return unit;
    case DATA_TINY:
        return ldexp(unit, bottom + (int)random_below(state, 60));
    case DATA_HUGE:
        return (single ? FLT_MAX : DBL_MAX) * (random_below(state, 4) ? unit : copysign(1, unit));
    case DATA_SPECIAL:
        return random_below(state, n + 2) >= 2 ? copysign(0, unit)
               : random_below(state, 4)        ? copysign(INFINITY, unit)
                                               : copysign(NAN, unit);
    case DATA_RISING:
        return (double)(i - i % 3) * 0.1 - 1000;
    default:
        return ldexp(unit, bottom + (int)random_below(state, (size_t)(top - bottom)));
    }
}

static int64_t random_integer(uint64_t *state, enum data data, int bits, size_t i)
{
    int64_t any = (int64_t)random_next(state) >> (64 - bits), limit = INT64_MAX >> (64 - bits);
    switch (data) {
    case DATA_DIGITS:
        return (int64_t)random_below(state, 10);
    case DATA_UNIFORM:
        return any >> (bits / 2 + 1);
    case DATA_TINY:
        return any % 2;
    case DATA_HUGE:
        return any < 0 ? -limit - 1 : limit;
    case DATA_SPECIAL:
        return -limit - 1;
    case DATA_RISING:
        return (int64_t)(i / 3 % 30000) - 1000;
    default:
        return any;
    }
}

void random_fill(uint64_t *state, enum data data, cudaops_type type, size_t n, void *out)
{
    /* Cancelling data: the first `paired` elements recur, negated, from the middle on. */
    size_t paired = n < 6 ? 0 : n - 3 - n / 2;
    for (size_t i = 0; i < n; i++) {
        bool mirrored = data == DATA_CANCELLING && i >= n / 2 && i - n / 2 < paired;
        enum data kind = data == DATA_CANCELLING && i >= paired ? DATA_UNIFORM : data;
        if (type == CUDAOPS_TYPE_F32)
            ((float *)out)[i] =
                mirrored ? -((float *)out)[i - n / 2] : (float)random_real(state, kind, true, i, n);
        else if (type == CUDAOPS_TYPE_F64)
            ((double *)out)[i] =
                mirrored ? -((double *)out)[i - n / 2] : random_real(state, kind, false, i, n);
        else if (type == CUDAOPS_TYPE_I32)
            ((int32_t *)out)[i] =
                mirrored ? ~((int32_t *)out)[i - n / 2] : (int32_t)random_integer(state, kind, 32, i);
        else
            ((int64_t *)out)[i] =
                mirrored ? ~((int64_t *)out)[i - n / 2] : random_integer(state, kind, 64, i);
    }
}
