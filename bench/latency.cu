// Rows 3, 9 and 12: calls that start or end on the host.
#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <numeric>
#include <thread>

// Thrust's scratch, allocated beforehand.
struct Ready {
    using value_type = char;
    char *allocate(std::ptrdiff_t) { return static_cast<char *>(bench.scratch); }
    void deallocate(char *, size_t) {}
};

// Unless `cached`, each call sums another part of a large array.
template <class T>
static void small_sum(int power, Data data, bool cached)
{
    const int n = 1 << power;
    Array<T> all(cached ? n : 1 << 26, 1, data);
    size_t next = 0;
    auto window = [&] { return all.data + next_window(next, n, all.size); };
    T *pinned, found, expected;
    Ready ready;
    check(cudaMallocHost(&pinned, sizeof *pinned));
    check(cudaops_sum(bench.gpu, n, all.data, &found));
    check(cudaops_sum(bench.cpu, n, all.data, &expected));
    require(found == expected, "the GPU's sum is not the CPU's");

    auto by_thrust = [&](auto policy) {
        const T *x = window();
        *pinned = thrust::reduce(policy, x, x + n);
    };
    auto times = race({[&] { check(cudaops_sum(bench.gpu, n, window(), &found)); },
                       [&] { by_thrust(thrust::cuda::par_nosync(ready).on(bench.stream)); }, waited([&] {
                           return cub::DeviceReduce::Sum(bench.scratch, bench.scratch_bytes, window(), pinned,
                                                         n, bench.stream);
                       }),
                       [&] { by_thrust(thrust::device); }},
                      501);
    std::string work = std::string("sum ") + suffix<T> + ", 2^" + std::to_string(power) + ", " +
                       data_names[data] + (cached ? ", in L2" : "");
    print_row(3, work, times[0], "Thrust, own scratch", times[1], 2);
    print_row(3, work, times[0], "CUB into pinned", times[2], 1);
    print_row(3, work, times[0], "Thrust, default", times[3], 2);
    check(cudaFreeHost(pinned));
}

void small_sums()
{
    for (int power : {10, 14, 17, 20}) {
        small_sum<float>(power, smooth, false);
        small_sum<double>(power, smooth, false);
    }
    for (bool cached : {false, true}) {
        small_sum<float>(20, cached ? smooth : every_exponent, cached);
        small_sum<double>(20, cached ? smooth : every_exponent, cached);
    }
}

constexpr int task_threads = 10, task_length = 256, task_count = 5000;

static __global__ void scale(float a, float *x)
{
    x[threadIdx.x] *= a;
}

void host_tasks()
{
    std::vector<float> in(task_count * task_length), ours(in.size()), theirs(in.size());
    std::iota(in.begin(), in.end(), 0.0F);
    Array<float> buffers(task_threads * task_length);
    cudaStream_t streams[task_threads];
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    auto copy_launch_copy = [&](int thread) {
        float *buffer = buffers.data + thread * task_length;
        for (int task = thread; task < task_count; task += task_threads) {
            check(cudaMemcpyAsync(buffer, &in[task * task_length], task_length * sizeof(float),
                                  cudaMemcpyHostToDevice, streams[thread]));
            scale<<<1, task_length, 0, streams[thread]>>>(3, buffer);
            check(cudaMemcpyAsync(&theirs[task * task_length], buffer, task_length * sizeof(float),
                                  cudaMemcpyDeviceToHost, streams[thread]));
            check(cudaStreamSynchronize(streams[thread]));
        }
    };
    std::pair<float *, float *> arrays{in.data(), ours.data()};
    auto task = [](cudaops_context *stream, size_t index, void *user) {
        auto [x, out] = *static_cast<std::pair<float *, float *> *>(user);
        return cudaops_scale(stream, task_length, 3, x + index * task_length, out + index * task_length);
    };
    auto times = race({[&] { check(cudaops_fanout(bench.gpu, task_count, task_threads, task, &arrays)); },
                       [&] {
                           std::vector<std::thread> threads;
                           for (int thread = 0; thread < task_threads; thread++)
                               threads.emplace_back(copy_launch_copy, thread);
                           for (std::thread &thread : threads)
                               thread.join();
                       }},
                      7, [&] { return ours == theirs; });
    print_row(9, "5000 tasks of 256 host floats", times[0], "copy, launch, copy", times[1], 5);
    for (cudaStream_t stream : streams)
        check(cudaStreamDestroy(stream));
}

void host_arrays()
{
    constexpr size_t n = 1 << 28, bytes = n * sizeof(float);
    Array<float> dx(n, 1), dy(n, 2), total(1);
    std::vector<float> x = dx.fetch(), y = dy.fetch(), ours(n), theirs(n);
    float found, expected;

    auto times = race(
        {[&] { check(cudaops_sum(bench.gpu, n, x.data(), &found)); }, waited([&] {
             copy(dx.data, x.data(), n);
             check(cub::DeviceReduce::Sum(bench.scratch, bench.scratch_bytes, dx.data, total.data, n,
                                          bench.stream));
             return cudaMemcpyAsync(&expected, total.data, sizeof expected, cudaMemcpyDefault, bench.stream);
         })},
        5, [&] { return !cudaops_sum(bench.cpu, n, x.data(), &expected) && found == expected; });
    print_row(12, "sum f32, 1 GiB of malloc memory", times[0], "copy + CUB", times[1], 4);

    times = race({[&] { check(cudaops_add(bench.gpu, n, x.data(), y.data(), ours.data())); }, waited([&] {
                      copy(dx.data, x.data(), n);
                      copy(dy.data, y.data(), n);
                      check(cub::DeviceTransform::Transform(cuda::std::make_tuple(dx.data, dy.data), dx.data,
                                                            n, cuda::std::plus<>(), bench.stream));
                      return cudaMemcpyAsync(theirs.data(), dx.data, bytes, cudaMemcpyDefault, bench.stream);
                  })},
                 3, [&] { return ours == theirs; });
    print_row(12, "add f32, 1 GiB each", times[0], "copy + CUB", times[1], 4);

    times = race({[&] { check(cudaops_copy(bench.gpu, dx.data, x.data(), bytes)); },
                  [&] { copy(dy.data, y.data(), n), finish(); },
                  [&] { check(cudaops_copy(bench.gpu, ours.data(), dx.data, bytes)); },
                  [&] { copy(theirs.data(), dy.data, n), finish(); }},
                 3, [&] { return ours == x; });
    print_row(12, "copy 1 GiB in", times[0], "cudaMemcpy", times[1], 0);
    print_row(12, "copy 1 GiB out", times[2], "cudaMemcpy", times[3], 0);
}
