/* The part of <cudaops.h> that reads types from pointers: the bare names of the built-ins, and the macros
 * that make a cudaops_arg. Names that end in an underscore are private.
 * SPDX-License-Identifier: MIT */
#ifndef CUDAOPS_GENERIC_H
#define CUDAOPS_GENERIC_H

#include "cudaops.h"

#include <limits.h>

/* clang-format off */
#define CUDAOPS_POINTEES_(X) \
    X(void, CUDAOPS_TYPE_UNCHECKED) \
    X(CUDAOPS_BOOL_, CUDAOPS_TYPE_BOOL) \
    X(char, CHAR_MIN < 0 ? CUDAOPS_TYPE_I8 : CUDAOPS_TYPE_U8) \
    X(signed char, CUDAOPS_TYPE_I8) \
    X(unsigned char, CUDAOPS_TYPE_U8) \
    X(short, CUDAOPS_TYPE_I16) \
    X(unsigned short, CUDAOPS_TYPE_U16) \
    X(int, CUDAOPS_TYPE_I32) \
    X(unsigned, CUDAOPS_TYPE_U32) \
    X(long, sizeof(long) == 8 ? CUDAOPS_TYPE_I64 : CUDAOPS_TYPE_I32) \
    X(unsigned long, sizeof(long) == 8 ? CUDAOPS_TYPE_U64 : CUDAOPS_TYPE_U32) \
    X(long long, CUDAOPS_TYPE_I64) \
    X(unsigned long long, CUDAOPS_TYPE_U64) \
    X(float, CUDAOPS_TYPE_F32) \
    X(double, CUDAOPS_TYPE_F64) \
    X(cudaops_accumulator, CUDAOPS_TYPE_ACCUMULATOR)
/* clang-format on */

static inline cudaops_arg cudaops_arg_(const void *address, cudaops_type type)
{
    cudaops_arg arg = {address, type, 0, 0};
    return arg;
}

/* Compilers take a variable that is passed only as const to be left uninitialised. */
static inline cudaops_arg cudaops_writable_(void *address, cudaops_type type)
{
    return cudaops_arg_(address, type);
}

static inline cudaops_arg cudaops_strided_(cudaops_arg arg, ptrdiff_t stride)
{
    arg.strided = 1;
    arg.stride = stride;
    return arg;
}

#ifdef __cplusplus
extern "C++" {

#define CUDAOPS_BOOL_ bool
template <class T_>
struct cudaops_type_;
#define CUDAOPS_POINTEE_(T_, code)                                                                           \
    template <>                                                                                              \
    struct cudaops_type_<T_> {                                                                               \
        static const cudaops_type value = code;                                                              \
    };
CUDAOPS_POINTEES_(CUDAOPS_POINTEE_)

template <class T_>
inline cudaops_arg cudaops_overload_(const T_ *p)
{
    return cudaops_arg_(p, cudaops_type_<T_>::value);
}
template <class T_>
inline cudaops_arg cudaops_overload_(T_ *p)
{
    return cudaops_writable_(p, cudaops_type_<T_>::value);
}
inline cudaops_arg cudaops_overload_(decltype(nullptr))
{
    return cudaops_arg_(nullptr, CUDAOPS_TYPE_UNCHECKED);
}
inline cudaops_arg cudaops_overload_(cudaops_arg arg)
{
    return arg;
}
template <size_t count_>
inline const cudaops_arg *cudaops_list_(const cudaops_arg (&args)[count_])
{
    return args;
}

template <class F_, class... Rest_>
inline F_ cudaops_pick_(const float *, F_ f32, Rest_...)
{
    return f32;
}
template <class A_, class F_, class... Rest_>
inline F_ cudaops_pick_(const double *, A_, F_ f64, Rest_...)
{
    return f64;
}
template <class A_, class B_, class F_, class... Rest_>
inline F_ cudaops_pick_(const int32_t *, A_, B_, F_ i32, Rest_...)
{
    return i32;
}
template <class A_, class B_, class C_, class F_>
inline F_ cudaops_pick_(const int64_t *, A_, B_, C_, F_ i64)
{
    return i64;
}
template <class T_>
T_ *cudaops_decay_(T_ *);
}

#define CUDAOPS_ARG(p) cudaops_overload_(p)
#define CUDAOPS_LIST_(...) cudaops_list_({__VA_ARGS__})
#define CUDAOPS_PICK_(p, ...) cudaops_pick_(decltype(cudaops_decay_(p))(), __VA_ARGS__)
#define CUDAOPS_CASE_(T, function) function
#define CUDAOPS_SIGNED_(bytes) static_cast<ptrdiff_t>(bytes)

#else

static inline cudaops_arg cudaops_same_(cudaops_arg arg, cudaops_type type)
{
    (void)type;
    return arg;
}

/* clang-format off */
#define CUDAOPS_BOOL_ _Bool
#define CUDAOPS_POINTEE_(T, code) T *: (code), const T *: (code),
#define CUDAOPS_WRITABLE_(T, code) T *: cudaops_writable_,
#if __STDC_VERSION__ >= 202311L
#define CUDAOPS_UNTYPED_ cudaops_arg: CUDAOPS_TYPE_UNCHECKED, typeof(nullptr): CUDAOPS_TYPE_UNCHECKED
#else
#define CUDAOPS_UNTYPED_ cudaops_arg: CUDAOPS_TYPE_UNCHECKED
#endif
#define CUDAOPS_ARG(p) \
    _Generic((p), CUDAOPS_POINTEES_(CUDAOPS_WRITABLE_) cudaops_arg: cudaops_same_, default: cudaops_arg_)( \
        (p), _Generic((p), CUDAOPS_POINTEES_(CUDAOPS_POINTEE_) CUDAOPS_UNTYPED_))
#define CUDAOPS_LIST_(...) ((const cudaops_arg[]){__VA_ARGS__})
#define CUDAOPS_PICK_(p, ...) _Generic(*(p), __VA_ARGS__)
#define CUDAOPS_CASE_(T, function) T: function
#define CUDAOPS_SIGNED_(bytes) (ptrdiff_t)(bytes)
/* clang-format on */

#endif

/* An array whose elements are `bytes` apart: a matrix column or a struct's field. */
#define CUDAOPS_STRIDED(p, bytes) cudaops_strided_(CUDAOPS_ARG(p), CUDAOPS_SIGNED_(bytes))

/* The `count` and `args` of cudaops_run, from 1 to 32 pointers or cudaops_arg values. */
#define CUDAOPS_ARGS(...) CUDAOPS_ARGS_(CUDAOPS_COUNT_(__VA_ARGS__), __VA_ARGS__)

#define CUDAOPS_FLOATS_(name) CUDAOPS_CASE_(float, name##_f32), CUDAOPS_CASE_(double, name##_f64)
#define CUDAOPS_FLOAT_(name, p) CUDAOPS_PICK_(p, CUDAOPS_FLOATS_(name))
#define CUDAOPS_NARROW_(name, p) CUDAOPS_PICK_(p, CUDAOPS_FLOATS_(name), CUDAOPS_CASE_(int32_t, name##_i32))
#define CUDAOPS_ALL_(name, p)                                                                                \
    CUDAOPS_PICK_(p, CUDAOPS_FLOATS_(name), CUDAOPS_CASE_(int32_t, name##_i32),                              \
                  CUDAOPS_CASE_(int64_t, name##_i64))

#define cudaops_add(ctx, n, x, y, out) CUDAOPS_ALL_(cudaops_add, x)(ctx, n, x, y, out)
#define cudaops_sub(ctx, n, x, y, out) CUDAOPS_ALL_(cudaops_sub, x)(ctx, n, x, y, out)
#define cudaops_mul(ctx, n, x, y, out) CUDAOPS_ALL_(cudaops_mul, x)(ctx, n, x, y, out)
#define cudaops_scale(ctx, n, a, x, out) CUDAOPS_ALL_(cudaops_scale, x)(ctx, n, a, x, out)
#define cudaops_axpy(ctx, n, a, x, y) CUDAOPS_ALL_(cudaops_axpy, x)(ctx, n, a, x, y)
#define cudaops_fill(ctx, n, value, out) CUDAOPS_ALL_(cudaops_fill, out)(ctx, n, value, out)
#define cudaops_iota(ctx, n, start, step, out) CUDAOPS_ALL_(cudaops_iota, out)(ctx, n, start, step, out)
#define cudaops_sin(ctx, n, x, out) CUDAOPS_FLOAT_(cudaops_sin, x)(ctx, n, x, out)
#define cudaops_sum(ctx, n, x, out) CUDAOPS_ALL_(cudaops_sum, x)(ctx, n, x, out)
#define cudaops_sum_cubes(ctx, n, x, out) CUDAOPS_NARROW_(cudaops_sum_cubes, x)(ctx, n, x, out)
#define cudaops_dot(ctx, n, x, y, out) CUDAOPS_NARROW_(cudaops_dot, x)(ctx, n, x, y, out)
#define cudaops_min(ctx, n, x, out) CUDAOPS_ALL_(cudaops_min, x)(ctx, n, x, out)
#define cudaops_max(ctx, n, x, out) CUDAOPS_ALL_(cudaops_max, x)(ctx, n, x, out)
#define cudaops_argmin(ctx, n, x, out) CUDAOPS_ALL_(cudaops_argmin, x)(ctx, n, x, out)
#define cudaops_argmax(ctx, n, x, out) CUDAOPS_ALL_(cudaops_argmax, x)(ctx, n, x, out)
#define cudaops_summarize(ctx, n, x, out) CUDAOPS_FLOAT_(cudaops_summarize, x)(ctx, n, x, out)
#define cudaops_accumulate(ctx, n, x, acc) CUDAOPS_FLOAT_(cudaops_accumulate, x)(ctx, n, x, acc)
#define cudaops_accumulate_dot(ctx, n, x, y, acc) CUDAOPS_FLOAT_(cudaops_accumulate_dot, x)(ctx, n, x, y, acc)
#define cudaops_accumulator_round(ctx, acc, out) CUDAOPS_FLOAT_(cudaops_accumulator_round, out)(ctx, acc, out)

#define CUDAOPS_ARGS_(count, ...) count, CUDAOPS_LIST_(CUDAOPS_EACH_(count)(__VA_ARGS__))
#define CUDAOPS_COUNT_(...)                                                                                  \
    CUDAOPS_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14,   \
                  13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define CUDAOPS_33RD_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19,  \
                      _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, count, ...)           \
    count
#define CUDAOPS_EACH_(count) CUDAOPS_EACH_##count##_
#define CUDAOPS_EACH_1_(p) CUDAOPS_ARG(p)
#define CUDAOPS_EACH_2_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_1_(__VA_ARGS__)
#define CUDAOPS_EACH_3_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_2_(__VA_ARGS__)
#define CUDAOPS_EACH_4_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_3_(__VA_ARGS__)
#define CUDAOPS_EACH_5_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_4_(__VA_ARGS__)
#define CUDAOPS_EACH_6_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_5_(__VA_ARGS__)
#define CUDAOPS_EACH_7_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_6_(__VA_ARGS__)
#define CUDAOPS_EACH_8_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_7_(__VA_ARGS__)
#define CUDAOPS_EACH_9_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_8_(__VA_ARGS__)
#define CUDAOPS_EACH_10_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_9_(__VA_ARGS__)
#define CUDAOPS_EACH_11_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_10_(__VA_ARGS__)
#define CUDAOPS_EACH_12_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_11_(__VA_ARGS__)
#define CUDAOPS_EACH_13_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_12_(__VA_ARGS__)
#define CUDAOPS_EACH_14_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_13_(__VA_ARGS__)
#define CUDAOPS_EACH_15_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_14_(__VA_ARGS__)
#define CUDAOPS_EACH_16_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_15_(__VA_ARGS__)
#define CUDAOPS_EACH_17_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_16_(__VA_ARGS__)
#define CUDAOPS_EACH_18_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_17_(__VA_ARGS__)
#define CUDAOPS_EACH_19_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_18_(__VA_ARGS__)
#define CUDAOPS_EACH_20_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_19_(__VA_ARGS__)
#define CUDAOPS_EACH_21_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_20_(__VA_ARGS__)
#define CUDAOPS_EACH_22_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_21_(__VA_ARGS__)
#define CUDAOPS_EACH_23_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_22_(__VA_ARGS__)
#define CUDAOPS_EACH_24_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_23_(__VA_ARGS__)
#define CUDAOPS_EACH_25_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_24_(__VA_ARGS__)
#define CUDAOPS_EACH_26_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_25_(__VA_ARGS__)
#define CUDAOPS_EACH_27_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_26_(__VA_ARGS__)
#define CUDAOPS_EACH_28_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_27_(__VA_ARGS__)
#define CUDAOPS_EACH_29_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_28_(__VA_ARGS__)
#define CUDAOPS_EACH_30_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_29_(__VA_ARGS__)
#define CUDAOPS_EACH_31_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_30_(__VA_ARGS__)
#define CUDAOPS_EACH_32_(p, ...) CUDAOPS_ARG(p), CUDAOPS_EACH_31_(__VA_ARGS__)

#endif
