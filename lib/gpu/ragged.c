/* The ragged skeleton's grid and scratch, and the survey before it. */
#include "gpu/ragged.h"

enum {
    ROW_WEIGHT = 8, /* what a row costs beside its elements, in elements */
    /* A wave of blocks costs some microseconds. But short rows' time varies, and several waves even that out.
     */
    SHORT_ROWS = 128,
    SHORT_ROW_WAVES = 4,
    MEETING_WORDS = 1 << 18,
    SURVEY_THREADS = 256,
    LEAST_SHORT = 1024,
    MOST_SHORT = 8192
};

struct ragged_scratch {
    struct survey survey;
    struct ranked partials[2 * MAX_PARTIALS];
    int64_t meetings[MEETING_WORDS];
    struct operand table[STAGE_BYTES / sizeof(struct operand)];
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

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

static cudaops_status launch_survey(struct device *device, CUstream stream, struct ragged *how,
                                    unsigned stretches)
{
    CUfunction survey = device->survey;
    if (!survey) {
        CUmodule module;
        TRY(code_builtin_module(device, TYPE_u8, &module));
        TRY(cuda_check(driver.cuModuleGetFunction(&survey, module, "survey_offsets"), "load a kernel"));
        device->survey = survey;
    }
    uint64_t threads = how->rows.rows / 4 > stretches ? how->rows.rows / 4 : stretches;
    unsigned grid =
        (unsigned)at_most(threads / SURVEY_THREADS + 1, 32 * (uint64_t)device->description.processors);
    void *arguments[] = {how, &stretches};
    return cuda_check(
        driver.cuLaunchKernel(survey, grid, 1, 1, SURVEY_THREADS, 1, 1, 0, stream, arguments, NULL),
        "launch a kernel");
}

cudaops_status ragged_launch(const struct entry *entry, const cudaops_kernel *kernel, struct slot *slot,
                             CUstream stream, const struct ragged_work *work)
{
    TRY(prepare_scratch(slot, stream));
    struct ragged_scratch *scratch = (struct ragged_scratch *)(uintptr_t)slot->ragged_scratch;
    const struct shape *shape = &entry->shape;
    uint64_t line = work->elements + work->rows.rows * ROW_WEIGHT;
    uint64_t warps = (uint64_t)shape->threads / WARP,
             blocks = at_most(line / (warps * LEAST_STRETCH) + 1,
                              (uint64_t)entry->resident *
                                  (work->elements / work->rows.rows < SHORT_ROWS ? SHORT_ROW_WAVES : 1));
    blocks = at_most(blocks, shape->places ? MAX_PARTIALS / (uint64_t)shape->places : MAX_STRETCHES / warps);
    blocks = at_most(blocks, MEETING_WORDS / (uint64_t)(1 + kernel->state_words));

    struct ragged how = {.rows = work->rows,
                         .survey = work->rows.offsets && work->rows.rows > UNSURVEYED_ROWS ? &scratch->survey
                                                                                           : NULL,
                         .limit = work->limit,
                         .serial = ++slot->ragged_serial,
                         .meeting = {scratch->meetings, scratch->partials},
                         .fault = (unsigned *)work->fault,
                         .longest_short = (unsigned)at_most(line / blocks / 4 + LEAST_SHORT, MOST_SHORT)};
    how.rows.weight = ROW_WEIGHT;
    if (work->table) { /* the kernels would wait on the bus for each entry */
        how.table = scratch->table;
        how.rows.offsets = (const char *)scratch->table + (work->rows.offsets - (const char *)work->table);
        TRY(cuda_check(
            driver.cuMemcpyAsync((uintptr_t)how.table, (uintptr_t)work->table, work->table_bytes, stream),
            "copy a batch's table"));
    }
    if (how.survey)
        TRY(launch_survey(slot->device, stream, &how, (unsigned)(blocks * warps)));
    void *arguments[] = {&how, (void *)work->operands};
    return cuda_check(driver.cuLaunchKernel(entry->function, (unsigned)blocks, 1, 1, (unsigned)shape->threads,
                                            1, 1, (unsigned)shape->shared_bytes, stream, arguments, NULL),
                      "launch a kernel");
}
