// Rows 8, 10 and 11: many small arrays, and segments.
#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include <cmath>
#include <random>

static __global__ void scale(float a, float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] *= a;
}

// Each array is an allocation of its own, and the tasks are in no order of address.
void small_arrays()
{
    constexpr size_t tasks = 10000;
    const float a = -1;
    const cudaops_kernel *scaling = builtin("scale_f32"), *summing = builtin("sum_f32");
    std::mt19937 random(1);
    Array<float> source(4096), sums(tasks);
    std::vector<std::pair<float *, size_t>> arrays(tasks);
    for (auto &[x, n] : arrays) {
        n = 1 + random() % 4096;
        check(cudaMalloc(&x, n * sizeof *x));
        check(cudaMemcpyAsync(x, source.data, n * sizeof *x, cudaMemcpyDefault, bench.stream));
    }
    std::shuffle(arrays.begin(), arrays.end(), random);
    std::vector<size_t> lengths;
    std::vector<cudaops_arg> scale_args, sum_args;
    for (auto [x, n] : arrays) {
        scale_args.insert(scale_args.end(), {CUDAOPS_ARG(&a), CUDAOPS_ARG(x), CUDAOPS_ARG(x)});
        sum_args.insert(sum_args.end(), {CUDAOPS_ARG(x), CUDAOPS_ARG(sums.data + lengths.size())});
        lengths.push_back(n);
    }
    auto our_scale = waited(
        [&] { return cudaops_run_batch(bench.queue, scaling, tasks, lengths.data(), 3, scale_args.data()); });
    auto our_sum = waited(
        [&] { return cudaops_run_batch(bench.queue, summing, tasks, lengths.data(), 2, sum_args.data()); });
    our_scale();
    our_sum();
    std::vector<float> values = source.fetch(), found = sums.fetch();
    for (size_t task = 0; task < tasks; task++) {
        float expected;
        check(cudaops_sum(bench.cpu, lengths[task], values.data(), &expected));
        require(found[task] == -expected, "a task's sum is wrong");
    }

    auto scale_each = [&] {
        for (auto [x, n] : arrays)
            scale<<<unsigned(n / 256 + 1), 256, 0, bench.stream>>>(a, x, int(n));
        return cudaGetLastError();
    };
    auto sum_each = [&] {
        for (size_t task = 0; task < tasks; task++)
            check(cub::DeviceReduce::Sum(bench.scratch, bench.scratch_bytes, arrays[task].first,
                                         sums.data + task, int(lengths[task]), bench.stream));
        return cudaSuccess;
    };
    auto times = race({our_scale, replay_of(scale_each), waited(scale_each), our_sum, replay_of(sum_each),
                       waited(sum_each)},
                      9);
    for (int k : {0, 3}) {
        print_row(8, k ? "10,000 arrays summed" : "10,000 arrays scaled", times[k], "graph replay",
                  times[k + 1], 10);
        print_row(8, k ? "10,000 arrays summed" : "10,000 arrays scaled", times[k], "a launch each",
                  times[k + 2], 10);
    }

    // One huge task among them, against the two apart.
    Array<float> huge(1 << 28);
    lengths.push_back(huge.size);
    scale_args.insert(scale_args.end(), {CUDAOPS_ARG(&a), CUDAOPS_ARG(huge.data), CUDAOPS_ARG(huge.data)});
    times = race(
        {waited([&] {
             return cudaops_run_batch(bench.queue, scaling, tasks + 1, lengths.data(), 3, scale_args.data());
         }),
         [&] {
             our_scale();
             waited([&] { return cudaops_scale(bench.queue, huge.size, a, huge.data, huge.data); })();
         }});
    print_row(8, "the same, and one of 2^28", times[0], "ours, apart", times[1], 0);
    for (auto [x, n] : arrays)
        check(cudaFree(x));
}

constexpr int n = 1 << 27;

// A length of 0 means Pareto lengths: 4 or more, with exponent 1.1.
static std::vector<int> offsets_of(int length)
{
    std::mt19937_64 random(1);
    std::vector<int> offsets{0};
    while (offsets.back() < n) {
        double drawn =
            length ? length : 4 * std::pow(1 - std::generate_canonical<double, 53>(random), -1 / 1.1);
        offsets.push_back(int(std::min<double>(offsets.back() + drawn, n)));
    }
    return offsets;
}

// Runs a kernel whose arguments are x and then one array for each result, and checks the last against the
// CPU.
template <class T, class Result>
static std::function<void()> checked_segments(const cudaops_kernel *kernel, const Array<T> &x,
                                              const std::vector<int> &bounds, const Array<int> &offsets,
                                              const Array<Result> &out)
{
    size_t segments = bounds.size() - 1, results = out.size / segments,
           sample = std::min<size_t>(segments, 1000);
    std::vector<cudaops_arg> args{CUDAOPS_ARG(x.data)}, host_args;
    std::vector<T> tail = x.fetch(n - bounds[segments - sample]);
    std::vector<Result> expected(results * sample);
    std::vector<int> tail_bounds;
    for (size_t k = segments - sample; k <= segments; k++)
        tail_bounds.push_back(bounds[k] - bounds[segments - sample]);
    host_args.push_back(CUDAOPS_ARG(tail.data()));
    for (size_t r = 0; r < results; r++) {
        args.push_back(CUDAOPS_ARG(out.data + r * segments));
        host_args.push_back(CUDAOPS_ARG(expected.data() + r * sample));
    }
    auto call = waited([=, &offsets] {
        return cudaops_run_segments(bench.queue, kernel, n, segments, CUDAOPS_ARG(offsets.data), args.size(),
                                    args.data());
    });
    call();
    check(cudaops_run_segments(bench.cpu, kernel, tail.size(), sample, CUDAOPS_ARG(tail_bounds.data()),
                               host_args.size(), host_args.data()));
    require(std::equal(expected.end() - sample, expected.end(), out.fetch(sample).begin()),
            "a segment's result is not the CPU's");
    return call;
}

static void segments(int row, int length, double target)
{
    std::vector<int> bounds = offsets_of(length);
    int count = int(bounds.size() - 1);
    Array<int> offsets(bounds);
    Array<float> x(n), sums(count);
    Array<double> wide(n), wide_sums(count), fields(5 * size_t(count));
    cudaops_kernel *user;
    check(cudaops_compile("const float x[], float *out", "out = mean(x * x + 1, x > -0.9f)", &user));
    auto cub_sum = [&](auto &in, auto &out) {
        return waited([&] {
            return cub::DeviceSegmentedReduce::Sum(bench.scratch, bench.scratch_bytes, in.data, out.data,
                                                   count, offsets.data, offsets.data + 1, bench.stream);
        });
    };
    auto times = race({checked_segments(builtin("sum_f32"), x, bounds, offsets, sums), cub_sum(x, sums),
                       checked_segments(builtin("sum_f64"), wide, bounds, offsets, wide_sums),
                       cub_sum(wide, wide_sums),
                       checked_segments(builtin("summarize_f32"), x, bounds, offsets, fields),
                       checked_segments(user, x, bounds, offsets, sums)},
                      7);
    std::string shape = length ? "of " + std::to_string(length) : "of Pareto lengths";
    print_row(row, "sums f32 " + shape, times[0], "CUB (inexact)", times[1], target);
    print_row(row, "sums f64 " + shape, times[2], "CUB (inexact)", times[3], 0);
    print_row(row, "summaries f32 " + shape, times[4], "CUB's sums alone", times[1], 0);
    print_row(row, "a user's mean " + shape, times[5], "CUB's sums alone", times[1], 0);
    cudaops_kernel_free(user);
}

void awkward_segments()
{
    for (int length : {4, 16, 0, 1 << 25})
        segments(10, length, 10);
}

void plain_segments()
{
    segments(11, 256, 2);
    segments(11, 4096, 0.9);
    segments(11, 1 << 20, 1.1);
}
