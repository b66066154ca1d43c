/* The built-ins, each one row of kernel text. Every back end but the reference runs this text. */
#ifndef CUDAOPS_BUILTINS_H
#define CUDAOPS_BUILTINS_H

#include "kernel/kernel.h"

/* Which named strategies a built-in has. */
enum ladder { LADDER_NONE, LADDER_MAP, LADDER_SUM };

/* clang-format off */
/* X(name, suffix, ladder, parameters, body). T is the element's type and S the sum's, as strings. */
#define ANY_BUILTINS(X, t, T, S) \
    X(add,    t, MAP,  "const " T " x[], const " T " y[], " T " out[]", "out = x + y") \
    X(sub,    t, MAP,  "const " T " x[], const " T " y[], " T " out[]", "out = x - y") \
    X(mul,    t, MAP,  "const " T " x[], const " T " y[], " T " out[]", "out = x * y") \
    X(scale,  t, MAP,  T " a, const " T " x[], " T " out[]",            "out = a * x") \
    X(axpy,   t, MAP,  T " a, const " T " x[], " T " y[]",              "y = a * x + y") \
    X(fill,   t, MAP,  T " value, " T " out[]",                         "out = value") \
    X(iota,   t, MAP,  T " start, " T " step, " T " out[]",             "out = start + i * step") \
    X(sum,    t, SUM,  "const " T " x[], " S " *out",                   "out = sum(x)") \
    X(min,    t, NONE, "const " T " x[], " T " *out",                   "out = min(x)") \
    X(max,    t, NONE, "const " T " x[], " T " *out",                   "out = max(x)") \
    X(argmin, t, NONE, "const " T " x[], size_t *out",                  "out = argmin(x)") \
    X(argmax, t, NONE, "const " T " x[], size_t *out",                  "out = argmax(x)")

#define FLOAT_BUILTINS(X, t, T) \
    ANY_BUILTINS(X, t, T, T) \
    X(sin,        t, MAP,  "const " T " x[], " T " out[]",                 "out = sin(x)") \
    X(sum_cubes,  t, SUM,  "const " T " x[], " T " *out",                  "out = sum(x * x * x)") \
    X(dot,        t, NONE, "const " T " x[], const " T " y[], " T " *out", "out = dot(x, y)") \
    X(accumulate, t, NONE, "const " T " x[], cudaops_accumulator *acc",    "acc = sum(x)") \
    X(accumulate_dot, t, NONE, \
      "const " T " x[], const " T " y[], cudaops_accumulator *acc", "acc = dot(x, y)") \
    X(summarize,  t, NONE, \
      "const " T " x[], double *sum, double *mean, double *variance, double *min, double *max", \
      "sum = sum(x); mean = mean(x); variance = variance(x); min = min(x); max = max(x)")

#define PUBLIC_BUILTINS(X) \
    FLOAT_BUILTINS(X, f32, "float") \
    FLOAT_BUILTINS(X, f64, "double") \
    ANY_BUILTINS(X, i32, "int32_t", "int64_t") \
    X(sum_cubes, i32, SUM,  "const int32_t x[], int64_t *out", "out = dot((int64_t)x * x, x)") \
    X(dot,       i32, NONE, "const int32_t x[], const int32_t y[], int64_t *out", "out = dot(x, y)") \
    ANY_BUILTINS(X, i64, "int64_t", "int64_t")

/* These serve calls that have no kernel of their own in the API. */
#define PRIVATE_BUILTINS(X) \
    X(round, f32, NONE, "const int64_t acc[], float *out",    "out = value_of_words(acc)") \
    X(round, f64, NONE, "const int64_t acc[], double *out",   "out = value_of_words(acc)") \
    X(copy,  u8,  NONE, "const uint8_t from[], uint8_t to[]", "to = from")

#define BUILTIN_CODE(name, t, ladder, parameters, body) BUILTIN_##name##_##t,
enum builtin_code {
    PUBLIC_BUILTINS(BUILTIN_CODE) PRIVATE_BUILTINS(BUILTIN_CODE)
    BUILTIN_COUNT, BUILTIN_FIRST_PRIVATE = BUILTIN_round_f32
};
/* clang-format on */

extern const struct builtin {
    const char *name, *family; /* "scale_f32", "scale" */
    enum type type;
    enum ladder ladder;
    const char *parameters, *body;
} builtins[BUILTIN_COUNT];

/* Compiles the row on first use. */
cudaops_status builtin_kernel(enum builtin_code code, const cudaops_kernel **out);

#endif
