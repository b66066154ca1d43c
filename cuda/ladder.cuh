// The named strategies: the classic ways to write a map and a sum, each one idea beyond the last. They take
// any launch shape, and since every partial sum is exact they all give the tuned kernel's bits.
#pragma once

#include "flat.cuh"

// One thread's sum, as digits. The host keeps a launch to 2^30 terms, so no carry is ever due.
template <class Spec>
struct PartialSum : Additive<Spec> {
    using Term = typename Spec::Term;
    int64_t words[Spec::words] = {};

    DEVICE void add(Term x, Term y, int64_t)
    {
        if constexpr (is_float<Term>)
            digits_add_double(words, format_of(Spec::type, false), x);
        else if constexpr (Spec::kind == REDUCE_PRODUCTS)
            digits_add_product(words, 0, (x < 0) != (y < 0), magnitude_of(x), magnitude_of(y));
        else
            digits_add(words, 0, x < 0, magnitude_of(x));
    }
};

// An element at a time.
struct Plain {
    static constexpr int threads = 1, lanes = 1, unroll = 1, rows = 0, columns = 0;
    template <class Spec>
    using Reducer = PartialSum<Spec>;
};

DEVICE uint64_t grid_rank()
{
    return uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}
DEVICE uint64_t grid_size()
{
    return uint64_t(gridDim.x) * blockDim.x;
}

// ---- Which elements a thread takes ----

// A thread an element: the grid must cover them all.
template <class Body>
DEVICE void per_element(Body &body, const launch &how)
{
    if (grid_rank() < how.count)
        visit(body, grid_rank(), how.first);
}

// A contiguous slice a thread, as on a CPU. A warp's 32 loads fall in 32 cache lines. With one thread in the
// grid this is the serial sum.
template <class Body>
DEVICE void chunked(Body &body, const launch &how)
{
    uint64_t slice = (how.count + grid_size() - 1) / grid_size();
    for (uint64_t i = grid_rank() * slice; i < min((grid_rank() + 1) * slice, how.count); i++)
        visit(body, i, how.first);
}

// Neighbouring threads take neighbouring elements, so a warp's loads fall in one line. Any grid will do.
template <class Body>
DEVICE void grid_stride(Body &body, const launch &how)
{
    for (uint64_t i = grid_rank(); i < how.count; i += grid_size())
        visit(body, i, how.first);
}

// ---- How a block adds up its threads' values. The total is thread 0's. ----

// The first thread adds them all, so the grid makes one atomic add a block instead of one a thread.
DEVICE int64_t shared_serial(int64_t *partials, int64_t value)
{
    partials[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x == 0)
        for (unsigned thread = 1; thread < blockDim.x; thread++)
            value += partials[thread];
    return value;
}

// The upper half is added to the lower until one is left: log2(threads) steps.
DEVICE int64_t shared_tree(int64_t *partials, int64_t value)
{
    partials[threadIdx.x] = value;
    for (unsigned left = blockDim.x; left > 1; left = (left + 1) / 2) {
        __syncthreads();
        if (threadIdx.x < left / 2)
            partials[threadIdx.x] = value += partials[threadIdx.x + (left + 1) / 2];
    }
    return value;
}

// The sum over a warp's first `count` lanes, in its first.
DEVICE int64_t shuffle_sum(int64_t value, unsigned count)
{
    for (unsigned distance = WARP / 2; distance; distance /= 2) {
        int64_t other = __shfl_down_sync(~0U >> (WARP - count), value, distance);
        value += lane() + distance < count ? other : 0;
    }
    return value;
}

// The same tree, but through registers within each warp: one barrier in all.
DEVICE int64_t warp_shuffle(int64_t *partials, int64_t value)
{
    unsigned warp = threadIdx.x / WARP, warps = (blockDim.x + WARP - 1) / WARP;
    value = shuffle_sum(value, min(blockDim.x - warp * WARP, unsigned(WARP)));
    if (lane() == 0)
        partials[warp] = value;
    __syncthreads();
    return threadIdx.x < warps ? shuffle_sum(partials[threadIdx.x], warps) : 0;
}

// ---- The kernels ----

template <template <class> class Body>
DEVICE void map_ladder(const launch &how, const operand *operands)
{
    mark_time(how, 0);
    Body<Plain> body;
    bind(body, operands, 0);
    if (how.strategy == STRATEGY_PER_ELEMENT)
        per_element(body, how);
    else
        grid_stride(body, how);
    complete(body, nullptr, how, operands, {blockIdx.x, gridDim.x, blockDim.x});
}

template <template <class> class Body>
DEVICE void sum_ladder(const launch &how, const operand *operands)
{
    __shared__ int64_t partials[1024];
    int64_t *state = shared_state<Plain>();
    mark_time(how, 0);
    Body<Plain> body;
    bind(body, operands, 0);
    clear_shared<Plain>(body.words, blockDim.x);
    if (how.strategy <= STRATEGY_CHUNKED)
        chunked(body, how);
    else
        grid_stride(body, how);

    // A sum is several words, each added up apart. Most of a float's are zero in every thread.
    for (int k = 0; k < body.words; k++) {
        int64_t word = body.reducer0.words[k];
        if (how.strategy <= STRATEGY_INTERLEAVED) {
            add_word(gridDim.x > 1 ? how.meeting.words + 1 + k : state + k, word);
        } else if (__syncthreads_or(word != 0)) {
            word = how.strategy == STRATEGY_SHARED_SERIAL ? shared_serial(partials, word)
                   : how.strategy == STRATEGY_SHARED_TREE ? shared_tree(partials, word)
                                                          : warp_shuffle(partials, word);
            if (threadIdx.x == 0)
                state[k] = word;
        }
    }
    complete(body, state, how, operands, {blockIdx.x, gridDim.x, blockDim.x});
}
