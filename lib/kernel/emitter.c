/* Writes a kernel's body as a class template over a skeleton's plan. */
#include "kernel/emitter.h"

#include "kernel/builtins.h"
#include "kernel/shape.h"

#include <inttypes.h>

const char *const skeleton_names[SKELETON_COUNT] = {"flat", "ladder", "huge_rows", "ragged", "long_rows"};

static const char *suffix(int type)
{
    return type_info[type].suffix;
}

static bool is_used(const cudaops_parameter *parameter, cudaops_role role)
{
    return parameter->role == role && (parameter->read || parameter->written);
}

/* A float sum's first row in the tables, or an argmin's number among its kind. */
static int place_of(const cudaops_kernel *kernel, const struct reducer *reducer)
{
    int place = 0;
    for (const struct reducer *earlier = kernel->reducers; earlier < reducer; earlier++)
        place += reducer->kind >= REDUCE_ARGMIN ? earlier->kind >= REDUCE_ARGMIN : table_rows(earlier);
    return place;
}

static bool is_square(const struct reducer *reducer)
{
    return reducer->kind == REDUCE_PRODUCTS && reducer->operands[0] == reducer->operands[1];
}

/* An f32 sum and the sum of its terms' squares are each other's. */
static const struct reducer *partner_of(const cudaops_kernel *kernel, const struct reducer *reducer)
{
    for (const struct reducer *other = kernel->reducers; other < kernel->reducers + kernel->reducer_count;
         other++)
        if (reducer->type == TYPE_f32 && other->operands[0] == reducer->operands[0] &&
            (is_square(reducer) ? other->kind == REDUCE_SUM
                                : reducer->kind == REDUCE_SUM && is_square(other)))
            return other;
    return nullptr;
}

static void emit_members(FILE *out, const cudaops_kernel *kernel)
{
    fprintf(out,
            "    static constexpr int words = %d, stores = %d, results = %d, places = %d;\n    unsigned "
            "fault = 0;\n",
            kernel->state_words, kernel->store_count, kernel->result_count,
            shape_of(kernel, SKELETON_FLAT).places);
    for (int p = 0; p < kernel->parameter_count; p++) {
        const cudaops_parameter *parameter = &kernel->parameters[p];
        if (is_used(parameter, CUDAOPS_ROLE_SCALAR))
            fprintf(out, "    Scalar<c_%s, %d> parameter%d;\n", suffix(parameter->type), p, p);
        if (is_used(parameter, CUDAOPS_ROLE_ARRAY))
            fprintf(out, "    Array<Plan, c_%s, %d, %d, %d> parameter%d;\n", suffix(parameter->type), p,
                    parameter->read, parameter->written, p);
    }
    for (int r = 0; r < kernel->reducer_count; r++) {
        const struct reducer *reducer = &kernel->reducers[r], *partner = partner_of(kernel, reducer);
        fprintf(
            out,
            "    typename Plan::template Reducer<Spec<%d, c_%s, %d, %d, %d, %d, %d, %d, %d>> reducer%d;\n",
            reducer->kind, suffix(reducer->type), reducer->type, reducer->word, reducer->words,
            place_of(kernel, reducer), is_square(reducer), partner ? place_of(kernel, partner) : NONE,
            partner ? partner->word : NONE, r);
    }
}

static void emit_visitor(FILE *out, const cudaops_kernel *kernel, const char *name, cudaops_role role)
{
    fprintf(out, "    template <class V> DEVICE void each_%s(V visit) {", name);
    for (int p = 0; p < kernel->parameter_count; p++)
        if (is_used(&kernel->parameters[p], role))
            fprintf(out, " visit(parameter%d);", p);
    fputs(" }\n", out);
}

static void emit_visitors(FILE *out, const cudaops_kernel *kernel)
{
    emit_visitor(out, kernel, "scalar", CUDAOPS_ROLE_SCALAR);
    emit_visitor(out, kernel, "array", CUDAOPS_ROLE_ARRAY);
    fputs("    template <class V> DEVICE void each_reducer(V visit) {", out);
    for (int r = 0; r < kernel->reducer_count; r++)
        fprintf(out, " visit(reducer%d);", r);
    fputs(" }\n    template <class B, class V> DEVICE void each_reducer_with(B &other, V visit) {", out);
    for (int r = 0; r < kernel->reducer_count; r++)
        fprintf(out, " visit(reducer%d, other.reducer%d);", r, r);
    fputs(" }\n    template <class V> DEVICE void each_result(V visit) {", out);
    for (int r = 0; r < kernel->result_count; r++) {
        struct recipe recipe = kernel->results[r].recipe;
        fprintf(out, " visit(%d, Recipe<%d, %d, %d, %d, %d, %d>(), reducer%d, reducer%d, reducer%d);",
                kernel->results[r].parameter, recipe.reduction, recipe.type, recipe.term_type, recipe.word,
                recipe.squares, recipe.counted, reducer_at(kernel, recipe.word),
                reducer_at(kernel, recipe.squares), reducer_at(kernel, recipe.counted));
    }
    fputs(" }\n", out);

    /* The array that the walk aligns to: a split store costs more than a split load. */
    int leader = kernel->store_count ? kernel->stores[0].parameter : NONE;
    for (int p = 0; p < kernel->parameter_count && leader == NONE; p++)
        if (is_used(&kernel->parameters[p], CUDAOPS_ROLE_ARRAY))
            leader = p;
    if (leader == NONE)
        fputs("    DEVICE unsigned head(unsigned) const { return 0; }\n", out);
    else
        fprintf(
            out,
            "    DEVICE unsigned head(unsigned alignment) const { return parameter%d.head(alignment); }\n",
            leader);
}

static void emit_value(FILE *out, const cudaops_kernel *kernel, const struct node *node)
{
    const struct operation_info *info = &operation_info[node->operation];
    const int *operands = node->operands;
    if (node->operation == OP_constant && type_is_float(node->type)) {
        fprintf(out, "%s_of_bits(0x%" PRIx64 "U)", suffix(node->type), node->value);
    } else if (node->operation == OP_constant) {
        fprintf(out, "c_%s(0x%" PRIx64 "U)", suffix(node->type), node->value);
    } else if (node->operation == OP_parameter) {
        fprintf(out, "parameter%d%s", (int)node->value, node->uniform ? ".value" : "[slot]");
    } else if (node->operation == OP_index) {
        fputs("i", out);
    } else if (node->operation == OP_select) {
        fprintf(out, "v%d ? v%d : v%d", operands[0], operands[1], operands[2]);
    } else if (node->operation >= OP_FIRST_INEXACT) {
        fprintf(out, "%s%s(v%d", info->name, node->type == TYPE_f32 ? "f" : "", operands[0]);
        fprintf(out, info->operands == 2 ? ", v%d)" : ")", operands[1]);
    } else {
        fprintf(out, "op_%s_%s(", info->name, suffix(kernel->nodes[operands[0]].type));
        for (int k = 0; k < 3; k++)
            fprintf(out, k < info->operands ? "v%d, " : "0, ", operands[k]);
        fputs("&fault)", out);
    }
}

static void emit_element(FILE *out, const cudaops_kernel *kernel)
{
    fputs("    DEVICE void element(int slot, int64_t i)\n    {\n", out);
    for (int k = 0; k < kernel->node_count; k++) {
        fprintf(out, "        const c_%s v%d = ", suffix(kernel->nodes[k].type), k);
        emit_value(out, kernel, &kernel->nodes[k]);
        fputs(";\n", out);
    }
    for (int r = 0; r < kernel->reducer_count; r++) {
        const int *operands = kernel->reducers[r].operands;
        fprintf(out, "        reducer%d.add(v%d, ", r, operands[0]);
        if (operands[1] != NONE)
            fprintf(out, "v%d, i);\n", operands[1]);
        else
            fprintf(out, "c_%s(1), i);\n", suffix(kernel->reducers[r].type));
    }
    for (int s = 0; s < kernel->store_count; s++)
        fprintf(out, "        parameter%d[slot] = v%d;\n", kernel->stores[s].parameter,
                kernel->stores[s].node);
    fputs("    }\n", out);
}

void emit_body(FILE *out, const cudaops_kernel *kernel, const char *name)
{
    fprintf(out, "\ntemplate <class Plan> struct %s_body {\n", name);
    emit_members(out, kernel);
    emit_visitors(out, kernel);
    emit_element(out, kernel);
    fputs("};\n", out);
}

/* Whether some result needs more of an f32 sum than an f32 holds. */
static bool needs_precision(const cudaops_kernel *kernel)
{
    bool precise = false;
    for (int r = 0; r < kernel->result_count; r++)
        precise |= kernel->results[r].recipe.type == TYPE_f64 ||
                   kernel->results[r].recipe.reduction == RESULT_VARIANCE;
    return precise;
}

void emit_entry(FILE *out, const cudaops_kernel *kernel, const char *name, enum skeleton skeleton)
{
    struct shape shape = shape_of(kernel, skeleton);
    bool ragged = skeleton >= SKELETON_RAGGED;
    fputs("extern \"C\" __global__ void __launch_bounds__(", out);
    if (skeleton == SKELETON_LADDER)
        fputs("1024", out);
    else
        fprintf(out, "%d, resident_blocks(%d, %d)", shape.threads, shape.threads, shape.registers);
    fprintf(out, ")\n%s_%s(%s how, Operands<%d> operands)\n{\n    ", name, skeleton_names[skeleton],
            skeleton >= SKELETON_HUGE_ROWS ? "ragged" : "launch", kernel->parameter_count);
    if (skeleton == SKELETON_LADDER) {
        fprintf(out, "%s_ladder<%s_body>(how, operands.list);\n}\n", kernel->reducer_count ? "sum" : "map",
                name);
        return;
    }
    fprintf(out, "%s<%s_body, Tuned<%d, %d, %d, %d, %d, %d>",
            ragged ? "ragged_rows" : skeleton_names[skeleton], name, shape.threads, shape.lanes, shape.unroll,
            shape.rows, shape.columns, shape.tiles_per_drain);
    if (ragged)
        fprintf(out, ", Brief<%d, %d, %d>", shape.lanes, shape.unroll, needs_precision(kernel));
    fprintf(out, ">(how, operands%s);\n}\n", ragged ? "" : ".list");
}
