/* From the state that a pass over the elements leaves to the results that the caller sees. */
#ifndef CUDAOPS_FINISH_H
#define CUDAOPS_FINISH_H

#include "order.h"
#include "rounding.h"

/* What a pass keeps. The first three keep digits; the others a key, or a struct ranked. REDUCE_WORDS takes
 * its elements as the words of an accumulator. */
enum reducer_kind {
    REDUCE_SUM,
    REDUCE_PRODUCTS,
    REDUCE_WORDS,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_ARGMIN,
    REDUCE_ARGMAX
};

/* What the kernel's text asks for. */
enum reduction {
    RESULT_SUM,
    RESULT_DOT,
    RESULT_MIN,
    RESULT_MAX,
    RESULT_ARGMIN,
    RESULT_ARGMAX,
    RESULT_MEAN,
    RESULT_VARIANCE
};

/* How to finish one result. The last three are offsets into the state's words. */
struct recipe {
    int reduction, type, term_type;
    int word;
    int squares; /* for a variance */
    int counted; /* the sum of the condition, or -1 if every element counts */
};

PORTABLE void store_bits(void *to, int type, uint64_t bits)
{
    switch (type_bits(type)) {
    case 8:
        *(uint8_t *)to = (uint8_t)bits;
        break;
    case 16:
        *(uint16_t *)to = (uint16_t)bits;
        break;
    case 32:
        if (type == TYPE_f32)
            *(float *)to = f32_of_bits((uint32_t)bits);
        else
            *(uint32_t *)to = (uint32_t)bits;
        break;
    default:
        if (type == TYPE_f64)
            *(double *)to = f64_of_bits(bits);
        else
            *(uint64_t *)to = bits;
    }
}

PORTABLE bool integer_fits(int type, bool negative, uint64_t magnitude)
{
    return negative ? type_is_signed(type) && magnitude - 1 <= type_limit(type)
                    : magnitude <= type_limit(type);
}

PORTABLE unsigned store_integer(void *to, int type, bool negative, uint64_t magnitude)
{
    if (!integer_fits(type, negative, magnitude))
        return FAULT_RESULT;
    store_bits(to, type, negative ? 0 - magnitude : magnitude);
    return 0;
}

PORTABLE unsigned finish_integer_sum(void *to, int type, const int64_t *words, int count, int64_t *work)
{
    struct magnitude m = digits_magnitude(work, words, count);
    if (m.low < m.high && m.high > 2)
        return FAULT_RESULT;
    uint64_t value = 0;
    for (int k = m.low; k < m.high; k++)
        value |= (uint64_t)work[k] << 32 * k;
    return store_integer(to, type, m.negative, value);
}

/* The bits of a minimum or maximum in the result's type. Returns its faults. */
PORTABLE unsigned extreme_bits(struct recipe recipe, uint64_t key, uint64_t *bits)
{
    *bits = value_of_key(key, recipe.term_type, recipe.reduction == RESULT_MIN);
    if (!type_is_float(recipe.type)) {
        bool negative = type_is_signed(recipe.term_type) && (int64_t)*bits < 0;
        return integer_fits(recipe.type, negative, negative ? 0 - *bits : *bits) ? 0 : FAULT_RESULT;
    }
    if ((*bits & ~sign_bit(recipe.term_type)) > infinity_bits(recipe.term_type))
        *bits = nan_bits(recipe.type);
    else if (recipe.type != recipe.term_type)
        *bits = widen_bits((uint32_t)*bits);
    return 0;
}

/* What a reduction other than a sum gives over no elements. */
PORTABLE uint64_t empty_bits(struct recipe recipe)
{
    if (type_is_float(recipe.type))
        return nan_bits(recipe.type);
    if (recipe.reduction == RESULT_MIN)
        return type_limit(recipe.type);
    if (recipe.reduction == RESULT_MAX)
        return type_is_signed(recipe.type) ? ~type_limit(recipe.type) : 0;
    return ~(uint64_t)0;
}

/* How many of the n elements met the result's condition. */
PORTABLE uint64_t terms_counted(struct recipe recipe, const int64_t *state, uint64_t n)
{
    return recipe.counted < 0 ? n
                              : (uint64_t)state[recipe.counted] + ((uint64_t)state[recipe.counted + 1] << 32);
}

/* Stores one result of a pass over n elements, and returns its faults. `work` takes WORK_WORDS. */
PORTABLE unsigned finish_result(void *to, struct recipe recipe, const int64_t *state, uint64_t n,
                                int64_t *work)
{
    const int64_t *words = state + recipe.word;
    struct format format = format_of(recipe.term_type, recipe.reduction == RESULT_DOT);
    if (recipe.reduction == RESULT_SUM || recipe.reduction == RESULT_DOT) {
        if (recipe.type == TYPE_accumulator)
            digits_accumulate((int64_t *)to, words, format);
        else if (type_is_float(recipe.type))
            store_bits(to, recipe.type, round_sum(words, format, 1, recipe.type, work));
        else
            return finish_integer_sum(to, recipe.type, words, format.count, work);
        return 0;
    }

    n = terms_counted(recipe, state, n);
    if (n == 0) {
        store_bits(to, recipe.type, empty_bits(recipe));
        return FAULT_EMPTY;
    }
    uint64_t bits;
    unsigned fault;
    switch (recipe.reduction) {
    case RESULT_MEAN:
        store_bits(to, recipe.type, round_sum(words, format, n, recipe.type, work));
        return 0;
    case RESULT_VARIANCE:
        store_bits(to, recipe.type,
                   round_variance(words, format.count, state + recipe.squares,
                                  format_of(recipe.term_type, true), n, recipe.type, work));
        return 0;
    case RESULT_MIN:
    case RESULT_MAX:
        fault = extreme_bits(recipe, (uint64_t)words[0], &bits);
        store_bits(to, recipe.type, bits);
        return fault;
    default:
        return store_integer(to, recipe.type, false, ~(uint64_t)words[1]);
    }
}

#endif
