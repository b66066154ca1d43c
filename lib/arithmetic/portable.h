/* What lets the headers in this folder compile as C for the host, and as C++ under nvcc and NVRTC, which has
 * no standard headers. */
#ifndef CUDAOPS_PORTABLE_H
#define CUDAOPS_PORTABLE_H

#ifdef __FAST_MATH__
#error "libcudaops needs IEEE 754 arithmetic: build it without -ffast-math"
#endif

#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#else
#include <math.h>
#include <stdint.h>
#include <string.h>
#endif

#ifdef __CUDACC__
#define PORTABLE static __device__ __forceinline__
#define PORTABLE_OUTLINE static __device__ __noinline__ __attribute__((unused))
#else
#define PORTABLE static inline __attribute__((always_inline, unused))
#define PORTABLE_OUTLINE static inline __attribute__((unused))
#endif

/* Each type by its suffix, so that macros can paste the name. b8 is a bool, held in a byte. */
typedef uint8_t c_b8;
typedef int8_t c_i8;
typedef uint8_t c_u8;
typedef int16_t c_i16;
typedef uint16_t c_u16;
typedef int32_t c_i32;
typedef uint32_t c_u32;
typedef int64_t c_i64;
typedef uint64_t c_u64;
typedef float c_f32;
typedef double c_f64;

/* The values of cudaops_type. */
enum type {
    TYPE_none,
    TYPE_b8,
    TYPE_i8,
    TYPE_u8,
    TYPE_i16,
    TYPE_u16,
    TYPE_i32,
    TYPE_u32,
    TYPE_i64,
    TYPE_u64,
    TYPE_f32,
    TYPE_f64,
    TYPE_accumulator,
    TYPE_COUNT
};

/* Why a call did not simply succeed. Several may be set at once. */
enum fault {
    FAULT_OVERFLOW = 1,
    FAULT_DIVISION = 2,
    FAULT_SHIFT = 4,
    FAULT_RANGE = 8,
    FAULT_RESULT = 16,
    FAULT_EMPTY = 32,
    FAULT_OFFSETS = 64
};

PORTABLE bool type_is_float(int type)
{
    return type == TYPE_f32 || type == TYPE_f64;
}

PORTABLE bool type_is_signed(int type)
{
    return type == TYPE_i8 || type == TYPE_i16 || type == TYPE_i32 || type == TYPE_i64;
}

/* For every type but the accumulator. */
PORTABLE int type_bits(int type)
{
    return type <= TYPE_u8 ? 8 : type <= TYPE_u16 ? 16 : type <= TYPE_u32 || type == TYPE_f32 ? 32 : 64;
}

/* An integer type's greatest value. */
PORTABLE uint64_t type_limit(int type)
{
    return type == TYPE_b8 ? 1 : ~(uint64_t)0 >> (64 - type_bits(type) + type_is_signed(type));
}

#define DEFINE_REINTERPRET(name, To, From)                                                                   \
    PORTABLE To name(From from)                                                                              \
    {                                                                                                        \
        To to;                                                                                               \
        memcpy(&to, &from, sizeof to);                                                                       \
        return to;                                                                                           \
    }
DEFINE_REINTERPRET(bits_of_f32, uint32_t, float)
DEFINE_REINTERPRET(bits_of_f64, uint64_t, double)
DEFINE_REINTERPRET(f32_of_bits, float, uint32_t)
DEFINE_REINTERPRET(f64_of_bits, double, uint64_t)

/* x is not zero. */
PORTABLE int leading_zeros(uint64_t x)
{
#ifdef __CUDACC__
    return __clzll((long long)x);
#else
    return __builtin_clzll(x);
#endif
}

/* The upper half of the 128-bit product. */
PORTABLE uint64_t multiply_high(uint64_t a, uint64_t b)
{
#if defined __CUDACC__
    return __umul64hi(a, b);
#elif defined __SIZEOF_INT128__
    return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
#else
    uint64_t cross = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
    return (a >> 32) * (b >> 32) + (cross >> 32) + (((uint32_t)a * (b >> 32) + (uint32_t)cross) >> 32);
#endif
}

PORTABLE uint64_t magnitude_of(int64_t x)
{
    return x < 0 ? 0 - (uint64_t)x : (uint64_t)x;
}

#endif
