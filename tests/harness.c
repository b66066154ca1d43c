/* Runs the registered tests. An argument picks those whose name or device contains it. */
#include "harness.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_TESTS = 128, EXIT_SKIPPED = 77, REASON_BYTES = 512, TIMEOUT_SECONDS = 900 };

static const struct target {
    const char *label, *device, *isa;
} targets[] = {{"once", nullptr, nullptr},
               {"cpu", "cpu", nullptr},
               {"cpu/avx2", "cpu", "avx2"},
               {"cpu/baseline", "cpu", "baseline"},
               {"reference", "reference", nullptr},
               {"auto", "auto", nullptr},
               {"cuda", "cuda", nullptr}};

static struct test {
    const char *name;
    unsigned devices;
    void (*run)(void);
} tests[MAX_TESTS];
static int test_count;

static const struct test *current_test;
static const struct target *current_target;
static char *skip_reason; /* shared with the test's process */

cudaops_context *ctx;
const char *device;

void register_test(const char *name, unsigned devices, void (*run)(void))
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct test){name, devices, run};
}

void skip(const char *why)
{
    snprintf(skip_reason, REASON_BYTES, "%s", why);
    _exit(EXIT_SKIPPED);
}

void skip_if_missing(cudaops_status opening)
{
    const char *required = getenv("CUDAOPS_REQUIRE_GPU");
    if (opening == CUDAOPS_ERROR_NO_DEVICE && !(required && *required && *required != '0'))
        skip(cudaops_last_error());
    OK(opening);
}

static void open_target(void)
{
    if (current_target->isa)
        setenv("CUDAOPS_ISA", current_target->isa, 1);
    device = current_target->device;
    if (device)
        skip_if_missing(cudaops_open(device, &ctx));

    cudaops_device opened;
    if (current_target->isa && cudaops_device_of(ctx, &opened) == CUDAOPS_OK &&
        !strstr(opened.name, current_target->isa))
        skip("this processor or build lacks the instruction set");
}

START_TEST(run_current)
{
    open_target();
    current_test->run();
    release_test_resources();
    OK(cudaops_close(ctx));
}
END_TEST

static bool run_one(int number, const char *name)
{
    Suite *suite = suite_create(name);
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, TIMEOUT_SECONDS);
    tcase_add_test(group, run_current);
    suite_add_tcase(suite, group);
    SRunner *runner = srunner_create(suite);
    *skip_reason = 0;
    fflush(stdout);
    srunner_run_all(runner, CK_SILENT);

    TestResult **results = srunner_results(runner);
    bool passed = srunner_ntests_run(runner) == 1 && tr_rtype(results[0]) == CK_PASS;
    if (*skip_reason)
        printf("ok %d - %s # SKIP %s\n", number, name, skip_reason);
    else
        printf("%s %d - %s\n", passed ? "ok" : "not ok", number, name);
    if (!passed && !*skip_reason && srunner_ntests_run(runner))
        printf("# %s:%d: %s\n", tr_lfile(results[0]), tr_lno(results[0]), tr_msg(results[0]));
    free(results);
    srunner_free(runner);
    return passed || *skip_reason;
}

int main(int argc, char **argv)
{
    unsetenv("CUDAOPS_DEVICE");
    unsetenv("CUDAOPS_LOG");
    skip_reason = mmap(nullptr, REASON_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (skip_reason == MAP_FAILED)
        return EXIT_FAILURE;

    int count = 0, failed = 0;
    for (current_test = tests; current_test < tests + test_count; current_test++)
        for (size_t t = 0; t < COUNT_OF(targets); t++) {
            char name[128];
            current_target = &targets[t];
            snprintf(name, sizeof name, "%s [%s]", current_test->name, current_target->label);
            if (current_test->devices >> t & 1 && (argc < 2 || strstr(name, argv[1])))
                failed += !run_one(++count, name);
        }
    printf("1..%d\n", count);
    return failed || !count;
}
