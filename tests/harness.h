/* The test harness. Check runs each test in a process of its own, once on each device that it names, and the
 * results are printed as TAP, which unlike Check can say that a test was skipped. */
#ifndef CUDAOPS_TESTS_HARNESS_H
#define CUDAOPS_TESTS_HARNESS_H

#include "../tools/choices.h"
#include "../tools/random.h"

#include <check.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef fail /* Check has one, and so has the library */

enum devices {
    ON_NONE = 1, /* once, with no context opened and CUDA not started */
    ON_CPU = 2,
    ON_AVX2 = 4,
    ON_BASELINE = 8,
    ON_REFERENCE = 16,
    ON_AUTO = 32,
    ON_CUDA = 64,
    ON_FAST = ON_CPU | ON_CUDA,
    ON_EACH_ISA = ON_FAST | ON_AVX2 | ON_BASELINE,
    ON_ALL = ON_FAST | ON_REFERENCE | ON_AUTO,
    ON_EVERY = ON_ALL | ON_EACH_ISA
};

/* The running test's context, and the name that opened it. */
extern cudaops_context *ctx;
extern const char *device;
bool on_gpu(void);
/* By how much to multiply a property test's rounds: CUDAOPS_TEST_EFFORT, or 1. */
unsigned test_effort(void);

void register_test(const char *name, unsigned devices, void (*run)(void));
#define TEST(name, devices)                                                                                  \
    static void name(void);                                                                                  \
    [[gnu::constructor]] static void register_##name(void)                                                   \
    {                                                                                                        \
        register_test(#name, devices, name);                                                                 \
    }                                                                                                        \
    static void name(void)

[[noreturn]] void skip(const char *why);
/* Skips the test if opening a device gave NO_DEVICE, unless a GPU is required. */
void skip_if_missing(cudaops_status opening);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Unlike Check's own assertions these write nothing when they pass, so they are cheap in loops and safe in
 * threads. */
#define EXPECT(condition, ...)                                                                               \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            ck_abort_msg(__VA_ARGS__);                                                                       \
    } while (0)
#define HOLDS(condition) EXPECT(condition, "%s does not hold", #condition)

/* `mentions` is a part of the message, or "". */
#define GIVES(call, status, mentions)                                                                        \
    do {                                                                                                     \
        cudaops_status given = (call);                                                                       \
        EXPECT(given == (status) && strstr(cudaops_last_error(), mentions), "%.300s gave \"%s\": %s", #call, \
               cudaops_strerror(given), cudaops_last_error());                                               \
    } while (0)
#define OK(call) GIVES(call, CUDAOPS_OK, "")
#define INVALID(call, mentions) GIVES(call, CUDAOPS_ERROR_INVALID, mentions)

/* The same value and sign, or both NaN. */
bool same_real(double a, double b);
#define SAME(found, expected)                                                                                \
    EXPECT(same_real(found, expected), "%s is %a, not %a", #found, (double)(found), (double)(expected))

/* Zeroed memory of a kind from tools/choices.h, or a copy of `from`. It is freed when the test ends. */
void *memory_of(int kind, size_t bytes, const void *from);
#define ON_HOST(T, count) ((T *)memory_of(MEMORY_MALLOC, (count) * sizeof(T), nullptr))
#define ON_DEVICE(T, count, from) ((T *)memory_of(CUDAOPS_MEMORY_DEVICE, (count) * sizeof(T), from))

/* Likewise freed when the test ends. */
const cudaops_kernel *compiled(const char *parameters, const char *body);
const cudaops_kernel *builtin(const char *name);
cudaops_context *new_stream(void);
void release_test_resources(void);

/* Runs a kernel on the host arrays given, and again, queued, on copies in device memory. The two must agree.
 */
cudaops_status run_both_ways(const cudaops_kernel *kernel, size_t n, size_t count, const cudaops_arg args[]);

/* `format` for each number from 0, between two fixed parts. It may use the number twice. */
const char *repeated(const char *before, const char *format, int times, const char *after);

/* A task for a fan-out that must be refused. */
cudaops_status never_runs(cudaops_context *stream, size_t index, void *user);

/* What `action` writes to standard error, until the test ends. */
const char *stderr_of(void (*action)(void));

/* Points XDG_CACHE_HOME at an empty folder, until the process ends. */
const char *new_cache_home(void);

/* Runs `action` in a child process, whose status is 0 if it returned in time and exited cleanly. */
int start_child(void (*action)(void));
int child_status(int child);

#endif
