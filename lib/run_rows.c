/* The entry points for batches and segments. */
#include "batch.h"
#include "workspace.h"

#define MAX_ARGUMENTS ((size_t)1 << (sizeof(size_t) > 4 ? 31 : 24))

/* The caller's two lists are read as the call runs, so they are copied if it would write over them. */
static cudaops_status keep_lists(const struct call *call, struct rows *rows)
{
    size_t args_bytes = call->argument_count * sizeof *rows->args,
           lengths_bytes = rows->count * sizeof *rows->lengths;
    if (!batch_writes_over(call, rows->args, args_bytes) &&
        !batch_writes_over(call, rows->lengths, lengths_bytes))
        return CUDAOPS_OK;
    char *copies = workspace_get(WORKSPACE_LISTS, args_bytes + lengths_bytes);
    if (!copies)
        return fail_host_memory();
    rows->args = memcpy(copies, rows->args, args_bytes);
    rows->lengths = memcpy(copies + args_bytes, rows->lengths, lengths_bytes);
    return CUDAOPS_OK;
}

cudaops_status cudaops_run_batch(cudaops_context *ctx, const cudaops_kernel *kernel, size_t tasks,
                                 const size_t n[], size_t count, const cudaops_arg args[])
{
    TRY(check_counts(kernel, 0, count));
    if (tasks > MAX_ARGUMENTS / count)
        return fail(INVALID,
                    "tasks is %zu, which makes more arguments than the limit of %zu; split the batch", tasks,
                    MAX_ARGUMENTS);
    TRY(context_resolve(&ctx));
    if (tasks == 0)
        return CUDAOPS_OK;
    if (!n || !args)
        return fail_null(n ? "args" : "n");
    struct column columns[count];
    struct rows rows = {.count = tasks, .lengths = n, .args = args, .columns = columns};
    struct call call = {.kernel = kernel, .rows = &rows, .argument_count = tasks * count};
    TRY(check_batch(&call, &rows));
    TRY(keep_lists(&call, &rows));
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
                        .argument_count = count + (offsets.address != nullptr)};
    TRY(check_overlaps(&call));
    return call_dispatch(ctx, &call);
}
