/* Whether two arguments share a byte. The answer is exact, so interleaved fields and columns do not. */
#include "call.h"

/* Elements at start, start + step, ..., in rising order. */
struct comb {
    uint64_t start, step, count, size;
};

static struct comb comb_of(const struct argument *argument)
{
    struct comb comb = {(uintptr_t)argument_start(argument), magnitude_of(argument->stride), argument->count,
                        argument->size};
    if (comb.step <= comb.size) /* no gaps, so one long element */
        comb = (struct comb){comb.start, argument_span(argument), 1, argument_span(argument)};
    return comb;
}

/* The first element that ends after `address`; count or more if none does. */
static uint64_t first_past(struct comb comb, uint64_t address)
{
    return address < comb.start + comb.size ? 0 : (address - comb.start - comb.size) / comb.step + 1;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static bool combs_overlap(struct comb a, struct comb b)
{
    /* Within b's range the pattern repeats, so one period of a's elements, and one at the edge, decide. */
    uint64_t first = first_past(a, b.start), period = b.step / common_divisor(a.step, b.step);
    for (uint64_t k = first; k < a.count && k - first <= period; k++) {
        uint64_t start = a.start + k * a.step, next = first_past(b, start);
        if (next >= b.count)
            break;
        if (b.start + next * b.step < start + a.size)
            return true;
    }
    return false;
}

bool arguments_overlap(const struct argument *a, const struct argument *b)
{
    if (!spans_overlap(a, b))
        return false;
    struct comb left = comb_of(a), right = comb_of(b);
    return left.step > right.step ? combs_overlap(left, right) : combs_overlap(right, left);
}
