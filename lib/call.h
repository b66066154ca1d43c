/* A checked call, on its way to a back end. */
#ifndef CUDAOPS_CALL_H
#define CUDAOPS_CALL_H

#include "context.h"
#include "kernel/kernel.h"

/* The sums' headroom is sized for this. */
#define MAX_ELEMENTS ((uint64_t)1 << 40)

/* Where an argument lives. An empty one lives nowhere. */
enum place {
    PLACE_NOWHERE = 0,
    PLACE_MALLOC = 1,
    PLACE_PINNED = 2,
    PLACE_MANAGED = 4,
    PLACE_DEVICE = 8,
    PLACES_OF_CUDA = PLACE_PINNED | PLACE_MANAGED | PLACE_DEVICE
};

/* `count` elements of `size` bytes, `stride` bytes apart. */
struct argument {
    char *address;
    ptrdiff_t stride;
    size_t count;
    uint16_t size;
    uint8_t place;
    int gpu;
};

/* What makes a call one of segments, or a batch. */
struct rows {
    size_t count;
    const size_t *lengths;     /* a batch's; NULL for segments */
    const cudaops_arg *args;   /* likewise */
    struct column *columns;    /* likewise; see batch.h */
    size_t longest;            /* of those lengths */
    cudaops_parameter offsets; /* their type is CUDAOPS_TYPE_UNCHECKED if there are none */
};

struct call {
    const cudaops_kernel *kernel;
    size_t n;                /* for a batch, of all its tasks together */
    const struct rows *rows; /* NULL for a flat call */
    /* One for each parameter. Segments add their offsets. A batch has none here unless it is mirrored. */
    struct argument *arguments;
    size_t argument_count;
    unsigned places[3]; /* of the arguments, by cudaops_role */
    uint64_t gpus;      /* a bit for each GPU whose device memory some argument is in */
    bool is_row;        /* a flat call that is one task or segment of another */
    unsigned *faults;   /* a call that blocks adds its enum fault here */
};

static inline const cudaops_parameter *parameter_of(const struct call *call, size_t argument)
{
    size_t count = (size_t)call->kernel->parameter_count;
    return !call->rows || argument < count ? &call->kernel->parameters[argument]
           : call->rows->lengths           ? &call->kernel->parameters[argument % count]
                                           : &call->rows->offsets;
}

static inline char *element_at(const struct argument *argument, size_t index)
{
    return argument->address + (ptrdiff_t)index * argument->stride;
}

/* The first byte that a non-empty argument covers, and how many lie from there to its last. */
static inline char *argument_start(const struct argument *argument)
{
    return argument->stride < 0 ? element_at(argument, argument->count - 1) : argument->address;
}

static inline size_t argument_span(const struct argument *argument)
{
    return (argument->count - 1) * (size_t)magnitude_of(argument->stride) + argument->size;
}

static inline bool spans_overlap(const struct argument *a, const struct argument *b)
{
    return a->count && b->count &&
           (uintptr_t)argument_start(a) < (uintptr_t)argument_start(b) + argument_span(b) &&
           (uintptr_t)argument_start(b) < (uintptr_t)argument_start(a) + argument_span(a);
}

static inline unsigned all_places(const struct call *call)
{
    return call->places[0] | call->places[1] | call->places[2];
}

/* The enum fault that are none of this call's: a row may be empty. */
static inline unsigned tolerated_faults(const struct call *call)
{
    return call->rows || call->is_row ? FAULT_EMPTY : 0;
}

/* Whether the call may return before it is done, on a stream. */
static inline bool call_can_queue(const struct call *call)
{
    return !((call->places[CUDAOPS_ROLE_ARRAY] | call->places[CUDAOPS_ROLE_RESULT]) & PLACE_MALLOC);
}

/* check.c */
cudaops_status check_counts(const cudaops_kernel *kernel, size_t n, size_t count);
cudaops_status check_unusual_argument(const cudaops_parameter *parameter, const cudaops_arg *arg,
                                      const struct argument *argument);
cudaops_status check_overlaps(const struct call *call);

/* Refuses the two if they overlap, one is written, and they are not one task's input and its output in place.
 */
cudaops_status check_pair(const struct call *call, size_t a, size_t b);

/* Whether it is valid at a glance. */
static inline bool is_usual(const cudaops_parameter *parameter, const cudaops_arg *arg)
{
    return (arg->type == parameter->type || !arg->type) && arg->address && !arg->strided &&
           !((uintptr_t)arg->address & (parameter->size - 1) & 7);
}

/* With a branch, gcc stores this field by field; otherwise it stalls 6 ns on a copy from the stack. */
static inline struct argument argument_from(const cudaops_parameter *parameter, const cudaops_arg *arg,
                                            size_t count)
{
    struct argument argument = {
        (char *)arg->address, (ptrdiff_t)parameter->size, count, (uint16_t)parameter->size, PLACE_NOWHERE, 0};
    if (arg->strided && count > 1)
        argument.stride = arg->stride;
    return argument;
}

/* Fills `out` for an argument of `count` elements. */
static inline cudaops_status check_argument(const cudaops_parameter *parameter, const cudaops_arg *arg,
                                            size_t count, struct argument *out)
{
    *out = argument_from(parameter, arg, count);
    return __builtin_expect(is_usual(parameter, arg), 1) ? CUDAOPS_OK
                                                         : check_unusual_argument(parameter, arg, out);
}

/* overlap.c */
bool arguments_overlap(const struct argument *a, const struct argument *b);

/* elements.c: between adjacent elements and an argument's, from `first` on. */
void elements_gather(void *to, const struct argument *from, size_t first, size_t count);
void elements_scatter(const struct argument *to, size_t first, size_t count, const void *from);

/* A scatter for outputs too large for the cache, which are then not read before they are written. Other
 * threads see them after elements_flush. */
void elements_stream(const struct argument *to, size_t first, size_t count, const void *from);
void elements_flush(void);
/* Whether an output is worth streaming. */
enum { CACHE_BYTES = 32 << 20 };
bool elements_outgrow_cache(const cudaops_kernel *kernel, const struct argument arguments[], int output);

/* mirror.c: runs the call with host copies of those arguments that are in device memory and have one of the
 * roles: a set of 1 << cudaops_role, and MIRROR_OFFSETS. */
enum { MIRROR_OFFSETS = 1 << 3 };
cudaops_status run_mirrored(cudaops_context *ctx, const struct call *call, unsigned roles, run_call *run);

/* route.c */
cudaops_status call_dispatch(cudaops_context *ctx, struct call *call);

#endif
