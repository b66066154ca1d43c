/* Most parameters are cleared by their extents alone. The rest have their arguments' ranges sorted, and only
 * ranges that meet are compared. */
#include "batch.h"

#include "workspace.h"

#include <stdlib.h>

static inline struct range range_of(const struct call *call, size_t a)
{
    const struct argument *argument = &call->arguments[a];
    uintptr_t start = argument->count ? (uintptr_t)argument_start(argument) : 0;
    return range_between(start, argument->count ? start + argument_span(argument) : 0, a);
}

static inline struct range range_in(const struct call *call, const struct extent extents[], int p,
                                    size_t task)
{
    return extents[p].ranges ? extents[p].ranges[task]
                             : range_of(call, task * (size_t)call->kernel->parameter_count + (size_t)p);
}

static inline uintptr_t end_of(const struct call *call, struct range range)
{
    return range.start +
           (range.length < UINT32_MAX ? range.length : argument_span(&call->arguments[range.argument]));
}

/* Whether each of an output's arguments begins where the last has ended, or later. */
static bool is_rising(const struct call *call, const struct range ranges[])
{
    uintptr_t end = 0;
    for (size_t task = 0; task < call->rows->count; task++) {
        if (!ranges[task].length)
            continue;
        if (ranges[task].start < end)
            return false;
        end = end_of(call, ranges[task]);
    }
    return true;
}

static bool reaches_into(const struct call *call, const struct extent extents[], int p,
                         const struct extent *extent)
{
    for (size_t task = 0; task < call->rows->count; task++) {
        struct range range = range_in(call, extents, p, task);
        if (range.length && range.start < extent->end && end_of(call, range) > extent->start)
            return true;
    }
    return false;
}

/* Returns how many there are. An input with a twin is clear if that is. */
static size_t find_suspects(const struct call *call, struct extent extents[])
{
    int count = call->kernel->parameter_count;
    size_t suspects = 0;
    for (int p = 0; p < count; p++) {
        struct extent *output = &extents[p];
        if (!call->kernel->parameters[p].written)
            continue;
        output->suspect |= !is_rising(call, output->ranges);
        for (int q = 0; q < count; q++) {
            struct extent *other = &extents[q];
            if (q != p && other->twin == NONE && !(output->suspect && other->suspect) &&
                other->start < output->end && output->start < other->end &&
                reaches_into(call, extents, q, output))
                output->suspect = other->suspect = true;
        }
    }
    for (int p = 0; p < count; p++)
        suspects += extents[p].suspect;
    return suspects;
}

/* By start, with a radix sort over the bits in which the starts differ. Returns whichever buffer has them. */
static struct range *sort_ranges(struct range *ranges, struct range *spare, size_t count)
{
    enum { BITS = 10, BUCKETS = 1 << BITS };
    uintptr_t differing = 0, least = ranges[0].start, most = least;
    bool sorted = true;
    for (size_t k = 1; k < count; k++) {
        differing |= ranges[k].start ^ ranges[0].start;
        sorted &= ranges[k].start >= most;
        least = ranges[k].start < least ? ranges[k].start : least;
        most = ranges[k].start > most ? ranges[k].start : most;
    }
    for (int shift = sorted ? 64 : __builtin_ctzl(differing); shift < 64 && (uint64_t)(most - least) >> shift;
         shift += BITS) {
        uint32_t places[BUCKETS] = {0}, total = 0;
        for (size_t k = 0; k < count; k++)
            places[(ranges[k].start - least) >> shift & (BUCKETS - 1)]++;
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            total += places[bucket];
            places[bucket] = total - places[bucket];
        }
        for (size_t k = 0; k < count; k++)
            spare[places[(ranges[k].start - least) >> shift & (BUCKETS - 1)]++] = ranges[k];
        struct range *emptied = ranges;
        ranges = spare;
        spare = emptied;
    }
    return ranges;
}

/* Compares a range with those on a list that reach it, and drops the rest. A list runs from `first` by
 * `step`. */
static cudaops_status compare_with(const struct call *call, struct range range, struct range *first,
                                   ptrdiff_t step, ptrdiff_t *length)
{
    ptrdiff_t kept = 0;
    for (ptrdiff_t k = 0; k < *length; k++)
        if (end_of(call, first[k * step]) > range.start) {
            TRY(check_pair(call, first[k * step].argument, range.argument));
            first[kept++ * step] = first[k * step];
        }
    *length = kept;
    return CUDAOPS_OK;
}

/* Inputs may overlap each other freely, so those that are still open are listed apart from the outputs. */
static cudaops_status sweep(const struct call *call, const struct range *ranges, struct range *spare,
                            size_t count)
{
    struct range *outputs = spare, *inputs = spare + count - 1;
    ptrdiff_t open_outputs = 0, open_inputs = 0;
    for (size_t k = 0; k < count; k++) {
        TRY(compare_with(call, ranges[k], outputs, 1, &open_outputs));
        if (parameter_of(call, ranges[k].argument)->written) {
            TRY(compare_with(call, ranges[k], inputs, -1, &open_inputs));
            outputs[open_outputs++] = ranges[k];
        } else {
            inputs[-open_inputs++] = ranges[k];
        }
    }
    return CUDAOPS_OK;
}

/* How many of the sorted ranges form a chain with the first. */
static inline size_t chain_length(const struct call *call, const struct range *ranges, size_t count)
{
    size_t length = 1;
    for (uintptr_t end = end_of(call, ranges[0]); length < count && ranges[length].start < end; length++)
        end = end_of(call, ranges[length]) > end ? end_of(call, ranges[length]) : end;
    return length;
}

static int by_start(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* A matrix's columns all span each other. But with one stride, only those at the same place within it can
 * meet. */
static cudaops_status check_chain(const struct call *call, struct range *ranges, struct range *spare,
                                  size_t count)
{
    uint64_t stride = magnitude_of(call->arguments[ranges[0].argument].stride);
    bool columns = count > 8 && stride > call->arguments[ranges[0].argument].size;
    for (size_t k = 0; columns && k < count; k++)
        columns = magnitude_of(call->arguments[ranges[k].argument].stride) == stride &&
                  ranges[k].start % stride + call->arguments[ranges[k].argument].size <= stride;
    if (!columns)
        return sweep(call, ranges, spare, count);

    for (size_t k = 0; k < count; k++) {
        ranges[k].start %= stride;
        ranges[k].length = call->arguments[ranges[k].argument].size;
    }
    qsort(ranges, count, sizeof *ranges, by_start);
    for (size_t length; count; ranges += length, count -= length) {
        length = chain_length(call, ranges, count);
        for (size_t k = 0; k < length; k++)
            ranges[k] = range_of(call, ranges[k].argument);
        qsort(ranges, length, sizeof *ranges, by_start);
        TRY(sweep(call, ranges, spare, length));
    }
    return CUDAOPS_OK;
}

cudaops_status check_batch_overlaps(const struct call *call, struct extent extents[])
{
    size_t count = 0;
    size_t most = find_suspects(call, extents) * call->rows->count;
    if (!most)
        return CUDAOPS_OK;
    struct range *buffer = most <= SIZE_MAX / 2 / sizeof *buffer
                               ? workspace_get(WORKSPACE_BATCH, 2 * most * sizeof *buffer)
                               : NULL;
    if (!buffer)
        return fail_host_memory();
    for (int p = 0; p < call->kernel->parameter_count; p++)
        for (size_t task = 0, tasks = extents[p].suspect ? call->rows->count : 0; task < tasks; task++) {
            buffer[count] = range_in(call, extents, p, task);
            count += buffer[count].length > 0;
        }

    if (count < 2)
        return CUDAOPS_OK;
    struct range *ranges = sort_ranges(buffer, buffer + most, count),
                 *spare = ranges == buffer ? buffer + most : buffer;
    for (size_t length; count; ranges += length, count -= length)
        if ((length = chain_length(call, ranges, count)) > 1)
            TRY(check_chain(call, ranges, spare, length));
    return CUDAOPS_OK;
}
