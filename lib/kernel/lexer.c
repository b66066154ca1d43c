/* Kernel text to C's tokens, in any locale. */
#include "kernel/compiler.h"

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_name_byte(char byte)
{
    return is_digit(byte) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *skip_blanks(struct compiler *c, const char *p)
{
    for (;;) {
        if (*p && strchr(" \t\n\r\f\v", *p)) {
            p++;
        } else if (starts_with(p, "\\\n") || starts_with(p, "\\\r") || starts_with(p, "\xc2\xa0")) {
            p += 2; /* a continued line, or a no-break space */
        } else if (starts_with(p, "\xef\xbb\xbf")) {
            p += 3; /* a byte order mark */
        } else if (starts_with(p, "//")) {
            p += strcspn(p, "\r\n");
        } else if (starts_with(p, "/*")) {
            const char *end = strstr(p + 2, "*/");
            if (!end)
                reject(c, (struct token){.start = p}, "expected '*/' to close this comment");
            p = end + 2;
        } else {
            return p;
        }
    }
}

/* As C's preprocessor reads a number: literals.c says whether it is a good one. */
static const char *skip_number(const char *p)
{
    const char *exponent = p[0] == '0' && (p[1] | 0x20) == 'x' ? "pP" : "eE";
    for (p++; is_name_byte(*p) || *p == '.' || ((*p == '+' || *p == '-') && strchr(exponent, p[-1]));)
        p++;
    return p;
}

static const char *skip_character(struct compiler *c, const char *start)
{
    const char *p = start + 1;
    while (*p && *p != '\'' && *p != '\n' && *p != '\r')
        p += 1 + (*p == '\\' && p[1]);
    if (*p != '\'')
        reject(c, (struct token){.start = start}, "expected ' to close this character");
    return p + 1;
}

static const char *skip_symbol(struct compiler *c, const char *p)
{
    static const char *const long_symbols[] = {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
                                               "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    for (size_t k = 0; k < sizeof long_symbols / sizeof *long_symbols; k++)
        if (starts_with(p, long_symbols[k]))
            return p + strlen(long_symbols[k]);
    if ((unsigned char)*p < ' ' || (unsigned char)*p > '~')
        reject(c, (struct token){.start = p},
               "expected printable ASCII outside comments, but found byte 0x%02x", (unsigned char)*p);
    return p + 1;
}

struct token lexer_advance(struct compiler *c)
{
    struct token passed = c->token, next = {.start = skip_blanks(c, passed.start + passed.length)};
    const char *end = next.start;
    if (is_digit(*end) || (*end == '.' && is_digit(end[1]))) {
        next.kind = TOKEN_NUMBER;
        end = skip_number(end);
    } else if (*end == '\'') {
        next.kind = TOKEN_NUMBER;
        end = skip_character(c, end);
    } else if (is_name_byte(*end)) {
        next.kind = TOKEN_NAME;
        while (is_name_byte(*end))
            end++;
    } else if (*end) {
        next.kind = TOKEN_SYMBOL;
        end = skip_symbol(c, end);
    }
    next.length = (int)(end - next.start);
    c->token = next;
    return passed;
}

void lexer_start(struct compiler *c, const char *part, const char *text)
{
    c->part = part;
    c->text = text;
    c->token = (struct token){.start = text};
    lexer_advance(c);
}

bool token_is(struct token token, const char *text)
{
    return strncmp(token.start, text, (size_t)token.length) == 0 && !text[token.length];
}

bool lexer_accept(struct compiler *c, const char *text)
{
    if (!token_is(c->token, text))
        return false;
    lexer_advance(c);
    return true;
}

void lexer_expect(struct compiler *c, const char *text)
{
    if (!lexer_accept(c, text))
        reject_expected(c, (const char[]){'\'', text[0], '\'', 0});
}
