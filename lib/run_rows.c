/* The entry points for batches and segments. */
#include "batch_overlap.h"
#include "gpu/gpu.h"
#include "workspace.h"

#define MAX_ARGUMENTS ((size_t)1 << (sizeof(size_t) > 4 ? 31 : 24))

enum { KNOWN_REGIONS = 256, REGION_SHIFT = 21 };

struct batch {
    struct call *call;
    const cudaops_arg *args;
    bool cuda;
    /* Asking the driver about each array would take longer than running it, so its answers are kept. */
    struct region known[KNOWN_REGIONS];
};

/* Checks, locates and measures one parameter's arguments in one pass: it is much of a batch's time. */
static cudaops_status check_column(struct batch *batch, size_t p, size_t first, size_t last,
                                   struct extent *measured)
{
    struct call *call = batch->call;
    const cudaops_parameter parameter = call->kernel->parameters[p];
    const size_t count = (size_t)call->kernel->parameter_count, *n = call->rows->lengths;
    const cudaops_arg *arg = batch->args + first * count + p;
    struct argument *argument = call->arguments + first * count + p;
    struct extent extent = *measured;
    unsigned places = 0;
    struct region region = {0, batch->cuda ? 0 : UINTPTR_MAX, PLACE_MALLOC, 0, 0};

    for (size_t task = first; task < last; task++, arg += count, argument += count) {
        if (check_argument(&parameter, arg, parameter.role == CUDAOPS_ROLE_ARRAY ? n[task] : 1, argument) !=
            CUDAOPS_OK)
            return fail(INVALID, "task %zu: %s", task, cudaops_last_error());
        if (!argument->count)
            continue;
        uintptr_t start = (uintptr_t)(arg->strided ? argument_start(argument) : arg->address);
        uintptr_t end = start + (arg->strided ? argument_span(argument) : argument->count * parameter.size);
        if (!region_holds(&region, start, end)) {
            struct region *known = &batch->known[(start >> REGION_SHIFT) % KNOWN_REGIONS];
            if (!region_holds(known, start, end))
                TRY(gpu_find_region(argument, parameter.name, known));
            region = *known;
            call->gpus |= region.gpus;
        }
        places |= argument->place = region.place;
        argument->gpu = region.gpu;
        extent_add(&extent, start, end);
        if (extent.twin != NONE && !is_same_arg(arg, arg - p + extent.twin))
            extent.twin = NONE;
    }
    *measured = extent;
    call->places[parameter.role] |= places;
    return CUDAOPS_OK;
}

static cudaops_status check_batch(struct call *call, const cudaops_arg args[])
{
    const size_t count = (size_t)call->kernel->parameter_count, tasks = call->rows->count,
                 *n = call->rows->lengths;
    uint64_t total = 0;
    for (size_t task = 0; task < tasks; task++)
        if ((uint64_t)n[task] > MAX_ELEMENTS || (total += n[task]) > MAX_ELEMENTS)
            return fail(INVALID, "n[%zu] is %zu, which takes the batch above the limit of 2^40 elements",
                        task, n[task]);
    call->n = total > SIZE_MAX ? SIZE_MAX : (size_t)total;

    struct extent extents[count];
    struct batch batch = {.call = call, .args = args, .cuda = gpu_may_own_memory()};
    extents_start(call->kernel, args, extents);
    for (size_t first = 0; first < tasks; first += TASKS_AT_ONCE)
        for (size_t p = 0; p < count; p++)
            TRY(check_column(&batch, p, first, tasks - first < TASKS_AT_ONCE ? tasks : first + TASKS_AT_ONCE,
                             &extents[p]));
    return check_batch_overlaps(call, extents);
}

cudaops_status cudaops_run_batch(cudaops_context *ctx, const cudaops_kernel *kernel, size_t tasks,
                                 const size_t n[], size_t count, const cudaops_arg args[])
{
    TRY(check_counts(kernel, 0, count));
    if (tasks > MAX_ARGUMENTS / count)
        return fail(INVALID,
                    "tasks is %zu, which makes more arguments than the limit of %zu; split the batch", tasks,
                    MAX_ARGUMENTS);
    if (tasks == 0)
        return context_resolve(&ctx);
    if (!n || !args)
        return fail_null(n ? "args" : "n");
    struct call call = {.kernel = kernel,
                        .rows = &(struct rows){.count = tasks, .lengths = n},
                        .argument_count = tasks * count};
    if (!(call.arguments = workspace_get(WORKSPACE_ARGUMENTS, tasks * count * sizeof *call.arguments)))
        return fail_host_memory();
    TRY(check_batch(&call, args));
    return call_dispatch(ctx, &call);
}

static cudaops_status check_offsets(size_t n, cudaops_arg offsets, struct rows *rows, struct argument *out)
{
    if ((uint64_t)rows->count > MAX_ELEMENTS)
        return fail(INVALID, "segments is %zu, above the limit of 2^40; was a negative number passed?",
                    rows->count);
    if (!offsets.address) {
        if (rows->count ? n % rows->count : n)
            return fail(INVALID, "n (%zu) does not divide into %zu equal rows; pass offsets", n, rows->count);
        return CUDAOPS_OK;
    }
    if (offsets.type < CUDAOPS_TYPE_I32 || offsets.type > CUDAOPS_TYPE_U64)
        return fail(INVALID, "offsets must point to 32 or 64-bit integers; cast it to its own type");
    rows->offsets = (cudaops_parameter){.name = "offsets",
                                        .type = offsets.type,
                                        .role = CUDAOPS_ROLE_ARRAY,
                                        .size = type_info[offsets.type].size,
                                        .read = true};
    return check_argument(&rows->offsets, &offsets, rows->count + 1, out);
}

cudaops_status cudaops_run_segments(cudaops_context *ctx, const cudaops_kernel *kernel, size_t n,
                                    size_t segments, cudaops_arg offsets, size_t count,
                                    const cudaops_arg args[])
{
    TRY(check_counts(kernel, n, count));
    if (!args)
        return fail_null("args");
    struct rows rows = {.count = segments};
    struct argument arguments[count + 1];
    TRY(check_offsets(n, offsets, &rows, &arguments[count]));
    for (size_t p = 0; p < count; p++) {
        const cudaops_parameter *parameter = &kernel->parameters[p];
        TRY(check_argument(parameter, &args[p],
                           parameter->role == CUDAOPS_ROLE_ARRAY    ? n
                           : parameter->role == CUDAOPS_ROLE_RESULT ? segments
                                                                    : 1,
                           &arguments[p]));
    }
    struct call call = {.kernel = kernel,
                        .n = n,
                        .rows = &rows,
                        .arguments = arguments,
                        .argument_count = count + (offsets.address != NULL)};
    TRY(check_overlaps(&call));
    return call_dispatch(ctx, &call);
}
