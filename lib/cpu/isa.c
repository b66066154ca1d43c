/* Picks the instruction set at run time. */
#include "cpu/isa.h"

#include <stdlib.h>

#define ISA_ROW(isa)                                                                                         \
    {#isa,                                                                                                   \
     &exact_loops_##isa,                                                                                     \
     &inexact_loops_##isa,                                                                                   \
     &float_sum_loops_##isa,                                                                                 \
     &integer_sum_loops_##isa,                                                                               \
     &extreme_loops_##isa,                                                                                   \
     split_terms_##isa,                                                                                      \
     repeat_##isa,                                                                                           \
     count_up_##isa}

DECLARE_ISA(baseline);
static const struct isa baseline = ISA_ROW(baseline);

#ifdef HAVE_X86_VECTORS

DECLARE_ISA(avx2);
DECLARE_ISA(avx512);
static const struct isa avx2 = ISA_ROW(avx2), avx512 = ISA_ROW(avx512);

static const struct isa *choose(void)
{
    const char *cap = getenv("CUDAOPS_ISA");
    __builtin_cpu_init();
    if ((cap && strcasecmp(cap, baseline.name) == 0) || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return &baseline;
    if ((cap && strcasecmp(cap, avx2.name) == 0) || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512bw"))
        return &avx2;
    return &avx512;
}

#else

static const struct isa *choose(void)
{
    return &baseline;
}

#endif

const struct isa *isa_best(void)
{
    static _Atomic(const struct isa *) best;
    if (!best)
        best = choose();
    return best;
}
