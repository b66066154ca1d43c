/* The turns, the record of resources, and the wrappers of the C library that the linker puts in. */
#include "injection.h"

#include "error.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { MAX_SITES = 1 << 16, MAX_HELD = 1 << 12, MAX_FRAMES = 64 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct site {
    uint64_t stack;
    unsigned attempt, met, failed;
} sites[MAX_SITES];
static const void *held[MAX_HELD];
static size_t held_count;

static bool injecting;
static atomic_bool attempting;
static atomic_uint attempt, injected;
static unsigned injected_before;
static unsigned long errors_before;

void start_attempt(void)
{
    attempt++;
    injected_before = injected;
    errors_before = error_count();
    attempting = true;
}

bool attempt_failed(cudaops_status status, const char *call)
{
    attempting = false;
    bool plausible = status == CUDAOPS_ERROR_NO_MEMORY || status == CUDAOPS_ERROR_DEVICE ||
                     status == CUDAOPS_ERROR_NO_DEVICE || status == CUDAOPS_ERROR_UNSUPPORTED;
    EXPECT(status == CUDAOPS_OK || (plausible && injected > injected_before && error_count() > errors_before),
           "%.200s gave \"%s\" after %u injected failures: %s", call, cudaops_strerror(status),
           injected - injected_before, cudaops_last_error());
    return status != CUDAOPS_OK;
}

bool fails_now(void)
{
    /* Once the library has noticed a failure on this thread, it is left to clean up in peace. */
    static thread_local unsigned long last_attempt, errors;
    if (!injecting || !attempting || (last_attempt == attempt && errors != error_count()))
        return false;
    void *frames[MAX_FRAMES];
    uint64_t stack = 1;
    for (int k = backtrace(frames, MAX_FRAMES); k--;) {
        stack ^= (uintptr_t)frames[k];
        stack = random_next(&stack);
    }

    pthread_mutex_lock(&mutex);
    size_t at = stack % MAX_SITES;
    while (sites[at].stack && sites[at].stack != stack)
        at = (at + 1) % MAX_SITES;
    struct site *site = &sites[at];
    *site = (struct site){stack, attempt, site->attempt == attempt ? site->met + 1 : 1, site->failed};
    bool fails = site->met > site->failed;
    site->failed += fails && last_attempt != attempt; /* otherwise it has yet to fail alone */
    pthread_mutex_unlock(&mutex);
    if (fails) {
        injected++;
        last_attempt = attempt;
        errors = error_count();
        errno = ENOMEM;
    }
    return fails;
}

void note_acquired(const void *resource)
{
    if (!resource || !attempting)
        return;
    pthread_mutex_lock(&mutex);
    if (held_count == MAX_HELD)
        abort();
    held[held_count++] = resource;
    pthread_mutex_unlock(&mutex);
}

void note_released(const void *resource)
{
    pthread_mutex_lock(&mutex);
    size_t at = 0;
    while (at < held_count && held[at] != resource)
        at++;
    if (at < held_count)
        held[at] = held[--held_count];
    pthread_mutex_unlock(&mutex);
}

static void (*current_scenario)(void);
static size_t *held_without_failures;

static void run_without_failures(void)
{
    new_cache_home();
    current_scenario();
    *held_without_failures = held_count;
}

void survives_failures(void (*scenario)(void))
{
    current_scenario = scenario;
    held_without_failures =
        mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int child = start_child(run_without_failures);
    new_cache_home();
    injecting = true;
    scenario();
    HOLDS(child_status(child) == 0);
    printf("# %u failures were injected\n", injected);
    HOLDS(injected > 100);
    EXPECT(held_count == *held_without_failures, "%zu resources are held, but without failures %zu",
           held_count, *held_without_failures);
}

static void *acquired(void *memory)
{
    note_acquired(memory);
    return memory;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses)
/* clang-format off */
#define WRAP(Result, name, parameters, failure, success) \
    Result __real_##name parameters; \
    Result __wrap_##name parameters; \
    Result __wrap_##name parameters { return fails_now() ? failure : success; }

typedef int comparison(const void *, const void *);
WRAP(void *, malloc, (size_t bytes), nullptr, acquired(__real_malloc(bytes)))
WRAP(void *, calloc, (size_t count, size_t size), nullptr, acquired(__real_calloc(count, size)))
WRAP(void *, reallocarray, (void *p, size_t count, size_t size), nullptr, (note_released(p), acquired(__real_reallocarray(p, count, size))))
WRAP(char *, strndup, (const char *text, size_t length), nullptr, acquired(__real_strndup(text, length)))
WRAP(void *, tsearch, (const void *key, void **root, comparison *compare), nullptr, __real_tsearch(key, root, compare))
WRAP(FILE *, open_memstream, (char **text, size_t *size), nullptr, __real_open_memstream(text, size))
WRAP(locale_t, newlocale, (int mask, const char *name, locale_t base), (locale_t)0, __real_newlocale(mask, name, base))
WRAP(int, scandirat, (int folder, const char *name, struct dirent ***list, void *filter, void *order), -1,
     __real_scandirat(folder, name, list, filter, order))
WRAP(int, pthread_setspecific, (pthread_key_t key, const void *value), ENOMEM, __real_pthread_setspecific(key, value))
WRAP(int, pthread_create, (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data), EAGAIN,
     __real_pthread_create(thread, how, run, data))
/* Not recorded: how many workspaces there are depends on which threads joined in. */
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t bytes), ENOMEM, __real_posix_memalign(out, alignment, bytes))
/* clang-format on */

void __real_free(void *p);
void __wrap_free(void *p);
void __wrap_free(void *p)
{
    note_released(p);
    __real_free(p);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses)
