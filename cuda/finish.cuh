// From a block's state to the results. One thread takes several microseconds over the exact digits, so a warp
// first tries to round each float from bounds.
#pragma once

#include "arguments.cuh"
#include "bracket.cuh"

// The exponent of a sum's highest word, if that is near the end of a double's range, and otherwise 0. The
// whole warp takes part, here and below.
DEVICE int scale_of(const int64_t *words, format layout)
{
    int top = -1;
    for (int k = lane(); k < layout.count; k += WARP)
        top = words[k] ? k : top;
    top = layout.base + 32 * warp_reduce(top, [](int a, int b) { return max(a, b); });
    return abs(top) < 600 ? 0 : top;
}

// The sum over 2^scale. Words too small for a double only widen it, and those too large give NaN.
static __device__ __noinline__ __attribute__((unused)) Bracket bracket_of(const int64_t *words, format layout,
                                                                          int scale)
{
    Bracket mine;
    for (int k = lane(); k < layout.count; k += WARP) {
        const int64_t word = words[k];
        const int exponent = layout.base + 32 * k - scale;
        if (word && exponent <= -900)
            mine.widen(-0x1p-836, 0x1p-836);
        if (!word || exponent <= -900)
            continue;
        const double unit =
            f64_of_bits(exponent < 900 ? uint64_t(1023 + exponent) << 52 : nan_bits(TYPE_f64));
        mine.add(double(word >> 32) * 0x1p32 * unit);
        mine.add(double(uint32_t(word)) * unit);
    }
#pragma unroll 1
    for (unsigned distance = 1; distance < WARP; distance *= 2)
        mine.add(shuffle(mine, lane() ^ distance));
    return mine;
}

// Bracket::round, for the value times 2^scale.
static __device__ __noinline__ __attribute__((unused)) bool round_scaled(Bracket value, int scale, int type,
                                                                         uint64_t *bits)
{
    auto scaled = [=](double x) {
        const unpacked parts = unpack(x);
        const int room = leading_zeros(parts.mantissa | 1);
        return x == 0 ? 0
                      : round_leading(parts.mantissa << room, parts.position + BASE_F64 + scale - room,
                                      parts.negative, type);
    };
    const double lower = __dadd_rd(value.high, value.down), upper = __dadd_ru(value.high, value.up);
    if (!isfinite(lower) || !isfinite(upper))
        return false;
    if ((*bits = scaled(lower)) == scaled(upper))
        return true;
    // Only a normal double keeps all 53 bits, and so is not rounded twice.
    *bits = scaled(value.high + value.down);
    return type == TYPE_f64 && *bits << 1 >> 53 > 1 && *bits == scaled(value.high + value.up);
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
        constexpr bool spread = how.reduction == RESULT_VARIANCE;
        const format squares = format_of(how.term_type, true);
        const int scale = how.term_type == TYPE_f32 ? 0
                          : spread                  ? scale_of(state + how.squares, squares) / 2
                                                    : scale_of(state + how.word, layout);
        Bracket value = bracket_of(state + how.word, layout, scale);
        if (how.reduction == RESULT_MEAN)
            value = value.over(n);
        if (spread)
            value =
                spread_of(value, bracket_of(state + how.squares, squares, 2 * scale), n).over(n).over(n - 1);
        uint64_t bits;
        if (lane() || !(scale ? round_scaled(value, spread ? 2 * scale : scale, how.type, &bits)
                              : value.round(how.type, &bits)))
            return false;
        store_bits(to, how.type, bits);
        return true;
    }
    return false;
}

// The first lane would wait on global memory for each word, so the warp fetches them all.
static __device__ __noinline__ __attribute__((unused)) void
accumulate_by_warp(int64_t *accumulator, const int64_t *words, format layout, int64_t *copy)
{
    constexpr int count = DIGITS_ACCUMULATOR + SPECIAL_COUNT;
    static_assert(count <= WORK_WORDS);
#pragma unroll
    for (int k = 0; k < count; k += WARP)
        if (k + lane() < count)
            copy[k + lane()] = accumulator[k + lane()];
    __syncwarp();
    if (lane() == 0)
        digits_accumulate(copy, words, layout);
    __syncwarp();
    for (int k = lane(); k < count; k += WARP)
        accumulator[k] = copy[k];
    __syncwarp();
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
            constexpr recipe wanted = decltype(how)::value();
            if constexpr (wanted.type == TYPE_accumulator)
                accumulate_by_warp(static_cast<int64_t *>(to), state + wanted.word,
                                   format_of(wanted.term_type, wanted.reduction == RESULT_DOT), work);
            else if constexpr (Body::results > 5)
                fault |= lane() ? 0 : finish_out_of_line(to, wanted, state, count, work);
            else if (!(threads >= WARP && finish_from_bounds(how, to, state, count)) && lane() == 0)
                fault |= finish_result(to, wanted, state, count, work);
        });
    return fault;
}
