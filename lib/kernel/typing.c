/* C's typing rules: every implicit conversion becomes a node. */
#include "kernel/compiler.h"

#include <search.h>
#include <stdlib.h>

/* ---- Nodes. Each is made once, however often the text spells it. ---- */

struct known_node {
    uint64_t key[6];
    int number;
};

static int compare_nodes(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct known_node, number));
}

static int intern(struct compiler *c, struct node node)
{
    cudaops_kernel *kernel = c->kernel;
    const int *operands = node.operands;
    struct known_node wanted = {{node.operation, node.type, (uint64_t)operands[0], (uint64_t)operands[1],
                                 (uint64_t)operands[2], node.value},
                                kernel->node_count};
    struct known_node **found = tfind(&wanted, &c->known_nodes, compare_nodes);
    if (found)
        return (*found)->number;

    if (kernel->node_count == MAX_NODES)
        reject(c, c->token, "more operations than the limit of %d; split the kernel", MAX_NODES);
    if (kernel->node_count == c->node_capacity) {
        c->node_capacity = 2 * c->node_capacity + 16;
        kernel->nodes = require_memory(c, reallocarray(kernel->nodes, (size_t)c->node_capacity, sizeof node));
    }
    struct known_node *known = require_memory(c, malloc(sizeof *known));
    *known = wanted;
    if (!tsearch(known, &c->known_nodes, compare_nodes)) {
        free(known);
        reject_for_memory(c);
    }
    kernel->inexact |= node.operation >= OP_FIRST_INEXACT;
    kernel->nodes[kernel->node_count] = node;
    return kernel->node_count++;
}

int make_leaf(struct compiler *c, enum operation operation, enum type type, uint64_t value)
{
    bool uniform = operation == OP_constant ||
                   (operation == OP_parameter && c->kernel->parameters[value].role == CUDAOPS_ROLE_SCALAR);
    return intern(c, (struct node){operation, type, {NONE, NONE, NONE}, uniform, value});
}

int make_node(struct compiler *c, enum operation operation, enum type type, int a, int b, int third)
{
    struct node node = {operation, type, {a, b, third}, true, 0};
    for (int k = 0; k < 3; k++)
        node.uniform &= node.operands[k] == NONE || c->kernel->nodes[node.operands[k]].uniform;
    return intern(c, node);
}

enum type type_of(const struct compiler *c, int node)
{
    return c->kernel->nodes[node].type;
}

/* ---- Faults ---- */

static bool can_fault(enum operation operation, enum type from, enum type to)
{
    if (type_is_float(to) || to == TYPE_b8)
        return false;
    if (operation <= OP_to_f64)
        return type_is_float(from) || (type_is_signed(to) && type_limit(from) > type_limit(to));
    if (operation == OP_divide || operation == OP_remainder || operation == OP_shift_left ||
        operation == OP_shift_right)
        return true;
    return type_is_signed(to) && operation <= OP_abs;
}

/* Where the guard is false the operands become 0 and 1, on which nothing faults. */
static int make_guarded(struct compiler *c, enum operation operation, enum type type, int a, int b)
{
    enum type from = type_of(c, a);
    if (c->guard != NONE && can_fault(operation, from, type)) {
        a = make_node(c, OP_select, from, c->guard, a, make_leaf(c, OP_constant, from, 0));
        if (b != NONE)
            b = make_node(c, OP_select, from, c->guard, b, make_leaf(c, OP_constant, from, 1));
    }
    return make_node(c, operation, type, a, b, NONE);
}

/* ---- Conversions and operators ---- */

enum type promoted(enum type type)
{
    return type < TYPE_i32 ? TYPE_i32 : type;
}

/* enum type is in the order of C's usual arithmetic conversions. */
enum type common_type(enum type a, enum type b)
{
    return promoted(a > b ? a : b);
}

int make_conversion(struct compiler *c, int node, enum type type)
{
    enum type from = type_of(c, node);
    if (from == type)
        return node;
    if (from < TYPE_i32)
        return make_conversion(c, make_node(c, OP_to_i32, TYPE_i32, node, NONE, NONE), type);
    return make_guarded(c, (enum operation)(OP_to_b8 + (type - TYPE_b8)), type, node, NONE);
}

static void require_integer(struct compiler *c, struct token at, enum type type)
{
    if (type_is_float(type))
        reject(c, at, "expected integers around '%.*s', but found a %s%s", SHOWN(at), type_info[type].c_name,
               *at.start == '%'   ? "; use fmod(x, y)"
               : *at.start == '^' ? "; for a power, use pow(x, y)"
                                  : "");
}

int make_unary(struct compiler *c, struct token at, enum operation operation, int a)
{
    enum type type = promoted(type_of(c, a));
    if (operation == OP_bit_not)
        require_integer(c, at, type);
    return make_guarded(c, operation, type, make_conversion(c, a, type), NONE);
}

int make_binary(struct compiler *c, struct token at, enum operation operation, int a, int b)
{
    enum type type = common_type(type_of(c, a), type_of(c, b));
    if (operation == OP_remainder || (operation >= OP_shift_left && operation <= OP_bit_xor))
        require_integer(c, at, type);
    if (operation == OP_shift_left || operation == OP_shift_right) {
        /* A count that does not fit an int is a bad one, and must not wrap to a good one. */
        type = promoted(type_of(c, a));
        b = make_conversion(c, b, TYPE_i32);
    }
    a = make_conversion(c, a, type);
    b = make_conversion(c, b, type);
    return make_guarded(c, operation, operation >= OP_less ? TYPE_b8 : type, a, b);
}

int make_select(struct compiler *c, int condition, int a, int b)
{
    enum type type = common_type(type_of(c, a), type_of(c, b));
    a = make_conversion(c, a, type);
    b = make_conversion(c, b, type);
    return make_node(c, OP_select, type, condition, a, b);
}

/* ---- Functions ---- */

/* OP_COUNT if there is none. */
static enum operation function_named(struct token name)
{
    if (token_is(name, "fabs"))
        return OP_abs;
    if (token_is(name, "nearbyint"))
        return OP_rint;
    int operation = OP_sqrt;
    while (operation < OP_COUNT && !token_is(name, operation_info[operation].name))
        operation++;
    return (enum operation)operation;
}

static void require_arguments(struct compiler *c, struct token name, int count, int expected)
{
    if (count != expected)
        reject(c, name, "expected %d argument%s for '%.*s', but found %d", expected, expected == 1 ? "" : "s",
               SHOWN(name), count);
}

int make_call(struct compiler *c, struct token name, int count, const int arguments[])
{
    if (token_is(name, "abs") || token_is(name, "labs") || token_is(name, "llabs")) {
        require_arguments(c, name, count, 1);
        return make_unary(c, name, OP_abs, arguments[0]);
    }

    /* As in <tgmath.h>: sin is float only if every argument is, and sinf always is. */
    enum type type = TYPE_f32;
    enum operation operation = function_named(name);
    if (operation != OP_COUNT) {
        for (int k = 0; k < count && k < 3; k++)
            type = type_of(c, arguments[k]) == TYPE_f32 ? type : TYPE_f64;
    } else if (name.start[name.length - 1] == 'f') {
        operation = function_named((struct token){name.kind, name.start, name.length - 1});
    }
    if (operation == OP_COUNT)
        reject(c, name, "unknown function '%.*s'; expected one that cudaops-kernel(7) lists", SHOWN(name));
    require_arguments(c, name, count, operation_info[operation].operands);

    int operands[3] = {NONE, NONE, NONE};
    for (int k = 0; k < count; k++)
        operands[k] = make_conversion(c, arguments[k], type);
    bool predicate = operation >= OP_isnan && operation <= OP_signbit;
    return make_node(c, operation, predicate ? TYPE_b8 : type, operands[0], operands[1], operands[2]);
}
