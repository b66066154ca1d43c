/* Quick proofs that a batch's outputs overlap nothing. Most columns are cleared by their extents, and most of
 * the rest by a bitmap. Only what fails both is sorted. */
#include "batch.h"

#include "workspace.h"

/* With more words of bitmap than this for each argument, sorting is quicker. */
enum { WORDS_AN_ARGUMENT = 16 };

/* Whether some argument of column p may lie within the other's extent. */
static bool reaches_into(const struct call *call, size_t p, const struct column *other)
{
    const struct column *column = &call->rows->columns[p];
    if (column->start >= other->end || other->start >= column->end)
        return false;
    if (column->series.count && other->series.count)
        return arguments_overlap(&column->series, &other->series);
    const struct stripe stripe = stripe_of(call, p);
    const uintptr_t start = other->start, end = other->end;
    bool reaches = false;
    for (size_t task = 0; task < call->rows->count && !reaches; task++) {
        struct span span = stripe_span(&stripe, task);
        reaches = (span.start < end) & (span.end > start);
    }
    return reaches;
}

bool batch_writes_over(const struct call *call, const void *start, size_t bytes)
{
    const struct column other = {.start = (uintptr_t)start, .end = (uintptr_t)start + bytes};
    for (size_t p = 0; p < (size_t)call->kernel->parameter_count; p++)
        if (call->kernel->parameters[p].written && reaches_into(call, p, &other))
            return true;
    return false;
}

/* An input with a twin is clear if that is. */
static void find_suspects(const struct call *call)
{
    const size_t count = (size_t)call->kernel->parameter_count;
    for (size_t p = 0; p < count; p++) {
        struct column *output = &call->rows->columns[p];
        if (!call->kernel->parameters[p].written)
            continue;
        output->suspect |= !output->apart;
        for (size_t q = 0; q < count; q++) {
            struct column *other = &call->rows->columns[q];
            if (q != p && other->twin == NONE && !(output->suspect && other->suspect) &&
                reaches_into(call, q, output))
                output->suspect = other->suspect = true;
        }
    }
}

/* A bit for each 2^shift bytes from `start` on. */
struct bitmap {
    uint64_t *words;
    uintptr_t start;
    int shift;
};

/* Whether up to 64 bits were clear. They become `mark`. */
static inline bool claim_bits(uint64_t *words, uintptr_t first, uintptr_t last, uint64_t mark)
{
    uint64_t bits = UINT64_MAX >> (63 - (last - first)), low = bits << first % 64,
             high = bits >> 1 >> (63 - first % 64);
    words += first / 64;
    bool clear = !((words[0] & low) | (words[1] & high));
    words[0] |= low & mark;
    words[1] |= high & mark;
    return clear;
}

static bool claim_words(uint64_t *words, size_t count, uint64_t mark)
{
    if (count && (words[0] || memcmp(words, words + 1, (count - 1) * sizeof *words) != 0))
        return false;
    if (mark)
        memset(words, 0xff, count * sizeof *words);
    return true;
}

/* Whether the column's bits are clear, and quick to test. An output's are set as it goes. */
static bool claim(const struct call *call, size_t p, struct bitmap map)
{
    const struct stripe stripe = stripe_of(call, p);
    const size_t tasks = call->rows->count;
    const uint64_t mark = call->kernel->parameters[p].written ? UINT64_MAX : 0;
    uint64_t allowance = (uint64_t)tasks * WORDS_AN_ARGUMENT;
    for (size_t task = 0; task < tasks; task++) {
        struct span span = stripe_span(&stripe, task);
        if (!span.end)
            continue;
        uintptr_t first = (span.start - map.start) >> map.shift,
                  last = (span.end - 1 - map.start) >> map.shift;
        if (__builtin_expect(last - first >= 64, 0)) {
            size_t whole = last / 64 - first / 64 - 1;
            if (whole > allowance || !claim_bits(map.words, first, first | 63, mark) ||
                !claim_words(map.words + first / 64 + 1, whole, mark))
                return false;
            allowance -= whole;
            first = last / 64 * 64;
        }
        if (!claim_bits(map.words, first, last, mark))
            return false;
    }
    return true;
}

static bool bitmap_clears(const struct call *call, const struct column *suspects, size_t arguments)
{
    struct bitmap map = {NULL, suspects->start, __builtin_ctzl(suspects->start_bits)};
    size_t words = ((suspects->end - suspects->start) >> map.shift) / 64 + 2;
    if (words / WORDS_AN_ARGUMENT > arguments ||
        !(map.words = workspace_get(WORKSPACE_BATCH, words * sizeof *map.words)))
        return false;
    memset(map.words, 0, words * sizeof *map.words);
    for (int written = 1; written >= 0; written--)
        for (size_t p = 0; p < (size_t)call->kernel->parameter_count; p++)
            if (call->rows->columns[p].suspect && !call->kernel->parameters[p].written == !written &&
                !claim(call, p, map))
                return false;
    return true;
}

cudaops_status check_batch_overlaps(const struct call *call)
{
    find_suspects(call);
    struct column all = {.start = UINTPTR_MAX};
    size_t arguments = 0;
    for (int p = 0; p < call->kernel->parameter_count; p++) {
        const struct column *column = &call->rows->columns[p];
        if (!column->suspect)
            continue;
        all.start = column->start < all.start ? column->start : all.start;
        all.end = column->end > all.end ? column->end : all.end;
        all.start_bits |= column->start_bits;
        arguments += call->rows->count;
    }
    return !arguments || bitmap_clears(call, &all, arguments) ? CUDAOPS_OK : sweep_suspects(call, arguments);
}
