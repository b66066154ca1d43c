/* A vector loop for each row of arithmetic/operations.h, for ?:, and for the leaves. */
#include "arithmetic/operations.h"
#include "cpu/isa.h"

/* clang-format off */
/* Unless told that a row has no faults, gcc merges its lanes' zeros, which doubles a short loop's work. */
#define DEFINE_LOOP(name, t, result, value, faults) \
    static unsigned name##_##t(void *out, const void *a, const void *b, const void *c, size_t count) \
    { \
        unsigned all = 0; \
        _Pragma("omp simd reduction(|:all)") \
        for (size_t j = 0; j < count; j++) \
            all |= step_##name##_##t(out, a, b, c, j); \
        return strcmp(#faults, "0") == 0 ? 0 : all; \
    }

/* An operand that the operation lacks repeats its first, and the compiler drops the load. */
#define DEFINE_STEP(name, t, result, value, faults) \
    PORTABLE unsigned step_##name##_##t(c_##result *out, const c_##t *a, const c_##t *b, const c_##t *c, size_t j) \
    { \
        unsigned fault = 0; \
        out[j] = op_##name##_##t(a[j], b[j], c[j], &fault); \
        return fault; \
    }

#define DEFINE_SELECT(t) \
    PORTABLE unsigned step_select_##t(c_##t *out, const c_b8 *a, const c_##t *b, const c_##t *c, size_t j) \
    { \
        c_##t taken = b[j], other = c[j]; \
        out[j] = a[j] ? taken : other; \
        return 0; \
    } \
    DEFINE_LOOP(select, t, t, , 0)

EXACT_OPERATIONS(DEFINE_STEP)
EXACT_OPERATIONS(DEFINE_LOOP)
DEFINE_SELECT(i32) DEFINE_SELECT(u32) DEFINE_SELECT(i64) DEFINE_SELECT(u64) DEFINE_SELECT(f32) DEFINE_SELECT(f64)

#define ROW(name, t, ...) [OP_##name][TYPE_##t] = name##_##t,
loop_table ISA_NAME(exact_loops, ISA) = {
    EXACT_OPERATIONS(ROW)
    ROW(select, i32, ) ROW(select, u32, ) ROW(select, i64, ) ROW(select, u64, ) ROW(select, f32, ) ROW(select, f64, )
};
/* clang-format on */

typedef uint64_t line __attribute__((vector_size(64), may_alias));

/* These store whole vectors, which the next loop can then load without waiting for the cache. */
void ISA_NAME(repeat, ISA)(void *out, uint64_t pattern, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(line))
        *(line *)((char *)out + at) = (line){} + pattern;
}

void ISA_NAME(count_up, ISA)(void *out, size_t size, uint64_t first, uint64_t step, size_t count)
{
    if (size == sizeof(uint32_t)) {
#pragma omp simd
        for (uint32_t j = 0; j < (uint32_t)count; j++)
            ((uint32_t *)out)[j] = (uint32_t)first + j * (uint32_t)step;
    } else {
#pragma omp simd linear(first : step)
        for (size_t j = 0; j < count; j++) {
            ((uint64_t *)out)[j] = first;
            first += step;
        }
    }
}
