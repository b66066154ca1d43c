/* Kernel text as people type it, their mistakes, and its limits. */
#include "harness.h"

#include <locale.h>

static double value_of(const char *body)
{
    double x = 8, y = -1;
    OK(cudaops_run(ctx, compiled("const double x[], double y[]", body), 1, CUDAOPS_ARGS(&x, &y)));
    return y;
}

TEST(spacing_comments_and_statement_forms, ON_CPU)
{
    static const char *const bodies[] = {
        "y=x+2",
        "\ty\r\n=\r\nx + 2 ;\r\n",
        "\xef\xbb\xbfy = x\xc2\xa0+ 2;;",
        "// caf\xc3\xa9\ry = x /* ; */ + \\\n 2 // end",
        "y = x; y += 4; y -= 3; y *= 10; y /= 9",
        "double a = x, b; b = 2; y = a + b",
        "const int two = 2; y = x + two",
        "double const t = x; y = t; y++; ++y; y--; y++",
        "int k = 1; k <<= 4; k |= 3; k ^= 1; k &= 0xff; k >>= 1; k %= 7; y = x + k",
        "int sin = 1, i = 1, size_t = 0; y = x + sin + i + size_t",
        "y = -(-x) + +2",
        "y = x > 0 ? x > 9 ? 0 : 10 : 1",
        "y = (unsigned char)266",
        "y = (long long int)10.9",
        "y = sqrtf(100) * nearbyint(0.6) * llabs(-1) * (bool)0.5 * true",
    };
    for (size_t k = 0; k < COUNT_OF(bodies); k++)
        EXPECT(value_of(bodies[k]) == 10, "\"%s\" gives %g", bodies[k], value_of(bodies[k]));
}

/* The compiler of this file is the oracle. Subtracting from 0 shows a literal's sign and width. */
#define LITERAL(text) {"y = 0 - " #text, (double)(0 - (text))}

TEST(literals_have_cs_values_and_types, ON_CPU)
{
    const struct {
        const char *body;
        double value;
    } literals[] = {
        LITERAL(10),
        LITERAL(010),
        LITERAL(0x1F),
        LITERAL(0XeU),
        LITERAL(0b101),
        LITERAL(1u),
        LITERAL(1L),
        LITERAL(1ul),
        LITERAL(1LLU),
        LITERAL(2147483648),
        LITERAL(0x80000000),
        LITERAL(0x100000000),
        LITERAL(0xffffffffffffffff),
        LITERAL(4294967296u),
        LITERAL(.5),
        LITERAL(5.),
        LITERAL(0.1f),
        LITERAL(1E-3F),
        LITERAL(1e+2),
        LITERAL(09.5),
        LITERAL(0x1.8p-3),
        LITERAL(0x1P4f),
        LITERAL(4.9e-324),
        LITERAL(1.00000005960464477539063f),
        LITERAL('a'),
        LITERAL('\n'),
        LITERAL('\''),
        LITERAL('\0'),
        LITERAL('\x7f'),
        LITERAL('\377'),
        LITERAL(M_PI),
        LITERAL(INT64_MAX),
        LITERAL(UINT32_MAX),
        LITERAL(INFINITY),
        LITERAL(INT8_MIN),
    };
    for (size_t k = 0; k < COUNT_OF(literals); k++)
        EXPECT(value_of(literals[k].body) == literals[k].value, "\"%s\" gives %a", literals[k].body,
               value_of(literals[k].body));
}

#define SPELLING(T) {#T " x[]", CUDAOPS_ARG((T *)nullptr).type}

TEST(type_spellings, ON_NONE)
{
    const struct {
        const char *parameters;
        cudaops_type type;
    } spellings[] = {
        SPELLING(bool),
        SPELLING(_Bool),
        SPELLING(char),
        SPELLING(signed char),
        SPELLING(char unsigned),
        SPELLING(short int),
        SPELLING(unsigned short),
        SPELLING(signed),
        SPELLING(unsigned),
        SPELLING(long),
        SPELLING(long unsigned int),
        SPELLING(long long),
        SPELLING(int8_t),
        SPELLING(uint16_t),
        SPELLING(uint64_t),
        SPELLING(size_t),
        SPELLING(ptrdiff_t),
        SPELLING(ssize_t),
        {"\n float x [ restrict ] ,\r\n", CUDAOPS_TYPE_F32},
    };
    for (size_t k = 0; k < COUNT_OF(spellings); k++) {
        const cudaops_parameter *list;
        OK(cudaops_kernel_parameters(compiled(spellings[k].parameters, "x = 1"), &(size_t){}, &list));
        EXPECT(list->type == spellings[k].type, "%s has type %d", spellings[k].parameters, list->type);
    }
}

TEST(a_decimal_comma_changes_nothing, ON_FAST)
{
    setenv("LOCPATH", "tests/locales", 1);
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8"))
        skip("the de_DE locale could not be made; install locales");
    HOLDS(value_of("y = x * 1.25") == 10 && *localeconv()->decimal_point == ',');
    setlocale(LC_NUMERIC, "C");
}

static void check_refused(const char *parameters, const char *body, const char *mentions)
{
    cudaops_kernel *kernel = nullptr;
    cudaops_status status = cudaops_compile(parameters, body, &kernel);
    EXPECT(status == CUDAOPS_ERROR_COMPILE && !kernel && strstr(cudaops_last_error(), mentions),
           "(%.60s) {%.60s} gave: %s", parameters, body, cudaops_last_error());
}

TEST(a_mistake_gets_its_line_column_and_caret, ON_NONE)
{
    check_refused("float y[]", "y = 1;\r\n\t/* \xc3\xa9 */ y = (2 + ;\r\ny = 3",
                  "body, line 2, column 19: expected an expression, but found ';'\n /* \xc3\xa9 */ y = (2 + "
                  ";\n                  ^");
    check_refused("float x[] float y[]", "", "parameters, line 1, column 11: expected ','");
    check_refused("float y[]",
                  "y = 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + z + 2 + 2 "
                  "+ 2 + 2 + 2 + 2 + 2 + 2 + 2",
                  "column 81");
    const char *excerpt = strchr(cudaops_last_error(), '\n') + 1, *caret = strchr(excerpt, '\n') + 1;
    HOLDS(excerpt[strlen(caret) - 1] == 'z');
}

TEST(mistakes_say_what_was_expected, ON_NONE)
{
    static const char *const in_parameters[][2] = {
        {"", "a type"},
        {"real x[]", "a type"},
        {"const x[]", "a type"},
        {"float", "a name"},
        {"float x[3]", "']'"},
        {"long double x[]", "float or double"},
        {"short char x[]", "integer type"},
        {"int32_t int x[]", "integer type"},
        {"float x[], int x", "declared already"},
        {"const float *x", "x[]"},
        {"cudaops_accumulator x[]", "only be a result"},
        {"float **x", "a name"},
    };
    static const char *const in_body[][2] = {
        {"", "reduction for the result 's'"},
        {"y = x y = x", "';'"},
        {"y = (x", "')'"},
        {"y = x ? 1", "':'"},
        {"y == x", "'='"},
        {"3 = x", "an assignment"},
        {"z = x", "unknown name 'z'"},
        {"y = z", "unknown name 'z'"},
        {"y = foo(x)", "unknown function"},
        {"y = pow(x)", "2 arguments"},
        {"y = sin(x, x, x, x)", "1 argument"},
        {"y = x[i]", "subscript"},
        {"y[i] = x", "subscript"},
        {"x = 1", "const"},
        {"a = 1", "scalar"},
        {"i = 1", "the index"},
        {"float t; y = t = x", "not an expression"},
        {"s = 2 * x", "declared with []"},
        {"*y = 1", "only a result"},
        {"float t; y = t", "no value"},
        {"float y = 1", "declared already"},
        {"if (x) y = 1", "?:"},
        {"y = x % 2", "fmod"},
        {"y = x ^ 2", "pow"},
        {"y = ~x", "integers"},
        {"y = sum(x)", "T *result"},
        {"y = min(x, 1)", "fmin"},
        {"s = x", "argmax for a result"},
        {"s += sum(x)", "'='"},
        {"s = sum(x) + 1", "stands alone"},
        {"s = sum(x, x, x)", "')'"},
        {"s = sum(x); s = sum(x)", "assigned already"},
        {"s = sum(x); y = s", "cannot be read"},
        {"s = dot(x)", "','"},
        {"s = sum()", "an expression"},
        {"s = argmin(x)", "size_t"},
        {"s = value_of_words(x)", "argmax"},
        {"y = 1.2.3", "a number"},
        {"y = 1f", "a number"},
        {"y = 08", "a number"},
        {"y = 0x", "a number"},
        {"y = 1.0L", "a number"},
        {"y = 1e999", "fits a double"},
        {"y = 1e39f", "fits a float"},
        {"y = 99999999999999999999", "64 bits"},
        {"y = 9223372036854775808", "end it with u"},
        {"y = 'ab'", "one character"},
        {"y = 'a", "close"},
        {"y = 1 /* open", "'*/'"},
        {"y = \"text\"", "an expression"},
        {"#include <x>", "an assignment"},
        {"y = x \xe2\x88\x92 1", "ASCII"},
        {"y = (cudaops_accumulator)x", "a cast"},
        {"cudaops_accumulator t", "only be a result"},
    };
    for (size_t k = 0; k < COUNT_OF(in_parameters); k++)
        check_refused(in_parameters[k][0], "x = 1", in_parameters[k][1]);
    for (size_t k = 0; k < COUNT_OF(in_body); k++)
        check_refused("float a, const float x[], float y[], float *s", in_body[k][0], in_body[k][1]);
    check_refused("const float x[]", "float t = x", "an array or a result");
    check_refused("const float x[], int *s", "s = sum(x)", "float or double");
    check_refused("const int x[], int *s", "s = mean(x)", "float or double");
    check_refused("const int x[], cudaops_accumulator *s", "s = min(x)", "declared as cudaops_accumulator");
    INVALID(cudaops_compile(nullptr, "", &(cudaops_kernel *){nullptr}), "parameters");
}

TEST(beyond_each_limit_text_is_refused, ON_NONE)
{
    const char *const nests[] = {"(", "- ", "(int)", "1 ? 1 : ", "1 ? ", "sin("};
    for (size_t k = 0; k < COUNT_OF(nests); k++)
        check_refused("float y[]", repeated("y = ", nests[k], 100000, "1"), "limit of 256");
    check_refused("float y[]", repeated("y = 1", " ", 1 << 20, ""), "limit of 1048576");
    check_refused("float y[]", repeated("y = y", "+y", 20000, ""), "limit of 16384");
    check_refused("float y[]", repeated("", "int v%d;", 20000, ""), "limit of 16384");
    check_refused(repeated("float y[]", ", int p%d", 128, ""), "y = 1", "limit of 128");
    check_refused(repeated("float y[]", ", float *r%d", 33, ""), repeated("", "r%d = sum(y);", 33, ""),
                  "limit of 32");
}

TEST(kernels_near_the_limits_run, ON_FAST)
{
    enum { N = 5000, ARRAYS = 127, RESULTS = 32 };
    double *x = ON_HOST(double, N + ARRAYS), *y = ON_HOST(double, N), results[RESULTS];
    cudaops_arg args[1 + ARRAYS] = {CUDAOPS_ARG(y)};
    for (int k = 0; k < N + ARRAYS; k++)
        x[k] = k;
    for (int k = 0; k < ARRAYS; k++)
        args[1 + k] = CUDAOPS_ARG(x + k);
    OK(run_both_ways(compiled(repeated("double y[]", ", const double x%d[]", ARRAYS, ""),
                              repeated("y = 0", " + x%d", ARRAYS, "")),
                     N, 1 + ARRAYS, args));
    HOLDS(y[N - 1] == ARRAYS * (N - 1.0 + (ARRAYS - 1) / 2.0));

    args[0] = CUDAOPS_ARG(x);
    for (int k = 0; k < RESULTS; k++)
        args[1 + k] = CUDAOPS_ARG(results + k);
    OK(run_both_ways(compiled(repeated("const double x[]", ", double *r%d", RESULTS, ""),
                              repeated("", "r%d = variance(x, i < 100 * %d + 2);", RESULTS, "")),
                     N, 1 + RESULTS, args));
    for (int k = 0; k < RESULTS; k++)
        SAME(results[k], (100.0 * k + 2) * (100 * k + 3) / 12);

    SAME(value_of(repeated("y = x", " + %d", on_gpu() ? 500 : 5000, "")),
         on_gpu() ? 8 + 124750 : 8 + 12497500);
    SAME(value_of(repeated(repeated("y = ", "(1 + ", 250, "x"), ")", 250, "")), 258);
}
