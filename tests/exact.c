/* With this precision no sum of products of doubles is ever rounded. */
#include "exact.h"

#include <mpfr.h>

enum { PRECISION = 4500 };

/* A quotient that is cut off, and then made odd if it was inexact, rounds as the true one does. */
static double rounded(mpfr_t value, double divisor, bool single)
{
    if (mpfr_zero_p(value))
        return 0;
    mpfr_t quotient;
    mpfr_init2(quotient, 200);
    if (mpfr_div_d(quotient, value, divisor, MPFR_RNDZ) != 0 && mpfr_min_prec(quotient) < 200)
        (mpfr_signbit(quotient) ? mpfr_nextbelow : mpfr_nextabove)(quotient);
    double result = single ? mpfr_get_flt(quotient, MPFR_RNDN) : mpfr_get_d(quotient, MPFR_RNDN);
    mpfr_clear(quotient);
    return result;
}

struct exact_results exact_results(size_t n, const double *x, const double *y, bool single)
{
    mpfr_t sum, dot, squares, term;
    mpfr_inits2(PRECISION, sum, dot, squares, (mpfr_ptr)0);
    mpfr_init2(term, 106);
    mpfr_set_zero(sum, 1);
    mpfr_set_zero(dot, 1);
    mpfr_set_zero(squares, 1);
    for (size_t i = 0; i < n; i++) {
        mpfr_set_d(term, x[i], MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
        mpfr_sqr(term, term, MPFR_RNDN);
        mpfr_add(squares, squares, term, MPFR_RNDN);
        mpfr_set_d(term, x[i], MPFR_RNDN);
        mpfr_mul_d(term, term, y[i], MPFR_RNDN);
        mpfr_add(dot, dot, term, MPFR_RNDN);
    }
    double count = (double)n;
    struct exact_results results = {rounded(sum, 1, single), rounded(dot, 1, single),
                                    n ? rounded(sum, count, single) : NAN, NAN};
    mpfr_mul_d(squares, squares, count, MPFR_RNDN);
    mpfr_sqr(sum, sum, MPFR_RNDN);
    mpfr_sub(squares, squares, sum, MPFR_RNDN);
    if (n > 1)
        results.variance = rounded(squares, count * (count - 1), single);
    mpfr_clears(sum, dot, squares, term, (mpfr_ptr)0);
    return results;
}
