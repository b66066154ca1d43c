/* The generator knows only whether a value is a float. All other typing is left to the two compilers. */
#include "random_kernels.h"

#include <stdarg.h>

const char *const type_names[] = {"",        "bool",     "int8_t",  "uint8_t",  "int16_t", "uint16_t",
                                  "int32_t", "uint32_t", "int64_t", "uint64_t", "float",   "double"};

enum { CONDITIONAL, UNARY = 11, PRIMARY };

struct expression {
    const char *text, *checked;
    int precedence;
    bool real;
};

struct generator {
    uint64_t state;
    const cudaops_type *types;
    size_t variables; /* that have values */
};

#define PICK(array) (array)[random_below(&g->state, COUNT_OF(array))]

[[gnu::format(printf, 1, 2)]] static char *print(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    HOLDS(length >= 0);
    char *kept = memory_of(MEMORY_MALLOC, (size_t)length + 1, text);
    free(text);
    return kept;
}

/* In parentheses only where C needs them, so that precedence is tested too. */
static const char *operand(struct expression e, int precedence)
{
    return e.precedence < precedence ? print("(%s)", e.text) : e.text;
}

static cudaops_type any_type(struct generator *g)
{
    return (cudaops_type)(CUDAOPS_TYPE_BOOL + random_below(&g->state, CUDAOPS_TYPE_F64));
}

static struct expression cast(struct expression e, cudaops_type type)
{
    return (struct expression){print("(%s)%s", type_names[type], operand(e, UNARY)),
                               print("CONVERT(%s, %s)", type_names[type], e.checked), UNARY,
                               type >= CUDAOPS_TYPE_F32};
}

static struct expression variable(struct generator *g, size_t among)
{
    size_t v = random_below(&g->state, among);
    return (struct expression){print("v%zu", v), print("v%zu", v), PRIMARY, g->types[v] >= CUDAOPS_TYPE_F32};
}

static struct expression leaf(struct generator *g)
{
    static const char *const constants[] = {"i",   "0",    "1",          "2",   "3",    "7u",
                                            "31",  "100",  "0x80000000", "5ll", "3ull", "2147483647",
                                            "0.5", "0.1f", "3.0f",       "1e10"};
    if (random_below(&g->state, 3))
        return variable(g, g->variables);
    const char *constant = PICK(constants);
    return (struct expression){constant, constant, PRIMARY, strpbrk(constant, ".e") != nullptr};
}

static struct expression expression(struct generator *g, int depth);

static struct expression integer(struct generator *g, int depth)
{
    struct expression e = expression(g, depth);
    return e.real ? cast(e, (cudaops_type)(CUDAOPS_TYPE_I16 + random_below(&g->state, 6))) : e;
}

static struct expression binary(struct generator *g, int depth)
{
    static const struct {
        const char *symbol, *macro;
        int precedence;
        enum { ANY_TO_SAME, INTEGERS, ANY_TO_TRUTH } kind;
    } operators[] = {
        {"||", "PLAIN", 1, ANY_TO_TRUTH}, {"&&", "PLAIN", 2, ANY_TO_TRUTH}, {"|", "PLAIN", 3, INTEGERS},
        {"^", "PLAIN", 4, INTEGERS},      {"&", "PLAIN", 5, INTEGERS},      {"==", "PLAIN", 6, ANY_TO_TRUTH},
        {"!=", "PLAIN", 6, ANY_TO_TRUTH}, {"<", "PLAIN", 7, ANY_TO_TRUTH},  {">", "PLAIN", 7, ANY_TO_TRUTH},
        {"<=", "PLAIN", 7, ANY_TO_TRUTH}, {">=", "PLAIN", 7, ANY_TO_TRUTH}, {"<<", "SHIFT", 8, INTEGERS},
        {">>", "SHIFT", 8, INTEGERS},     {"+", "RING", 9, ANY_TO_SAME},    {"+", "RING", 9, ANY_TO_SAME},
        {"-", "RING", 9, ANY_TO_SAME},    {"-", "RING", 9, ANY_TO_SAME},    {"*", "RING", 10, ANY_TO_SAME},
        {"*", "RING", 10, ANY_TO_SAME},   {"/", "DIVIDE", 10, ANY_TO_SAME}, {"/", "DIVIDE", 10, ANY_TO_SAME},
        {"%", "DIVIDE", 10, INTEGERS},
    };
    typeof(*operators) chosen = PICK(operators);
    struct expression a = chosen.kind == INTEGERS ? integer(g, depth) : expression(g, depth);
    struct expression b = chosen.kind == INTEGERS ? integer(g, depth) : expression(g, depth);
    return (struct expression){
        print("%s %s %s", operand(a, chosen.precedence), chosen.symbol, operand(b, chosen.precedence + 1)),
        print("%s(%s, %s, %s)", chosen.macro, a.checked, chosen.symbol, b.checked), chosen.precedence,
        chosen.kind == ANY_TO_SAME && (a.real || b.real)};
}

/* Only an input's sign is looked at, since that of a computed NaN is open. */
static struct expression call(struct generator *g, int depth)
{
    static const struct {
        const char *name;
        int count;
    } functions[] = {{"sqrt", 1},  {"fabs", 1},     {"floor", 1},   {"ceil", 1},
                     {"trunc", 1}, {"round", 1},    {"rint", 1},    {"isnan", 1},
                     {"isinf", 1}, {"isfinite", 1}, {"signbit", 1}, {"copysign", 2},
                     {"fmod", 2},  {"fmin", 2},     {"fmax", 2},    {"fma", 3}};
    typeof(*functions) chosen = PICK(functions);
    const char *text = chosen.name, *checked = chosen.name;
    for (int k = 0; k < chosen.count; k++) {
        struct expression e = strstr(chosen.name, "sign") && k == chosen.count - 1
                                  ? variable(g, KERNEL_INPUTS)
                                  : expression(g, depth);
        text = print("%s%s%s", text, k ? ", " : "(", e.text);
        checked = print("%s%s%s", checked, k ? ", " : "(", e.checked);
    }
    return (struct expression){print("%s)", text), print("%s)", checked), PRIMARY,
                               strncmp(chosen.name, "is", 2) != 0 && strcmp(chosen.name, "signbit") != 0};
}

static struct expression expression(struct generator *g, int depth)
{
    size_t form = depth-- > 0 ? random_below(&g->state, 20) : 19;
    if (form < 10)
        return binary(g, depth);
    if (form < 12)
        return call(g, depth);
    if (form > 17)
        return leaf(g);
    struct expression a = form == 12 || form == 13 ? integer(g, depth) : expression(g, depth);
    if (form == 12)
        return (struct expression){print("~%s", operand(a, UNARY)), print("(~%s)", a.checked), UNARY, false};
    if (form == 13)
        return (struct expression){print("abs(%s)", a.text), print("ABS(%s)", a.checked), PRIMARY, false};
    if (form == 14 && random_below(&g->state, 3) == 0)
        return (struct expression){print("!%s", operand(a, UNARY)), print("(!%s)", a.checked), UNARY, false};
    if (form == 14)
        return (struct expression){print("- %s", operand(a, UNARY)), print("NEGATE(%s)", a.checked), UNARY,
                                   a.real};
    if (form == 15)
        return cast(a, any_type(g));
    struct expression b = expression(g, depth), c = expression(g, depth);
    return (struct expression){print("%s ? %s : %s", operand(a, CONDITIONAL + 1), b.text, c.text),
                               print("(%s ? %s : %s)", a.checked, b.checked, c.checked), CONDITIONAL,
                               b.real || c.real};
}

struct random_kernel random_kernel(uint64_t seed)
{
    struct random_kernel kernel = {.parameters = "", .body = "", .checked = ""};
    struct generator generator = {seed, kernel.types, 0}, *g = &generator;
    for (; g->variables < KERNEL_ARRAYS; g->variables++) {
        size_t v = g->variables;
        const char *type = type_names[kernel.types[v] = any_type(g)];
        kernel.parameters = print("%s%s%s v%zu[]", kernel.parameters, v ? ", " : "", type, v);
        if (v < KERNEL_INPUTS)
            continue;
        struct expression e = expression(g, 1 + (int)random_below(&g->state, 4));
        kernel.body = print("%sv%zu = %s; ", kernel.body, v, e.text);
        kernel.checked = print("%sv%zu = CONVERT(%s, %s); ", kernel.checked, v, type, e.checked);
    }
    return kernel;
}
