/* Plain sums that are exact, as nearly all short ones are. */
#include "cpu/brief.h"

/* Beyond this the vector loops are quicker. */
enum { LONGEST = 64 };

/* Knuth's two-sum: adds x, and returns what rounding lost. */
static inline double add_exactly(double *total, double x)
{
    double sum = *total + x, taken = sum - *total, error = (*total - (sum - taken)) + (x - taken);
    *total = sum;
    return error;
}

/* As in sum_f32 of vector/sums.c, a double holds the sum of floats whose exponents are close. */
static bool sum_floats(const float *x, int count, void *to, int type)
{
    double total = 0;
    uint32_t top = 0, bottom = UINT32_MAX;
    for (int j = 0; j < count; j++) {
        uint32_t bits = bits_of_f32(x[j]) << 1;
        top = bits > top ? bits : top;
        bottom = bits - 1 < bottom ? bits - 1 : bottom;
        total += x[j];
    }
    _Static_assert(LONGEST <= 1 << 6, "the sum grows by 6 bits");
    store_bits(to, type, type == TYPE_f32 ? bits_of_f32((float)total) : bits_of_f64(total));
    return (int)(top >> 24) - (int)(bottom >> 24) <= 53 - 24 - 6;
}

/* If the errors add up exactly, one last addition rounds the exact sum. */
static bool sum_doubles(const double *x, int count, double *to)
{
    double high = 0, low = 0;
    /* As above, the errors have few enough bits if the terms' exponents are close. */
    uint64_t top = 0, bottom = UINT64_MAX;
    for (int j = 0; j < count; j++) {
        uint64_t bits = bits_of_f64(x[j]) << 1;
        top = bits > top ? bits : top;
        bottom = bits - 1 < bottom ? bits - 1 : bottom;
        low += add_exactly(&high, x[j]);
    }
    *to = high + low;
    return isfinite(*to) && (int)(top >> 53) - (int)(bottom >> 53) <= 53 - 2 * 6;
}

static bool sum_integers(const int32_t *x, int count, int64_t *to)
{
    int64_t total = 0;
    for (int j = 0; j < count; j++)
        total += x[j];
    *to = total;
    return true;
}

static bool is_plain_sum(struct recipe recipe)
{
    return recipe.reduction == RESULT_SUM &&
           (recipe.term_type == TYPE_f32   ? type_is_float(recipe.type)
            : recipe.term_type == TYPE_f64 ? recipe.type == TYPE_f64
                                           : recipe.term_type == TYPE_i32 && recipe.type == TYPE_i64);
}

bool brief_results(const struct interpreter *interpreter, size_t first_row, size_t rows,
                   const uint16_t starts[], bool undecided[])
{
    const cudaops_kernel *kernel = interpreter->kernel;
    bool plain = starts[rows] > 0;
    for (int r = 0; r < kernel->result_count; r++)
        plain &= is_plain_sum(kernel->results[r].recipe);
    memset(undecided, !plain, rows);
    bool any = !plain;

    for (int r = 0; plain && r < kernel->result_count; r++) {
        struct recipe recipe = kernel->results[r].recipe;
        const struct argument results = interpreter->arguments[kernel->results[r].parameter];
        const void *terms = interpreter_terms(interpreter, reducer_at(kernel, recipe.word), 0, 0);
        for (size_t row = 0; row < rows; row++) {
            int start = starts[row], count = starts[row + 1] - start;
            void *to = element_at(&results, first_row + row);
            bool done =
                count <= LONGEST &&
                (recipe.term_type == TYPE_f32
                     ? sum_floats((const float *)terms + start, count, to, recipe.type)
                 : recipe.term_type == TYPE_f64 ? sum_doubles((const double *)terms + start, count, to)
                                                : sum_integers((const int32_t *)terms + start, count, to));
            any |= undecided[row] |= !done;
        }
    }
    return any;
}
