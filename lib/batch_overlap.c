/* The overlap check for a batch, in time that follows its size: the arguments' ranges are sorted, and only those
 * that meet are compared. */
#include "call.h"
#include "workspace.h"

#include <stdlib.h>

struct range {
    uintptr_t start, end;
    size_t argument;
};

static struct range range_of(const struct call *call, size_t a)
{
    uintptr_t start = (uintptr_t)argument_start(&call->arguments[a]);
    return (struct range){start, start + argument_span(&call->arguments[a]), a};
}

/* All of one parameter's arguments together. */
struct extent {
    uintptr_t start, end;
    bool rising; /* each begins where the last has ended, or later */
    bool needed;
};

static struct extent extent_of(const struct call *call, int parameter)
{
    struct extent extent = {UINTPTR_MAX, 0, true, false};
    for (size_t a = (size_t)parameter; a < call->argument_count; a += (size_t)call->kernel->parameter_count) {
        if (!call->arguments[a].count)
            continue;
        struct range range = range_of(call, a);
        extent.rising &= range.start >= extent.end;
        extent.start = range.start < extent.start ? range.start : extent.start;
        extent.end = range.end > extent.end ? range.end : extent.end;
    }
    return extent;
}

/* Whether each task's input is exactly its output, which then stands for both. */
static bool is_always_in_place(const struct call *call, int input, int output)
{
    const cudaops_parameter *parameters = call->kernel->parameters;
    bool same = !parameters[input].written && parameters[input].type == parameters[output].type && parameters[input].role == parameters[output].role;
    for (const struct argument *task = call->arguments; same && task < call->arguments + call->argument_count; task += call->kernel->parameter_count)
        same = task[input].address == task[output].address && task[input].stride == task[output].stride;
    return same;
}

/* Marks the parameters that their extents alone do not clear. Returns how many. */
static size_t find_suspects(const struct call *call, struct extent extents[])
{
    int count = call->kernel->parameter_count;
    size_t suspects = 0;
    for (int p = 0; p < count; p++)
        extents[p] = extent_of(call, p);
    for (int output = 0; output < count; output++) {
        if (!call->kernel->parameters[output].written)
            continue;
        extents[output].needed |= !extents[output].rising;
        for (int other = 0; other < count; other++)
            if (other != output && extents[other].start < extents[output].end && extents[output].start < extents[other].end && !is_always_in_place(call, other, output))
                extents[output].needed = extents[other].needed = true;
    }
    for (int p = 0; p < count; p++)
        suspects += extents[p].needed;
    return suspects;
}

/* By start, with a radix sort over the bits in which the starts differ. Returns whichever buffer has them. */
static struct range *sort_ranges(struct range *ranges, struct range *spare, size_t count)
{
    enum { BITS = 10, BUCKETS = 1 << BITS };
    uintptr_t differing = 0;
    bool sorted = true;
    for (size_t k = 1; k < count; k++) {
        differing |= ranges[k].start ^ ranges[0].start;
        sorted &= ranges[k].start >= ranges[k - 1].start;
    }
    while (!sorted && differing) {
        int shift = __builtin_ctzl(differing);
        size_t places[BUCKETS] = {0}, total = 0;
        for (size_t k = 0; k < count; k++)
            places[ranges[k].start >> shift & (BUCKETS - 1)]++;
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            total += places[bucket];
            places[bucket] = total - places[bucket];
        }
        for (size_t k = 0; k < count; k++)
            spare[places[ranges[k].start >> shift & (BUCKETS - 1)]++] = ranges[k];
        struct range *emptied = ranges;
        ranges = spare;
        spare = emptied;
        differing &= ~((uintptr_t)(BUCKETS - 1) << shift);
    }
    return ranges;
}

/* Compares a range with those on a list that reach it, and drops the rest. A list runs from `first` by `step`. */
static cudaops_status compare_with(const struct call *call, struct range range, struct range *first, ptrdiff_t step, ptrdiff_t *length)
{
    ptrdiff_t kept = 0;
    for (ptrdiff_t k = 0; k < *length; k++)
        if (first[k * step].end > range.start) {
            TRY(check_pair(call, first[k * step].argument, range.argument));
            first[kept++ * step] = first[k * step];
        }
    *length = kept;
    return CUDAOPS_OK;
}

/* Inputs may overlap each other freely, so those that are still open are listed apart from the outputs. */
static cudaops_status sweep(const struct call *call, const struct range *ranges, struct range *spare, size_t count)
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
static size_t chain_length(const struct range *ranges, size_t count)
{
    size_t length = 1;
    for (uintptr_t end = ranges[0].end; length < count && ranges[length].start < end; length++)
        end = ranges[length].end > end ? ranges[length].end : end;
    return length;
}

static int by_start(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* A matrix's columns all span each other. But with one stride, only those at the same place within it can meet. */
static cudaops_status check_chain(const struct call *call, struct range *ranges, struct range *spare, size_t count)
{
    uint64_t stride = magnitude_of(call->arguments[ranges[0].argument].stride);
    bool columns = count > 8 && stride > call->arguments[ranges[0].argument].size;
    for (size_t k = 0; columns && k < count; k++)
        columns = magnitude_of(call->arguments[ranges[k].argument].stride) == stride && ranges[k].start % stride + call->arguments[ranges[k].argument].size <= stride;
    if (!columns)
        return sweep(call, ranges, spare, count);

    for (size_t k = 0; k < count; k++) {
        ranges[k].start %= stride;
        ranges[k].end = ranges[k].start + call->arguments[ranges[k].argument].size;
    }
    qsort(ranges, count, sizeof *ranges, by_start);
    for (size_t length; count; ranges += length, count -= length) {
        length = chain_length(ranges, count);
        for (size_t k = 0; k < length; k++)
            ranges[k] = range_of(call, ranges[k].argument);
        qsort(ranges, length, sizeof *ranges, by_start);
        TRY(sweep(call, ranges, spare, length));
    }
    return CUDAOPS_OK;
}

cudaops_status check_batch_overlaps(const struct call *call)
{
    size_t parameters = (size_t)call->kernel->parameter_count, count = 0;
    struct extent extents[parameters];
    size_t most = find_suspects(call, extents) * call->rows->count;
    if (!most)
        return CUDAOPS_OK;
    struct range *buffer = most <= SIZE_MAX / 2 / sizeof *buffer ? workspace_get(WORKSPACE_BATCH, 2 * most * sizeof *buffer) : NULL;
    if (!buffer)
        return fail_host_memory();
    for (size_t task = 0; task < call->argument_count; task += parameters)
        for (size_t p = 0; p < parameters; p++)
            if (extents[p].needed && call->arguments[task + p].count)
                buffer[count++] = range_of(call, task + p);

    struct range *ranges = sort_ranges(buffer, buffer + most, count), *spare = ranges == buffer ? buffer + most : buffer;
    for (size_t length; count; ranges += length, count -= length)
        if ((length = chain_length(ranges, count)) > 1)
            TRY(check_chain(call, ranges, spare, length));
    return CUDAOPS_OK;
}
