/* NVRTC and the disk cache. Most of this needs no GPU, so it reaches inside the library. */
#include "random_kernels.h"

#include "../lib/gpu/cache.h"
#include "../lib/gpu/nvrtc.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/fsuid.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ARCHITECTURE = 80 };
static const char *home;
static char folder[PATH_MAX];

static void use_empty_cache(void)
{
    home = new_cache_home();
    snprintf(folder, sizeof folder, "%s/cudaops", home);
}

/* Returns how many there are, with the path of one and the bytes of all. */
static int list_entries(char path[2 * PATH_MAX], off_t *bytes)
{
    int count = 0;
    DIR *listing = opendir(folder);
    *bytes = 0;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (*entry->d_name != '.' &&
            snprintf(path, 2 * (size_t)PATH_MAX, "%s/%s", folder, entry->d_name) > 0 &&
            stat(path, &status) == 0) {
            *bytes += status.st_size;
            count++;
        }
    }
    if (listing)
        closedir(listing);
    return count;
}

static void compile_for(const char *parameters, const char *body, enum skeleton skeleton, int architecture)
{
    void *cubin;
    EXPECT(nvrtc_cubin(compiled(parameters, body), skeleton, architecture, true, &cubin) == CUDAOPS_OK,
           "{%s}: %s", body, cudaops_last_error());
    HOLDS(memcmp(cubin, "\177ELF", 4) == 0);
    free(cubin);
}

static void require_nvrtc(void)
{
    if (!nvrtc_available())
        skip("NVRTC is not installed");
    use_empty_cache();
}

static void compile_random_kernels(void)
{
    struct rlimit before, after;
    getrlimit(RLIMIT_STACK, &before);
    for (uint64_t seed = 0; seed < 30 * (uint64_t)test_effort(); seed++) {
        struct random_kernel kernel = random_kernel(5000 + seed);
        compile_for(kernel.parameters, kernel.body, seed % 6 ? SKELETON_FLAT : SKELETON_RAGGED, ARCHITECTURE);
    }
    for (int type = CUDAOPS_TYPE_U16; type <= CUDAOPS_TYPE_F64; type++) {
        char parameters[200];
        snprintf(parameters, sizeof parameters,
                 "const %s x[], double *a, cudaops_accumulator *b, float *c, double *d, %s *e, int *f",
                 type_names[type], type_names[type]);
        compile_for(parameters,
                    "a = sum(x); b = dot(x, x + 1); c = mean(x, x > 0); d = variance(x); e = min(x); f = "
                    "argmax(x, i)",
                    type % 2 ? SKELETON_FLAT : SKELETON_RAGGED, 75);
    }
    compile_for("const float x[], float *s", "s = sum(x * x)", SKELETON_LONG_ROWS, 90);
    compile_for("float y[], float *s", "y = 2 * y; s = variance(y)", SKELETON_HUGE_ROWS, 90);
    getrlimit(RLIMIT_STACK, &after);
    HOLDS(before.rlim_cur == after.rlim_cur);
}

TEST(random_kernels_compile, ON_NONE)
{
    require_nvrtc();
    HOLDS(strstr(stderr_of(compile_random_kernels), "compiled by NVRTC"));
}

TEST(no_text_of_the_users_reaches_nvrtc, ON_NONE)
{
    char *source = nvrtc_source(
        compiled("float secret_a, float secret_y[], float *secret_s",
                 "float secret_t = 1.25e3; // secret\n secret_y = secret_t * secret_a; secret_s = sum(i)"),
        SKELETON_FLAT);
    HOLDS(source && !strstr(source, "secret") && !strstr(source, "1.25"));
    free(source);
}

static void compile_one(void)
{
    compile_for("float y[]", "y = 1", SKELETON_FLAT, ARCHITECTURE);
}
static void compile_it_respelled(void)
{
    compile_for("float other [ ]", "other = (1); // the same", SKELETON_FLAT, ARCHITECTURE);
}
static void compile_a_neighbour(void)
{
    compile_for("float y[]", "y = 2", SKELETON_FLAT, ARCHITECTURE);
}
static void compile_for_another_gpu(void)
{
    compile_for("float y[]", "y = 1", SKELETON_FLAT, 75);
}
static void compile_for_no_gpu(void)
{
    GIVES(nvrtc_cubin(compiled("float y[]", "y = 1"), SKELETON_FLAT, 1, false, &(void *){nullptr}),
          CUDAOPS_ERROR_UNSUPPORTED, "NVRTC");
}

static bool is_cached(void (*compile)(void))
{
    return strstr(stderr_of(compile), "from the cache") != nullptr;
}

TEST(the_key_is_the_kernels_meaning_and_the_architecture, ON_NONE)
{
    require_nvrtc();
    HOLDS(!is_cached(compile_one) && is_cached(compile_it_respelled) && !is_cached(compile_a_neighbour) &&
          !is_cached(compile_for_another_gpu));
    compile_for_no_gpu();
}

static bool holds_value(const char *key, const char *value)
{
    struct bytes found;
    if (!cache_load(key, &found))
        return false;
    HOLDS(found.size == strlen(value) && memcmp(found.data, value, found.size) == 0);
    free(found.data);
    return true;
}

static void store(const char *key, const char *value)
{
    cache_store(key, (struct bytes){(char *)value, strlen(value)});
}

TEST(a_damaged_entry_is_a_miss, ON_NONE)
{
    char path[2 * PATH_MAX], other[2 * PATH_MAX], byte;
    off_t size;
    use_empty_cache();
    store("key", "value");
    HOLDS(holds_value("key", "value") && list_entries(path, &size) == 1);
    for (off_t at = 0; at < size; at++) {
        HOLDS(truncate(path, at) == 0 && !holds_value("key", "value"));
        store("key", "value");
        int file = open(path, O_RDWR);
        HOLDS(pread(file, &byte, 1, at) == 1 && pwrite(file, &(char){(char)(byte ^ 4)}, 1, at) == 1 &&
              close(file) == 0);
        HOLDS(!holds_value("key", "value"));
        store("key", "value");
    }
    snprintf(other, sizeof other, "%s/%016llx", folder, (unsigned long long)hash_bytes(HASH_START, "kez", 3));
    HOLDS(rename(path, other) == 0 && !holds_value("kez", "value"));
    HOLDS(mkfifo(path, 0600) == 0 && !holds_value("key", "value"));
}

TEST(the_cache_is_private_and_follows_xdg, ON_NONE)
{
    char path[2 * PATH_MAX];
    struct stat status;
    off_t size;
    use_empty_cache();
    umask(0);
    store("key", "value");
    HOLDS(stat(folder, &status) == 0 && (status.st_mode & 0777) == 0700);
    HOLDS(list_entries(path, &size) == 1 && stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    HOLDS(chmod(folder, 0777) == 0 && !holds_value("key", "value"));

    setenv("XDG_CACHE_HOME", path, 1); /* a file, so no folder can be made */
    store("key", "value");
    HOLDS(!holds_value("key", "value"));

    setenv("XDG_CACHE_HOME", "relative", 1);
    setenv("HOME", home, 1);
    store("key", "value");
    snprintf(folder, sizeof folder, "%s/.cache/cudaops", home);
    HOLDS(list_entries(path, &size) == 1);

    HOLDS(unlink(path) == 0 && mkdir(path, 0700) == 0); /* so the new entry cannot take its name */
    store("key", "value");
    HOLDS(!holds_value("key", "value") && list_entries(path, &size) == 1);

    unsetenv("HOME");
    store("other", "value");
    HOLDS(!holds_value("other", "value"));
}

TEST(the_cache_is_bounded_and_keeps_what_is_used, ON_NONE)
{
    enum { VALUE = 12 << 20 };
    char *value = memset(ON_HOST(char, VALUE + 1), 'v', VALUE), path[2 * PATH_MAX], key[] = "a";
    off_t size;
    use_empty_cache();
    store("used", "often");
    for (; *key < 'o'; ++*key) {
        store(key, value);
        HOLDS(holds_value("used", "often"));
    }
    HOLDS(list_entries(path, &size) > 5 && size <= 128 << 20 && holds_value("n", value) &&
          !holds_value("a", value));
}

static void run_or_compile(void)
{
    float y = 0;
    if (cudaops_open("cuda", &ctx) != CUDAOPS_OK) {
        compile_one();
        return;
    }
    OK(cudaops_run(ctx, compiled("float y[]", "y = 1"), 1, CUDAOPS_ARGS(&y)));
    HOLDS(y == 1);
}

static void start_sixteen(void)
{
    int children[16];
    for (size_t k = 0; k < COUNT_OF(children); k++)
        children[k] = start_child(run_or_compile);
    for (size_t k = 0; k < COUNT_OF(children); k++)
        HOLDS(child_status(children[k]) == 0);
}

static void run_in_a_child(void)
{
    HOLDS(child_status(start_child(run_or_compile)) == 0);
}

TEST(a_read_only_cache_only_costs_time, ON_NONE)
{
    char path[2 * PATH_MAX];
    off_t size;
    require_nvrtc();
    HOLDS(chmod(home, 0755) == 0 && mkdir(folder, 0700) == 0 && chmod(folder, 0555) == 0);
    setfsuid(65534); /* root could write to it regardless */
    snprintf(path, sizeof path, "%s/probe", folder);
    const bool read_only = open(path, O_CREAT | O_WRONLY, 0600) < 0;
    if (read_only)
        run_or_compile();
    setfsuid(geteuid());
    if (!read_only)
        skip("no folder is read-only to this process");
    HOLDS(list_entries(path, &size) == 0);
}

TEST(sixteen_processes_fill_one_empty_cache, ON_NONE)
{
    char path[2 * PATH_MAX];
    off_t size;
    require_nvrtc();
    setenv("CUDAOPS_LOG", "1", 1);
    stderr_of(start_sixteen);
    HOLDS(list_entries(path, &size) == 1 && is_cached(run_in_a_child));
    HOLDS(truncate(path, size / 2) == 0 && !is_cached(run_in_a_child) && is_cached(run_in_a_child));
}

static void *run_with_many_scalars(void *unused)
{
    cudaops_kernel *kernel;
    OK(cudaops_compile("int a, int y[]", "y = 2 * a", &kernel));
    for (int a = 0, y; a < 100; a++)
        HOLDS(cudaops_run(nullptr, kernel, 1, CUDAOPS_ARGS(&a, &y)) == CUDAOPS_OK && y == 2 * a);
    cudaops_kernel_free(kernel);
    return unused;
}

static void run_on_sixteen_threads(void)
{
    pthread_t threads[16];
    for (size_t k = 0; k < COUNT_OF(threads); k++)
        HOLDS(pthread_create(&threads[k], nullptr, run_with_many_scalars, nullptr) == 0);
    for (size_t k = 0; k < COUNT_OF(threads); k++)
        pthread_join(threads[k], nullptr);
}

TEST(many_threads_and_scalars_compile_once, ON_CUDA)
{
    use_empty_cache();
    setenv("CUDAOPS_LOG", "1", 1);
    setenv("CUDAOPS_DEVICE", "cuda", 1);
    const char *log = stderr_of(run_on_sixteen_threads), *first = strstr(log, "compiled by NVRTC");
    HOLDS(first && !strstr(first + 1, "compiled by NVRTC") && !strstr(log, "from the cache"));
}

static cudaops_status run_a_new_kernel(cudaops_context *stream, size_t index, void *)
{
    cudaops_kernel *kernel;
    char body[32];
    int y = 1;
    (void)snprintf(body, sizeof body, "y += %zu", index);
    OK(cudaops_compile("int y[]", body, &kernel));
    OK(cudaops_run(stream, kernel, 1, CUDAOPS_ARGS(&y)));
    OK(cudaops_wait(stream));
    HOLDS(y == 1 + (int)index);
    cudaops_kernel_free(kernel);
    return CUDAOPS_OK;
}

static void run_the_first_kernel(void)
{
    OK(run_a_new_kernel(nullptr, 0, nullptr));
}

TEST(freed_kernels_leave_the_gpu_and_held_ones_stay, ON_CUDA)
{
    use_empty_cache();
    setenv("CUDAOPS_LOG", "1", 1);
    setenv("CUDAOPS_DEVICE", "cuda", 1);
    const cudaops_kernel *held = compiled("int y[]", "y *= 3");
    int y = 1;
    OK(cudaops_run(ctx, held, 1, CUDAOPS_ARGS(&y)));
    HOLDS(strstr(stderr_of(run_the_first_kernel), "compiled by NVRTC"));
    OK(cudaops_fanout(ctx, 300, 16, run_a_new_kernel, nullptr));
    HOLDS(strstr(stderr_of(run_the_first_kernel), "from the cache"));
    OK(cudaops_run(ctx, held, 1, CUDAOPS_ARGS(&y)));
    HOLDS(y == 9);
}

TEST(without_nvrtc_builtins_run_and_kernels_say_what_to_install, ON_CUDA)
{
    setenv("CUDAOPS_NVRTC", "/no/such/libnvrtc.so", 1);
    const cudaops_kernel *kernel = compiled("float y[]", "y = exp(y)");
    float y = 0, *resident = ON_DEVICE(float, 1, nullptr);
    GIVES(cudaops_run(ctx, kernel, 1, CUDAOPS_ARGS(&y)), CUDAOPS_ERROR_UNSUPPORTED, "install libnvrtc");
    GIVES(cudaops_run(nullptr, kernel, 1, CUDAOPS_ARGS(resident)), CUDAOPS_ERROR_UNSUPPORTED,
          "install libnvrtc");
    OK(cudaops_run(nullptr, kernel, 1, CUDAOPS_ARGS(&y)));
    OK(cudaops_add(ctx, 1, &y, resident, &y));
    HOLDS(y == 1);
}
