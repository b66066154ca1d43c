// Exact float sums and dot products at memory bandwidth, whatever the exponents.
//
// A term is an integer at a bit position. It is cut into 16-bit pieces, and each is added to a 32-bit cell of a
// table in shared memory: the row is the position, and the column is the lane. So a warp never meets a bank
// conflict, all warps share one small table, and every add is a native atomic that nothing waits for.
#pragma once

#include "reducer.cuh"

// x as integer * 2^(8 * row + BASE_F32), with |integer| < 2^31. Scaling by a power of two is exact, and leaves
// the integer units free.
DEVICE int32_t scaled_integer(float x, unsigned *row)
{
    *row = bits_of_f32(x) << 1 >> 27;
    float root = f32_of_bits((unsigned(127 - BASE_F32 / 2) << 23) - *row * (4U << 23));
    return __float2int_rz(x * root * root);
}

DEVICE int64_t signed_mantissa(unpacked parts)
{
    return parts.negative ? -static_cast<int64_t>(parts.mantissa) : static_cast<int64_t>(parts.mantissa);
}

template <class Plan, class Spec> struct FloatSum : Additive<Spec> {
    using Term = typename Spec::Term;
    static constexpr bool products = Spec::kind == REDUCE_PRODUCTS;
    static constexpr int row_bits = same_type<Term, float> ? 8 : 16;
    static constexpr int rows = same_type<Term, float> ? (products ? ROWS_F32_PRODUCT : ROWS_F32) : (products ? ROWS_F64_PRODUCT : ROWS_F64);

    // NaN or an infinity once a term has been. Such terms also leave nonsense in the table, which this overrides.
    Term special = 0;

    DEVICE static int32_t *row_at(unsigned row) { return shared_tables<Plan>() + (Spec::place + row) * Plan::columns; }

    DEVICE static void put(unsigned row, int piece, int32_t value)
    {
        atomicAdd(row_at(row) + piece * (16 / row_bits) * Plan::columns + threadIdx.x % Plan::columns, value);
    }

    template <class Word> DEVICE static void put_halves(unsigned row, int piece, Word word)
    {
        put(row, piece, static_cast<int32_t>(word & 0xffff));
        put(row, piece + 1, static_cast<int32_t>(word >> 16));
    }

    template <class Top> DEVICE static void put_quarters(unsigned row, int piece, uint64_t bits)
    {
        put_halves(row, piece, static_cast<uint32_t>(bits));
        put_halves(row, piece + 2, static_cast<Top>(bits >> 32));
    }

    DEVICE void add(float x, float y, int64_t)
    {
        unsigned row, other_row;
        int32_t integer = scaled_integer(x, &row);
        if (products) {
            int64_t product = static_cast<int64_t>(integer) * scaled_integer(y, &other_row);
            put_quarters<int32_t>(row + other_row, 0, static_cast<uint64_t>(product));
            if (Spec::square)
                watch(fabsf(x));
            else if (!isfinite(x) || !isfinite(y))
                special += x * y;
        } else {
            put_halves(row, 0, integer);
            watch(x);
        }
    }

    DEVICE void add(double x, double y, int64_t)
    {
        unpacked a = unpack(x), b = unpack(y);
        if (Spec::square) {
            uint64_t root = a.mantissa << a.position % 8;
            put_quarters<uint32_t>(a.position / 8, 0, root * root);
            put_quarters<uint32_t>(a.position / 8, 4, multiply_high(root, root));
            watch(fabs(x));
        } else if (products) {
            unsigned position = a.position + b.position;
            int64_t left = signed_mantissa(a) << (position & 7), right = signed_mantissa(b) << (position & 8);
            put_quarters<uint32_t>(position / 16, 0, static_cast<uint64_t>(left) * static_cast<uint64_t>(right));
            put_quarters<int32_t>(position / 16, 4, static_cast<uint64_t>(__mul64hi(left, right)));
            if (a.special || b.special)
                special += x * y;
        } else {
            unsigned row = a.position / 16, shift = a.position % 16;
            uint64_t low = static_cast<uint64_t>(signed_mantissa(a)) << shift;
            put_halves(row, 0, static_cast<uint32_t>(low));
            put(row, 2, static_cast<int32_t>(low >> 32 & 0xffff));
            put(row, 3, static_cast<int32_t>(signed_mantissa(a) >> (48 - shift)));
            watch(x);
        }
    }

    // One instruction: finite terms are scaled so far down that they cannot add up to infinity.
    DEVICE void watch(float x) { special = fmaf(x, 0x1p-126F, special); }
    DEVICE void watch(double x) { special = fma(x, 0x1p-1022, special); }

    // A thread sums a row and zeroes it, starting at a column of its own to spread the banks.
    DEVICE static int64_t take_row(unsigned row)
    {
        constexpr int width = Plan::columns < 4 ? Plan::columns : 4, groups = Plan::columns / width;
        struct alignas(4 * width) Cells {
            int32_t values[width];
        };
        int64_t total = 0;
#pragma unroll
        for (int g = 0; g < groups; g++) {
            Cells *cells = reinterpret_cast<Cells *>(row_at(row)) + (g + row) % groups, taken = *cells;
            *cells = {};
            for (int32_t value : taken.values)
                total += value;
        }
        return total;
    }

    // Adjacent lanes hold the rows of one word. Their total is below 2^61, and goes to that word and the next.
    DEVICE void drain(int64_t *state)
    {
        constexpr unsigned word_rows = 32 / row_bits;
        for (unsigned row = threadIdx.x; row - lane() < rows; row += Plan::threads) {
            unsigned part = row % word_rows;
            int64_t total = row < rows ? take_row(row) * (1 << part * row_bits) : 0;
            total = warp_reduce(total, [](int64_t a, int64_t b) { return a + b; }, word_rows);
            int64_t low = static_cast<int32_t>(total);
            if (part < 2)
                add_word(state + Spec::word + row / word_rows + part, part ? (total - low) >> 32 : low);
        }
    }

    DEVICE void close(int64_t *state)
    {
        drain(state);
        if (!isfinite(special))
            atomicExch(atomic_word(state + Spec::word + Spec::words - SPECIAL_COUNT + special_of(special)), 1);
    }
};
