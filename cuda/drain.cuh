// Empties the table whose rows start at row `first` into a sum's digits. The whole block takes part.
#pragma once

#include "block.cuh"

template <class Plan, int rows, int row_bits>
struct Drain {
    // A row is groups of up to four cells. As many threads as there are share it, each taking some groups.
    static constexpr int width = Plan::columns < 4 ? Plan::columns : 4, groups = Plan::columns / width;
    static constexpr int sharers = groups >= 4 && 4 * rows <= Plan::threads   ? 4
                                   : groups >= 2 && 2 * rows <= Plan::threads ? 2
                                                                              : 1;

    // Sums a thread's part of a row and zeroes it. Rows start at different groups, to spread the banks.
    DEVICE static int64_t take_cells(unsigned first, unsigned row, unsigned sharer)
    {
        struct alignas(4 * width) Group {
            int32_t values[width];
        };
        int64_t total = 0;
#pragma unroll
        for (int g = 0; g < groups; g += sharers) {
            Group *group = reinterpret_cast<Group *>(shared_tables<Plan>()) + (first + row) * groups +
                           (g + row * sharers + sharer) % groups,
                  taken = *group;
            *group = {};
            for (int32_t value : taken.values)
                total += value;
        }
        return total;
    }

    // Adjacent lanes hold the rows of one word. Their total is below 2^61, and goes to that word and the
    // next.
    DEVICE static void run(unsigned first, int64_t *words)
    {
        constexpr unsigned word_rows = 32 / row_bits, word_lanes = word_rows * sharers;
        for (unsigned rank = threadIdx.x; rank - lane() < rows * sharers; rank += Plan::threads) {
            unsigned row = rank / sharers, part = rank % word_lanes;
            int64_t total =
                row < rows ? take_cells(first, row, rank % sharers) * (1 << row % word_rows * row_bits) : 0;
            if (!__any_sync(~0U, total != 0))
                continue;
            total = warp_reduce(total, [](int64_t a, int64_t b) { return a + b; }, word_lanes);
            int64_t low = static_cast<int32_t>(total);
            if (part < 2)
                add_word(words + row / word_rows + part, part ? (total - low) >> 32 : low);
        }
    }

    // One copy, for kernels with many tables.
    static __device__ __noinline__ void run_out_of_line(unsigned first, unsigned word)
    {
        run(first, shared_state<Plan>() + word);
    }
};
