/* The reference back end: each built-in as a plain loop on one thread. It reads neither the kernel text nor
 * anything made from it. */
#include "call.h"
#include "float_mode.h"
#include "kernel/builtins.h"
#include "reference/exact.h"
#include "rows.h"

#include <stdckdint.h>
#include <stdlib.h>

/* One built-in's run. Floats are worked on as doubles and integers as int64_t: rounding a double sum or
 * product of two floats to a float gives what float arithmetic gives. */
struct job {
    const struct argument *arguments;
    size_t n;
    enum type type;
    const char *family;
    unsigned faults;
    struct exact *sums; /* three, all zero */
};

struct number {
    double real;
    int64_t integer;
};

static bool is(const struct job *job, const char *family)
{
    return strcmp(job->family, family) == 0;
}

static struct number get(const struct job *job, int argument, size_t i)
{
    const void *p = element_at(&job->arguments[argument], i);
    switch (job->type) {
    case TYPE_f32:
        return (struct number){.real = *(const float *)p};
    case TYPE_f64:
        return (struct number){.real = *(const double *)p};
    case TYPE_i32:
        return (struct number){.integer = *(const int32_t *)p};
    default:
        return (struct number){.integer = *(const int64_t *)p};
    }
}

static struct number narrow(struct job *job, struct number x)
{
    if (job->type == TYPE_f32)
        x.real = (float)x.real;
    if (job->type == TYPE_i32 && (x.integer < INT32_MIN || x.integer > INT32_MAX))
        job->faults |= FAULT_OVERFLOW;
    return x;
}

static void put(struct job *job, int argument, size_t i, struct number x)
{
    void *p = element_at(&job->arguments[argument], i);
    x = narrow(job, x);
    if (job->type == TYPE_f32)
        *(float *)p = (float)x.real;
    else if (job->type == TYPE_f64)
        *(double *)p = x.real;
    else if (job->type == TYPE_i32)
        *(int32_t *)p = (int32_t)x.integer;
    else
        *(int64_t *)p = x.integer;
}

static struct number combine(struct job *job, struct number a, char sign, struct number b)
{
    struct number r = {.real = sign == '+'   ? a.real + b.real
                               : sign == '-' ? a.real - b.real
                                             : a.real * b.real};
    if (sign == '+'   ? ckd_add(&r.integer, a.integer, b.integer)
        : sign == '-' ? ckd_sub(&r.integer, a.integer, b.integer)
                      : ckd_mul(&r.integer, a.integer, b.integer))
        job->faults |= FAULT_OVERFLOW;
    return r;
}

/* ---- Maps ---- */

static void elementwise(struct job *job)
{
    char sign = (char)(is(job, "add") ? '+' : is(job, "sub") ? '-' : '*');
    bool scalar = is(job, "scale");
    for (size_t i = 0; i < job->n; i++)
        put(job, 2, i, combine(job, get(job, 0, scalar ? 0 : i), sign, get(job, 1, i)));
}

static void axpy(struct job *job)
{
    for (size_t i = 0; i < job->n; i++)
        put(job, 2, i,
            combine(job, narrow(job, combine(job, get(job, 0, 0), '*', get(job, 1, i))), '+',
                    get(job, 2, i)));
}

static void fill(struct job *job)
{
    for (size_t i = 0; i < job->n; i++)
        put(job, 1, i, get(job, 0, 0));
}

/* As in C, i becomes a float for floats, but makes an int32_t step an int64_t. */
static void iota(struct job *job)
{
    bool single = job->type == TYPE_f32;
    for (size_t i = 0; i < job->n; i++) {
        struct number offset =
            combine(job, (struct number){single ? (float)i : (double)i, (int64_t)i}, '*', get(job, 1, 0));
        put(job, 2, i, combine(job, get(job, 0, 0), '+', single ? narrow(job, offset) : offset));
    }
}

static void sine(struct job *job)
{
    for (size_t i = 0; i < job->n; i++)
        put(job, 1, i, (struct number){.real = sin(get(job, 0, i).real)});
}

static void copy(struct job *job)
{
    for (size_t i = 0; i < job->n; i++)
        *element_at(&job->arguments[1], i) = *element_at(&job->arguments[0], i);
}

/* ---- Sums ---- */

static void add_terms(struct job *job, struct exact *sum)
{
    bool dot = is(job, "dot") || is(job, "accumulate_dot"), cubes = is(job, "sum_cubes");
    for (size_t i = 0; i < job->n; i++) {
        struct number x = get(job, 0, i), y = dot ? get(job, 1, i) : (struct number){1, 1};
        if (!type_is_float(job->type))
            exact_add_integers(sum, x.integer, cubes ? x.integer * x.integer : y.integer, 0);
        else if (cubes)
            exact_add_reals(sum, narrow(job, combine(job, narrow(job, combine(job, x, '*', x)), '*', x)).real,
                            1);
        else
            exact_add_reals(sum, x.real, y.real);
    }
}

static void sum(struct job *job)
{
    int out = is(job, "dot") ? 2 : 1;
    if (is(job, "round"))
        exact_add_accumulator(job->sums, (const cudaops_accumulator *)job->arguments[0].address);
    else
        add_terms(job, job->sums);
    if (type_is_float(job->type))
        put(job, out, 0, (struct number){.real = exact_to_real(job->sums, 1, job->type == TYPE_f32)});
    else if (!exact_to_integer(job->sums, (int64_t *)job->arguments[out].address))
        job->faults |= FAULT_RESULT;
}

static void accumulate(struct job *job)
{
    cudaops_accumulator *accumulator =
        (cudaops_accumulator *)job->arguments[is(job, "accumulate") ? 1 : 2].address;
    add_terms(job, job->sums);
    exact_add_accumulator(job->sums, accumulator);
    exact_to_accumulator(job->sums, accumulator);
}

/* ---- Extremes ---- */

static bool precedes(struct number a, struct number b)
{
    return a.integer < b.integer || a.real < b.real ||
           (a.real == b.real && signbit(a.real) && !signbit(b.real));
}

static size_t find(struct job *job, bool least)
{
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < job->n; i++) {
        struct number x = get(job, 0, i);
        if (isnan(x.real))
            return i;
        if (i == 0 || (least ? precedes(x, get(job, 0, best)) : precedes(get(job, 0, best), x)))
            best = i;
    }
    job->faults |= job->n ? 0 : FAULT_EMPTY;
    return best;
}

static struct number extreme_of(struct job *job, bool least)
{
    int64_t limit = job->type == TYPE_i32 ? INT32_MAX : INT64_MAX;
    size_t place = find(job, least);
    return job->n ? get(job, 0, place) : (struct number){NAN, least ? limit : -limit - 1};
}

static void extreme(struct job *job)
{
    put(job, 1, 0, extreme_of(job, is(job, "min")));
}

static void place(struct job *job)
{
    *(size_t *)job->arguments[1].address = find(job, is(job, "argmin"));
}

static void summarize(struct job *job)
{
    struct exact *total = &job->sums[0], *squares = &job->sums[1], *spare = &job->sums[2];
    add_terms(job, total);
    for (size_t i = 0; i < job->n; i++)
        exact_add_reals(squares, get(job, 0, i).real, get(job, 0, i).real);

    double fields[5];
    *spare = *total;
    fields[0] = exact_to_real(spare, 1, false);
    *spare = *total;
    fields[1] = job->n ? exact_to_real(spare, job->n, false) : NAN;
    memset(spare, 0, sizeof *spare);
    fields[2] = exact_variance(total, squares, job->n, spare);
    fields[3] = extreme_of(job, true).real;
    fields[4] = extreme_of(job, false).real;
    for (int k = 0; k < 5; k++)
        *(double *)job->arguments[1 + k].address = fields[k];
}

static const struct {
    const char *family;
    void (*run)(struct job *);
} loops[] = {
    {"add", elementwise},
    {"sub", elementwise},
    {"mul", elementwise},
    {"scale", elementwise},
    {"axpy", axpy},
    {"fill", fill},
    {"iota", iota},
    {"sin", sine},
    {"copy", copy},
    {"sum", sum},
    {"sum_cubes", sum},
    {"dot", sum},
    {"round", sum},
    {"accumulate", accumulate},
    {"accumulate_dot", accumulate},
    {"min", extreme},
    {"max", extreme},
    {"argmin", place},
    {"argmax", place},
    {"summarize", summarize},
};

static cudaops_status run(cudaops_context *, const struct call *call)
{
    const struct builtin *builtin = call->kernel->builtin;
    if (!builtin)
        return fail(UNSUPPORTED,
                    "the \"reference\" device has only the built-ins; run this kernel on \"cpu\"");
    struct job job = {call->arguments, call->n, builtin->type,
                      builtin->family, 0,       calloc(3, sizeof *job.sums)};
    if (!job.sums)
        return fail_host_memory();

    float_mode mode = float_mode_enter();
    for (size_t k = 0; k < sizeof loops / sizeof *loops; k++)
        if (is(&job, loops[k].family))
            loops[k].run(&job);
    float_mode_leave(mode);
    free(job.sums);
    *call->faults |= job.faults;
    return CUDAOPS_OK;
}

static cudaops_status run_rows(cudaops_context *ctx, const struct call *call)
{
    return rows_are_valid(call) ? rows_run_each(ctx, call, 0, call->rows->count, run, call->faults)
                                : CUDAOPS_OK;
}

const struct backend reference_backend = {"reference", run, run_rows};
