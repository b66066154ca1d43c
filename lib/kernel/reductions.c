/* `result = reduction(...)`: the reducers that it needs, and the recipe that finishes it. Results that need
 * the same reducer share it. */
#include "kernel/compiler.h"

/* In the order of enum reduction. */
static const char *const names[] = {"sum", "dot", "min", "max", "argmin", "argmax", "mean", "variance"};
enum { REDUCTION_COUNT = sizeof names / sizeof *names };

static int reduction_named(struct token name)
{
    int k = 0;
    while (k < REDUCTION_COUNT && !token_is(name, names[k]))
        k++;
    return k;
}

bool is_reduction(struct token name)
{
    return reduction_named(name) < REDUCTION_COUNT;
}

/* Returns the reducer's first word. */
static int need_reducer(struct compiler *c, enum reducer_kind kind, int term, int second)
{
    cudaops_kernel *kernel = c->kernel;
    for (int k = 0; k < kernel->reducer_count; k++) {
        const struct reducer *known = &kernel->reducers[k];
        if (known->kind == kind && known->operands[0] == term && known->operands[1] == second)
            return known->word;
    }
    struct reducer reducer = {
        kind, type_of(c, term), {term, second}, kernel->state_words, kind >= REDUCE_ARGMIN ? 2 : 1};
    if (kind <= REDUCE_WORDS)
        reducer.words = SPECIAL_COUNT + format_of(kind == REDUCE_WORDS ? TYPE_accumulator : (int)reducer.type,
                                                  kind == REDUCE_PRODUCTS)
                                            .count;
    kernel->reducers[kernel->reducer_count++] = reducer;
    kernel->state_words += reducer.words;
    return reducer.word;
}

/* The term in the given type where the condition holds, and the neutral bits elsewhere. */
static int make_term(struct compiler *c, int node, enum type type, int condition, uint64_t neutral)
{
    node = make_conversion(c, node, type);
    return condition == NONE
               ? node
               : make_node(c, OP_select, type, condition, node, make_leaf(c, OP_constant, type, neutral));
}

/* A type that holds both factors' values, where there is one. */
static enum type factor_type(enum type a, enum type b)
{
    if (type_is_float(a) != type_is_float(b))
        return type_bits((int)(a < b ? a : b)) <= 16 ? common_type(a, b) : TYPE_f64;
    enum type type = common_type(a, b);
    return (type == TYPE_u32 || type == TYPE_u64) && (type_is_signed(a) || type_is_signed(b)) ? TYPE_i64
                                                                                              : type;
}

static uint64_t far_end(enum type type, bool high)
{
    if (type_is_float(type))
        return infinity_bits(type) | (high ? 0 : sign_bit(type));
    return high ? type_limit(type) : type_is_signed(type) ? sign_bit(type) : 0;
}

/* Fills in the recipe's term type and reducers. */
static void plan(struct compiler *c, struct recipe *recipe, const int values[2], int condition)
{
    int reduction = recipe->reduction;
    bool extreme = reduction == RESULT_MIN || reduction == RESULT_MAX;
    enum type type = promoted(type_of(c, values[0]));
    if (reduction == RESULT_DOT)
        type = factor_type(type_of(c, values[0]), type_of(c, values[1]));
    if (extreme && type_is_float(recipe->type) && type != TYPE_f32)
        type = (enum type)recipe->type; /* the conversion keeps the order */
    recipe->term_type = (int)type;

    enum reducer_kind ranking = (enum reducer_kind)(REDUCE_MIN + (reduction - RESULT_MIN));
    if (reduction == RESULT_ARGMIN || reduction == RESULT_ARGMAX) {
        recipe->word = need_reducer(c, ranking, make_conversion(c, values[0], type), condition);
    } else if (extreme) {
        recipe->word = need_reducer(
            c, ranking, make_term(c, values[0], type, condition, far_end(type, reduction == RESULT_MIN)),
            NONE);
    } else {
        int term = make_term(c, values[0], type, condition, 0);
        if (reduction == RESULT_DOT)
            recipe->word =
                need_reducer(c, REDUCE_PRODUCTS, term, make_term(c, values[1], type, condition, 0));
        else
            recipe->word = need_reducer(c, REDUCE_SUM, term, NONE);
        if (reduction == RESULT_VARIANCE)
            recipe->squares = need_reducer(c, REDUCE_PRODUCTS, term, term);
    }
    if (condition != NONE && reduction > RESULT_DOT)
        recipe->counted = need_reducer(c, REDUCE_SUM, make_conversion(c, condition, TYPE_i32), NONE);
}

static void check_result_type(struct compiler *c, struct token at, const struct recipe *recipe)
{
    int reduction = recipe->reduction, type = recipe->type;
    const char *wanted = nullptr;
    if (reduction == RESULT_ARGMIN || reduction == RESULT_ARGMAX)
        wanted = type >= TYPE_f32 || type == TYPE_b8 ? "a size_t or other integer" : nullptr;
    else if (reduction >= RESULT_MEAN || (type_is_float(recipe->term_type) && type != TYPE_accumulator))
        wanted = type_is_float(type) ? nullptr : "a float or double";
    else if (type == TYPE_accumulator && reduction > RESULT_DOT)
        wanted = "a number as the";
    if (wanted)
        reject(c, at, "expected %s result for this %s, but it is declared as %s", wanted, names[reduction],
               type_info[type].c_name);
}

/* Moves past `count` arguments and their commas. False if the list ends first. */
static bool skip_arguments(struct compiler *c, int count)
{
    for (int depth = 0; count && depth >= 0 && c->token.kind != TOKEN_END && !token_is(c->token, ";");) {
        struct token token = lexer_advance(c);
        depth += token_is(token, "(") - token_is(token, ")");
        count -= depth == 0 && token_is(token, ",");
    }
    return count == 0;
}

/* The condition guards the values, as in sum(a / b, b != 0), so it is parsed first. */
static void parse_arguments(struct compiler *c, struct recipe *recipe)
{
    int count = recipe->reduction == RESULT_DOT ? 2 : 1, values[2] = {NONE, NONE}, condition = NONE;
    struct token first = c->token;
    if (skip_arguments(c, count))
        condition = make_conversion(c, parse_expression(c), TYPE_b8);
    struct token last = c->token;

    c->token = first;
    c->guard = condition;
    for (int k = 0; k < count; k++) {
        values[k] = parse_expression(c);
        if (k + 1 < count || condition != NONE)
            lexer_expect(c, ",");
    }
    plan(c, recipe, values, condition);
    c->guard = NONE;
    if (condition != NONE)
        c->token = last;
}

void parse_reduction(struct compiler *c, const struct variable *result)
{
    cudaops_kernel *kernel = c->kernel;
    struct token name = c->token;
    struct recipe recipe = {reduction_named(name), (int)result->type, TYPE_none, 0, NONE, NONE};
    bool of_words = kernel->builtin && token_is(name, "value_of_words");
    if (recipe.reduction == REDUCTION_COUNT && !of_words)
        reject_expected(c, "sum, dot, mean, variance, min, max, argmin or argmax for a result (an array is "
                           "declared with [])");
    if (kernel->result_count == MAX_RESULTS)
        reject(c, name, "more results than the limit of %d; split the kernel", MAX_RESULTS);
    lexer_advance(c);
    lexer_expect(c, "(");
    if (of_words) {
        recipe.reduction = RESULT_SUM;
        recipe.term_type = TYPE_accumulator;
        recipe.word = need_reducer(c, REDUCE_WORDS, parse_expression(c), NONE);
    } else {
        parse_arguments(c, &recipe);
    }
    lexer_expect(c, ")");
    check_result_type(c, name, &recipe);

    kernel->parameters[result->parameter].written = true;
    kernel->parameters[result->parameter].read = result->type == TYPE_accumulator;
    kernel->results[kernel->result_count++] = (struct result){result->parameter, recipe};
}
