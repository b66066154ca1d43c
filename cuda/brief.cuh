// Reducers for rows of up to 2^16 elements, which live wholly in a thread's registers. Each has add,
// and merge with another of its kind.
#pragma once

#include "bracket.cuh"
#include "extremes.cuh"
#include "integer_sums.cuh"

// Unless `precise`, f32 terms are wanted only for f32 results, for which bounds alone are close enough.
template <class Spec, bool precise>
struct BriefFloatSum {
    using Term = typename Spec::Term;
    static constexpr bool products = Spec::kind == REDUCE_PRODUCTS, wide = same_type<Term, double>;
    Bracket total;
    double watched = 0; // as FloatSum::special; f32 terms cannot overflow the total, so they need none

    DEVICE void add(Term x, Term y, int64_t)
    {
        if (wide && products) {
            total.add_product(x, y);
            watched += isfinite(x) && isfinite(y) ? 0 : x * y;
        } else if (wide) {
            total.add(x);
            watched = fma(double(x), 0x1p-1022, watched);
        } else if (precise) {
            total.add(products ? double(x) * y : x);
        } else {
            total.widen(products ? double(x) * y : x, products ? double(x) * y : x);
        }
    }

    DEVICE void merge(BriefFloatSum other)
    {
        if (wide || precise)
            total.add(other.total);
        else
            total.widen(other.total.down, other.total.up);
        watched += other.watched;
    }

    DEVICE Bracket bracket() const { return {wide || precise ? total.high : 0, total.down, total.up}; }
    // NaN or an infinity if the sum is, and otherwise finite.
    DEVICE double special() const { return wide ? watched : precise ? total.high : total.down; }
};

template <class Spec>
struct BriefIntegerSum : IntegerTotal<Spec> {
    DEVICE void merge(BriefIntegerSum other) { this->total.add(other.total); }
    DEVICE double special() const { return 0; }

    // From the top, so that a negative total's sign digits cancel exactly.
    DEVICE Bracket bracket() const
    {
        int64_t words[sizeof this->total / 4];
        this->total.write(words);
        Bracket result;
#pragma unroll
        for (int k = sizeof this->total / 4 - 1; k >= 0; k--)
            result.add(double(words[k]) * f64_of_bits(uint64_t(1023 + 32 * k) << 52));
        return result;
    }

    DEVICE unsigned to_integer(int type, uint64_t *bits) const
    {
        constexpr int top = sizeof this->total / 8 - 1;
        const uint64_t *limb = this->total.limb, sign = static_cast<int64_t>(limb[top]) >> 63;
        *bits = limb[0];
        bool narrow = limb[1] == sign && limb[top] == sign && (!sign || limb[0]);
        return narrow && integer_fits(type, sign, sign ? 0 - limb[0] : limb[0]) ? 0 : FAULT_RESULT;
    }
};

template <class Spec>
struct BriefPlace : BestPlace<typename Spec::Term, Spec::kind == REDUCE_ARGMIN> {
    DEVICE void merge(BriefPlace other)
    {
        if (ranked_best(this->rank(), other.rank()).place != this->rank().place)
            *this = other;
    }
};

template <class Spec, bool precise>
DEVICE auto brief_reducer()
{
    if constexpr (Spec::kind >= REDUCE_ARGMIN)
        return BriefPlace<Spec>();
    else if constexpr (Spec::kind >= REDUCE_MIN)
        return Best<typename Spec::Term, Spec::kind == REDUCE_MIN>();
    else if constexpr (is_float<typename Spec::Term>)
        return BriefFloatSum<Spec, precise>();
    else
        return BriefIntegerSum<Spec>();
}

template <int lanes_, int unroll_, bool precise>
struct Brief {
    static constexpr int lanes = lanes_, unroll = unroll_;
    template <class Spec>
    using Reducer = decltype(brief_reducer<Spec, precise>());
};

// The bits of a result over n elements, or false if they need the exact tables. `squares` and `counted` are
// the result's other reducers, where it has them.
template <class How, class Main, class Squares, class Counted>
DEVICE bool finish_brief(How, const Main &main, const Squares &squares, const Counted &counted, uint64_t n,
                         uint64_t *bits, unsigned *fault)
{
    constexpr recipe how = How::value();
    if constexpr (how.counted >= 0)
        n = counted.total.limb[0];
    if constexpr (how.type == TYPE_accumulator) {
        return false;
    } else if (how.reduction > RESULT_DOT && n == 0) {
        *bits = empty_bits(how);
    } else if constexpr (how.reduction == RESULT_MIN || how.reduction == RESULT_MAX) {
        *fault |= extreme_bits(how, main.key(), bits);
    } else if constexpr (how.reduction == RESULT_ARGMIN || how.reduction == RESULT_ARGMAX) {
        *bits = static_cast<uint64_t>(main.index);
        *fault |= integer_fits(how.type, false, *bits) ? 0 : FAULT_RESULT;
    } else if constexpr (how.type < TYPE_f32) {
        *fault |= main.to_integer(how.type, bits);
    } else if (how.reduction == RESULT_VARIANCE && (n < 2 || !isfinite(main.special()))) {
        *bits = nan_bits(how.type);
    } else if (double special = main.special(); !isfinite(special)) {
        *bits = isnan(special) ? nan_bits(how.type)
                               : infinity_bits(how.type) | (special < 0 ? sign_bit(how.type) : 0);
    } else if constexpr (how.reduction == RESULT_VARIANCE) {
        return spread_of(main.bracket(), squares.bracket(), double(n))
            .over(double(n * (n - 1)))
            .round(how.type, bits);
    } else {
        return (how.reduction == RESULT_MEAN ? main.bracket().over(double(n)) : main.bracket())
            .round(how.type, bits);
    }
    return true;
}
