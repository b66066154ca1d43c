// A kernel's scalars and arrays, as one thread holds them.
//
// A thread takes Plan::unroll packs of Plan::lanes adjacent elements at a time, a team's width apart.
#pragma once

#include "block.cuh"

template <int bytes>
struct Unsigned;
template <>
struct Unsigned<1> {
    using Type = uint8_t;
};
template <>
struct Unsigned<2> {
    using Type = uint16_t;
};
template <>
struct Unsigned<4> {
    using Type = uint32_t;
};
template <>
struct Unsigned<8> {
    using Type = uint2;
};
template <>
struct Unsigned<16> {
    using Type = uint4;
};

// Global loads and stores, by instruction. Told by an intrinsic that a pointer is global, CUDA 13.0's
// optimiser crashes or loops forever on some kernels.
template <class T>
DEVICE void load_global(T &to, uint64_t address)
{
    auto bits = __ldca(reinterpret_cast<const typename Unsigned<sizeof(T)>::Type *>(address));
    memcpy(&to, &bits, sizeof to);
}

template <class T>
DEVICE void store_global(const T &from, uint64_t address)
{
    typename Unsigned<sizeof(T)>::Type bits;
    memcpy(&bits, &from, sizeof bits);
    __stwb(reinterpret_cast<decltype(bits) *>(address), bits);
}

DEVICE void *result_at(operand result, uint64_t entry)
{
    return reinterpret_cast<void *>(result.address + entry * result.stride);
}

template <class T, int parameter>
struct Scalar {
    T value;

    template <class List>
    DEVICE void bind(List operands)
    {
        operand mine = operands[parameter];
        if (mine.stride)
            load_global(value, mine.address);
        else
            memcpy(&value, &mine.address, sizeof value);
    }
};

template <class Plan, class T, int parameter, bool read, bool written>
struct Array {
    struct alignas(Plan::lanes * sizeof(T)) Pack {
        T elements[Plan::lanes];
    };
    uint64_t address = 0;
    int64_t stride = 0;
    Pack packs[Plan::unroll];

    template <class List>
    DEVICE void bind(List operands, uint64_t begin)
    {
        operand mine = operands[parameter];
        stride = mine.stride;
        address = mine.address + begin * stride;
    }

    DEVICE T &operator[](int slot) { return packs[slot / Plan::lanes].elements[slot % Plan::lanes]; }

    // The elements before the next boundary.
    DEVICE unsigned head(unsigned alignment) const
    {
        return stride == sizeof(T) ? (0U - static_cast<unsigned>(address)) % alignment / sizeof(T) : 0;
    }

    DEVICE bool is_aligned(uint64_t index) const
    {
        return stride == sizeof(T) && (address + index * sizeof(T)) % sizeof(Pack) == 0;
    }

    // These take the first `count` of the thread's packs, from element `index` on, in a team of `threads`.
    template <class Move>
    DEVICE void move_vectors(uint64_t index, int count, unsigned threads, Move move)
    {
#pragma unroll
        for (int u = 0; u < Plan::unroll; u++)
            if (u < count)
                move(packs[u], address + index * sizeof(T) + u * threads * sizeof(Pack));
    }

    // As vectors if the array allows, or else element by element, where the L1 cache gathers what a warp
    // shares.
    template <class Move>
    DEVICE void move_packs(uint64_t index, int count, unsigned threads, Move move)
    {
        if (__builtin_expect(is_aligned(index), 1))
            return move_vectors(index, count, threads, move);
#pragma unroll
        for (int u = 0; u < Plan::unroll; u++)
            if (u < count)
#pragma unroll
                for (int j = 0; j < Plan::lanes; j++)
                    move(packs[u].elements[j],
                         address + index * stride + (u * threads * Plan::lanes + j) * stride);
    }

    struct Load {
        template <class V>
        DEVICE void operator()(V &held, uint64_t from) const
        {
            if (read)
                load_global(held, from);
        }
    };
    struct Store {
        template <class V>
        DEVICE void operator()(const V &held, uint64_t to) const
        {
            if (written)
                store_global(held, to);
        }
    };

    DEVICE void load(uint64_t index, int count, unsigned threads)
    {
        move_packs(index, count, threads, Load());
    }
    DEVICE void store(uint64_t index, int count, unsigned threads)
    {
        move_packs(index, count, threads, Store());
    }
    DEVICE void load_aligned(uint64_t index, int count, unsigned threads)
    {
        move_vectors(index, count, threads, Load());
    }
    DEVICE void store_aligned(uint64_t index, int count, unsigned threads)
    {
        move_vectors(index, count, threads, Store());
    }
    DEVICE void load_one(uint64_t index, int slot) { Load()((*this)[slot], address + index * stride); }
    DEVICE void store_one(uint64_t index, int slot) { Store()((*this)[slot], address + index * stride); }
};
