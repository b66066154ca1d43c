/* A batch's arguments. Copying them would be much of its time, so they stay where the caller has them. */
#ifndef CUDAOPS_BATCH_H
#define CUDAOPS_BATCH_H

#include "call.h"
#include "prefetch.h"

struct site {
    uint8_t place, gpu;
};

/* Both are 0 for an empty argument. */
struct span {
    uintptr_t start, end;
};

/* A run is the span of successive tasks' arguments that follow each other in memory, as an allocator leaves
 * them. Runs are worth keeping only if they are few. */
static inline size_t most_runs(size_t tasks)
{
    return tasks / 16 + 2;
}

/* What is known of one parameter's arguments in all the tasks. */
struct column {
    int twin; /* an output array that this input is in every task, or NONE */
    /* Scalars or results that are evenly spaced, in one kind of memory. Otherwise its count is 0. */
    struct argument series;
    const struct site *sites; /* for each task, unless they are a series */
    struct span *runs;        /* a list of most_runs is cut short */
    size_t run_count;

    uintptr_t start, end; /* of all the arguments together */
    uintptr_t start_bits; /* their starts, or-ed */
    bool apart;           /* it is known that none overlaps another */
    bool suspect;         /* they must be compared one by one */
};

/* One column of the caller's arguments, as a value that a loop can keep in registers. */
struct stripe {
    cudaops_parameter parameter;
    const cudaops_arg *args;
    size_t step;
    const size_t *lengths; /* NULL unless they are arrays */
};

static inline struct stripe stripe_of(const struct call *call, size_t p)
{
    const cudaops_parameter *parameter = &call->kernel->parameters[p];
    return (struct stripe){*parameter, call->rows->args + p, (size_t)call->kernel->parameter_count,
                           parameter->role == CUDAOPS_ROLE_ARRAY ? call->rows->lengths : nullptr};
}

/* Without its place. */
static inline struct argument stripe_argument(const struct stripe *stripe, size_t task)
{
    return argument_from(&stripe->parameter, &stripe->args[task * stripe->step],
                         stripe->lengths ? stripe->lengths[task] : 1);
}

static inline struct span stripe_span(const struct stripe *stripe, size_t task)
{
    const struct argument argument = stripe_argument(stripe, task);
    if (__builtin_expect(!argument.count, 0))
        return (struct span){0, 0};
    if (__builtin_expect(!stripe->args[task * stripe->step].strided, 1))
        return (struct span){(uintptr_t)argument.address,
                             (uintptr_t)argument.address + argument.count * stripe->parameter.size};
    return (struct span){(uintptr_t)argument_start(&argument),
                         (uintptr_t)argument_start(&argument) + argument_span(&argument)};
}

static inline struct argument task_argument(const struct call *call, size_t task, size_t p)
{
    const struct stripe stripe = stripe_of(call, p);
    const struct column *column = &call->rows->columns[p];
    struct argument argument = stripe_argument(&stripe, task);
    argument.place = column->series.count ? column->series.place : column->sites[task].place;
    argument.gpu = column->series.count ? column->series.gpu : column->sites[task].gpu;
    return argument;
}

/* Of any call. A batch's are numbered task after task. */
static inline struct argument argument_of(const struct call *call, size_t a)
{
    size_t count = (size_t)call->kernel->parameter_count;
    return call->rows && !call->arguments ? task_argument(call, a / count, a % count) : call->arguments[a];
}

/* batch_check.c: fills in the rest of the call's rows, and its places and n. */
cudaops_status check_batch(struct call *call, struct rows *rows);

/* batch_overlap.c */
cudaops_status check_batch_overlaps(const struct call *call);
/* Whether some output spans any of these bytes. */
bool batch_writes_over(const struct call *call, const void *start, size_t bytes);

/* batch_sweep.c: whether the suspect columns' runs are few, and no output's meets another. */
bool runs_clear_suspects(const struct call *call);
/* Compares the arguments of the suspect columns, of which there are `most`, exactly. */
cudaops_status sweep_suspects(const struct call *call, size_t most);

#endif
