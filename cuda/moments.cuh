// The sum and the sum of squares of the same f32 terms, as a variance needs. Their six atomics a term would
// outrun shared memory, so most terms are totalled in registers instead.
//
// The window is 45 bits of fixed point, placed by the first terms that the warp meets, and again after a tile
// with one above it. A term that fits is two integers, high * 2^23 + low, neither beyond 2^22. Any other goes
// to the tables. A warp that meets many such terms gives up the window for a while.
#pragma once

#include "float_sums.cuh"

// Spec is the squares'. The sum's own reducer is given no terms: its table is filled from here.
template <class Plan, class Spec>
struct Moments : FloatSum<Plan, Spec> {
    using Sum = Table<Plan, Spec::partner, 8>;
    using Squares = Table<Plan, Spec::place, 8>;
    static constexpr int low_bits = 23, headroom = 2;
    static constexpr int most_misses = 8, tiles_without = 64; // a miss stalls the whole warp

    float anchor = 0;            // 1.5 * 2^23 units of `high`; 0 until the window is placed
    int32_t highs = 0, lows = 0; // of at most THREAD_TERMS
    int64_t products[3] = {};
    float sum_special = 0; // as FloatSum::special
    int misses = 0;        // in this tile; or minus the tiles that are left without the window
    bool outgrown = false, direct = false;

    DEVICE static void add_to_tables(float x)
    {
        unsigned row;
        int32_t integer = scaled_integer(x, &row);
        Sum(row).put_halves(0, integer);
        Squares(2 * row).template put_quarters<int32_t>(0, static_cast<uint64_t>(int64_t(integer) * integer));
    }

    // Returns the anchor. Out of line, a tile of outliers takes 9 us longer.
    DEVICE static float add_outlier(float x, float anchor)
    {
        add_to_tables(x);
        if (anchor != 0 || x == 0)
            return anchor;
        unsigned exponent = bits_of_f32(x) << 1 >> 24;
#if __CUDA_ARCH__ >= 800
        exponent = __reduce_max_sync(__activemask(), exponent);
#else
        exponent += 2 * headroom;
#endif
        return f32_of_bits(min(max(exponent + 3 + headroom, low_bits + 1U), 253U) << 23 | 1U << 22);
    }

    DEVICE void add(float x, float, int64_t)
    {
        float low_anchor = anchor * 0x1p-23F, upper = x + anchor, rest = x - (upper - anchor),
              lower = rest + low_anchor;
        if (__builtin_expect(!direct && fabsf(x) <= anchor * 0.25F && lower - low_anchor == rest, 1)) {
            auto high = static_cast<int32_t>(bits_of_f32(upper) - bits_of_f32(anchor));
            auto low = static_cast<int32_t>(bits_of_f32(lower) - bits_of_f32(low_anchor));
            highs += high;
            lows += low;
            products[0] += int64_t(low) * low;
            products[1] += int64_t(high) * low;
            products[2] += int64_t(high) * high;
            return;
        }
        if (direct) {
            add_to_tables(x);
        } else {
            misses += anchor != 0;
            anchor = add_outlier(x, anchor);
            outgrown |= fabsf(x) > anchor * 0.25F;
        }
        this->watch(fabsf(x));
        sum_special = fmaf(x, 0x1p-126F, sum_special);
    }

    DEVICE bool wants_direct() const { return misses < 0; }
    DEVICE void set_direct(bool chosen) { direct = chosen; }

    // Totals are below 2^55.
    template <class Table>
    DEVICE static void put(int64_t total, unsigned position)
    {
        if (total)
            Table(position / 8)
                .template put_quarters<int32_t>(0, static_cast<uint64_t>(total) << position % 8);
    }

    DEVICE void adapt()
    {
        if (__builtin_expect(!__any_sync(~0U, outgrown || misses), 1))
            return;
        if (__any_sync(~0U, outgrown)) {
            spill();
            anchor = 0;
            outgrown = false;
        }
        misses = misses < 0                                         ? misses + 1
                 : __popc(__ballot_sync(~0U, misses)) > most_misses ? -tiles_without
                                                                    : 0;
    }

    DEVICE void close(int64_t *state)
    {
        FloatSum<Plan, Spec>::close(state);
        report_special(state + Spec::partner_word + DIGITS_F32, sum_special);
    }

    DEVICE void spill()
    {
        unsigned position = (bits_of_f32(anchor) >> 23) - low_bits;
        put<Sum>(int64_t(highs) * (1 << low_bits) + lows, position);
        highs = lows = 0;
#pragma unroll
        for (unsigned k = 0; k < 3; k++) {
            put<Squares>(products[k], 2 * position + k * low_bits + (k == 1));
            products[k] = 0;
        }
    }
};

template <class Plan, class Spec>
struct FedSum : FloatSum<Plan, Spec> {
    DEVICE void add(float, float, int64_t) {}
};
