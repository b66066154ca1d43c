/* Every operation of the kernel language on one element, with its fault. None traps or is undefined, whatever
 * its operands. The GPU calls these functions, and the CPU's vector loops are made from the same rows.
 *
 * A row is X(name, operand type, result type, value, fault), over the operands a, b, c and the value r. */
#ifndef CUDAOPS_OPERATIONS_H
#define CUDAOPS_OPERATIONS_H

#include "portable.h"

/* Wrapping moves a product by the type's whole range or more, which floats see; and they vectorise well. */
PORTABLE bool product_overflows_i32(int32_t a, int32_t b, int32_t wrapped)
{
#ifdef __CUDACC__
    return (int64_t)a * b != wrapped;
#else
    return fabsf((float)a * (float)b - (float)wrapped) > 0x1p30f;
#endif
}

PORTABLE bool product_overflows_i64(int64_t a, int64_t b, int64_t wrapped)
{
#ifdef __CUDACC__
    return (a != (int32_t)a || b != (int32_t)b) && __mul64hi(a, b) != wrapped >> 63;
#elif defined __AVX512DQ__ /* which alone converts vectors of these */
    return fabs((double)a * (double)b - (double)wrapped) > 0x1p62;
#else
    return __builtin_mul_overflow(a, b, &wrapped);
#endif
}

/* Whether x, cut to an integer, is a value of the type. NaN is not. */
PORTABLE bool float_fits(double x, int type)
{
    double above = 2.0 * (double)((type_limit(type) >> 1) + 1);
    double least = type_is_signed(type) ? -above : 0;
    return (x < above) & ((x >= least) | (x > least - 1));
}

/* clang-format off */
#define COMPARISONS(X, t) \
    X(less,       t, b8, a < b,  0) \
    X(less_equal, t, b8, a <= b, 0) \
    X(equal,      t, b8, a == b, 0) \
    X(not_equal,  t, b8, a != b, 0)

#define BAD_COUNT(t) ((uint64_t)b >= 8 * sizeof(c_##t))
#define COUNT(t) (b & (8 * sizeof(c_##t) - 1))
#define LEAST(t) (-(c_##t)type_limit(TYPE_##t) - 1)
#define BAD_QUOTIENT(t) ((a == LEAST(t)) & (b == -1))

#define INTEGER_OPERATIONS(X, t) \
    COMPARISONS(X, t) \
    X(bit_and,     t, t, a & b, 0) \
    X(bit_or,      t, t, a | b, 0) \
    X(bit_xor,     t, t, a ^ b, 0) \
    X(bit_not,     t, t, ~a,    0) \
    X(shift_right, t, t, a >> COUNT(t), BAD_COUNT(t) * FAULT_SHIFT)

#define SIGNED_OPERATIONS(X, t, u) \
    INTEGER_OPERATIONS(X, t) \
    X(add,        t, t, (c_##u)a + (c_##u)b, (((a ^ r) & (b ^ r)) < 0) * FAULT_OVERFLOW) \
    X(subtract,   t, t, (c_##u)a - (c_##u)b, (((a ^ b) & (a ^ r)) < 0) * FAULT_OVERFLOW) \
    X(multiply,   t, t, (c_##u)a * (c_##u)b, product_overflows_##t(a, b, r) * FAULT_OVERFLOW) \
    X(negate,     t, t, 0 - (c_##u)a,        (a == LEAST(t)) * FAULT_OVERFLOW) \
    X(abs,        t, t, magnitude_of(a),     (a == LEAST(t)) * FAULT_OVERFLOW) \
    X(divide,     t, t, a / ((b == 0) | BAD_QUOTIENT(t) ? 1 : b), \
                        (b == 0) * FAULT_DIVISION | BAD_QUOTIENT(t) * FAULT_OVERFLOW) \
    X(remainder,  t, t, a % ((b == 0) | BAD_QUOTIENT(t) ? 1 : b), \
                        (b == 0) * FAULT_DIVISION | BAD_QUOTIENT(t) * FAULT_OVERFLOW) \
    X(shift_left, t, t, (c_##u)a << COUNT(t), \
                        (BAD_COUNT(t) | ((c_##u)a > (c_##u)type_limit(TYPE_##t) >> COUNT(t))) * FAULT_SHIFT)

#define UNSIGNED_OPERATIONS(X, t) \
    INTEGER_OPERATIONS(X, t) \
    X(add,        t, t, a + b, 0) \
    X(subtract,   t, t, a - b, 0) \
    X(multiply,   t, t, a * b, 0) \
    X(negate,     t, t, 0 - a, 0) \
    X(abs,        t, t, a,     0) \
    X(divide,     t, t, a / (b ? b : 1), (b == 0) * FAULT_DIVISION) \
    X(remainder,  t, t, a % (b ? b : 1), (b == 0) * FAULT_DIVISION) \
    X(shift_left, t, t, a << COUNT(t),   BAD_COUNT(t) * FAULT_SHIFT)

/* f is the suffix of the <math.h> functions. fmin and fmax put -0 below +0, which C leaves open. */
#define FLOAT_OPERATIONS(X, t, f) \
    COMPARISONS(X, t) \
    X(add,      t, t, a + b, 0) \
    X(subtract, t, t, a - b, 0) \
    X(multiply, t, t, a * b, 0) \
    X(divide,   t, t, a / b, 0) \
    X(negate,   t, t, -a,    0) \
    X(abs,      t, t, fabs##f(a),  0) \
    X(sqrt,     t, t, sqrt##f(a),  0) \
    X(floor,    t, t, floor##f(a), 0) \
    X(ceil,     t, t, ceil##f(a),  0) \
    X(trunc,    t, t, trunc##f(a), 0) \
    X(round,    t, t, round##f(a), 0) \
    X(rint,     t, t, rint##f(a),  0) \
    X(fmod,     t, t, fmod##f(a, b),     0) \
    X(copysign, t, t, copysign##f(a, b), 0) \
    X(fma,      t, t, fma##f(a, b, c),   0) \
    X(fmin,     t, t, a == b ? t##_of_bits(bits_of_##t(a) | bits_of_##t(b)) : ((a < b) | (b != b)) ? a : b, 0) \
    X(fmax,     t, t, a == b ? t##_of_bits(bits_of_##t(a) & bits_of_##t(b)) : ((a > b) | (b != b)) ? a : b, 0) \
    X(isnan,    t, b8, a != a, 0) \
    X(isinf,    t, b8, fabs##f(a) == f32_of_bits(0x7f800000), 0) \
    X(isfinite, t, b8, fabs##f(a) < f32_of_bits(0x7f800000),  0) \
    X(signbit,  t, b8, bits_of_##t(a) >> (8 * sizeof a - 1),  0)

#define INTEGER_TO_SIGNED(X, t, to) \
    X(to_##to, t, to, a, (((c_##t)r != a) | (!type_is_signed(TYPE_##t) & (r < 0))) * FAULT_RANGE)
#define INTEGER_TO_UNSIGNED(X, t, to) X(to_##to, t, to, a, 0)
#define FLOAT_TO_INTEGER(X, t, to) \
    X(to_##to, t, to, float_fits(a, TYPE_##to) ? a : 0, !float_fits(a, TYPE_##to) * FAULT_RANGE)

#define CONVERSIONS(X, t, SIGNED, UNSIGNED) \
    X(to_b8,   t, b8,   a != 0, 0) \
    X(to_f32,  t, f32,  a,      0) \
    X(to_f64,  t, f64,  a,      0) \
    SIGNED(X, t, i8) SIGNED(X, t, i16) SIGNED(X, t, i32) SIGNED(X, t, i64) \
    UNSIGNED(X, t, u8) UNSIGNED(X, t, u16) UNSIGNED(X, t, u32) UNSIGNED(X, t, u64)

/* As in C, types narrower than int are promoted before anything else happens to them. */
#define EXACT_OPERATIONS(X) \
    X(to_i32,  b8,   i32,  a != 0, 0) \
    X(to_i32,  i8,   i32,  a,      0) \
    X(to_i32,  u8,   i32,  a,      0) \
    X(to_i32,  i16,  i32,  a,      0) \
    X(to_i32,  u16,  i32,  a,      0) \
    X(bit_not, b8,   b8,   a == 0, 0) \
    X(bit_and, b8,   b8,   (a != 0) & (b != 0), 0) \
    X(bit_or,  b8,   b8,   (a | b) != 0,        0) \
    SIGNED_OPERATIONS(X, i32, u32) CONVERSIONS(X, i32, INTEGER_TO_SIGNED, INTEGER_TO_UNSIGNED) \
    SIGNED_OPERATIONS(X, i64, u64) CONVERSIONS(X, i64, INTEGER_TO_SIGNED, INTEGER_TO_UNSIGNED) \
    UNSIGNED_OPERATIONS(X, u32)    CONVERSIONS(X, u32, INTEGER_TO_SIGNED, INTEGER_TO_UNSIGNED) \
    UNSIGNED_OPERATIONS(X, u64)    CONVERSIONS(X, u64, INTEGER_TO_SIGNED, INTEGER_TO_UNSIGNED) \
    FLOAT_OPERATIONS(X, f32, f)    CONVERSIONS(X, f32, FLOAT_TO_INTEGER, FLOAT_TO_INTEGER) \
    FLOAT_OPERATIONS(X, f64, )     CONVERSIONS(X, f64, FLOAT_TO_INTEGER, FLOAT_TO_INTEGER)

#define DEFINE_OPERATION(name, t, result, value, faults) \
    PORTABLE c_##result op_##name##_##t(c_##t a, c_##t b, c_##t c, unsigned *fault) \
    { \
        (void)b; \
        (void)c; \
        c_##result r = (c_##result)(value); \
        *fault |= (unsigned)(faults); \
        return r; \
    }
/* clang-format on */

EXACT_OPERATIONS(DEFINE_OPERATION)

#endif
