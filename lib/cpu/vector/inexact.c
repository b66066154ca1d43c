/* The inexact functions: from glibc's libmvec on x86-64, and from libm elsewhere. */
#include "cpu/isa.h"

/* clang-format off */
#if !defined HAVE_X86_VECTORS
#define VECTOR_BYTES(T) sizeof(T)
#define SYMBOL_f32(name, operands) name##f
#define SYMBOL_f64(name, operands) name
#elif defined __AVX512F__
#define VECTOR_BYTES(T) 64
#define SYMBOL_f32(name, operands) _ZGVeN16##operands##_##name##f
#define SYMBOL_f64(name, operands) _ZGVeN8##operands##_##name
#elif defined __AVX2__
#define VECTOR_BYTES(T) 32
#define SYMBOL_f32(name, operands) _ZGVdN8##operands##_##name##f
#define SYMBOL_f64(name, operands) _ZGVdN4##operands##_##name
#else
#define VECTOR_BYTES(T) 16
#define SYMBOL_f32(name, operands) _ZGVbN4##operands##_##name##f
#define SYMBOL_f64(name, operands) _ZGVbN2##operands##_##name
#endif

#ifdef HAVE_X86_VECTORS
typedef float vector_f32 __attribute__((vector_size(VECTOR_BYTES(float))));
typedef double vector_f64 __attribute__((vector_size(VECTOR_BYTES(double))));
#define DECLARE_1(name, t) vector_##t SYMBOL_##t(name, v)(vector_##t);
#define DECLARE_2(name, t) vector_##t SYMBOL_##t(name, vv)(vector_##t, vector_##t);
#else
typedef float vector_f32;
typedef double vector_f64;
#define DECLARE_1(name, t)
#define DECLARE_2(name, t)
#endif

#define CALL_1(name, t) SYMBOL_##t(name, v)(x)
#define CALL_2(name, t) SYMBOL_##t(name, vv)(x, y)

/* A tile's last elements go through the vector routine too, padded with copies of its first: the scalar routine
 * rounds otherwise, and a result must not depend on where its element lies. */
#define DEFINE_LOOP(name, t, operands) \
    DECLARE_##operands(name, t) \
    static unsigned name##_##t(void *out, const void *a, const void *b, [[maybe_unused]] const void *c, size_t count) \
    { \
        size_t bytes = count * sizeof(c_##t); \
        for (size_t at = 0; at < bytes; at += sizeof(vector_##t)) { \
            vector_##t x, y; \
            load(&x, (const char *)a + at, bytes - at, sizeof x, sizeof(c_##t)); \
            load(&y, (const char *)b + at, bytes - at, sizeof y, sizeof(c_##t)); \
            x = CALL_##operands(name, t); \
            store((char *)out + at, &x, bytes - at, sizeof x); \
        } \
        return 0; \
    }
/* clang-format on */

PORTABLE void load(void *vector, const char *from, size_t left, size_t width, size_t size)
{
    if (left >= width)
        memcpy(vector, from, width);
    else
        for (size_t at = 0; at < width; at += size)
            memcpy((char *)vector + at, from + (at < left ? at : 0), size);
}

PORTABLE void store(char *to, const void *vector, size_t left, size_t width)
{
    if (left >= width)
        memcpy(to, vector, width);
    else
        memcpy(to, vector, left);
}

#define DEFINE_LOOPS(name, operands) DEFINE_LOOP(name, f32, operands) DEFINE_LOOP(name, f64, operands)
INEXACT_FUNCTIONS(DEFINE_LOOPS)

#define ROWS(name, operands) [OP_##name][TYPE_f32] = name##_f32, [OP_##name][TYPE_f64] = name##_f64,
loop_table ISA_NAME(inexact_loops, ISA) = {INEXACT_FUNCTIONS(ROWS)};
