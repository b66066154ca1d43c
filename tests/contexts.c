/* Opening contexts, the environment, the device list, and where "auto" sends a call. */
#include "harness.h"

#include <pthread.h>

static const char *id_of(cudaops_context *context)
{
    static cudaops_device found;
    OK(cudaops_device_of(context, &found));
    return found.id;
}

TEST(device_names, ON_NONE)
{
    static const char *const unknown[] = {"", "gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda 0", "cpus", "%s%n"};
    cudaops_context *opened = nullptr;
    for (size_t k = 0; k < COUNT_OF(unknown); k++)
        INVALID(cudaops_open(unknown[k], &opened), unknown[k]);
    GIVES(cudaops_open("cuda:99999999999999999999", &opened), CUDAOPS_ERROR_NO_DEVICE, "");
    INVALID(cudaops_open("cpu", nullptr), "out");
    HOLDS(!opened);
    OK(cudaops_open(" CPU\r\n", &opened));
    HOLDS(strcmp(id_of(opened), "cpu") == 0);
    OK(cudaops_close(opened));
    OK(cudaops_close(nullptr));
}

TEST(the_default_context_follows_the_environment, ON_NONE)
{
    int64_t x = 1, total;
    setenv("CUDAOPS_DEVICE", "abacus", 1);
    INVALID(cudaops_sum(nullptr, 1, &x, &total), "CUDAOPS_DEVICE \"abacus\"");
    setenv("CUDAOPS_DEVICE", "reference", 1);
    setenv("CUDAOPS_THREADS", "many", 1);
    INVALID(cudaops_wait(nullptr), "CUDAOPS_THREADS");
    setenv("CUDAOPS_THREADS", " 1\r", 1);
    OK(cudaops_sum(nullptr, 1, &x, &total));
    HOLDS(total == 1 && strcmp(id_of(nullptr), "reference") == 0);

    cudaops_device cpu;
    OK(cudaops_device_at(cudaops_device_count() - 1, &cpu));
    HOLDS(cpu.processors == 1);
    GIVES(cudaops_run(nullptr, compiled("long x[]", "x = 1"), 1, CUDAOPS_ARGS((void *)&x)),
          CUDAOPS_ERROR_UNSUPPORTED, "built-ins");
}

TEST(without_a_gpu_cuda_fails_and_auto_works, ON_NONE)
{
    cudaops_context *opened;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    HOLDS(strcmp(id_of(nullptr), "cpu") == 0 && !*cudaops_last_error());
    HOLDS(cudaops_device_count() == 1);
    GIVES(cudaops_open("cuda", &opened), CUDAOPS_ERROR_NO_DEVICE, "\"cpu\"");
    float *x = ON_DEVICE(float, 2, nullptr);
    OK(cudaops_fill(nullptr, 2, 3.0F, x));
    HOLDS(x[1] == 3);
}

TEST(every_listed_device_opens, ON_NONE)
{
    cudaops_device listed;
    size_t count = cudaops_device_count();
    for (size_t index = 0; index < count; index++) {
        cudaops_context *opened;
        OK(cudaops_device_at(index, &listed));
        HOLDS((listed.gpu < 0) == (index == count - 1) && listed.processors > 0 && listed.memory_bytes > 0 &&
              *listed.name);
        OK(cudaops_open(listed.id, &opened));
        HOLDS(strcmp(id_of(opened), listed.id) == 0);
        OK(cudaops_close(opened));
    }
    INVALID(cudaops_device_at(count, &listed), "index");
    INVALID(cudaops_device_at(0, nullptr), "out");
    INVALID(cudaops_device_of(nullptr, nullptr), "out");
}

static void *fail_elsewhere(void *message)
{
    *(bool *)message =
        !*cudaops_last_error() && cudaops_open("other", &(cudaops_context *){nullptr}) != CUDAOPS_OK;
    return nullptr;
}

TEST(statuses_have_names_and_threads_their_own_messages, ON_NONE)
{
    for (int a = CUDAOPS_OK; a <= CUDAOPS_ERROR_DEVICE + 1; a++)
        for (int b = CUDAOPS_OK; b < a; b++)
            HOLDS(strcmp(cudaops_strerror((cudaops_status)a), cudaops_strerror((cudaops_status)b)) != 0);
    HOLDS(strcmp(cudaops_version(), PACKAGE_VERSION) == 0);

    pthread_t thread;
    bool started_clean = false;
    INVALID(cudaops_open("mine", &ctx), "mine");
    HOLDS(pthread_create(&thread, nullptr, fail_elsewhere, &started_clean) == 0 &&
          pthread_join(thread, nullptr) == 0);
    HOLDS(started_clean && strstr(cudaops_last_error(), "mine"));
}

static void call_auto(void)
{
    cudaops_context *automatic;
    float x[2] = {1, 2}, *resident = ON_DEVICE(float, 2, x), total;
    OK(cudaops_open("auto", &automatic));
    OK(cudaops_sum(automatic, 2, x, &total));
    OK(cudaops_min(automatic, 2, resident, &total));
    OK(cudaops_max(automatic, 2, x, resident));
    OK(cudaops_sin(automatic, 2, x, x));
    OK(cudaops_run(automatic, compiled("float *total", "total = sum(i)"), 2, CUDAOPS_ARGS(&total)));
    OK(cudaops_close(automatic));
}

TEST(auto_keeps_malloc_memory_on_the_cpu, ON_CUDA)
{
    setenv("CUDAOPS_LOG", "1", 1);
    const char *log = stderr_of(call_auto);
    EXPECT(strstr(log, "sum_f32 n=2 memory: malloc -> cpu\n") &&
               strstr(log, "min_f32 n=2 memory: malloc device -> cuda\n") &&
               strstr(log, "max_f32 n=2 memory: malloc device -> cuda\n") &&
               strstr(log, "sin_f32 n=2 memory: malloc -> cuda\n") &&
               strstr(log, "kernel n=2 memory: malloc -> cuda\n"),
           "the log is %s", log);
}

TEST(routes_are_printed_only_when_asked, ON_CPU)
{
    HOLDS(!*stderr_of(call_auto));
    setenv("CUDAOPS_LOG", "1", 1);
    HOLDS(strstr(stderr_of(call_auto), "cudaops: sum_f32 n=2 memory: malloc -> cpu\n"));
}

TEST(the_cpu_computes_on_the_gpus_memory, ON_CUDA)
{
    enum { N = 1001 };
    const char *const hosts[] = {"cpu", "reference"};
    for (int kind = 0; kind < MEMORY_MALLOC; kind++)
        for (size_t h = 0; h < COUNT_OF(hosts); h++) {
            cudaops_context *host;
            double *x = memory_of(kind, (2 * N + 1) * sizeof *x, nullptr), *total = x + (ptrdiff_t)2 * N,
                   found[2 * N + 1];
            OK(cudaops_open(hosts[h], &host));
            OK(cudaops_iota(ctx, (size_t)2 * N, 0.0, 1.0, x));
            OK(cudaops_run(
                host, builtin("scale_f64"), N,
                CUDAOPS_ARGS(&(double){-1}, CUDAOPS_STRIDED(x, 16), CUDAOPS_STRIDED(total - 1, -16))));
            OK(cudaops_accumulator_round(host, ON_DEVICE(cudaops_accumulator, 1, nullptr), total));
            OK(cudaops_max(host, (size_t)2 * N, x, total));
            OK(cudaops_copy(host, found, x, sizeof found));
            for (size_t i = 0; i < N; i++)
                HOLDS(found[2 * i] == (double)(2 * i) && found[2 * (N - i) - 1] == -found[2 * i]);
            HOLDS(found[(size_t)2 * N] == 2 * N - 2);
            OK(cudaops_close(host));
        }
}

TEST(an_array_shorter_than_n_is_refused, ON_CUDA)
{
    float *x = ON_DEVICE(float, 1000, nullptr), total;
    INVALID(cudaops_sum(ctx, (size_t)1 << 36, x, &total), "allocation ends");
    OK(cudaops_sum(ctx, 1000, x, &total));
}
