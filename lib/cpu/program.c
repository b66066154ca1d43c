/* Lays out a kernel's nodes as steps and slots. */
#include "cpu/program.h"

#include "error.h"

#include <limits.h>
#include <stdlib.h>

enum { WORKSPACE_BYTES = 256 << 10, LEAST_TILE = 32 };

struct layout {
    const cudaops_kernel *kernel;
    struct program *program;
    int *slot, *last_reader; /* by node */
    int *spare, spare_count; /* slots whose values are dead */
};

static bool is_array(const struct node *node)
{
    return node->operation == OP_parameter && !node->uniform;
}

/* Of a node whose operands are uniform or linear. No conversion here leads from i to an unsigned type. */
static bool is_linear(const struct node nodes[], const struct node *node)
{
    switch (node->operation) {
    case OP_index:
    case OP_to_i32:
    case OP_to_i64:
    case OP_add:
    case OP_subtract:
    case OP_negate:
        return true;
    case OP_multiply:
        return nodes[node->operands[0]].uniform || nodes[node->operands[1]].uniform;
    default:
        return false;
    }
}

static void find_last_readers(struct layout *layout)
{
    const cudaops_kernel *kernel = layout->kernel;
    for (int k = 0; k < kernel->node_count; k++) {
        layout->last_reader[k] = k;
        for (int j = 0; j < 3 && kernel->nodes[k].operands[j] != NONE; j++)
            layout->last_reader[kernel->nodes[k].operands[j]] = k;
    }
    for (int r = 0; r < kernel->reducer_count; r++)
        for (int j = 0; j < 2 && kernel->reducers[r].operands[j] != NONE; j++)
            layout->last_reader[kernel->reducers[r].operands[j]] = INT_MAX;
    for (int s = 0; s < kernel->store_count; s++)
        layout->last_reader[kernel->stores[s].node] = INT_MAX;
}

static void retire(struct layout *layout, int node, int reader)
{
    const struct node *value = &layout->kernel->nodes[node];
    if (layout->last_reader[node] == reader && !value->uniform && !is_array(value)) {
        layout->spare[layout->spare_count++] = layout->slot[node];
        layout->last_reader[node] = NONE;
    }
}

static void add_step(struct layout *layout, int number)
{
    struct program *program = layout->program;
    const struct node *nodes = layout->kernel->nodes, *node = &nodes[number];
    struct step *step = &program->steps[program->step_count++];
    step->node = node;
    program->indexed |= node->operation == OP_index;

    /* The slot is taken before the operands' are given up: a conversion cannot work in place. */
    if (node->operation == OP_parameter)
        step->out = (int)node->value;
    else
        step->out = layout->spare_count ? layout->spare[--layout->spare_count] : program->slots++;
    layout->slot[number] = step->out;

    if (node->operands[0] != NONE) {
        bool inexact = node->operation >= OP_FIRST_INEXACT;
        enum type type = node->operation == OP_select ? node->type : nodes[node->operands[0]].type;
        step->run = (*(inexact ? program->isa->inexact : program->isa->exact))[node->operation][type];
        for (int j = 0; j < 3; j++)
            step->operands[j] = layout->slot[node->operands[node->operands[j] == NONE ? 0 : j]];
        for (int j = 0; j < 3 && node->operands[j] != NONE; j++)
            retire(layout, node->operands[j], number);
        /* The check of a signed product may be made in floats. */
        program->uses_floats |= type_is_float(type) || type_is_float(node->type) ||
                                (node->operation == OP_multiply && type_is_signed(type));
        program->weight += node->uniform ? 0 : inexact ? 8 : 1;
    }
    retire(layout, number, number);
}

static void lay_out(struct layout *layout)
{
    const cudaops_kernel *kernel = layout->kernel;
    struct program *program = layout->program;
    program->isa = isa_best();
    program->slots = kernel->parameter_count;
    program->weight = (unsigned)(1 + kernel->array_count + 2 * kernel->reducer_count);
    find_last_readers(layout);
    for (int k = 0; k < kernel->node_count; k++)
        if (kernel->nodes[k].uniform)
            add_step(layout, k);
    program->uniform_steps = program->step_count;
    for (int k = 0; k < kernel->node_count; k++)
        if (is_array(&kernel->nodes[k]))
            layout->slot[k] = program->inputs[program->input_count++] = (int)kernel->nodes[k].value;
        else if (!kernel->nodes[k].uniform)
            add_step(layout, k);

    for (int k = 0; k < program->input_count; k++)
        program->input_bytes += kernel->parameters[program->inputs[k]].size;

    program->only_searches = kernel->reducer_count && !program->step_count && !kernel->store_count;
    for (int r = 0; r < kernel->reducer_count; r++) {
        const struct reducer *reducer = &kernel->reducers[r];
        program->only_searches &= reducer->kind > REDUCE_WORDS;
        program->uses_floats |= type_is_float(reducer->type) && reducer->kind <= REDUCE_WORDS;
        reducer_table *table = reducer->kind > REDUCE_WORDS   ? program->isa->extremes
                               : type_is_float(reducer->type) ? program->isa->float_sums
                                                              : program->isa->integer_sums;
        program->reducers[r] =
            (struct reducer_step){(*table)[reducer->kind][reducer->type],
                                  reducer->word,
                                  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): never NONE
                                  {layout->slot[reducer->operands[0]],
                                   reducer->operands[1] == NONE ? NONE : layout->slot[reducer->operands[1]]},
                                  {type_info[reducer->type].size,
                                   reducer->kind >= REDUCE_ARGMIN ? 1 : type_info[reducer->type].size}};
    }
    for (int s = 0; s < kernel->store_count; s++) {
        program->stored[s] = layout->slot[kernel->stores[s].node];
        if (kernel->store_count > 1 && is_array(&kernel->nodes[kernel->stores[s].node]))
            program->buffered[program->stored[s]] = true;
    }
    program->direct = kernel->store_count == 1 && !kernel->reducer_count &&
                      program->step_count > program->uniform_steps &&
                      program->steps[program->step_count - 1].node == &kernel->nodes[kernel->stores[0].node];
    program->linear = program->direct;
    for (int k = 0; k < kernel->node_count; k++)
        program->linear &= kernel->nodes[k].uniform || is_linear(kernel->nodes, &kernel->nodes[k]);
    for (program->tile = TILE; program->tile > LEAST_TILE &&
                               program->tile * sizeof(double) * (size_t)program->slots > WORKSPACE_BYTES;)
        program->tile /= 2;
}

static struct program *make_program(const cudaops_kernel *kernel)
{
    size_t nodes = (size_t)kernel->node_count;
    struct program *program = calloc(1, sizeof *program + nodes * sizeof *program->steps);
    int *tables = calloc(3 * nodes, sizeof *tables);
    if (program && tables) {
        lay_out(&(struct layout){kernel, program, tables, tables + nodes, tables + 2 * nodes, 0});
    } else {
        free(program);
        program = nullptr;
    }
    free(tables);
    return program;
}

cudaops_status program_make(const cudaops_kernel *kernel, const struct program **out)
{
    struct program *mine = make_program(kernel), *earlier = nullptr;
    if (!mine)
        return fail_host_memory();
    if (!atomic_compare_exchange_strong(&((cudaops_kernel *)kernel)->program, &earlier, mine))
        free(mine);
    *out = kernel->program;
    return CUDAOPS_OK;
}
