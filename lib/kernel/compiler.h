/* What the parts of the kernel compiler share. It works in one pass: the parser calls the typing functions,
 * which append nodes and return their numbers. A mistake leaves through longjmp. */
#ifndef CUDAOPS_COMPILER_H
#define CUDAOPS_COMPILER_H

#include "error.h"
#include "kernel/kernel.h"

#include <setjmp.h>

struct token {
    enum { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_SYMBOL } kind;
    const char *start;
    int length;
};

/* A parameter or a local. */
struct variable {
    struct token name;
    enum type type;
    bool constant;
    int parameter; /* NONE for a local */
    int node;      /* its present value; NONE until it is read or assigned */
};

struct compiler {
    cudaops_kernel *kernel;
    const char *part, *text;       /* "parameters" or "body", and that text */
    struct token token;            /* the next one */
    void *variables, *known_nodes; /* tsearch trees */
    int variable_count, node_capacity, nesting;
    int guard; /* true where the expression at hand is evaluated; NONE: everywhere */
    cudaops_status status;
    jmp_buf escape;
};

/* compile.c */
[[gnu::format(printf, 3, 4), noreturn]] void reject(struct compiler *c, struct token at, const char *format,
                                                    ...);
[[noreturn]] void reject_expected(struct compiler *c, const char *what);
[[noreturn]] void reject_for_memory(struct compiler *c);
/* Returns p, unless an allocation has failed and it is NULL. */
void *require_memory(struct compiler *c, void *p);
/* Enough of a token for a message, as the arguments of "%.*s". */
#define SHOWN(token) ((token).length < 40 ? (token).length : 40), (token).start

/* lexer.c */
void lexer_start(struct compiler *c, const char *part, const char *text);
/* Returns the token that it passes. */
struct token lexer_advance(struct compiler *c);
bool token_is(struct token token, const char *text);
bool lexer_accept(struct compiler *c, const char *text);
void lexer_expect(struct compiler *c, const char *text);

/* literals.c */
int literal_number(struct compiler *c, struct token token);
/* `i` or a constant such as M_PI; NONE for any other name. */
int literal_name(struct compiler *c, struct token token);

/* declarations.c */
struct variable *variable_find(struct compiler *c, struct token name);
/* Declares the name that comes next. */
struct variable *variable_declare(struct compiler *c, enum type type, bool constant);
/* TYPE_none, with nothing consumed, if no type comes next. */
enum type parse_type(struct compiler *c, bool *constant);
void parse_parameters(struct compiler *c);

/* typing.c */
enum type type_of(const struct compiler *c, int node);
enum type promoted(enum type type);
enum type common_type(enum type a, enum type b);
int make_node(struct compiler *c, enum operation operation, enum type type, int a, int b, int third);
int make_leaf(struct compiler *c, enum operation operation, enum type type, uint64_t value);
int make_conversion(struct compiler *c, int node, enum type type);
int make_unary(struct compiler *c, struct token at, enum operation operation, int a);
int make_binary(struct compiler *c, struct token at, enum operation operation, int a, int b);
int make_select(struct compiler *c, int condition, int a, int b);
int make_call(struct compiler *c, struct token name, int count, const int arguments[]);

/* expressions.c */
int parse_expression(struct compiler *c);
int variable_read(struct compiler *c, struct variable *variable, struct token at);
/* The operation of a compound assignment such as +=, or OP_COUNT. */
enum operation compound_operation(struct token token);

/* reductions.c */
bool is_reduction(struct token name);
void parse_reduction(struct compiler *c, const struct variable *result);

/* statements.c */
void parse_body(struct compiler *c);

#endif
