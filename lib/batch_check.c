/* Checks, locates and measures a batch's arguments, each column in the quickest way that its pattern allows.
 */
#include "batch_scan.h"

#include "workspace.h"

enum { TASKS_A_REGION = 16, MOST_REGIONS = 1 << 14 };

/* Whether all but the address is the model's. */
static inline bool is_like(const cudaops_arg *arg, const cudaops_arg *model)
{
    return memcmp(&arg->type, &model->type, sizeof *arg - offsetof(cudaops_arg, type)) == 0;
}

/* An input that is a checked output needs no checks of its own. */
static bool find_twin(const struct call *call, size_t p)
{
    const cudaops_parameter *parameters = call->kernel->parameters;
    const size_t count = (size_t)call->kernel->parameter_count;
    const cudaops_arg *end = call->rows->args + call->rows->count * count;
    for (size_t twin = 0; twin < count; twin++) {
        if (!parameters[twin].written || parameters[twin].role != CUDAOPS_ROLE_ARRAY ||
            parameters[twin].type != parameters[p].type)
            continue;
        const cudaops_arg *task = call->rows->args;
        while (task < end && task[p].address == task[twin].address && is_like(&task[p], &task[twin]))
            task += count;
        if (task == end) {
            call->rows->columns[p] =
                (struct column){.twin = (int)twin, .sites = call->rows->columns[twin].sites};
            return true;
        }
    }
    return false;
}

/* False unless it is all in one kind of memory. */
static bool locate_series(struct atlas *atlas, struct call *call, size_t p, struct argument *series)
{
    for (size_t task = 0; task < series->count; task++) {
        const struct region *region;
        if (atlas_explore(atlas, call, task, p, &region) != CUDAOPS_OK ||
            (task && (region->place != series->place || region->gpu != series->gpu)))
            return false;
        series->place = region->place;
        series->gpu = region->gpu;
        uintptr_t start = (uintptr_t)element_at(series, task), end = start + series->size;
        if (!series->stride)
            break;
        if (start >= region->start && end <= region->end) { /* so are the next few */
            uint64_t more = (series->stride > 0 ? region->end - end : start - region->start) /
                            magnitude_of(series->stride);
            task += more < series->count ? (size_t)more : series->count;
        }
    }
    return true;
}

/* A series is checked as one strided argument. What is wrong with one is left for scan_column to name. */
static bool find_series(struct atlas *atlas, struct call *call, size_t p)
{
    const cudaops_parameter *parameter = &call->kernel->parameters[p];
    const size_t count = (size_t)call->kernel->parameter_count, tasks = call->rows->count;
    const cudaops_arg *arg = call->rows->args + p, first = *arg;
    uintptr_t address = (uintptr_t)first.address,
              step = tasks > 1 ? (uintptr_t)arg[count].address - address : 0;
    if (!is_usual(parameter, &first) || !arg[(tasks - 1) * count].address)
        return false;

    for (size_t task = 0; task < tasks; task++, arg += count, address += step)
        if ((uintptr_t)arg->address != address || !is_like(arg, &first))
            return false;
    struct argument series;
    if (check_argument(parameter, &(cudaops_arg){first.address, first.type, 1, (ptrdiff_t)step}, tasks,
                       &series) != CUDAOPS_OK ||
        !locate_series(atlas, call, p, &series))
        return false;
    uintptr_t start = (uintptr_t)argument_start(&series);
    struct column *column = &call->rows->columns[p];
    column->series = series;
    column->start_bits = step;
    column->runs[column->run_count++] = (struct span){start, start + argument_span(&series)};
    add_span(column, *column->runs);
    call->places[parameter->role] |= series.place;
    return true;
}

static cudaops_status count_elements(struct call *call, struct rows *rows)
{
    const size_t tasks = rows->count, *n = rows->lengths;
    uint64_t total = 0;
    size_t longest = 0;
    for (size_t task = 0; task < tasks; task++) {
        fetch_ahead(&n[task], 0);
        if ((uint64_t)n[task] > MAX_ELEMENTS || (total += n[task]) > MAX_ELEMENTS)
            return fail(INVALID, "n[%zu] is %zu, which takes the batch above the limit of 2^40 elements",
                        task, n[task]);
        longest = n[task] > longest ? n[task] : longest;
    }
    rows->longest = longest;
    call->n = total > SIZE_MAX ? SIZE_MAX : (size_t)total;
    return CUDAOPS_OK;
}

cudaops_status check_batch(struct call *call, struct rows *rows)
{
    TRY(count_elements(call, rows));
    const size_t tasks = call->rows->count, count = (size_t)call->kernel->parameter_count;
    const bool cuda = gpu_may_own_memory();
    struct atlas atlas = {.latest = {.end = cuda ? 0 : UINTPTR_MAX, .place = PLACE_MALLOC}};
    while (cuda && atlas.mask < 16 + tasks / TASKS_A_REGION && atlas.mask + 1 < MOST_REGIONS)
        atlas.mask = 2 * atlas.mask + 1;
    size_t atlas_bytes = (atlas.mask + 1) * sizeof *atlas.known;
    size_t column_bytes = most_runs(tasks) * sizeof(struct span) + tasks * sizeof(struct site);
    if (!(atlas.known = workspace_get(WORKSPACE_SITES, atlas_bytes + count * column_bytes)))
        return fail_host_memory();
    memset(atlas.known, 0, atlas_bytes);
    struct span *runs = (struct span *)(atlas.known + atlas.mask + 1);
    for (size_t p = 0; p < count; p++, runs += most_runs(tasks))
        rows->columns[p] = (struct column){.twin = NONE, .runs = runs, .start = UINTPTR_MAX, .apart = true};
    struct site *sites = (struct site *)runs;

    /* Twins need their outputs first; and the slowest pass hides most of the wait for memory. */
    enum { OUTPUTS, INPUTS, OTHERS };
    for (int turn = OUTPUTS; turn <= OTHERS; turn++)
        for (size_t p = 0; p < count; p++) {
            const cudaops_parameter *parameter = &call->kernel->parameters[p];
            if (turn == (parameter->role != CUDAOPS_ROLE_ARRAY ? OTHERS
                         : parameter->written                  ? OUTPUTS
                                                               : INPUTS) &&
                !(turn == INPUTS && find_twin(call, p)) && !(turn == OTHERS && find_series(&atlas, call, p)))
                TRY(scan_column(&atlas, call, p, sites + p * tasks));
        }
    return check_batch_overlaps(call);
}
