/* Runs a trial on both devices, and compares every byte in and around its arguments. */
#include "trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { GUARD_BYTES = 256, POISON = 0xa5, SINE_ULPS = 4 };

/* Where an argument lies in its buffer. */
struct layout {
    const cudaops_parameter *parameter;
    size_t count, first, stride, bytes;
    size_t owner; /* the argument whose buffer it is in */
};

cudaops_status rig_open(struct rig *rig, const char *device)
{
    *rig = (struct rig){};
    cudaops_status status = cudaops_open(device, &rig->ctx);
    if (status == CUDAOPS_OK)
        status = cudaops_stream_acquire(rig->ctx, &rig->stream);
    if (status == CUDAOPS_OK)
        status = cudaops_open("reference", &rig->reference);
    if (status != CUDAOPS_OK)
        rig_close(rig);
    return status;
}

void rig_close(struct rig *rig)
{
    cudaops_close(rig->stream);
    for (int a = 0; a < MAX_ARGUMENTS; a++) {
        for (int memory = 0; memory < MEMORY_KINDS; memory++)
            memory_free(rig->ctx, memory, rig->tested[a][memory].start);
        memory_free(nullptr, MEMORY_MALLOC, rig->expected[a].start);
    }
    memory_free(nullptr, MEMORY_MALLOC, rig->found.start);
    cudaops_close(rig->reference);
    cudaops_close(rig->ctx);
}

[[gnu::format(printf, 2, 3)]] static bool complain(struct rig *rig, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rig->problem, sizeof rig->problem, format, arguments);
    va_end(arguments);
    return false;
}

static bool succeeds(struct rig *rig, cudaops_status status)
{
    return status == CUDAOPS_OK || complain(rig, "%s", cudaops_last_error());
}

static bool reserve(struct rig *rig, struct buffer *buffer, int memory, size_t bytes)
{
    if (bytes <= buffer->bytes)
        return true;
    bytes = bytes < 1 << 20 ? 1 << 20 : bytes;
    memory_free(rig->ctx, memory, buffer->start);
    buffer->start = memory_allocate(rig->ctx, memory, bytes);
    buffer->bytes = buffer->start ? bytes : 0;
    return buffer->start ||
           complain(rig, "cannot allocate %zu bytes of %s memory", bytes, memory_names[memory]);
}

uint64_t ulps_apart(cudaops_type type, const void *a, const void *b)
{
    bool single = type == CUDAOPS_TYPE_F32, nan[2];
    uint64_t sign = UINT64_C(1) << (single ? 31 : 63), infinity = single ? 0x7f800000 : UINT64_C(0x7ff) << 52,
             rank[2];
    for (int k = 0; k < 2; k++) {
        uint32_t narrow = 0;
        uint64_t bits = 0;
        memcpy(single ? (void *)&narrow : &bits, k ? b : a, single ? 4 : 8);
        bits |= narrow;
        nan[k] = (bits & ~sign) > infinity;
        rank[k] = bits & sign ? sign - 1 - (bits & ~sign) : sign + bits; /* so -0 and +0 are one apart */
    }
    if (nan[0] || nan[1])
        return nan[0] == nan[1] ? 0 : UINT64_MAX;
    return rank[0] > rank[1] ? rank[0] - rank[1] : rank[1] - rank[0];
}

static bool same_element(const struct trial *trial, const cudaops_parameter *parameter, const char *a,
                         const char *b)
{
    if (parameter->type != CUDAOPS_TYPE_F32 && parameter->type != CUDAOPS_TYPE_F64)
        return memcmp(a, b, parameter->size) == 0;
    return ulps_apart(parameter->type, a, b) <= (strncmp(trial->name, "sin_", 4) == 0 ? SINE_ULPS : 0);
}

/* Poisons the expected buffer, draws an input's elements, and copies it all to the device. */
static bool prepare(struct rig *rig, const struct trial *trial, size_t a, const struct layout *layout)
{
    const cudaops_parameter *parameter = layout->parameter;
    struct buffer *expected = &rig->expected[a], *tested = &rig->tested[a][trial->memory[a]];
    if (!reserve(rig, expected, MEMORY_MALLOC, layout->bytes) ||
        !reserve(rig, &rig->found, MEMORY_MALLOC, layout->bytes) ||
        !reserve(rig, tested, trial->memory[a], layout->bytes))
        return false;
    memset(expected->start, POISON, layout->bytes);
    uint64_t state = trial->seed + a;
    if (parameter->type == CUDAOPS_TYPE_ACCUMULATOR) {
        double earlier[3];
        cudaops_accumulator *accumulator = memset(expected->start + layout->first, 0, parameter->size);
        random_fill(&state, trial->data, CUDAOPS_TYPE_F64, 3, earlier);
        if (!succeeds(rig, cudaops_accumulate(rig->reference, 3, earlier, accumulator)))
            return false;
    } else if (parameter->read) {
        random_fill(&state, trial->data, parameter->type, layout->count, rig->found.start);
        for (size_t i = 0; i < layout->count; i++)
            memcpy(expected->start + layout->first + i * layout->stride,
                   rig->found.start + i * parameter->size, parameter->size);
    }
    return succeeds(rig, cudaops_copy(rig->ctx, tested->start, expected->start, layout->bytes));
}

/* `specified`: whether the outputs have defined values. The bytes around them always have. */
static bool compare(struct rig *rig, const struct trial *trial, size_t a, const struct layout *layout,
                    bool written, bool specified)
{
    const char *expected = rig->expected[a].start, *name = layout->parameter->name;
    char *found = rig->found.start;
    size_t size = layout->parameter->size;
    if (!succeeds(rig, cudaops_copy(rig->ctx, found, rig->tested[a][trial->memory[a]].start, layout->bytes)))
        return false;
    if (memcmp(found, expected, layout->bytes) == 0)
        return true;
    for (size_t i = 0, at = layout->first; written && i < layout->count; i++, at += layout->stride) {
        if (specified && !same_element(trial, layout->parameter, found + at, expected + at)) {
            unsigned long long bits[2] = {};
            memcpy(&bits[0], found + at, size < 8 ? size : 8);
            memcpy(&bits[1], expected + at, size < 8 ? size : 8);
            return complain(rig, "%s[%zu] has bits %#llx, but the reference's are %#llx", name, i, bits[0],
                            bits[1]);
        }
        memcpy(found + at, expected + at, size);
    }
    for (size_t at = 0; at < layout->bytes; at++)
        if (found[at] != expected[at])
            return complain(rig, "byte %td from the start of %s is no output, but has changed",
                            (ptrdiff_t)(at - layout->first), name);
    return true;
}

static void lay_out(const struct trial *trial, size_t count, const cudaops_parameter parameters[],
                    struct layout layouts[])
{
    size_t input = count;
    for (size_t a = 0; a < count; a++) {
        const cudaops_parameter *parameter = &parameters[a];
        bool array = parameter->role == CUDAOPS_ROLE_ARRAY;
        struct layout layout = {parameter,
                                array ? trial->n : 1,
                                GUARD_BYTES + trial->offset[a] * parameter->size,
                                trial->step[a] * parameter->size,
                                0,
                                a};
        layout.bytes = layout.first + layout.count * layout.stride + GUARD_BYTES;
        layouts[a] =
            trial->in_place && array && parameter->written && input < count ? layouts[input] : layout;
        if (array && input == count)
            input = a;
    }
}

static cudaops_status run_tested(struct rig *rig, const struct trial *trial, size_t count,
                                 const cudaops_arg args[])
{
    if (!trial->queued)
        return cudaops_run(rig->ctx, trial->tested, trial->n, count, args);
    cudaops_status status = cudaops_set_launch(rig->stream, trial->strategy, trial->blocks, trial->threads);
    if (status == CUDAOPS_OK)
        status = cudaops_run(rig->stream, trial->tested, trial->n, count, args);
    return status == CUDAOPS_OK ? cudaops_wait(rig->stream) : status;
}

bool trial_passes(struct rig *rig, const struct trial *trial)
{
    size_t count;
    const cudaops_parameter *parameters;
    struct layout layouts[MAX_ARGUMENTS];
    cudaops_arg expected_args[MAX_ARGUMENTS], tested_args[MAX_ARGUMENTS];
    bool written[MAX_ARGUMENTS] = {false};
    if (!succeeds(rig, cudaops_kernel_parameters(trial->builtin, &count, &parameters)))
        return false;
    lay_out(trial, count, parameters, layouts);
    for (size_t a = 0; a < count; a++) {
        const struct layout *layout = &layouts[a];
        size_t owner = layout->owner;
        if (owner == a && !prepare(rig, trial, a, layout))
            return false;
        written[owner] |= parameters[a].written;
        expected_args[a] = (cudaops_arg){rig->expected[owner].start + layout->first, parameters[a].type,
                                         trial->step[owner] > 1, (ptrdiff_t)layout->stride};
        tested_args[a] = expected_args[a];
        tested_args[a].address = rig->tested[owner][trial->memory[owner]].start + layout->first;
    }

    cudaops_status expected = cudaops_run(rig->reference, trial->builtin, trial->n, count, expected_args);
    if (expected != CUDAOPS_ERROR_EMPTY && expected != CUDAOPS_ERROR_ARITHMETIC && !succeeds(rig, expected))
        return false;
    cudaops_status found = run_tested(rig, trial, count, tested_args);
    if (found != expected)
        return complain(rig, "the status is \"%s\", but the reference's is \"%s\" (%s)",
                        cudaops_strerror(found), cudaops_strerror(expected), cudaops_last_error());
    for (size_t a = 0; a < count; a++)
        if (layouts[a].owner == a &&
            !compare(rig, trial, a, &layouts[a], written[a], expected != CUDAOPS_ERROR_ARITHMETIC))
            return false;
    return true;
}
