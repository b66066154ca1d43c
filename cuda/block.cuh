// Threads working together: a block's shared memory, and reductions over a warp or a block.
#pragma once

#include "launch.h"

#define DEVICE __device__ __forceinline__

// The tables of the float sums, then the block's state.
extern __shared__ int4 shared_memory[];

template <class Plan>
DEVICE int32_t *shared_tables()
{
    return reinterpret_cast<int32_t *>(shared_memory);
}

template <class Plan>
DEVICE int64_t *shared_state()
{
    return reinterpret_cast<int64_t *>(shared_tables<Plan>() + Plan::rows * Plan::columns);
}

template <class A, class B>
constexpr bool same_type = false;
template <class A>
constexpr bool same_type<A, A> = true;

template <class T>
constexpr bool is_float = same_type<T, float> || same_type<T, double>;

DEVICE unsigned lane()
{
    return threadIdx.x % WARP;
}

DEVICE unsigned long long *atomic_word(void *word)
{
    return static_cast<unsigned long long *>(word);
}

DEVICE void add_word(int64_t *word, int64_t value)
{
    if (value)
        atomicAdd(atomic_word(word), static_cast<unsigned long long>(value));
}

// The value that lane `source` holds.
template <class T>
DEVICE T shuffle(T value, unsigned source)
{
    uint32_t parts[(sizeof(T) + 3) / 4] = {};
    memcpy(parts, &value, sizeof value);
#pragma unroll
    for (uint32_t &part : parts)
        part = __shfl_sync(~0U, part, static_cast<int>(source));
    memcpy(&value, parts, sizeof value);
    return value;
}

// Every lane gets the merge of its group of `width` lanes.
template <class T, class Merge>
DEVICE T warp_reduce(T value, Merge merge, unsigned width = WARP)
{
#pragma unroll
    for (unsigned distance = 1; distance < width; distance *= 2)
        value = merge(value, shuffle(value, lane() ^ distance));
    return value;
}

// Every thread gets the merge of all. The warps are a power of two.
template <int threads, class T, class Merge>
DEVICE T block_reduce(T value, Merge merge)
{
    constexpr int warps = threads / WARP;
    __shared__ T partials[warps];
    value = warp_reduce(value, merge);
    __syncthreads(); // the last reduction may still be reading
    if (lane() == 0)
        partials[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_reduce(partials[lane() % warps], merge, warps);
}

// One block's place among those that share a piece of work.
struct Share {
    unsigned block, blocks;
    unsigned threads; // blockDim.x, which the tuned skeletons know at compile time
};
