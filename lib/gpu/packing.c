/* What rows need of a pinned stage, and putting it there: a batch's tables, and whatever is in malloc memory.
 */
#include "gpu/packing.h"

#include "gpu/staging.h"

enum { ALIGNMENT = 16 };

/* A stage being filled; or, in the same order, emptied. */
struct packer {
    char *next;
    bool emptying;
};

static size_t padded(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The operand whose element 0 is the argument's element `first`, of which `count` are needed. */
[[gnu::always_inline]] static inline struct operand pack(struct packer *packer,
                                                         const cudaops_parameter *parameter,
                                                         const struct argument *argument, size_t first,
                                                         size_t count)
{
    if (!is_staged(parameter, argument)) {
        struct operand operand = operand_of(parameter, argument, 0);
        operand.address += parameter->role == CUDAOPS_ROLE_SCALAR ? 0 : first * (size_t)argument->stride;
        return operand;
    }
    char *copy = packer->next;
    packer->next += padded(count * argument->size);
    if (!packer->emptying && parameter->read)
        elements_gather(copy, argument, first, count);
    if (packer->emptying && parameter->written)
        elements_scatter(argument, first, count, copy);
    return (struct operand){(uintptr_t)copy, argument->size};
}

/* Whether each task needs an entry of its own for a parameter. */
static bool is_tabled(const struct layout *layout, const struct call *call, size_t p)
{
    const struct column *column = &call->rows->columns[p];
    if (column->series.count)
        return call->kernel->parameters[p].role == CUDAOPS_ROLE_SCALAR && column->series.stride;
    return column->twin == NONE || layout->staging;
}

static void fill_table(struct packer *packer, const struct layout *layout, const struct call *call, size_t p,
                       const struct part *part, struct operand table[])
{
    const struct stripe stripe = stripe_of(call, p);
    const size_t first = part->first, last = part->last;
    if (stripe.lengths && !layout->staging) { /* the usual case, with nothing to decide */
        for (size_t task = first; task < last; task++) {
            const struct argument argument = stripe_argument(&stripe, task);
            fetch_ahead(&table[task - first], 0);
            table[task - first] = (struct operand){(uintptr_t)argument.address, argument.stride};
        }
        return;
    }
    for (size_t task = first; task < last; task++) {
        const struct argument argument = task_argument(call, task, p);
        table[task - first] = pack(packer, &stripe.parameter, &argument, 0, argument.count);
        if (stripe.parameter.role == CUDAOPS_ROLE_RESULT) /* the kernel stores the task's entry of it */
            table[task - first].stride = 0;
    }
}

static void pack_tasks(struct packer *packer, const struct layout *layout, const struct call *call,
                       const struct part *part, struct ragged_work *work)
{
    struct operand *operands = work->operands;
    const size_t tasks = part->last - part->first, count = (size_t)call->kernel->parameter_count;
    const struct column *columns = call->rows->columns;
    uint64_t *offsets = (uint64_t *)packer->next, total = 0;
    const size_t *lengths = call->rows->lengths + part->first;
    for (size_t task = 0; task < tasks; task++) {
        fetch_ahead(&offsets[task], 0);
        offsets[task] = total;
        total += lengths[task];
    }
    offsets[tasks] = work->elements = total;
    work->rows = (struct boundaries){tasks, 0, (const char *)offsets, sizeof *offsets, TYPE_u64};

    packer->next += padded((tasks + 1) * sizeof *offsets);
    for (size_t p = 0; p < count; p++)
        if (is_tabled(layout, call, p)) {
            operands[p] = (struct operand){(uintptr_t)packer->next, STRIDE_OF_TABLE};
            packer->next += tasks * sizeof(struct operand);
        }
    work->table_bytes = (size_t)(packer->next - (char *)offsets);

    for (size_t p = 0; p < count; p++)
        if (is_tabled(layout, call, p))
            fill_table(packer, layout, call, p, part, (struct operand *)(uintptr_t)operands[p].address);
        else if (columns[p].twin != NONE)
            operands[p] = operands[columns[p].twin];
        else
            operands[p] = pack(packer, &call->kernel->parameters[p], &columns[p].series, part->first, tasks);
}

static void pack_segments(struct packer *packer, const struct layout *layout, const struct call *call,
                          const struct part *part, struct ragged_work *work)
{
    struct operand *operands = work->operands;
    const cudaops_kernel *kernel = call->kernel;
    struct boundaries all = segment_boundaries(call, 0);
    size_t rows = part->last - part->first;
    /* Unless an array is staged, the offsets may be where the host cannot read them. */
    bool known = !all.offsets || layout->line.offsets;
    size_t start = known ? (size_t)row_start(&all, part->first) : 0,
           elements = known ? (size_t)row_start(&all, part->last) - start : call->n;

    work->rows = all;
    work->rows.rows = rows;
    work->limit = call->n;
    work->elements = elements;
    if (all.offsets) {
        struct operand offsets = pack(packer, &call->rows->offsets, &call->arguments[kernel->parameter_count],
                                      part->first, rows + 1);
        work->rows.offsets = (const char *)(uintptr_t)offsets.address;
        work->rows.stride = offsets.stride;
    }
    for (int p = 0; p < kernel->parameter_count; p++) {
        bool array = kernel->parameters[p].role == CUDAOPS_ROLE_ARRAY;
        operands[p] = pack(packer, &kernel->parameters[p], &call->arguments[p], array ? start : part->first,
                           array ? elements : rows);
        if (array && all.offsets) /* which count from the array's own start */
            operands[p].address -= start * (size_t)operands[p].stride;
    }
}

/* Each argument's padding, and the last offset. */
static size_t slack(const struct call *call)
{
    return ((size_t)call->kernel->parameter_count + 3) * ALIGNMENT;
}

static uint64_t staged_bytes(const struct call *call, size_t task)
{
    uint64_t bytes = 0;
    for (size_t p = 0; p < (size_t)call->kernel->parameter_count; p++) {
        const struct argument argument = task_argument(call, task, p);
        bytes +=
            is_staged(&call->kernel->parameters[p], &argument) ? padded(argument.count * argument.size) : 0;
    }
    return bytes;
}

static cudaops_status measure_batch(struct layout *layout, const struct call *call)
{
    uint64_t weight = sizeof(uint64_t);
    for (size_t p = 0; p < (size_t)call->kernel->parameter_count; p++)
        weight += is_tabled(layout, call, p) ? sizeof(struct operand) : 0;
    layout->unit = 1;
    layout->line = (struct boundaries){.rows = call->rows->count, .weight = weight};
    return layout->staging ? batch_line(call, weight, staged_bytes, &layout->line) : CUDAOPS_OK;
}

/* The bytes that segments stage for each element, or else for each row. */
static uint64_t segment_bytes(const struct call *call, bool of_elements)
{
    uint64_t bytes = 0;
    for (size_t a = 0; a < call->argument_count; a++) {
        const cudaops_parameter *parameter = parameter_of(call, a);
        if (is_staged(parameter, &call->arguments[a]) &&
            of_elements == (parameter->role == CUDAOPS_ROLE_ARRAY && parameter != &call->rows->offsets))
            bytes += parameter->size;
    }
    return bytes;
}

static void measure_segments(struct layout *layout, const struct call *call)
{
    uint64_t element_bytes = segment_bytes(call, true), row_bytes = segment_bytes(call, false);
    layout->unit = element_bytes ? element_bytes : row_bytes;
    layout->line = element_bytes ? segment_boundaries(call, row_bytes / element_bytes + 1)
                                 : (struct boundaries){.rows = call->rows->count, .weight = 1};
}

bool stages_elements(const struct call *call)
{
    return segment_bytes(call, true) > 0;
}

cudaops_status layout_measure(struct layout *layout, const struct call *call)
{
    *layout = (struct layout){.staging = !call_can_queue(call)};
    if (call->rows->lengths)
        TRY(measure_batch(layout, call));
    else
        measure_segments(layout, call);
    layout->round = layout->unit ? (STAGE_BYTES - slack(call)) / 2 / layout->unit : layout->line.rows;
    return CUDAOPS_OK;
}

size_t layout_bytes(const struct layout *layout, const struct call *call, const struct part *part)
{
    return (size_t)(layout->unit *
                    (row_position(&layout->line, part->last) - row_position(&layout->line, part->first))) +
           slack(call);
}

void layout_pack(const struct layout *layout, const struct call *call, const struct part *part, char *stage,
                 bool emptying, struct ragged_work *work)
{
    (call->rows->lengths ? pack_tasks : pack_segments)(&(struct packer){stage, emptying}, layout, call, part,
                                                       work);
}
