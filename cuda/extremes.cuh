// Minima, maxima and their places, as the keys of arithmetic/order.h.
#pragma once

#include "reducer.cuh"

#define DEFINE_KEY_OVERLOAD(t, u, rising, is_nan)                                                            \
    DEVICE c_##u key_of(c_##t x, bool least)                                                                 \
    {                                                                                                        \
        return key_of_##t(x, least);                                                                         \
    }
ORDERED_TYPES(DEFINE_KEY_OVERLOAD)

// Integers are compared as keys.
template <class T, bool least, bool = is_float<T>>
struct Best {
    decltype(key_of(T(), least)) best = 0;

    DEVICE void add(T x, T, int64_t) { best = max(best, key_of(x, least)); }
    DEVICE void merge(Best other) { best = max(best, other.best); }
    DEVICE uint64_t key() const { return best; }
};

// The hardware's own minimum and maximum put -0 below +0, but pass over a NaN.
template <class T, bool least>
struct Best<T, least, true> {
    T best = f32_of_bits(least ? 0x7f800000 : 0xff800000);
    bool nan = false;

    DEVICE void add(T x, T, int64_t)
    {
#if __CUDA_ARCH__ >= 800
        if constexpr (same_type<T, float>) {
            if (least)
                asm("min.NaN.f32 %0, %0, %1;" : "+f"(best) : "f"(x));
            else
                asm("max.NaN.f32 %0, %0, %1;" : "+f"(best) : "f"(x));
            return;
        }
#endif
        best = least ? fmin(best, x) : fmax(best, x);
        nan |= x != x;
    }

    DEVICE void merge(Best other)
    {
        add(other.best, 0, 0);
        nan |= other.nan;
    }

    DEVICE uint64_t key() const { return key_of(nan ? T(f32_of_bits(0x7fc00000)) : best, least); }
};

struct Greater {
    DEVICE uint64_t operator()(uint64_t a, uint64_t b) const { return a > b ? a : b; }
    DEVICE ranked operator()(ranked a, ranked b) const { return ranked_best(a, b); }
};

template <class Plan, class Spec>
struct Extreme : Best<typename Spec::Term, Spec::kind == REDUCE_MIN>, Tableless {
    DEVICE void close(int64_t *state)
    {
        uint64_t key = block_reduce<Plan::threads>(this->key(), Greater());
        if (threadIdx.x == 0)
            state[Spec::word] = static_cast<int64_t>(key);
    }

    DEVICE void publish(const int64_t *state, meeting place, Share)
    {
        if (threadIdx.x == 0)
            atomicMax(atomic_word(place.words + 1 + Spec::word),
                      static_cast<unsigned long long>(state[Spec::word]));
    }

    DEVICE void gather(int64_t *state, meeting place, Share)
    {
        if (threadIdx.x == 0)
            state[Spec::word] =
                static_cast<int64_t>(atomicExch(atomic_word(place.words + 1 + Spec::word), 0));
    }
};

// A thread meets its elements in rising order, so the first of equal keys stays.
template <class T, bool least>
struct BestPlace {
    decltype(key_of(T(), least)) key = 0;
    int64_t index = -1;

    DEVICE void add(T x, bool counts, int64_t i)
    {
        if (counts && (key_of(x, least) > key || index < 0)) {
            key = key_of(x, least);
            index = i;
        }
    }

    DEVICE ranked rank() const { return {key, ~static_cast<uint64_t>(index)}; }
};

// No atomic merges a key with its place, so each block leaves its own for the last one to compare.
template <class Plan, class Spec>
struct Place : BestPlace<typename Spec::Term, Spec::kind == REDUCE_ARGMIN>, Tableless {
    DEVICE static void settle(int64_t *state, ranked best)
    {
        best = block_reduce<Plan::threads>(best, Greater());
        if (threadIdx.x == 0) {
            state[Spec::word] = static_cast<int64_t>(best.key);
            state[Spec::word + 1] = static_cast<int64_t>(best.place);
        }
    }

    DEVICE void close(int64_t *state) { settle(state, this->rank()); }

    DEVICE void publish(const int64_t *state, meeting place, Share share)
    {
        if (threadIdx.x == 0)
            place.partials[Spec::place * share.blocks + share.block] = {
                static_cast<uint64_t>(state[Spec::word]), static_cast<uint64_t>(state[Spec::word + 1])};
    }

    DEVICE void gather(int64_t *state, meeting place, Share share)
    {
        const ulonglong2 *partials =
            reinterpret_cast<ulonglong2 *>(place.partials + Spec::place * share.blocks);
        ranked best = {};
#pragma unroll 4
        for (unsigned block = threadIdx.x; block < share.blocks; block += Plan::threads) {
            ulonglong2 partial = __ldcg(partials + block);
            best = ranked_best(best, {partial.x, partial.y});
        }
        settle(state, best);
    }
};
