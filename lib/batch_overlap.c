/* Quick proofs that a batch's outputs overlap nothing. Most columns are cleared by their extents, and most of
 * the rest by their runs or a bitmap. Only what fails all three is sorted. */
#include "batch.h"

#include "workspace.h"

/* With more words of bitmap than this for each argument, sorting is quicker. */
enum { WORDS_AN_ARGUMENT = 16 };
/* A leaf has a spare word, which claim_bits touches. */
enum { LEAF_BITS = 4096, LEAF_WORDS = LEAF_BITS / 64 + 1 };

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

/* A bit for each 2^shift bytes from `start` on. A program's allocations may be far apart, so only the leaves
 * that they touch exist. */
struct bitmap {
    uint64_t **leaves, *spare, *spare_end;
    uintptr_t start;
    int shift;
};

/* NULL if there is no room for it. */
static uint64_t *leaf_of(struct bitmap *map, uintptr_t bit)
{
    uint64_t **leaf = &map->leaves[bit / LEAF_BITS];
    if (!*leaf && map->spare_end - map->spare >= LEAF_WORDS) {
        *leaf = map->spare;
        map->spare += LEAF_WORDS;
        memset(*leaf, 0, LEAF_WORDS * sizeof **leaf);
    }
    return *leaf;
}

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

/* As claim_bits, for any number of bits. */
static bool claim_many(struct bitmap *map, uintptr_t first, uintptr_t last, uint64_t mark)
{
    for (uintptr_t base = first - first % LEAF_BITS; base <= last; base += LEAF_BITS) {
        const uintptr_t from = first > base ? first - base : 0,
                        to = last - base < LEAF_BITS ? last - base : LEAF_BITS - 1;
        uint64_t *leaf = leaf_of(map, base);
        if (!leaf || !claim_bits(leaf, from, to < (from | 63) ? to : from | 63, mark))
            return false;
        if (to / 64 > from / 64 && !(claim_words(leaf + from / 64 + 1, to / 64 - from / 64 - 1, mark) &&
                                     claim_bits(leaf, to / 64 * 64, to, mark)))
            return false;
    }
    return true;
}

/* Whether the column's bits are clear, and quick to test. An output's are set as it goes. */
static bool claim(const struct call *call, size_t p, struct bitmap *map)
{
    const struct stripe stripe = stripe_of(call, p);
    const size_t tasks = call->rows->count;
    const struct bitmap frame = *map;
    const uint64_t mark = call->kernel->parameters[p].written ? UINT64_MAX : 0;
    uint64_t allowance = (uint64_t)tasks * WORDS_AN_ARGUMENT;
    const uint64_t bits = (uint64_t)(call->n - call->rows->longest) * stripe.parameter.size >> frame.shift;
    if (stripe.lengths && bits / 64 > tasks) /* arrays of several words each are quicker to sort */
        return false;
    for (size_t task = 0; task < tasks; task++) {
        struct span span = stripe_span(&stripe, task);
        if (!span.end)
            continue;
        const uintptr_t first = (span.start - frame.start) >> frame.shift,
                        more = ((span.end - 1 - frame.start) >> frame.shift) - first;
        const uintptr_t from = first % LEAF_BITS;
        uint64_t *leaf = frame.leaves[first / LEAF_BITS];
        if (__builtin_expect(leaf && more < 64 && from + more < LEAF_BITS, 1)) {
            if (!claim_bits(leaf, from, from + more, mark))
                return false;
        } else if (more / 64 > allowance || !claim_many(map, first, first + more, mark)) {
            return false;
        } else {
            allowance -= more / 64;
        }
    }
    return true;
}

static bool bitmap_clears(const struct call *call, const struct column *suspects, size_t arguments)
{
    struct bitmap map = {.start = suspects->start, .shift = __builtin_ctzl(suspects->start_bits)};
    const size_t leaves = ((suspects->end - suspects->start) >> map.shift) / LEAF_BITS + 1;
    const uint64_t most = (uint64_t)arguments * WORDS_AN_ARGUMENT + LEAF_WORDS,
                   all = (uint64_t)leaves * LEAF_WORDS;
    const size_t words = (size_t)(all < most ? all : most);
    if (leaves > most || !(map.spare = workspace_get(WORKSPACE_BATCH, (words + leaves) * sizeof *map.spare)))
        return false;
    map.spare_end = map.spare + words;
    map.leaves = memset(map.spare_end, 0, leaves * sizeof *map.leaves);
    for (int written = 1; written >= 0; written--)
        for (size_t p = 0; p < (size_t)call->kernel->parameter_count; p++)
            if (call->rows->columns[p].suspect && !call->kernel->parameters[p].written == !written &&
                !claim(call, p, &map))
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
    return !arguments || runs_clear_suspects(call) || bitmap_clears(call, &all, arguments)
               ? CUDAOPS_OK
               : sweep_suspects(call, arguments);
}
