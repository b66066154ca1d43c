/* Public test vectors, from the folder that CUDAOPS_TEST_DATA names. */
#include "harness.h"

enum { MAX_VALUES = 8192 };

static FILE *open_data(const char *prefix, const char *name)
{
    const char *folder = getenv("CUDAOPS_TEST_DATA");
    char path[4096];
    if (!folder || !*folder)
        skip("CUDAOPS_TEST_DATA does not name the folder of public test vectors");
    snprintf(path, sizeof path, "%s/%s%s.txt", folder, prefix, name);
    FILE *file = fopen(path, "r");
    EXPECT(file, "cannot open %s", path);
    return file;
}

/* The next line that is not blank, or NULL. It holds until the next call. */
static char *next_line(FILE *file)
{
    static char line[1 << 16];
    while (fgets(line, sizeof line, file))
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stops at the end
        if (line[strspn(line, " \t\r\n")])
            return line;
    return nullptr;
}

TEST(published_sums, ON_EVERY)
{
    static const struct {
        const char *name;
        int cases;
    } sources[] = {{"test262_basic", 19}, {"cpython_fsum", 15}, {"xsum_check", 242}};
    double *x = ON_HOST(double, MAX_VALUES), sum;
    for (size_t s = 0; s < COUNT_OF(sources); s++) {
        FILE *file = open_data("", sources[s].name);
        int cases = 0;
        for (char *line; (line = next_line(file));) {
            if (*line == '#')
                continue;
            double expected = strtod(line, &line);
            size_t n = strtoul(line, &line, 10);
            HOLDS(n <= MAX_VALUES);
            for (size_t i = 0; i < n; i++)
                x[i] = strtod(line, &line);
            OK(run_both_ways(builtin("sum_f64"), n, CUDAOPS_ARGS(x, &sum)));
            SAME(sum, expected == 0 ? 0 : expected); /* the sources disagree on a zero's sign */
            cases++;
        }
        fclose(file);
        HOLDS(cases == sources[s].cases);
    }
}

static void check_nist_set(const char *name, size_t count, double sum, double narrow_sum)
{
    double *x = ON_HOST(double, MAX_VALUES), mean = NAN, deviation = NAN;
    float *narrow = ON_HOST(float, MAX_VALUES), found;
    size_t n = 0;
    FILE *file = open_data("nist/", name);
    for (char *line; (line = next_line(file)) && n < MAX_VALUES;) {
        const char *value;
        if ((value = strstr(line, "certified_mean")))
            mean = strtod(strchr(value, ' '), nullptr);
        if ((value = strstr(line, "certified_sd")))
            deviation = strtod(strchr(value, ' '), nullptr);
        if (*line != '#') {
            x[n] = strtod(line, nullptr);
            narrow[n++] = strtof(line, nullptr);
        }
    }
    fclose(file);

    cudaops_summary summary;
    HOLDS(n == count);
    OK(cudaops_summarize(ctx, n, x, &summary));
    OK(cudaops_sum(ctx, n, narrow, &found));
    SAME(summary.sum, sum);
    SAME(found, narrow_sum);
    /* The certified values describe the decimal data, to 15 digits. Reading it moves each value by half an
     * ulp. */
    EXPECT(fabs(summary.mean / mean - 1) < 2e-15, "%s: the mean is %.17g", name, summary.mean);
    EXPECT(fabs(sqrt(summary.variance) - deviation) < 5e-15 * deviation + 0x1p-53 * fabs(mean),
           "%s: the variance is %.17g", name, summary.variance);
}

TEST(nist_summary_statistics, ON_EVERY)
{
    FILE *file = open_data("nist/", "derived_sums");
    int sets = 0;
    for (char *line; (line = next_line(file));) {
        if (*line == '#')
            continue;
        char name[32], *rest = line + strcspn(line, " ");
        snprintf(name, sizeof name, "%.*s", (int)(rest - line), line);
        size_t n = strtoul(rest, &rest, 10);
        double sum = strtod(rest, &rest);
        check_nist_set(name, n, sum, strtod(rest, nullptr));
        sets++;
    }
    fclose(file);
    HOLDS(sets == 9);
}
