/* Merging and finishing states, and public accumulators, on the host. */
#include "state.h"

void state_merge(const cudaops_kernel *kernel, int64_t *into, const int64_t *from)
{
    for (int r = 0; r < kernel->reducer_count; r++) {
        const struct reducer *reducer = &kernel->reducers[r];
        int64_t *to = into + reducer->word;
        const int64_t *other = from + reducer->word;
        if (reducer->kind <= REDUCE_WORDS) {
            for (int k = 0; k < reducer->words; k++)
                to[k] += other[k];
            digits_carry(to, reducer->words - SPECIAL_COUNT);
        } else {
            struct ranked a = {}, b = {};
            size_t bytes = (size_t)reducer->words * sizeof *to;
            memcpy(&a, to, bytes);
            memcpy(&b, other, bytes);
            a = ranked_best(a, b);
            memcpy(to, &a, bytes);
        }
    }
}

unsigned state_finish(const cudaops_kernel *kernel, const struct argument arguments[], size_t entry,
                      const int64_t *state, size_t n)
{
    int64_t work[WORK_WORDS];
    unsigned faults = 0;
    for (int r = 0; r < kernel->result_count; r++)
        faults |= finish_result(element_at(&arguments[kernel->results[r].parameter], entry),
                                kernel->results[r].recipe, state, n, work);
    return faults;
}

void cudaops_accumulator_merge(cudaops_accumulator *into, const cudaops_accumulator *from)
{
    if (into && from)
        digits_accumulate(into->words, from->words, format_of(TYPE_accumulator, false));
}
