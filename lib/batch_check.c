/* One pass over a batch's arguments checks, locates and measures them: it is much of a batch's time. */
#include "batch.h"

#include "gpu/gpu.h"
#include "rows.h"
#include "workspace.h"

enum { KNOWN_REGIONS = 128, REGION_SHIFT = 21 };

/* What one thread has found. */
struct findings {
    _Alignas(64) struct extent extents[MAX_PARAMETERS];
    /* Asking the driver about each array would take longer than running it, so its answers are kept. */
    struct region known[KNOWN_REGIONS];
    unsigned places[3];
    uint64_t gpus;
    bool started;
    size_t failed_at; /* the first of the tasks that gave `failure` */
    struct failure failure;
};

struct batch {
    const struct call *call;
    const cudaops_arg *args;
    const struct extent *first_extents;
    bool cuda;
    struct findings *findings;
};

static bool is_same_arg(const cudaops_arg *a, const cudaops_arg *b)
{
    return a->address == b->address && a->strided == b->strided && a->stride == b->stride;
}

static void widen(struct extent *extent, uintptr_t start, uintptr_t end)
{
    extent->start = start < extent->start ? start : extent->start;
    extent->end = end > extent->end ? end : extent->end;
}

static cudaops_status check_column(const struct batch *batch, struct findings *found, size_t p, size_t first,
                                   size_t last)
{
    const struct call *call = batch->call;
    const cudaops_parameter parameter = call->kernel->parameters[p];
    const size_t count = (size_t)call->kernel->parameter_count, *n = call->rows->lengths;
    const cudaops_arg *arg = batch->args + first * count + p;
    struct argument *argument = call->arguments + first * count + p;
    struct extent extent = found->extents[p];
    struct region region = {0, batch->cuda ? 0 : UINTPTR_MAX, PLACE_MALLOC, 0, 0};
    unsigned places = 0;

    for (size_t task = first; task < last; task++, arg += count, argument += count) {
        if (check_argument(&parameter, arg, parameter.role == CUDAOPS_ROLE_ARRAY ? n[task] : 1, argument) !=
            CUDAOPS_OK)
            return fail(INVALID, "task %zu: %s", task, cudaops_last_error());
        bool strided = arg->strided && argument->count;
        uintptr_t start = (uintptr_t)(strided ? argument_start(argument) : arg->address);
        uintptr_t end = start + (strided ? argument_span(argument) : argument->count * parameter.size);
        if (extent.ranges)
            extent.ranges[task] = range_between(start, end, task * count + p);
        if (!argument->count)
            continue;
        if (!region_holds(&region, start, end)) {
            struct region *known = &found->known[(start >> REGION_SHIFT) % KNOWN_REGIONS];
            if (!region_holds(known, start, end))
                TRY(gpu_find_region(argument, parameter.name, known));
            region = *known;
            found->gpus |= region.gpus;
        }
        places |= argument->place = region.place;
        argument->gpu = region.gpu;
        widen(&extent, start, end);
        if (extent.twin != NONE && !is_same_arg(arg, arg - p + extent.twin))
            extent.twin = NONE;
    }
    found->extents[p] = extent;
    found->places[parameter.role] |= places;
    return CUDAOPS_OK;
}

static void check_tasks(void *data, unsigned thread, size_t first, size_t last)
{
    const struct batch *batch = data;
    const size_t count = (size_t)batch->call->kernel->parameter_count;
    struct findings *found = &batch->findings[thread];
    if (!found->started) {
        memcpy(found->extents, batch->first_extents, count * sizeof *found->extents);
        memset(found->known, 0,
               offsetof(struct findings, failure.message) - offsetof(struct findings, known));
        found->started = true;
    }
    for (size_t p = 0; p < count && found->failure.status == CUDAOPS_OK; p++) {
        cudaops_status status = check_column(batch, found, p, first, last);
        if (status != CUDAOPS_OK) {
            found->failed_at = first;
            failure_save(&found->failure, status);
        }
    }
}

static cudaops_status merge_findings(struct call *call, const struct findings findings[BATCH_THREADS],
                                     struct extent extents[])
{
    const struct findings *failed = NULL;
    for (const struct findings *found = findings; found < findings + BATCH_THREADS; found++) {
        if (!found->started)
            continue;
        if (found->failure.status != CUDAOPS_OK && (!failed || found->failed_at < failed->failed_at))
            failed = found;
        for (int p = 0; p < call->kernel->parameter_count; p++) {
            widen(&extents[p], found->extents[p].start, found->extents[p].end);
            extents[p].twin = found->extents[p].twin == NONE ? NONE : extents[p].twin;
        }
        for (int role = 0; role < 3; role++)
            call->places[role] |= found->places[role];
        call->gpus |= found->gpus;
    }
    return failed ? failure_raise(&failed->failure) : CUDAOPS_OK;
}

/* Twins are guessed from the first task. `ranges` has room for the outputs' of every task. */
static void start_extents(const struct call *call, const cudaops_arg task[], struct range *ranges,
                          struct extent extents[])
{
    const cudaops_kernel *kernel = call->kernel;
    const cudaops_parameter *parameters = kernel->parameters;
    for (int p = 0; p < kernel->parameter_count; p++) {
        extents[p] = (struct extent){UINTPTR_MAX, 0, NONE, parameters[p].written ? ranges : NULL, false};
        ranges += parameters[p].written ? call->rows->count : 0;
        for (int output = 0; output < kernel->parameter_count && !parameters[p].written; output++)
            if (parameters[output].written && parameters[output].type == parameters[p].type &&
                parameters[output].role == parameters[p].role && is_same_arg(&task[output], &task[p]))
                extents[p].twin = output;
    }
}

cudaops_status check_batch(struct call *call, const cudaops_arg args[], unsigned threads)
{
    const cudaops_kernel *kernel = call->kernel;
    const size_t tasks = call->rows->count, *n = call->rows->lengths;
    uint64_t total = 0;
    for (size_t task = 0; task < tasks; task++)
        if ((uint64_t)n[task] > MAX_ELEMENTS || (total += n[task]) > MAX_ELEMENTS)
            return fail(INVALID, "n[%zu] is %zu, which takes the batch above the limit of 2^40 elements",
                        task, n[task]);
    call->n = total > SIZE_MAX ? SIZE_MAX : (size_t)total;

    size_t outputs = tasks * (size_t)(kernel->store_count + kernel->result_count);
    struct findings *findings =
        workspace_get(WORKSPACE_FINDINGS, BATCH_THREADS * sizeof *findings + outputs * sizeof(struct range));
    if (!findings)
        return fail_host_memory();
    for (int thread = 0; thread < BATCH_THREADS; thread++)
        findings[thread].started = false;
    struct extent extents[kernel->parameter_count];
    start_extents(call, args, (struct range *)(findings + BATCH_THREADS), extents);
    batch_visit(tasks, threads, check_tasks,
                &(struct batch){call, args, extents, gpu_may_own_memory(), findings});
    TRY(merge_findings(call, findings, extents));
    return check_batch_overlaps(call, extents);
}
