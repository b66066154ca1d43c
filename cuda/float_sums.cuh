// Exact float sums and dot products at memory bandwidth, whatever the exponents.
//
// A term is an integer at a bit position. It is cut into 16-bit pieces, and each is added to a 32-bit cell of
// a table in shared memory: the row is the position, and the column is the lane. So a warp never meets a bank
// conflict, all warps share one small table, and every add is a native atomic that nothing waits for.
#pragma once

#include "drain.cuh"
#include "reducer.cuh"

// x as integer * 2^(8 * row + BASE_F32), with |integer| < 2^31. Scaling by a power of two is exact, and
// leaves the integer units free.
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

DEVICE void report_special(int64_t *counts, double special)
{
    if (!isfinite(special))
        atomicExch(atomic_word(counts + special_of(special)), 1);
}

// This lane's cells in the table that starts at row `first`, from one row on.
template <class Plan, int first, int row_bits>
struct Table {
    int32_t *cell;

    DEVICE explicit Table(unsigned row)
        : cell(shared_tables<Plan>() + first * Plan::columns + threadIdx.x % Plan::columns +
               row * Plan::columns)
    {
    }

    DEVICE void put(int piece, int32_t value) const
    {
        atomicAdd(cell + piece * (16 / row_bits) * Plan::columns, value);
    }

    template <class Word>
    DEVICE void put_halves(int piece, Word word) const
    {
        put(piece, static_cast<int32_t>(word & 0xffff));
        put(piece + 1, static_cast<int32_t>(word >> 16));
    }

    // Top says whether the highest piece has a sign.
    template <class Top>
    DEVICE void put_quarters(int piece, uint64_t bits) const
    {
        put_halves(piece, static_cast<uint32_t>(bits));
        put_halves(piece + 2, static_cast<Top>(bits >> 32));
    }
};

template <class Plan, class Spec>
struct FloatSum : Additive<Spec> {
    using Term = typename Spec::Term;
    static constexpr bool products = Spec::kind == REDUCE_PRODUCTS;
    static constexpr int row_bits = same_type<Term, float> ? 8 : 16;
    static constexpr int rows = same_type<Term, float> ? (products ? ROWS_F32_PRODUCT : ROWS_F32)
                                                       : (products ? ROWS_F64_PRODUCT : ROWS_F64);
    using Cells = Table<Plan, Spec::place, row_bits>;

    // NaN or an infinity once a term has been. Such terms also leave nonsense in the table, which this
    // overrides.
    Term special = 0;

    DEVICE void add(float x, float y, int64_t)
    {
        unsigned row, other_row;
        int32_t integer = scaled_integer(x, &row);
        if (products) {
            int64_t product = static_cast<int64_t>(integer) * scaled_integer(y, &other_row);
            Cells(row + other_row).template put_quarters<int32_t>(0, static_cast<uint64_t>(product));
            if (!isfinite(x) || !isfinite(y))
                special += x * y;
        } else {
            Cells(row).put_halves(0, integer);
            watch(x);
        }
    }

    DEVICE void add(double x, double y, int64_t)
    {
        unpacked a = unpack(x), b = unpack(y);
        unsigned position = a.position + (products ? b.position : 0);
        Cells cells(position / 16);
        if (Spec::square) {
            uint64_t root = a.mantissa << position / 2 % 8;
            cells.template put_quarters<uint32_t>(0, root * root);
            cells.template put_quarters<uint32_t>(4, multiply_high(root, root));
            watch(fabs(x));
        } else if (products) {
            int64_t left = signed_mantissa(a) << (position & 7), right = signed_mantissa(b) << (position & 8);
            cells.template put_quarters<uint32_t>(0,
                                                  static_cast<uint64_t>(left) * static_cast<uint64_t>(right));
            cells.template put_quarters<int32_t>(4, static_cast<uint64_t>(__mul64hi(left, right)));
            if (a.special || b.special)
                special += x * y;
        } else {
            uint64_t low = static_cast<uint64_t>(signed_mantissa(a)) << position % 16;
            cells.put_halves(0, static_cast<uint32_t>(low));
            cells.put(2, static_cast<int32_t>(low >> 32 & 0xffff));
            cells.put(3, static_cast<int32_t>(signed_mantissa(a) >> (48 - position % 16)));
            watch(x);
        }
    }

    // One instruction: finite terms are scaled so far down that they cannot add up to infinity.
    DEVICE void watch(float x) { special = fmaf(x, 0x1p-126F, special); }
    DEVICE void watch(double x) { special = fma(x, 0x1p-1022, special); }

    DEVICE void drain(int64_t *state)
    {
        if constexpr (Plan::rows > 2 * ROWS_F64_PRODUCT)
            Drain<Plan, rows, row_bits>::run_out_of_line(Spec::place, Spec::word);
        else
            Drain<Plan, rows, row_bits>::run(Spec::place, state + Spec::word);
    }

    DEVICE void close(int64_t *state)
    {
        drain(state);
        report_special(state + Spec::word + Spec::words - SPECIAL_COUNT, special);
    }
};
