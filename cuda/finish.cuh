// From a block's state to the results. One thread takes several microseconds over the exact digits, so a warp
// first tries to round each float from bounds.
#pragma once

#include "arguments.cuh"
#include "bracket.cuh"

// The whole warp takes part. Digits beyond a double's range give NaN, which decides nothing.
static __device__ __noinline__ __attribute__((unused)) Bracket bracket_of(const int64_t *words, format layout)
{
    Bracket mine;
    for (int k = lane(); k < layout.count; k += WARP) {
        const int64_t word = words[k];
        const int exponent = layout.base + 32 * k;
        if (!word)
            continue;
        const double unit =
            f64_of_bits(abs(exponent) < 900 ? uint64_t(1023 + exponent) << 52 : nan_bits(TYPE_f64));
        mine.add(double(word >> 32) * 0x1p32 * unit);
        mine.add(double(uint32_t(word)) * unit);
    }
#pragma unroll 1
    for (unsigned distance = 1; distance < WARP; distance *= 2)
        mine.add(shuffle(mine, lane() ^ distance));
    return mine;
}

// Whether the first lane has stored the result.
template <class How>
DEVICE bool finish_from_bounds(How, void *to, const int64_t *state, uint64_t count)
{
    constexpr recipe how = How::value();
    constexpr bool adds = how.reduction <= RESULT_DOT || how.reduction >= RESULT_MEAN;
    if constexpr (adds && (how.type == TYPE_f32 || how.type == TYPE_f64) && how.term_type >= TYPE_f32) {
        const format layout = format_of(how.term_type, how.reduction == RESULT_DOT);
        const int64_t *seen = state + how.word + layout.count;
        const double n = double(terms_counted(how, state, count));
        if (n < 2 || seen[SPECIAL_NAN] | seen[SPECIAL_PLUS] | seen[SPECIAL_MINUS])
            return false;
        Bracket value = bracket_of(state + how.word, layout);
        if (how.reduction == RESULT_MEAN)
            value = value.over(n);
        if (how.reduction == RESULT_VARIANCE)
            value = spread_of(value, bracket_of(state + how.squares, format_of(how.term_type, true)), n)
                        .over(n)
                        .over(n - 1);
        uint64_t bits;
        if (lane() || !value.round(how.type, &bits))
            return false;
        store_bits(to, how.type, bits);
        return true;
    }
    return false;
}

// One copy of the finishing code, for kernels with many results.
static __device__ __noinline__ __attribute__((unused)) unsigned
finish_out_of_line(void *to, recipe how, const int64_t *state, uint64_t count, int64_t *work)
{
    return finish_result(to, how, state, count, work);
}

// The first warp stores entry `entry` of each result, and its first lane returns the faults.
template <class Body, class List>
DEVICE unsigned finish(Body &body, List operands, uint64_t entry, const int64_t *state, uint64_t count,
                       unsigned threads)
{
    __shared__ int64_t work[WORK_WORDS];
    unsigned fault = 0;
    if (threadIdx.x < WARP)
        body.each_result([&](int parameter, auto how, auto &...) {
            void *to = result_at(operands[parameter], entry);
            if constexpr (Body::results > 5)
                fault |= lane() ? 0 : finish_out_of_line(to, how.value(), state, count, work);
            else if (!(threads >= WARP && finish_from_bounds(how, to, state, count)) && lane() == 0)
                fault |= finish_result(to, how.value(), state, count, work);
        });
    return fault;
}
