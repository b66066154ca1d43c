/* Numbers, characters and named constants, with the types that C gives them. */
#include "kernel/compiler.h"

#include <float.h>
#include <limits.h>
#include <locale.h>
#include <stdckdint.h>
#include <stdlib.h>

static int make_float(struct compiler *c, enum type type, double value)
{
    return make_leaf(c, OP_constant, type, type == TYPE_f32 ? bits_of_f32((float)value) : bits_of_f64(value));
}

static unsigned digit_value(char byte)
{
    if (byte >= '0' && byte <= '9')
        return (unsigned)(byte - '0');
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'f' ? (unsigned)((byte | 0x20) - 'a' + 10) : UINT_MAX;
}

static uint64_t read_digits(struct compiler *c, struct token token, const char **p, unsigned base)
{
    uint64_t value = 0;
    for (; digit_value(**p) < base; ++*p)
        if (ckd_mul(&value, value, base) || ckd_add(&value, value, digit_value(**p)))
            reject(c, token, "expected an integer that fits 64 bits");
    return value;
}

static int literal_character(struct compiler *c, struct token token)
{
    static const char escapes[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *p = token.start + 1;
    uint64_t value = (unsigned char)*p++;
    if (value == '\\' && strchr(escapes, *p)) {
        value = (unsigned char)meanings[strchr(escapes, *p++) - escapes];
    } else if (value == '\\') {
        bool hexadecimal = *p == 'x' && digit_value(p[1]) < 16;
        p += hexadecimal;
        value = read_digits(c, token, &p, hexadecimal ? 16 : 8);
    }
    if (p != token.start + token.length - 1 || value > UCHAR_MAX)
        reject(c, token, "expected one character between the quotes");
    return make_leaf(c, OP_constant, TYPE_i32, (uint32_t)(char)value);
}

static int literal_float(struct compiler *c, struct token token)
{
    const char *end = token.start + token.length;
    bool single = (end[-1] | 0x20) == 'f';
    locale_t plain = require_memory(c, newlocale(LC_ALL_MASK, "C", (locale_t)0));
    char *stop;
    double value = single ? strtof_l(token.start, &stop, plain) : strtod_l(token.start, &stop, plain);
    freelocale(plain);
    if (stop != end - single)
        reject(c, token, "expected a number such as 1.5, 1.5f or 2e-3, but found '%.*s'", SHOWN(token));
    if (isinf(value))
        reject(c, token, "expected a number that fits a %s; write INFINITY for infinity",
               single ? "float" : "double");
    return make_float(c, single ? TYPE_f32 : TYPE_f64, value);
}

static int literal_integer(struct compiler *c, struct token token, unsigned base, const char *digits)
{
    const char *p = digits;
    uint64_t value = read_digits(c, token, &p, base);
    bool has_digits = p > digits, is_unsigned = (*p | 0x20) == 'u';
    p += is_unsigned;
    int longs = (*p | 0x20) != 'l' ? 0 : 1 + (p[1] == p[0]);
    p += longs;
    if (!is_unsigned && (*p | 0x20) == 'u') {
        is_unsigned = true;
        p++;
    }
    if (!has_digits || p != token.start + token.length)
        reject(c, token, "expected a number such as 10, 10u, 012 or 0xa, but found '%.*s'", SHOWN(token));

    bool wide = longs == 2 || (longs == 1 && sizeof(long) == 8);
    for (int type = wide ? TYPE_i64 : TYPE_i32; type <= TYPE_u64; type++)
        if ((type_is_signed(type) ? !is_unsigned : is_unsigned || base != 10) && value <= type_limit(type))
            return make_leaf(c, OP_constant, (enum type)type, value);
    reject(c, token, "expected an integer that fits int64_t; end it with u to make it unsigned");
}

static bool contains(struct token token, const char *bytes)
{
    for (int k = 0; k < token.length; k++)
        if (strchr(bytes, token.start[k]))
            return true;
    return false;
}

int literal_number(struct compiler *c, struct token token)
{
    const char *text = token.start;
    if (*text == '\'')
        return literal_character(c, token);
    int prefix = text[0] == '0' ? text[1] | 0x20 : 0;
    if (contains(token, prefix == 'x' ? "pP" : ".eE"))
        return literal_float(c, token);
    if (prefix == 'x' || prefix == 'b')
        return literal_integer(c, token, prefix == 'x' ? 16 : 2, text + 2);
    return literal_integer(c, token, text[0] == '0' ? 8 : 10, text);
}

/* Each takes its type and value from the host's own headers. */
/* clang-format off */
#define TYPE_OF(x) (enum type)_Generic(&(typeof(x)){}, CUDAOPS_POINTEES_(CUDAOPS_POINTEE_) default: 0)
#define INTEGER(name) {#name, TYPE_OF(name), (uint64_t)(name), 0}
#define REAL(name) {#name, TYPE_OF(name), 0, name}
static const struct {
    const char *name;
    enum type type;
    uint64_t integer;
    double real;
} constants[] = {
    {"true", TYPE_i32, 1, 0}, {"false", TYPE_i32, 0, 0},
    INTEGER(INT8_MIN), INTEGER(INT8_MAX), INTEGER(UINT8_MAX), INTEGER(INT16_MIN), INTEGER(INT16_MAX),
    INTEGER(UINT16_MAX), INTEGER(INT32_MIN), INTEGER(INT32_MAX), INTEGER(UINT32_MAX), INTEGER(INT64_MIN),
    INTEGER(INT64_MAX), INTEGER(UINT64_MAX), INTEGER(INT_MIN), INTEGER(INT_MAX), INTEGER(UINT_MAX),
    INTEGER(LONG_MIN), INTEGER(LONG_MAX), INTEGER(ULONG_MAX), INTEGER(SIZE_MAX),
    REAL(INFINITY), REAL(NAN), REAL(HUGE_VAL), REAL(FLT_MIN), REAL(FLT_MAX), REAL(FLT_EPSILON), REAL(DBL_MIN),
    REAL(DBL_MAX), REAL(DBL_EPSILON), REAL(M_PI), REAL(M_PI_2), REAL(M_PI_4), REAL(M_1_PI), REAL(M_2_PI),
    REAL(M_E), REAL(M_LN2), REAL(M_LN10), REAL(M_LOG2E), REAL(M_LOG10E), REAL(M_SQRT2), REAL(M_SQRT1_2),
    REAL(M_2_SQRTPI),
};
/* clang-format on */

int literal_name(struct compiler *c, struct token token)
{
    if (token_is(token, "i"))
        return make_leaf(c, OP_index, TYPE_i64, 0);
    for (size_t k = 0; k < sizeof constants / sizeof *constants; k++)
        if (token_is(token, constants[k].name))
            return type_is_float(constants[k].type)
                       ? make_float(c, constants[k].type, constants[k].real)
                       : make_leaf(c, OP_constant, constants[k].type, constants[k].integer);
    return NONE;
}
