/* The body: declarations and assignments, in order. */
#include "kernel/compiler.h"

static void parse_declaration(struct compiler *c, enum type type, bool constant)
{
    if (type == TYPE_accumulator)
        reject(c, c->token, "an accumulator can only be a result; expected a local of a number's type");
    do {
        struct variable *variable = variable_declare(c, type, constant);
        if (lexer_accept(c, "="))
            variable->node = make_conversion(c, parse_expression(c), type);
    } while (lexer_accept(c, ","));
}

static void assign(struct compiler *c, struct variable *variable, int node)
{
    cudaops_kernel *kernel = c->kernel;
    variable->node = make_conversion(c, node, variable->type);
    if (variable->parameter == NONE)
        return;
    int k = 0;
    while (k < kernel->store_count && kernel->stores[k].parameter != variable->parameter)
        k++;
    kernel->store_count += k == kernel->store_count;
    kernel->stores[k] = (struct store){variable->parameter, variable->node};
    kernel->parameters[variable->parameter].written = true;
}

static struct variable *parse_target(struct compiler *c)
{
    struct token name = c->token;
    if (token_is(name, "if") || token_is(name, "for") || token_is(name, "while") || token_is(name, "{"))
        reject(c, name, "a body has no branches, loops or blocks; expected an assignment, with ?: to choose");
    if (name.kind != TOKEN_NAME)
        reject_expected(c, "an assignment or a declaration");
    struct variable *variable = variable_find(c, name);
    if (!variable && token_is(name, "i"))
        reject(c, name, "i is the index, which cannot be assigned; expected an array, a local or a result");
    if (!variable)
        reject(c, name, "unknown name '%.*s'; expected a parameter, a local or a type", SHOWN(name));
    if (variable->constant)
        reject(c, name, "'%.*s' is const; expected a name that can be assigned", SHOWN(name));
    if (variable->parameter != NONE && c->kernel->parameters[variable->parameter].role == CUDAOPS_ROLE_SCALAR)
        reject(c, name,
               "'%.*s' is a scalar, which cannot be assigned; expected an array, a local or a result",
               SHOWN(name));
    lexer_advance(c);
    if (token_is(c->token, "["))
        reject(c, c->token, "expected no subscript: an array's name alone is its element");
    return variable;
}

static bool is_step(struct token token)
{
    return token_is(token, "++") || token_is(token, "--");
}

static void parse_assignment(struct compiler *c)
{
    struct token symbol = c->token;
    bool prefixed = is_step(symbol), starred = token_is(symbol, "*");
    if (prefixed || starred)
        lexer_advance(c);
    struct token name = c->token;
    struct variable *variable = parse_target(c);

    if (variable->parameter != NONE &&
        c->kernel->parameters[variable->parameter].role == CUDAOPS_ROLE_RESULT) {
        if (c->kernel->parameters[variable->parameter].written)
            reject(c, name, "'%.*s' is assigned already; expected one reduction a result", SHOWN(name));
        if (prefixed || !lexer_accept(c, "="))
            reject_expected(c, "'=' and a reduction such as sum(x)");
        parse_reduction(c, variable);
        if (c->token.kind == TOKEN_SYMBOL && !token_is(c->token, ";"))
            reject(c, c->token,
                   "expected ';': a reduction stands alone, so compute with its result after the call");
        return;
    }
    if (starred)
        reject(c, symbol, "expected no '*': only a result is a pointer");
    if (!prefixed) {
        symbol = c->token;
        if (lexer_accept(c, "=")) {
            assign(c, variable, parse_expression(c));
            return;
        }
        if (!is_step(symbol) && compound_operation(symbol) == OP_COUNT)
            reject_expected(c, "'='");
        lexer_advance(c);
    }
    int old = variable_read(c, variable, name);
    if (is_step(symbol))
        assign(c, variable,
               make_binary(c, symbol, *symbol.start == '+' ? OP_add : OP_subtract, old,
                           make_leaf(c, OP_constant, TYPE_i32, 1)));
    else
        assign(c, variable, make_binary(c, symbol, compound_operation(symbol), old, parse_expression(c)));
}

void parse_body(struct compiler *c)
{
    while (c->token.kind != TOKEN_END) {
        if (lexer_accept(c, ";"))
            continue;
        bool constant;
        enum type type = parse_type(c, &constant);
        if (type)
            parse_declaration(c, type, constant);
        else
            parse_assignment(c);
        if (c->token.kind != TOKEN_END)
            lexer_expect(c, ";");
    }

    const cudaops_kernel *kernel = c->kernel;
    for (int p = 0; p < kernel->parameter_count; p++)
        if (kernel->parameters[p].role == CUDAOPS_ROLE_RESULT && !kernel->parameters[p].written)
            reject(c, c->token, "expected a reduction for the result '%.40s'; an array is declared with []",
                   kernel->parameters[p].name);
    if (!kernel->store_count && !kernel->result_count)
        reject_expected(c, "an assignment to an array or a result");
}
