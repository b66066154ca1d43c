/* A batch's ranges of addresses are sorted, and only those that meet are compared. */
#include "batch.h"

#include "workspace.h"

#include <stdlib.h>

/* Kept small, since sorting them is bound by the cache. */
struct range {
    uintptr_t start;
    uint32_t length; /* UINT32_MAX if it is that or more */
    uint32_t argument;
};

static inline struct range range_of(struct span span, size_t argument)
{
    uintptr_t length = span.end - span.start;
    return (struct range){span.start, length < UINT32_MAX ? (uint32_t)length : UINT32_MAX,
                          (uint32_t)argument};
}

static struct span span_of(const struct call *call, size_t argument)
{
    size_t count = (size_t)call->kernel->parameter_count;
    const struct stripe stripe = stripe_of(call, argument % count);
    return stripe_span(&stripe, argument / count);
}

static inline uintptr_t end_of(const struct call *call, struct range range)
{
    return range.length < UINT32_MAX ? range.start + range.length : span_of(call, range.argument).end;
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
        uint32_t places[BUCKETS] = {}, total = 0;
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
    struct argument argument = argument_of(call, ranges[0].argument);
    uint64_t stride = magnitude_of(argument.stride);
    bool columns = count > 8 && stride > argument.size;
    for (size_t k = 0; columns && k < count; k++) {
        argument = argument_of(call, ranges[k].argument);
        columns =
            magnitude_of(argument.stride) == stride && ranges[k].start % stride + argument.size <= stride;
    }
    if (!columns)
        return sweep(call, ranges, spare, count);

    for (size_t k = 0; k < count; k++) {
        ranges[k].start %= stride;
        ranges[k].length = (uint32_t)parameter_of(call, ranges[k].argument)->size;
    }
    qsort(ranges, count, sizeof *ranges, by_start);
    for (size_t length; count; ranges += length, count -= length) {
        length = chain_length(call, ranges, count);
        for (size_t k = 0; k < length; k++)
            ranges[k] = range_of(span_of(call, ranges[k].argument), ranges[k].argument);
        qsort(ranges, length, sizeof *ranges, by_start);
        TRY(sweep(call, ranges, spare, length));
    }
    return CUDAOPS_OK;
}

bool runs_clear_suspects(const struct call *call)
{
    const size_t columns = (size_t)call->kernel->parameter_count, most = most_runs(call->rows->count);
    struct range *ranges = workspace_get(WORKSPACE_BATCH, 2 * columns * most * sizeof *ranges);
    size_t count = 0;
    for (size_t p = 0; p < columns; p++) {
        const struct column *column = &call->rows->columns[p];
        if (!column->suspect)
            continue;
        if (!ranges || column->run_count == most)
            return false;
        for (size_t k = 0; k < column->run_count; k++)
            ranges[count++] = range_of(column->runs[k], p);
    }
    ranges = sort_ranges(ranges, ranges + count, count);
    uintptr_t end = 0, written_end = 0;
    for (size_t k = 0; k < count; k++) {
        const struct range run = ranges[k];
        const bool written = call->kernel->parameters[run.argument].written;
        if (run.length == UINT32_MAX || run.start < (written ? end : written_end))
            return false;
        end = run.start + run.length > end ? run.start + run.length : end;
        written_end = written ? end : written_end;
    }
    return true;
}

cudaops_status sweep_suspects(const struct call *call, size_t most)
{
    struct range *buffer = most <= SIZE_MAX / 2 / sizeof *buffer
                               ? workspace_get(WORKSPACE_BATCH, 2 * most * sizeof *buffer)
                               : nullptr;
    if (!buffer)
        return fail_host_memory();
    size_t count = 0;
    for (size_t p = 0; p < (size_t)call->kernel->parameter_count; p++) {
        const struct stripe stripe = stripe_of(call, p);
        for (size_t task = 0, tasks = call->rows->columns[p].suspect ? call->rows->count : 0; task < tasks;
             task++) {
            buffer[count] = range_of(stripe_span(&stripe, task), task * stripe.step + p);
            count += buffer[count].length > 0;
        }
    }

    struct range *ranges = sort_ranges(buffer, buffer + most, count),
                 *spare = ranges == buffer ? buffer + most : buffer;
    for (size_t length; count; ranges += length, count -= length)
        if ((length = chain_length(call, ranges, count)) > 1)
            TRY(check_chain(call, ranges, spare, length));
    return CUDAOPS_OK;
}
