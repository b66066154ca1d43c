/* The grid and scratch of a kernel of rows, and the survey before it. */
#include "gpu/ragged.h"

enum {
    /* What a row costs beside its elements, in elements: to a warp's lane, and to a whole block. */
    ROW_WEIGHT = 8,
    HUGE_ROW_WEIGHT = 4096,
    UNSURVEYED_ROWS = 512, /* so few offsets are checked by every block */
    /* A wave of blocks costs some microseconds, but a second one evens out short rows' varying times. */
    SHORT_ROWS = 128,
    SHORT_ROW_WAVES = 2,
    /* The tiles in a block of a map. */
    MAP_TILES = 32,
    HUGE_MAP_TILES = 4,
    MEETING_WORDS = 1 << 18,
    SURVEY_THREADS = 256,
    LEAST_SHORT = 1024,
    MOST_SHORT = 1 << 16
};

struct ragged_scratch {
    struct ranked partials[2 * MAX_PARTIALS];
    int64_t meetings[MEETING_WORDS];
    char table[STAGE_BYTES];
    uint64_t refused;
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

static cudaops_status launch_survey(struct device *device, CUstream stream, struct ragged *how)
{
    CUfunction survey = device->survey;
    if (!survey) {
        CUmodule module;
        TRY(code_builtin_module(device, TYPE_u8, &module));
        TRY(cuda_check(driver.cuModuleGetFunction(&survey, module, "survey_offsets"), "load a kernel"));
        device->survey = survey;
    }
    unsigned grid = (unsigned)at_most(how->rows.rows / 4 / SURVEY_THREADS + 1,
                                      32 * (uint64_t)device->description.processors);
    void *arguments[] = {how};
    return cuda_check(
        driver.cuLaunchKernel(survey, grid, 1, 1, SURVEY_THREADS, 1, 1, 0, stream, arguments, nullptr),
        "launch a kernel");
}

static uint64_t count_blocks(const struct entry *entry, const cudaops_kernel *kernel,
                             const struct ragged_work *work, uint64_t line)
{
    const struct shape *shape = &entry->shape;
    const bool huge = entry->skeleton == SKELETON_HUGE_ROWS;
    uint64_t waves = !huge && work->elements / work->rows.rows < SHORT_ROWS ? SHORT_ROW_WAVES : 1;
    if (!kernel->state_words) /* a map's blocks do not meet, so more of them cost little */
        waves += line / entry->resident / (uint64_t)(shape->threads * shape->lanes * shape->unroll) /
                 (huge ? HUGE_MAP_TILES : MAP_TILES);
    uint64_t blocks =
        at_most(line / ((uint64_t)shape->threads / WARP * LEAST_STRETCH) + 1, entry->resident * waves);
    blocks = at_most(blocks, shape->places ? MAX_PARTIALS / (uint64_t)shape->places : INT32_MAX);
    blocks =
        kernel->state_words ? at_most(blocks, MEETING_WORDS / (uint64_t)(1 + kernel->state_words)) : blocks;
    return blocks > entry->resident ? blocks - blocks % entry->resident : blocks;
}

/* The kernel would wait on the bus for each entry of a pinned table. */
static cudaops_status send_table(const cudaops_kernel *kernel, CUstream stream,
                                 const struct ragged_work *work, const char *table)
{
    for (int p = 0; p < kernel->parameter_count; p++)
        if (work->operands[p].stride == STRIDE_OF_TABLE)
            work->operands[p].address += (uintptr_t)table - (uintptr_t)work->rows.offsets;
    return cuda_check(
        driver.cuMemcpyAsync((uintptr_t)table, (uintptr_t)work->rows.offsets, work->table_bytes, stream),
        "copy a batch's table");
}

cudaops_status ragged_launch(const struct entry *entry, const cudaops_kernel *kernel, struct slot *slot,
                             CUstream stream, const struct ragged_work *work)
{
    TRY(prepare_scratch(slot, stream));
    struct ragged_scratch *scratch = (struct ragged_scratch *)(uintptr_t)slot->ragged_scratch;
    const bool huge = entry->skeleton == SKELETON_HUGE_ROWS;
    struct ragged how = {.rows = work->rows,
                         .serial = ++slot->ragged_serial,
                         .limit = work->limit,
                         .meeting = {scratch->meetings, scratch->partials},
                         .fault = (unsigned *)work->fault,
                         .batch = work->table_bytes};
    how.rows.weight = huge ? HUGE_ROW_WEIGHT : ROW_WEIGHT;
    uint64_t line = work->elements + work->rows.rows * how.rows.weight,
             blocks = count_blocks(entry, kernel, work, line);
    how.longest_short = huge ? 0 : (unsigned)at_most(line / blocks / 4 + LEAST_SHORT, MOST_SHORT);

    if (how.batch) {
        how.rows.offsets = scratch->table;
        TRY(send_table(kernel, stream, work, scratch->table));
    } else if (how.rows.offsets && how.rows.rows > UNSURVEYED_ROWS) {
        how.refused = &scratch->refused;
        TRY(launch_survey(slot->device, stream, &how));
    }
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {.gridDimX = (unsigned)blocks,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = (unsigned)entry->shape.threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .sharedMemBytes = (unsigned)entry->shape.shared_bytes,
                                   .hStream = stream,
                                   .attrs = &early,
                                   .numAttrs = how.refused && entry->awaits_survey};
    return cuda_check(
        driver.cuLaunchKernelEx(&config, entry->function, (void *[]){&how, work->operands}, nullptr),
        "launch a kernel");
}
