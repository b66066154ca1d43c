/* The default floating-point mode for the length of a computation: round to nearest, subnormals kept, no
 * traps. Leaving restores the caller's mode and exception flags. Code between the two must sit behind a call
 * that the compiler cannot see through, or it may be moved outside. */
#ifndef CUDAOPS_FLOAT_MODE_H
#define CUDAOPS_FLOAT_MODE_H

#ifdef __x86_64__

/* fegetenv also saves the x87 unit, which takes longer than a small call does. */
#include <xmmintrin.h>

typedef unsigned float_mode;

static inline float_mode float_mode_enter(void)
{
    const unsigned flags = 0x3f, standard = 0x1f80;
    float_mode saved = _mm_getcsr();
    if ((saved & ~flags) != standard)
        _mm_setcsr(standard);
    return saved;
}

static inline void float_mode_leave(float_mode saved)
{
    if (_mm_getcsr() != saved)
        _mm_setcsr(saved);
}

#else

#include <fenv.h>

typedef fenv_t float_mode;

static inline float_mode float_mode_enter(void)
{
    float_mode saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

static inline void float_mode_leave(float_mode saved)
{
    fesetenv(&saved);
}

#endif
#endif
