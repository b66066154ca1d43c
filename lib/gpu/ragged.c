/* The ragged skeleton's grid and scratch, and the survey before it. */
#include "gpu/ragged.h"

#include <stdlib.h>

enum {
    ROW_WEIGHT = 8, /* what a row costs beside its elements, in elements */
    WAVES = 8, MEETING_WORDS = 1 << 18, SURVEY_THREADS = 256,
    LEAST_SHORT = 1024, MOST_SHORT = 8192
};

struct ragged_scratch {
    struct survey survey;
    struct ranked partials[2 * MAX_PARTS];
    int64_t meetings[MEETING_WORDS];
};

static cudaops_status prepare_scratch(struct slot *slot, CUstream stream)
{
    if (slot->ragged_scratch)
        return CUDAOPS_OK;
    CUdeviceptr scratch;
    TRY(cuda_check(driver.cuMemAlloc(&scratch, sizeof(struct ragged_scratch)), "allocate scratch memory"));
    CUresult result = driver.cuMemsetD8Async(scratch, 0, sizeof(struct ragged_scratch), stream);
    if (result == CUDA_SUCCESS)
        slot->ragged_scratch = scratch;
    else
        driver.cuMemFree(scratch);
    return cuda_check(result, "clear scratch memory");
}

static uint64_t at_most(uint64_t value, uint64_t limit) { return value < limit ? value : limit; }

static cudaops_status launch_survey(struct device *device, CUstream stream, struct ragged *how, unsigned blocks, uint64_t limit)
{
    CUfunction survey = device->survey;
    if (!survey) {
        CUmodule module;
        TRY(code_builtin_module(device, TYPE_u8, &module));
        TRY(cuda_check(driver.cuModuleGetFunction(&survey, module, "survey_offsets"), "load a kernel"));
        device->survey = survey;
    }
    uint64_t threads = how->rows.rows / 4 > blocks ? how->rows.rows / 4 : blocks;
    unsigned grid = (unsigned)at_most(threads / SURVEY_THREADS + 1, 32 * (uint64_t)device->description.processors);
    void *arguments[] = {how, &blocks, &limit};
    return cuda_check(driver.cuLaunchKernel(survey, grid, 1, 1, SURVEY_THREADS, 1, 1, 0, stream, arguments, NULL), "launch a kernel");
}

cudaops_status ragged_launch(const struct entry *entry, const cudaops_kernel *kernel, struct slot *slot, CUstream stream, const struct ragged_work *work)
{
    TRY(prepare_scratch(slot, stream));
    struct ragged_scratch *scratch = (struct ragged_scratch *)(uintptr_t)slot->ragged_scratch;
    const struct shape *shape = &entry->shape;
#define LAB(name) (getenv(#name) ? atoi(getenv(#name)) : name)
    uint64_t line = work->elements + work->rows.rows * LAB(ROW_WEIGHT);
    uint64_t blocks = at_most(line / LEAST_PART + 1, (uint64_t)entry->resident * LAB(WAVES));
    blocks = at_most(blocks, MAX_PARTS / (uint64_t)(shape->places ? shape->places : 1));
    blocks = at_most(blocks, MEETING_WORDS / (uint64_t)(1 + kernel->state_words));

    struct ragged how = {.rows = work->rows, .table = work->table, .survey = work->rows.offsets ? &scratch->survey : NULL, .serial = ++slot->ragged_serial,
        .meeting = {scratch->meetings, scratch->partials}, .fault = (unsigned *)work->fault,
        .longest_short = (unsigned)at_most(line / blocks / 4 + LEAST_SHORT, LAB(MOST_SHORT))};
    how.rows.weight = LAB(ROW_WEIGHT);
    if (how.survey)
        TRY(launch_survey(slot->device, stream, &how, (unsigned)blocks, work->limit));
    void *arguments[] = {&how, (void *)work->operands};
    return cuda_check(driver.cuLaunchKernel(entry->function, (unsigned)blocks, 1, 1, (unsigned)shape->threads, 1, 1, (unsigned)shape->shared_bytes, stream, arguments, NULL), "launch a kernel");
}
