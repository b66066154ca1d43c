/* C's expressions, by precedence climbing. */
#include "kernel/compiler.h"

enum { LOGICAL_OR = 1, LOGICAL_AND };

static const struct binary_operator {
    const char *symbol, *compound;
    int precedence;
    enum operation operation;
    bool swapped;
} binary_operators[] = {
    {"||", nullptr, LOGICAL_OR, OP_bit_or, false},
    {"&&", nullptr, LOGICAL_AND, OP_bit_and, false},
    {"|", "|=", 3, OP_bit_or, false},
    {"^", "^=", 4, OP_bit_xor, false},
    {"&", "&=", 5, OP_bit_and, false},
    {"==", nullptr, 6, OP_equal, false},
    {"!=", nullptr, 6, OP_not_equal, false},
    {"<", nullptr, 7, OP_less, false},
    {">", nullptr, 7, OP_less, true},
    {"<=", nullptr, 7, OP_less_equal, false},
    {">=", nullptr, 7, OP_less_equal, true},
    {"<<", "<<=", 8, OP_shift_left, false},
    {">>", ">>=", 8, OP_shift_right, false},
    {"+", "+=", 9, OP_add, false},
    {"-", "-=", 9, OP_subtract, false},
    {"*", "*=", 10, OP_multiply, false},
    {"/", "/=", 10, OP_divide, false},
    {"%", "%=", 10, OP_remainder, false},
    {nullptr, nullptr, 0, OP_COUNT, false},
};

enum operation compound_operation(struct token token)
{
    const struct binary_operator *row = binary_operators;
    while (row->symbol && !(row->compound && token_is(token, row->compound)))
        row++;
    return row->operation;
}

static void nest(struct compiler *c)
{
    if (++c->nesting > MAX_NESTING)
        reject(c, c->token, "nesting deeper than the limit of %d; use a local variable", MAX_NESTING);
}

static int make_not(struct compiler *c, int truth)
{
    return make_node(c, OP_bit_not, TYPE_b8, truth, NONE, NONE);
}

static int make_both(struct compiler *c, int guard, int truth)
{
    return guard == NONE ? truth : make_node(c, OP_bit_and, TYPE_b8, guard, truth, NONE);
}

int variable_read(struct compiler *c, struct variable *variable, struct token at)
{
    if (variable->parameter != NONE) {
        cudaops_parameter *parameter = &c->kernel->parameters[variable->parameter];
        if (parameter->role == CUDAOPS_ROLE_RESULT)
            reject(c, at,
                   "'%.*s' is a result, which cannot be read; for an array, expected '%.*s[]' among the "
                   "parameters",
                   SHOWN(at), SHOWN(at));
        if (variable->node == NONE) {
            variable->node = make_leaf(c, OP_parameter, variable->type, (uint64_t)variable->parameter);
            parameter->read = true;
        }
    }
    if (variable->node == NONE)
        reject(c, at, "'%.*s' has no value yet; expected an assignment to it first", SHOWN(at));
    return variable->node;
}

static int parse_call(struct compiler *c, struct token name)
{
    if (is_reduction(name))
        reject(c, name,
               "expected '%.*s' alone on the right of 'result =', where that is declared as 'T *result'%s",
               SHOWN(name),
               token_is(name, "min") || token_is(name, "max") ? "; for two values, use fmin, fmax or ?:"
                                                              : "");
    int arguments[3], count = 0;
    if (!token_is(c->token, ")")) {
        do {
            int argument = parse_expression(c);
            if (count < 3)
                arguments[count] = argument;
            count++;
        } while (lexer_accept(c, ","));
    }
    lexer_expect(c, ")");
    return make_call(c, name, count, arguments);
}

static int parse_name(struct compiler *c)
{
    struct token name = lexer_advance(c);
    if (lexer_accept(c, "("))
        return parse_call(c, name);
    if (token_is(c->token, "="))
        reject(c, c->token,
               "an assignment is a statement, not an expression; expected ';' before it, or '=='");
    struct variable *variable = variable_find(c, name);
    int node = variable ? variable_read(c, variable, name) : literal_name(c, name);
    if (node == NONE)
        reject(c, name, "unknown name '%.*s'; expected a parameter, a local or i", SHOWN(name));
    if (token_is(c->token, "["))
        reject(c, c->token, "expected no subscript: an array's name alone is its element");
    return node;
}

static int parse_unary(struct compiler *c);

/* After a '(': a cast, or an expression in parentheses. */
static int parse_parenthesis(struct compiler *c)
{
    struct token first = c->token;
    bool constant;
    enum type type = parse_type(c, &constant);
    if (type == TYPE_accumulator)
        reject(c, first, "expected a cast to bool, an integer type, float or double");
    int node = type ? NONE : parse_expression(c);
    lexer_expect(c, ")");
    return type ? make_conversion(c, parse_unary(c), type) : node;
}

static int parse_prefixed(struct compiler *c)
{
    struct token at = c->token;
    if (lexer_accept(c, "("))
        return parse_parenthesis(c);
    if (lexer_accept(c, "-"))
        return make_unary(c, at, OP_negate, parse_unary(c));
    if (lexer_accept(c, "~"))
        return make_unary(c, at, OP_bit_not, parse_unary(c));
    if (lexer_accept(c, "!"))
        return make_not(c, make_conversion(c, parse_unary(c), TYPE_b8));
    if (lexer_accept(c, "+")) {
        int node = parse_unary(c);
        return make_conversion(c, node, promoted(type_of(c, node)));
    }
    if (at.kind == TOKEN_NUMBER)
        return literal_number(c, lexer_advance(c));
    if (at.kind != TOKEN_NAME)
        reject_expected(c, "an expression");
    return parse_name(c);
}

static int parse_unary(struct compiler *c)
{
    nest(c);
    int node = parse_prefixed(c);
    c->nesting--;
    return node;
}

static int parse_binary(struct compiler *c, int precedence)
{
    int left = parse_unary(c);
    for (;;) {
        const struct binary_operator *row = binary_operators;
        while (row->symbol && !token_is(c->token, row->symbol))
            row++;
        if (row->precedence < precedence)
            return left;
        struct token at = lexer_advance(c);
        if (row->precedence > LOGICAL_AND) {
            int right = parse_binary(c, row->precedence + 1);
            left =
                make_binary(c, at, row->operation, row->swapped ? right : left, row->swapped ? left : right);
            continue;
        }
        int outer = c->guard;
        left = make_conversion(c, left, TYPE_b8);
        c->guard = make_both(c, outer, row->precedence == LOGICAL_AND ? left : make_not(c, left));
        int right = make_conversion(c, parse_binary(c, row->precedence + 1), TYPE_b8);
        c->guard = outer;
        left = make_node(c, row->operation, TYPE_b8, left, right, NONE);
    }
}

int parse_expression(struct compiler *c)
{
    int condition = parse_binary(c, LOGICAL_OR);
    if (!lexer_accept(c, "?"))
        return condition;
    nest(c);
    int outer = c->guard;
    condition = make_conversion(c, condition, TYPE_b8);
    c->guard = make_both(c, outer, condition);
    int taken = parse_expression(c);
    lexer_expect(c, ":");
    c->guard = make_both(c, outer, make_not(c, condition));
    int other = parse_expression(c);
    c->guard = outer;
    c->nesting--;
    return make_select(c, condition, taken, other);
}
