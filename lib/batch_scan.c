/* A column is followed run by run until it has too many, and then task by task. */
#include "batch_scan.h"

enum { PAGE_SHIFT = 12, MAPPING_SHIFT = 21 };

/* An allocator pads an array by less than this. */
enum { RUN_GAP = 512 };

cudaops_status atlas_explore(struct atlas *atlas, struct call *call, size_t task, size_t p,
                             const struct region **out)
{
    const struct stripe stripe = stripe_of(call, p);
    const struct argument argument = stripe_argument(&stripe, task);
    uintptr_t start = (uintptr_t)argument_start(&argument), end = start + argument_span(&argument);
    struct region *known = &atlas->known[start >> PAGE_SHIFT & atlas->mask];
    if (!region_holds(known, start, end)) {
        if (!region_holds(&atlas->latest, start, end))
            TRY(gpu_find_region(&argument, stripe.parameter.name, &atlas->latest));
        if (atlas->latest.place != PLACE_MALLOC)
            known = &atlas->known[start >> MAPPING_SHIFT & atlas->mask];
        *known = atlas->latest;
        call->gpus |= known->gpus;
    }
    *out = known;
    return CUDAOPS_OK;
}

static cudaops_status check_unusual_task(const struct call *call, size_t task, size_t p)
{
    const struct stripe stripe = stripe_of(call, p);
    const struct argument argument = stripe_argument(&stripe, task);
    return check_unusual_argument(&stripe.parameter, &stripe.args[task * stripe.step], &argument) ==
                   CUDAOPS_OK
               ? CUDAOPS_OK
               : fail(INVALID, "task %zu: %s", task, cudaops_last_error());
}

/* Fetches two lines, for the later columns too. */
static inline const cudaops_arg *read_ahead(const struct stripe *stripe, size_t task)
{
    const cudaops_arg *arg = &stripe->args[task * stripe->step];
    fetch_ahead(arg, 0);
    fetch_ahead(arg, 1);
    return arg;
}

/* A pass over one column. It stays in registers, since all that takes it is inlined. */
struct pass {
    struct stripe stripe;
    const struct region *known; /* the atlas's */
    size_t mask;
    struct site *sites;
    struct column column;
    unsigned places;
};

/* Sets `limit` to the end of the argument's region, unless it is empty. */
[[gnu::always_inline]] static inline cudaops_status
check_task(struct pass *pass, struct atlas *atlas, struct call *call, size_t p, size_t task, uintptr_t *limit)
{
    if (__builtin_expect(!is_usual(&pass->stripe.parameter, read_ahead(&pass->stripe, task)), 0))
        TRY(check_unusual_task(call, task, p));
    const struct span span = stripe_span(&pass->stripe, task);
    if (__builtin_expect(span.end <= span.start, 0)) {
        pass->sites[task] = (struct site){PLACE_NOWHERE, 0};
        return span.start ? fail(INVALID, "task %zu: %.40s leaves the address space", task,
                                 parameter_of(call, p)->name)
                          : CUDAOPS_OK;
    }
    const struct region *region = &pass->known[span.start >> MAPPING_SHIFT & pass->mask], *found;
    if (__builtin_expect(!region_holds(region, span.start, span.end), 0)) {
        TRY(atlas_explore(atlas, call, task, p, &found));
        region = found;
    }
    pass->sites[task] = (struct site){region->place, (uint8_t)region->gpu};
    pass->places |= region->place;
    add_span(&pass->column, span);
    *limit = region->end;
    return CUDAOPS_OK;
}

/* The run that a checked task begins takes in the next ones that are plainly valid and end by `limit`, and
 * so share its site. Returns the last of them. */
static inline size_t add_run(struct pass *pass, size_t task, size_t tasks, uintptr_t limit)
{
    const struct site site = pass->sites[task];
    struct span run = stripe_span(&pass->stripe, task);
    while (task + 1 < tasks && is_usual(&pass->stripe.parameter, read_ahead(&pass->stripe, task + 1))) {
        const struct span span = stripe_span(&pass->stripe, task + 1);
        if (span.start - run.end >= RUN_GAP || span.end <= span.start || span.end > limit)
            break;
        pass->sites[++task] = site;
        pass->column.start_bits |= span.start;
        run.end = span.end;
    }
    pass->column.end = run.end > pass->column.end ? run.end : pass->column.end;
    pass->column.runs[pass->column.run_count++] = run;
    return task;
}

cudaops_status scan_column(struct atlas *atlas, struct call *call, size_t p, struct site sites[])
{
    struct pass pass = {stripe_of(call, p), atlas->known, atlas->mask, sites, call->rows->columns[p], 0};
    const size_t tasks = call->rows->count;
    size_t task = 0;
    for (; task < tasks && pass.column.run_count < most_runs(tasks); task++) {
        uintptr_t limit = 0;
        TRY(check_task(&pass, atlas, call, p, task, &limit));
        if (pass.sites[task].place != PLACE_NOWHERE)
            task = add_run(&pass, task, tasks, limit);
    }
    for (uintptr_t limit; task < tasks; task++)
        TRY(check_task(&pass, atlas, call, p, task, &limit));
    pass.column.sites = sites;
    call->rows->columns[p] = pass.column;
    call->places[pass.stripe.parameter.role] |= pass.places;
    return CUDAOPS_OK;
}
