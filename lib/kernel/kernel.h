/* A typed kernel: what the compiler makes of a kernel's text, and all that the back ends see of it.
 *
 * The body is a list of nodes with no branches; each reads earlier ones. Both arms of a ?: are computed, and
 * an operation that could fault in an arm not taken is given harmless operands there. */
#ifndef CUDAOPS_KERNEL_H
#define CUDAOPS_KERNEL_H

#include "arithmetic/finish.h"

#include <cudaops.h>
#include <stdatomic.h>

enum {
    MAX_PARAMETERS = 128,
    MAX_RESULTS = 32,
    MAX_NODES = 16384,
    MAX_NESTING = 256,
    MAX_TEXT = 1 << 20,
    /* A conditional variance has the most: a sum, its squares and a count. */
    MAX_REDUCERS = 3 * MAX_RESULTS,
    MAX_STATE_WORDS = MAX_RESULTS * (DIGITS_F64 + DIGITS_F64_PRODUCT + DIGITS_INTEGER + 3 * SPECIAL_COUNT)
};

/* clang-format off */
/* X(name, operands). IEEE 754 leaves these inexact, so each back end has its own. */
#define INEXACT_FUNCTIONS(X) \
    X(sin, 1) X(cos, 1) X(tan, 1) X(asin, 1) X(acos, 1) X(atan, 1) X(sinh, 1) X(cosh, 1) X(tanh, 1) \
    X(asinh, 1) X(acosh, 1) X(atanh, 1) X(exp, 1) X(exp2, 1) X(expm1, 1) X(log, 1) X(log2, 1) X(log10, 1) \
    X(log1p, 1) X(cbrt, 1) X(erf, 1) X(atan2, 2) X(pow, 2) X(hypot, 2)

#define EXACT_FUNCTIONS(X) \
    X(sqrt, 1) X(floor, 1) X(ceil, 1) X(trunc, 1) X(round, 1) X(rint, 1) X(fmod, 2) X(copysign, 2) \
    X(fmin, 2) X(fmax, 2) X(fma, 3) X(isnan, 1) X(isinf, 1) X(isfinite, 1) X(signbit, 1)

/* The conversions are in the order of enum type, and the inexact functions come last. */
#define ALL_OPERATIONS(X) \
    X(constant, 0) X(parameter, 0) X(index, 0) X(select, 3) \
    X(to_b8, 1) X(to_i8, 1) X(to_u8, 1) X(to_i16, 1) X(to_u16, 1) X(to_i32, 1) X(to_u32, 1) X(to_i64, 1) \
    X(to_u64, 1) X(to_f32, 1) X(to_f64, 1) \
    X(add, 2) X(subtract, 2) X(multiply, 2) X(divide, 2) X(remainder, 2) X(negate, 1) X(abs, 1) \
    X(shift_left, 2) X(shift_right, 2) X(bit_and, 2) X(bit_or, 2) X(bit_xor, 2) X(bit_not, 1) \
    X(less, 2) X(less_equal, 2) X(equal, 2) X(not_equal, 2) \
    EXACT_FUNCTIONS(X) INEXACT_FUNCTIONS(X)

#define OPERATION_CODE(name, operands) OP_##name,
enum operation { ALL_OPERATIONS(OPERATION_CODE) OP_COUNT, OP_FIRST_INEXACT = OP_sin };
/* clang-format on */

extern const struct operation_info {
    const char *name;
    int operands;
} operation_info[OP_COUNT];

extern const struct type_info {
    const char *suffix, *c_name;
    size_t size;
} type_info[TYPE_COUNT];

enum { NONE = -1 };

struct node {
    enum operation operation;
    enum type type;
    int operands[3]; /* NONE where unused */
    bool uniform;    /* the same for every element */
    uint64_t value;  /* a constant's bits, or a parameter's number */
};

struct reducer {
    enum reducer_kind kind;
    enum type type;  /* of its terms */
    int operands[2]; /* the term; then a product's other factor, an argmin's condition, or NONE */
    int word, words; /* its part of the state */
};

struct result {
    int parameter;
    struct recipe recipe;
};

struct store {
    int parameter, node;
};

struct cudaops_kernel {
    int parameter_count, node_count, reducer_count, result_count, store_count;
    int state_words;
    int array_count;
    bool inexact;
    const struct builtin *builtin; /* NULL for a user's kernel */
    struct node *nodes;

    /* What the back ends have made of it, each on first need. */
    _Atomic(struct program *) program;
    _Atomic(struct gpu_binding *) gpu_bindings;

    cudaops_parameter parameters[MAX_PARAMETERS];
    struct reducer reducers[MAX_REDUCERS];
    struct result results[MAX_RESULTS];
    struct store stores[MAX_PARAMETERS];
};

/* The number of the reducer whose state starts at a word; 0 if none does. */
static inline int reducer_at(const cudaops_kernel *kernel, int word)
{
    int r = kernel->reducer_count - 1;
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the count is within the array
    while (r > 0 && kernel->reducers[r].word != word)
        r--;
    return r;
}

/* `builtin` is the row that the text comes from, or NULL. */
cudaops_status kernel_compile(const char *parameters, const char *body, const struct builtin *builtin,
                              cudaops_kernel **out);
/* Frees what kernel_compile made. */
void kernel_destroy(cudaops_kernel *kernel);

#endif
