// A short sum in registers, as bounds that are close enough to round.
//
// The exact value lies between high + down and high + up: `high` is a plain sum, and its errors are added up
// once rounding down and once rounding up. If both bounds round to the same float, so does the exact value.
// They nearly always do; when they do not, the caller falls back on the exact tables.
#pragma once

#include "block.cuh"

struct Bracket {
    double high = 0, down = 0, up = 0;

    DEVICE void widen(double lower, double upper)
    {
        down = __dadd_rd(down, lower);
        up = __dadd_ru(up, upper);
    }

    // Knuth's two-sum.
    DEVICE void add(double x)
    {
        double sum = high + x, taken = sum - high, error = (high - (sum - taken)) + (x - taken);
        high = sum;
        widen(error, error);
    }

    DEVICE void add_product(double x, double y)
    {
        double product = x * y;
        add(product);
        widen(__fma_rd(x, y, -product), __fma_ru(x, y, -product));
    }

    DEVICE void add(Bracket other)
    {
        add(other.high);
        widen(other.down, other.up);
    }

    // The same bounds, with as much as can be in `high`.
    DEVICE Bracket tightened() const
    {
        Bracket result = {high};
        result.add(down);
        result.widen(0, __dsub_ru(up, down));
        return result;
    }

    // The divisor is positive.
    DEVICE Bracket over(double divisor) const
    {
        Bracket rest = tightened();
        double quotient = rest.high / divisor;
        rest.widen(__fma_rd(-quotient, divisor, rest.high), __fma_ru(-quotient, divisor, rest.high));
        return {quotient, __ddiv_rd(rest.down, divisor), __ddiv_ru(rest.up, divisor)};
    }

    // False if the bounds do not decide, as after an overflow.
    DEVICE bool round(int type, uint64_t *bits) const
    {
        double lower = __dadd_rd(high, down), upper = __dadd_ru(high, up);
        if (lower == 0 && upper == 0) {
            *bits = 0;
            return true;
        }
        *bits = type == TYPE_f32 ? bits_of_f32(static_cast<float>(lower)) : bits_of_f64(high + down);
        return isfinite(lower) && isfinite(upper) &&
               *bits == (type == TYPE_f32 ? bits_of_f32(static_cast<float>(upper)) : bits_of_f64(high + up));
    }
};

// n * squares - sum^2, which is n * (n - 1) times the variance. The sum is high + t, for some t between its
// bounds.
DEVICE Bracket spread_of(Bracket sum, Bracket squares, double n)
{
    sum = sum.tightened();
    squares = squares.tightened();
    Bracket numerator;
    numerator.add_product(n, squares.high);
    numerator.add_product(-sum.high, sum.high);
    numerator.widen(__dmul_rd(n, squares.down), __dmul_ru(n, squares.up));

    double slope = -2 * sum.high, farthest = fmax(-sum.down, sum.up);
    numerator.widen(__dmul_rd(slope, slope < 0 ? sum.up : sum.down),
                    __dmul_ru(slope, slope < 0 ? sum.down : sum.up));
    numerator.widen(__dmul_rd(-farthest, farthest), 0);
    return numerator;
}
