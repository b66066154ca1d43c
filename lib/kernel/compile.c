/* Kernel text to a typed kernel, or to a message that points at the mistake. */
#include "kernel/compiler.h"

#include <fenv.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void reject(struct compiler *c, struct token at, const char *format, ...)
{
    enum { BEFORE = 60, AFTER = 30 };
    char what[240];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);

    int line = 1, column = 1;
    const char *from = c->text;
    for (const char *p = c->text; p < at.start; p++) {
        column += !continues_character(*p);
        if (*p == '\n' || (*p == '\r' && p[1] != '\n')) {
            line++;
            column = 1;
            from = p + 1;
        }
    }

    /* The line around the mistake, with control characters as spaces so that the caret lines up. */
    char excerpt[BEFORE + AFTER + 4];
    int length = 0, indent = 0;
    if (at.start - from > BEFORE)
        for (from = at.start - BEFORE; from < at.start && continues_character(*from);)
            from++;
    for (const char *p = from; *p && *p != '\n' && *p != '\r'; p++) {
        if (p - at.start >= (continues_character(*p) ? AFTER + 3 : AFTER))
            break;
        excerpt[length++] = (char)((unsigned char)*p < ' ' || *p == 0x7f ? ' ' : *p);
        indent += p < at.start && !continues_character(*p);
    }
    c->status = fail(COMPILE, "%s, line %d, column %d: %s\n%.*s\n%*s^", c->part, line, column, what, length,
                     excerpt, indent, "");
    longjmp(c->escape, 1);
}

void reject_expected(struct compiler *c, const char *what)
{
    if (c->token.kind == TOKEN_END)
        reject(c, c->token, "expected %s, but the text ends", what);
    reject(c, c->token, "expected %s, but found '%.*s'", what, SHOWN(c->token));
}

void reject_for_memory(struct compiler *c)
{
    c->status = fail_host_memory();
    longjmp(c->escape, 1);
}

void *require_memory(struct compiler *c, void *p)
{
    if (!p)
        reject_for_memory(c);
    return p;
}

/* Apart from its caller, so that no variable of that one is lost to longjmp. */
[[gnu::noinline]] static void translate(struct compiler *c, const char *parameters, const char *body)
{
    if (setjmp(c->escape))
        return;
    lexer_start(c, "parameters", parameters);
    parse_parameters(c);
    lexer_start(c, "body", body);
    parse_body(c);
}

cudaops_status kernel_compile(const char *parameters, const char *body, const struct builtin *builtin,
                              cudaops_kernel **out)
{
    if (strnlen(parameters, MAX_TEXT + 1) > MAX_TEXT || strnlen(body, MAX_TEXT + 1) > MAX_TEXT)
        return fail(COMPILE, "the text is longer than the limit of %d bytes; split the kernel", MAX_TEXT);
    struct compiler c = {.kernel = calloc(1, sizeof *c.kernel), .guard = NONE};
    if (!c.kernel)
        return fail_host_memory();
    c.kernel->builtin = builtin;

    /* The whole environment, since strtod follows the x87 unit's rounding mode. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    translate(&c, parameters, body);
    fesetenv(&callers);
    tdestroy(c.variables, free);
    tdestroy(c.known_nodes, free);
    if (c.status == CUDAOPS_OK)
        *out = c.kernel;
    else
        kernel_destroy(c.kernel);
    return c.status;
}

void kernel_destroy(cudaops_kernel *kernel)
{
    for (int p = 0; p < kernel->parameter_count; p++)
        free((char *)kernel->parameters[p].name);
    free(kernel->program);
    free(kernel->nodes);
    free(kernel);
}
