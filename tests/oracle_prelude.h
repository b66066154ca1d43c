/* What the C that tests/oracle.c writes begins with. The C compiler picks every type. Each macro sets `fault`
 * where its operation would be undefined in that type, which it finds by doing the same in 128 bits. */
#include <stdint.h>
#include <tgmath.h>

static bool fault;

#define IS_REAL(x) _Generic((x), float: 1, double: 1, default: 0)
#define IS_SIGNED(x) (!IS_REAL(x) && (typeof(x))-1 < 0)
#define MISFITS(wide, x) (IS_SIGNED(x) && (__int128)(typeof(x))(wide) != (wide))

/* clang-format off */
/* Evaluates each operand once, under a name that no nested use shadows. `how` sees them as x and y, and r is a zero
 * of the result's type. */
#define ONCE(a, op, b, how) ONCE_AT(__COUNTER__, a, op, b, how)
#define ONCE_AT(number, a, op, b, how) ONCE_NAMED(number, a, op, b, how)
#define ONCE_NAMED(number, a, op, b, how) \
    ({ \
        __auto_type left##number = +(a); \
        __auto_type right##number = +(b); \
        __auto_type x = left##number; \
        __auto_type y = right##number; \
        typeof(x op y) r = 0; \
        (typeof(r))(how); \
    })

#define PLAIN(a, op, b) ((a) op (b))
#define UNLESS(undefined, value) ((undefined) ? (fault = true, r) : (value))
#define RING(a, op, b) ONCE(a, op, b, UNLESS(MISFITS((__int128)x op (__int128)y, r), x op y))
#define DIVIDE(a, op, b) ONCE(a, op, b, UNLESS(!IS_REAL(r) && (y == 0 || MISFITS((__int128)x / (__int128)y, r)), x op y))
#define SHIFT(a, op, b) \
    ONCE(a, op, b, UNLESS(y < 0 || y >= 8 * sizeof r || ((1 op 1) && (x < 0 || MISFITS((__int128)x << y, r))), x op y))
#define NEGATE(a) ONCE(a, +, 0, UNLESS(MISFITS(-(__int128)x, r), -x))
#define ABS(a) ONCE(a, +, 0, UNLESS(x < 0 && MISFITS(-(__int128)x, r), x < 0 ? -x : x))
#define CONVERT(T, a) \
    (T)ONCE(a, +, 0, UNLESS(!IS_REAL((T)0) && (T)2 != 1 && \
                            (IS_REAL(x) ? !(x > -0x1p70 && x < 0x1p70) || (__int128)(T)(__int128)x != (__int128)x \
                                        : MISFITS((__int128)x, (T)0)), x))

/* Where C leaves a choice, cudaops-kernel(7) makes one: a predicate is 0 or 1, and -0 is below +0. */
#undef isnan
#undef isinf
#undef isfinite
#undef signbit
#undef fmin
#undef fmax
#define isnan(a) (!!__builtin_isnan((double)(a)))
#define isinf(a) (!!__builtin_isinf((double)(a)))
#define isfinite(a) (!!__builtin_isfinite((double)(a)))
#define signbit(a) (!!__builtin_signbit((double)(a)))
static double ordered(double x, double y, bool least)
{
    return x == y ? (signbit(x) == least ? x : y) : least ? (fmin)(x, y) : (fmax)(x, y);
}
#define fmin(a, b) ((typeof(fmod(a, b)))ordered(a, b, true))
#define fmax(a, b) ((typeof(fmod(a, b)))ordered(a, b, false))
#define abs(a) ABS(a)
/* clang-format on */
