// A kernel's scalars and arrays, as one thread holds them.
//
// A thread takes Plan::unroll packs of Plan::lanes adjacent elements at a time, Plan::threads packs apart.
#pragma once

#include "block.cuh"

template <class T> DEVICE T *global_at(uint64_t address)
{
    return static_cast<T *>(__cvta_global_to_generic(address));
}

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
    uint64_t address;
    int64_t stride;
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

    // Applies `move` to the first `count` packs from `index` on and their places in memory: as vectors if the
    // array allows, or else element by element, where the L1 cache gathers what a warp shares.
    template <class Move> DEVICE void transfer(uint64_t index, int count, Move move)
    {
        uint64_t from = address + index * stride;
        if (__builtin_expect(Plan::lanes > 1 && stride == sizeof(T) && from % sizeof(Pack) == 0, 1)) {
#pragma unroll
            for (int u = 0; u < Plan::unroll; u++)
                if (u < count)
                    move(packs[u], global_at<Pack>(from)[u * Plan::threads]);
            return;
        }
#pragma unroll
        for (int u = 0; u < Plan::unroll; u++)
            if (u < count)
#pragma unroll
                for (int j = 0; j < Plan::lanes; j++)
                    move(packs[u].elements[j], *global_at<T>(from + (u * Plan::threads * Plan::lanes + j) * stride));
    }

    DEVICE void load(uint64_t index, int count)
    {
        if (read)
            transfer(index, count, [](auto &held, const auto &memory) { held = memory; });
    }

    DEVICE void store(uint64_t index, int count)
    {
        if (written)
            transfer(index, count, [](const auto &held, auto &memory) { memory = held; });
    }

    DEVICE void load_one(uint64_t index, int slot)
    {
        if (read)
            (*this)[slot] = *global_at<T>(address + index * stride);
    }

    DEVICE void store_one(uint64_t index, int slot)
    {
        if (written)
            *global_at<T>(address + index * stride) = (*this)[slot];
    }
};
