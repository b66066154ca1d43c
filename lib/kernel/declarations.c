/* Type names, variables and the parameter list. */
#include "kernel/compiler.h"

#include <search.h>
#include <stdlib.h>

/* ---- Variables ---- */

static int compare_variables(const void *left, const void *right)
{
    const struct token *a = left, *b = right; /* a variable starts with its name */
    return a->length != b->length ? a->length - b->length : memcmp(a->start, b->start, (size_t)a->length);
}

struct variable *variable_find(struct compiler *c, struct token name)
{
    struct variable **found = tfind(&name, &c->variables, compare_variables);
    return found ? *found : nullptr;
}

/* C's type keywords. The first five combine; the rest stand alone or are ignored. */
enum { SIGNED, UNSIGNED, SHORT, LONG, INT, CHAR, FLOAT, DOUBLE, BOOL, CONST, KEYWORD_COUNT };

static int type_keyword(struct token token)
{
    static const char *const keywords[] = {"signed", "unsigned", "short",  "long",  "int",
                                           "char",   "float",    "double", "_Bool", "const"};
    int k = 0;
    while (k < KEYWORD_COUNT && !token_is(token, keywords[k]))
        k++;
    return k;
}

struct variable *variable_declare(struct compiler *c, enum type type, bool constant)
{
    if (c->token.kind != TOKEN_NAME || type_keyword(c->token) != KEYWORD_COUNT)
        reject_expected(c, "a name");
    if (variable_find(c, c->token))
        reject(c, c->token, "'%.*s' is declared already; expected a new name", SHOWN(c->token));
    if (++c->variable_count > MAX_NODES)
        reject(c, c->token, "more names than the limit of %d", MAX_NODES);
    struct variable *variable = require_memory(c, malloc(sizeof *variable));
    *variable = (struct variable){c->token, type, constant, NONE, NONE};
    if (!tsearch(variable, &c->variables, compare_variables)) {
        free(variable);
        reject_for_memory(c);
    }
    lexer_advance(c);
    return variable;
}

/* ---- Types ---- */

static enum type integer_type(size_t size, bool is_unsigned)
{
    return (enum type)(TYPE_i8 + 2 * __builtin_ctzl(size) + is_unsigned);
}

static enum type type_named(struct compiler *c, struct token name)
{
    if (variable_find(c, name))
        return TYPE_none;
    for (int type = TYPE_b8; type < TYPE_COUNT; type++)
        if (token_is(name, type_info[type].c_name))
            return (enum type)type;
    if (token_is(name, "size_t") || token_is(name, "uintptr_t"))
        return integer_type(sizeof(size_t), true);
    if (token_is(name, "ptrdiff_t") || token_is(name, "ssize_t") || token_is(name, "intptr_t"))
        return integer_type(sizeof(size_t), false);
    return TYPE_none;
}

/* TYPE_none if the keywords make no type of ours. */
static enum type type_spelled(const int seen[KEYWORD_COUNT], int words)
{
    int signs = seen[SIGNED] + seen[UNSIGNED];
    if (seen[FLOAT] || seen[DOUBLE] || seen[BOOL])
        return words > 1 ? TYPE_none : seen[FLOAT] ? TYPE_f32 : seen[DOUBLE] ? TYPE_f64 : TYPE_b8;
    if (signs > 1 || seen[INT] > 1 || seen[SHORT] > 1 || seen[LONG] > (seen[SHORT] ? 0 : 2))
        return TYPE_none;
    if (seen[CHAR])
        return words > 1 + signs ? TYPE_none : integer_type(1, signs ? seen[UNSIGNED] : CHAR_MIN == 0);
    return integer_type(seen[SHORT]       ? 2
                        : seen[LONG] == 2 ? 8
                        : seen[LONG]      ? sizeof(long)
                                          : 4,
                        seen[UNSIGNED]);
}

enum type parse_type(struct compiler *c, bool *constant)
{
    struct token first = c->token;
    int seen[KEYWORD_COUNT] = {}, words = 0;
    enum type named = TYPE_none;
    for (;; lexer_advance(c)) {
        int keyword = type_keyword(c->token);
        if (keyword != KEYWORD_COUNT) {
            seen[keyword]++;
            words += keyword != CONST;
        } else if (words || named || !(named = type_named(c, c->token))) {
            break;
        }
    }
    *constant = seen[CONST];
    if (!words && !named && *constant)
        reject_expected(c, "a type");
    if (!words)
        return named;
    enum type type = named ? TYPE_none : type_spelled(seen, words);
    if (!type)
        reject(c, first, "expected bool, an integer type, float or double");
    return type;
}

/* ---- Parameters ---- */

static void skip_qualifiers(struct compiler *c)
{
    while (lexer_accept(c, "const") || lexer_accept(c, "restrict") || lexer_accept(c, "__restrict") ||
           lexer_accept(c, "__restrict__"))
        continue;
}

static void parse_parameter(struct compiler *c)
{
    cudaops_kernel *kernel = c->kernel;
    if (kernel->parameter_count == MAX_PARAMETERS)
        reject(c, c->token, "more parameters than the limit of %d", MAX_PARAMETERS);
    bool constant;
    enum type type = parse_type(c, &constant);
    if (!type)
        reject_expected(c, "a type such as float or int32_t");

    cudaops_role role = CUDAOPS_ROLE_SCALAR;
    if (lexer_accept(c, "*")) {
        role = CUDAOPS_ROLE_RESULT;
        skip_qualifiers(c);
    }
    struct variable *variable = variable_declare(c, type, constant);
    struct token name = variable->name;
    if (role == CUDAOPS_ROLE_SCALAR && lexer_accept(c, "[")) {
        role = CUDAOPS_ROLE_ARRAY;
        kernel->array_count++;
        skip_qualifiers(c);
        lexer_expect(c, "]");
    }
    if (role == CUDAOPS_ROLE_RESULT && constant)
        reject(c, name, "a pointer is a result, which cannot be const; for an array, expected '%.*s[]'",
               SHOWN(name));
    if (role != CUDAOPS_ROLE_RESULT && type == TYPE_accumulator)
        reject(c, name, "an accumulator can only be a result; expected 'cudaops_accumulator *%.*s'",
               SHOWN(name));

    char *copy = require_memory(c, strndup(name.start, (size_t)name.length));
    variable->parameter = kernel->parameter_count++;
    kernel->parameters[variable->parameter] = (cudaops_parameter){
        .name = copy, .type = (cudaops_type)type, .role = role, .size = type_info[type].size};
}

void parse_parameters(struct compiler *c)
{
    do
        parse_parameter(c);
    while (lexer_accept(c, ",") && c->token.kind != TOKEN_END);
    if (c->token.kind != TOKEN_END)
        reject_expected(c, "','");
}
