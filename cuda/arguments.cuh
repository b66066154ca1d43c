// A kernel's scalars and arrays, as one thread holds them.
//
// A thread takes Plan::unroll packs of Plan::lanes adjacent elements at a time, a team's width apart.
#pragma once

#include "block.cuh"

template <class T> DEVICE T *global_at(uint64_t address)
{
    return static_cast<T *>(__cvta_global_to_generic(address));
}

DEVICE void *result_at(operand result, uint64_t entry) { return global_at<void>(result.address + entry * result.stride); }

template <class T, int parameter> struct Scalar {
    T value;

    DEVICE void bind(const operand *operands)
    {
        operand mine = operands[parameter];
        if (mine.stride)
            value = *global_at<T>(mine.address);
        else
            memcpy(&value, &mine.address, sizeof value);
    }
};

template <class Plan, class T, int parameter, bool read, bool written> struct Array {
    struct alignas(Plan::lanes * sizeof(T)) Pack {
        T elements[Plan::lanes];
    };
    uint64_t address = 0;
    int64_t stride = 0;
    Pack packs[Plan::unroll];

    DEVICE void bind(const operand *operands, uint64_t begin)
    {
        stride = operands[parameter].stride;
        address = operands[parameter].address + begin * stride;
    }

    DEVICE T &operator[](int slot) { return packs[slot / Plan::lanes].elements[slot % Plan::lanes]; }

    // The elements before the next boundary.
    DEVICE unsigned head(unsigned alignment) const
    {
        return stride == sizeof(T) ? (0U - static_cast<unsigned>(address)) % alignment / sizeof(T) : 0;
    }

    DEVICE bool is_aligned(uint64_t index) const { return stride == sizeof(T) && (address + index * sizeof(T)) % sizeof(Pack) == 0; }

    // These take the first `count` of the thread's packs, from element `index` on, in a team of `threads`.
    template <class Move> DEVICE void move_vectors(uint64_t index, int count, unsigned threads, Move move)
    {
        Pack *memory = global_at<Pack>(address + index * sizeof(T));
#pragma unroll
        for (int u = 0; u < Plan::unroll; u++)
            if (u < count)
                move(packs[u], memory[u * threads]);
    }

    // As vectors if the array allows, or else element by element, where the L1 cache gathers what a warp shares.
    template <class Move> DEVICE void move_packs(uint64_t index, int count, unsigned threads, Move move)
    {
        if (__builtin_expect(is_aligned(index), 1))
            return move_vectors(index, count, threads, move);
#pragma unroll
        for (int u = 0; u < Plan::unroll; u++)
            if (u < count)
#pragma unroll
                for (int j = 0; j < Plan::lanes; j++)
                    move(packs[u].elements[j], *global_at<T>(address + index * stride + (u * threads * Plan::lanes + j) * stride));
    }

    struct Load {
        template <class V> DEVICE void operator()(V &held, const V &memory) const
        {
            if (read)
                held = memory;
        }
    };
    struct Store {
        template <class V> DEVICE void operator()(const V &held, V &memory) const
        {
            if (written)
                memory = held;
        }
    };

    DEVICE void load(uint64_t index, int count, unsigned threads) { move_packs(index, count, threads, Load()); }
    DEVICE void store(uint64_t index, int count, unsigned threads) { move_packs(index, count, threads, Store()); }
    DEVICE void load_aligned(uint64_t index, int count, unsigned threads) { move_vectors(index, count, threads, Load()); }
    DEVICE void store_aligned(uint64_t index, int count, unsigned threads) { move_vectors(index, count, threads, Store()); }
    DEVICE void load_one(uint64_t index, int slot) { Load()((*this)[slot], *global_at<T>(address + index * stride)); }
    DEVICE void store_one(uint64_t index, int slot) { Store()((*this)[slot], *global_at<T>(address + index * stride)); }
};
