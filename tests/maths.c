/* Each inexact function is within 4 ulp of MPFR's, and depends on its argument alone. */
#include "harness.h"

#include "../tools/trial.h"

#include <mpfr.h>

#define UNARY(name) {#name "(x)", mpfr_##name, nullptr}
#define BINARY(name) {#name "(x, y)", nullptr, mpfr_##name}

static const struct function {
    const char *call;
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
} functions[] = {
    UNARY(sin),   UNARY(cos),  UNARY(tan),   UNARY(asin),   UNARY(acos),  UNARY(atan),
    UNARY(sinh),  UNARY(cosh), UNARY(tanh),  UNARY(asinh),  UNARY(acosh), UNARY(atanh),
    UNARY(exp),   UNARY(exp2), UNARY(expm1), UNARY(log),    UNARY(log2),  UNARY(log10),
    UNARY(log1p), UNARY(cbrt), UNARY(erf),   BINARY(atan2), BINARY(pow),  BINARY(hypot),
};

enum { N = 3000, SHIFT = 5 };

/* A third near 1, a third within a few hundred, and the rest of any size, with the special values first. */
static void draw(uint64_t *state, bool single, int special_step, double x[N])
{
    static const double special[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 0x1p-140};
    random_fill(state, DATA_UNIFORM, CUDAOPS_TYPE_F64, N, x);
    for (int i = 0; i < N; i++) {
        x[i] =
            ldexp(x[i], i % 3 == 0   ? 1
                        : i % 3 == 1 ? (int)random_below(state, 11)
                                     : (int)random_below(state, single ? 276 : 2096) - (single ? 148 : 1072));
        x[i] = i < 64 ? special[i / special_step % 8] : single ? (float)x[i] : x[i];
    }
}

static void check_function(const struct function *function, bool single, const double x[N], const double y[N])
{
    static double found[N], shifted[N];
    char body[80];
    snprintf(body, sizeof body, "%s x = a, y = b; out = %s", single ? "float" : "double", function->call);
    const cudaops_kernel *kernel = compiled("const double a[], const double b[], double out[]", body);
    OK(cudaops_run(ctx, kernel, N, CUDAOPS_ARGS(x, y, found)));
    OK(cudaops_run(ctx, kernel, N - SHIFT, CUDAOPS_ARGS(x + SHIFT, y + SHIFT, shifted + SHIFT)));
    for (int i = 0; i < SHIFT; i++)
        OK(cudaops_run(ctx, kernel, 1, CUDAOPS_ARGS(x + i, y + i, shifted + i)));

    mpfr_t a, b, exact;
    mpfr_inits2(100, a, b, exact, (mpfr_ptr)0);
    for (int i = 0; i < N; i++) {
        mpfr_set_d(a, x[i], MPFR_RNDN);
        mpfr_set_d(b, y[i], MPFR_RNDN);
        (void)(function->unary ? function->unary(exact, a, MPFR_RNDN)
                               : function->binary(exact, a, b, MPFR_RNDN));
        uint64_t ulps =
            single ? ulps_apart(CUDAOPS_TYPE_F32, &(float){(float)found[i]},
                                &(float){mpfr_get_flt(exact, MPFR_RNDN)})
                   : ulps_apart(CUDAOPS_TYPE_F64, &found[i], &(double){mpfr_get_d(exact, MPFR_RNDN)});
        EXPECT(ulps <= 4, "%s is %llu ulp out at %a, %a", body, (unsigned long long)ulps, x[i], y[i]);
        EXPECT(same_real(found[i], shifted[i]), "%s at %a depends on the element's place", body, x[i]);
    }
    mpfr_clears(a, b, exact, (mpfr_ptr)0);
}

static void check_all(bool single)
{
    static double x[N], y[N];
    uint64_t state = 9;
    for (size_t f = 0; f < COUNT_OF(functions); f++) {
        draw(&state, single, 1, x);
        draw(&state, single, 8, y);
        check_function(&functions[f], single, x, y);
    }
    mpfr_free_cache();
}

TEST(f32_functions_are_within_4_ulp, ON_EACH_ISA)
{
    check_all(true);
}

TEST(f64_functions_are_within_4_ulp, ON_EACH_ISA)
{
    check_all(false);
}
