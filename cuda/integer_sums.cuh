// Exact integer sums and dot products, in registers wide enough for 2^40 terms.
#pragma once

#include "reducer.cuh"

// A two's complement integer of 128 or 192 bits.
template <int limbs>
struct Wide {
    uint64_t limb[limbs];

    DEVICE void add(Wide other)
    {
        if constexpr (limbs == 2)
            asm("add.cc.u64 %0, %0, %2; addc.u64 %1, %1, %3;"
                : "+l"(limb[0]), "+l"(limb[1])
                : "l"(other.limb[0]), "l"(other.limb[1]));
        else
            asm("add.cc.u64 %0, %0, %3; addc.cc.u64 %1, %1, %4; addc.u64 %2, %2, %5;"
                : "+l"(limb[0]), "+l"(limb[1]), "+l"(limb[2])
                : "l"(other.limb[0]), "l"(other.limb[1]), "l"(other.limb[2]));
    }

    // As the digits of an integer sum, of which the last has the sign.
    DEVICE void write(int64_t *words) const
    {
#pragma unroll
        for (int k = 0; k < 2 * limbs; k++)
            words[k] = static_cast<uint32_t>(limb[k / 2] >> k % 2 * 32);
        words[2 * limbs - 1] = static_cast<int32_t>(words[2 * limbs - 1]);
    }
};

struct AddWide {
    template <class T>
    DEVICE T operator()(T a, T b) const
    {
        a.add(b);
        return a;
    }
};

template <class Spec>
struct IntegerTotal {
    using Term = typename Spec::Term;
    static constexpr bool is_signed = Term(-1) < Term(1), products = Spec::kind == REDUCE_PRODUCTS;
    using Total = Wide<products && sizeof(Term) == 8 ? 3 : 2>;
    Total total = {};

    DEVICE static uint64_t extension(uint64_t top) { return is_signed ? static_cast<int64_t>(top) >> 63 : 0; }

    DEVICE void add(Term x, Term y, int64_t)
    {
        uint64_t low = static_cast<uint64_t>(x) * (products ? static_cast<uint64_t>(y) : 1);
        if constexpr (products && sizeof(Term) == 8) {
            uint64_t high = is_signed ? __mul64hi(x, y) : __umul64hi(x, y);
            total.add({low, high, extension(high)});
        } else {
            total.add({low, extension(low)});
        }
    }
};

template <class Plan, class Spec>
struct IntegerSum : IntegerTotal<Spec>, Additive<Spec> {
    DEVICE void close(int64_t *state)
    {
        auto total = block_reduce<Plan::threads>(this->total, AddWide());
        if (threadIdx.x == 0)
            total.write(state + Spec::word);
    }
};
