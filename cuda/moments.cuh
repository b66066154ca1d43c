// The sum and the sum of squares of the same f32 terms, as a variance needs. Their six atomics a term would
// outrun shared memory, so most terms are totalled in registers instead.
//
// The window is 45 bits of fixed point, placed by the first terms that the warp meets, and again after a tile
// with one above it. A term that fits is two integers, high * 2^23 + low, neither beyond 2^22. Any other goes
// to the tables.
#pragma once

#include "float_sums.cuh"

// Spec is the squares'. The sum's own reducer is given no terms: its table is filled from here.
template <class Plan, class Spec>
struct Moments : FloatSum<Plan, Spec> {
    using Sum = Table<Plan, Spec::partner, 8>;
    using Squares = Table<Plan, Spec::place, 8>;
    static constexpr int low_bits = 23, headroom = 2;

    float anchor = 0;            // 1.5 * 2^23 units of `high`; 0 until the window is placed
    int32_t highs = 0, lows = 0; // of at most THREAD_TERMS
    int64_t products[3] = {};
    bool outgrown = false;

    // Out of line, so that the common path stays in the instruction cache. Returns the anchor.
    static __device__ __noinline__ float add_to_tables(float x, float anchor)
    {
        unsigned row;
        int32_t integer = scaled_integer(x, &row);
        Sum(row).put_halves(0, integer);
        Squares(2 * row).template put_quarters<int32_t>(0, static_cast<uint64_t>(int64_t(integer) * integer));
        if (!isfinite(x))
            atomicExch(atomic_word(shared_state<Plan>() + Spec::partner_word + DIGITS_F32 + special_of(x)),
                       1);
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
        if (__builtin_expect(fabsf(x) <= anchor * 0.25F && lower - low_anchor == rest, 1)) {
            auto high = static_cast<int32_t>(bits_of_f32(upper) - bits_of_f32(anchor));
            auto low = static_cast<int32_t>(bits_of_f32(lower) - bits_of_f32(low_anchor));
            highs += high;
            lows += low;
            products[0] += int64_t(low) * low;
            products[1] += int64_t(high) * low;
            products[2] += int64_t(high) * high;
        } else {
            anchor = add_to_tables(x, anchor);
            outgrown |= fabsf(x) > anchor * 0.25F;
            this->watch(fabsf(x));
        }
    }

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
        if (__builtin_expect(__any_sync(~0U, outgrown), 0)) {
            spill();
            anchor = 0;
            outgrown = false;
        }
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
