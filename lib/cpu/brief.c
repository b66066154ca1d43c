/* Plain sums that are exact, as nearly all short ones are. */
#include "cpu/brief.h"

/* Beyond this the digits are quicker. */
enum { LONGEST_AVERAGE = 96 };

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* a + b, cut to an odd last bit if it is inexact: that then rounds to the exact sum's float. */
static inline double sum_to_odd(double a, double b)
{
    double sum = a + b, taken = sum - a, error = (a - (sum - taken)) + (b - taken);
    uint64_t bits = bits_of_f64(sum);
    return error == 0 ? sum : f64_of_bits((bits - ((bits ^ bits_of_f64(error)) >> 63)) | 1);
}

static inline bool sum_parts(const pair *parts, int count, void *to, int type)
{
    pair total = {}, other = {};
    for (int j = 1; j < count; j += 2) {
        total += parts[j - 1];
        other += parts[j];
    }
    total += count % 2 ? other + parts[count - 1] : other;
    if (type == TYPE_f64)
        *(double *)to = total[0] + total[1];
    else
        *(float *)to = (float)(total[1] == 0 ? total[0] : sum_to_odd(total[0], total[1]));
    return !isnan(total[1]);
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
    bool plain = starts[rows] > 0 && starts[rows] <= rows * LONGEST_AVERAGE;
    for (int r = 0; r < kernel->result_count; r++)
        plain &= is_plain_sum(kernel->results[r].recipe);
    memset(undecided, !plain, rows);
    bool any = !plain;

    for (int r = 0; plain && r < kernel->result_count; r++) {
        struct recipe recipe = kernel->results[r].recipe;
        const struct argument results = interpreter->arguments[kernel->results[r].parameter];
        const void *terms = interpreter_terms(interpreter, reducer_at(kernel, recipe.word), 0, 0);
        alignas(64) pair parts[TILE];
        if (type_is_float(recipe.term_type))
            interpreter->program->isa->split((double (*)[2])parts, terms, recipe.term_type, starts[rows]);
        for (size_t row = 0; row < rows; row++) {
            int start = starts[row], count = starts[row + 1] - start;
            void *to = element_at(&results, first_row + row);
            bool done =
                count <= SPLIT_TERMS &&
                (type_is_float(recipe.term_type) ? sum_parts(parts + start, count, to, recipe.type)
                                                 : sum_integers((const int32_t *)terms + start, count, to));
            any |= undecided[row] |= !done;
        }
    }
    return any;
}
