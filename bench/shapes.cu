// Several kinds of kernel on batches, strides and host arrays. Beside a reduction, the peer only sums.
#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <random>

// A kernel whose arguments are x and then its outputs, all of one type.
template <class T_, class Out_>
struct Work {
    using T = T_;
    using Out = Out_;
    std::string name;
    const cudaops_kernel *kernel;
    size_t results; // none for a map
};

template <class Visit>
static void each_work(Visit visit)
{
    cudaops_kernel *mean, *map;
    check(cudaops_compile("const float x[], float *out", "out = mean(x * x + 1, x > -0.9f)", &mean));
    check(cudaops_compile("const double x[], double y[]", "y = x * x + 1", &map));
    visit(Work<float, float>{"sum f32", builtin("sum_f32"), 1});
    visit(Work<double, double>{"sum f64", builtin("sum_f64"), 1});
    visit(Work<float, double>{"summarize f32", builtin("summarize_f32"), 5});
    visit(Work<double, double>{"summarize f64", builtin("summarize_f64"), 5});
    visit(Work<float, float>{"a user's mean", mean, 1});
    visit(Work<double, double>{"a user's f64 map", map, 0});
    cudaops_kernel_free(mean);
    cudaops_kernel_free(map);
}

// Runs of x, in elements. One is a flat call, and more are a batch.
struct Shape {
    std::string name;
    std::vector<size_t> starts, lengths;
    size_t step, size;
};

static Shape column(size_t size, size_t step)
{
    return {step == 1 ? "flat" : "stride " + std::to_string(step), {0}, {size / step}, step, size};
}

// In no order of address, and at no alignment.
static Shape tasks(size_t count, size_t longest)
{
    std::mt19937 random(1);
    std::vector<std::pair<size_t, size_t>> runs(count);
    Shape shape{std::to_string(count) + " of 1-" + std::to_string(longest), {}, {}, 1, 0};
    for (auto &[start, length] : runs) {
        start = shape.size;
        shape.size += length = 1 + random() % longest;
    }
    std::shuffle(runs.begin(), runs.end(), random);
    for (auto [start, length] : runs) {
        shape.starts.push_back(start);
        shape.lengths.push_back(length);
    }
    return shape;
}

template <class T, class Out>
static std::function<void()> ours(cudaops_context *ctx, const Work<T, Out> &work, const Shape &shape, T *x,
                                  Out *out)
{
    auto run_at = [&](auto *first) {
        return shape.step == 1 ? CUDAOPS_ARG(first) : CUDAOPS_STRIDED(first, shape.step * sizeof *first);
    };
    std::vector<cudaops_arg> args;
    size_t count = shape.starts.size();
    for (size_t task = 0; task < count; task++) {
        args.push_back(run_at(x + shape.starts[task]));
        if (!work.results)
            args.push_back(run_at(out + shape.starts[task]));
        for (size_t r = 0; r < work.results; r++)
            args.push_back(CUDAOPS_ARG(out + task * work.results + r));
    }
    return waited([=, &work, &shape] {
        return count == 1 ? cudaops_run(ctx, work.kernel, shape.lengths[0], args.size(), args.data())
                          : cudaops_run_batch(ctx, work.kernel, count, shape.lengths.data(),
                                              args.size() / count, args.data());
    });
}

struct Times {
    size_t factor;
    __host__ __device__ size_t operator()(size_t i) const { return i * factor; }
};

struct SquarePlusOne {
    __device__ double operator()(double x) const { return x * x + 1; }
};

template <class In, class Out>
static cudaError_t by_cub(bool map, In x, size_t n, Out out)
{
    return map ? cub::DeviceTransform::Transform(x, out, n, SquarePlusOne(), bench.stream)
               : cub::DeviceReduce::Sum(bench.scratch, bench.scratch_bytes, x, out, int(n), bench.stream);
}

// A launch for each task.
template <class T>
static cudaError_t theirs(bool map, const Shape &shape, T *x, T *out)
{
    auto places = thrust::make_transform_iterator(thrust::counting_iterator<size_t>(0), Times{shape.step});
    for (size_t task = 0; task < shape.starts.size(); task++) {
        T *from = x + shape.starts[task], *to = out + (map ? shape.starts[task] : task);
        check(shape.step == 1 ? by_cub(map, from, shape.lengths[task], to)
                              : by_cub(map, thrust::make_permutation_iterator(from, places),
                                       shape.lengths[task], thrust::make_permutation_iterator(to, places)));
    }
    return cudaSuccess;
}

// With `on_host`, the arrays are in malloc memory, and the peer copies all of each at once.
static void measure(int row, const Shape &shape, bool on_host)
{
    each_work([&](auto work) {
        using T = typename decltype(work)::T;
        using Out = typename decltype(work)::Out;
        const bool map = !work.results, batch = shape.starts.size() > 1;
        Array<T> x(shape.size), their_out(map ? shape.size : shape.starts.size());
        Array<Out> out(map ? shape.size : shape.starts.size() * work.results);
        std::vector<T> host_x = x.fetch(), their_host_out(on_host ? their_out.size : 0);
        std::vector<Out> found = out.fetch(), expected = found;

        auto call = on_host ? ours(bench.queue, work, shape, host_x.data(), found.data())
                            : ours(bench.queue, work, shape, x.data, out.data);
        call();
        ours(bench.cpu, work, shape, host_x.data(), expected.data())();
        found = on_host ? std::move(found) : out.fetch();
        require(std::equal(found.begin(), found.end(), expected.begin(),
                           [](Out a, Out b) { return a == b || (a != a && b != b); }),
                "a shape's result is not the CPU's");

        auto launches = [&] { return theirs(map, shape, x.data, their_out.data); };
        auto on_device = batch ? replay_of(launches) : waited(launches);
        auto times = race({call,
                           [&] {
                               if (on_host)
                                   copy(x.data, host_x.data(), x.size);
                               on_device();
                               if (on_host)
                                   copy(their_host_out.data(), their_out.data, their_out.size), finish();
                           }},
                          on_host ? 3 : 7);
        print_row(row, work.name + (on_host ? ", host, " : ", ") + shape.name, times[0],
                  (std::string(on_host ? "copy + " : "") + (batch ? "graph replay" : "CUB")).c_str(),
                  times[1], 0);
    });
}

void kinds_in_batches()
{
    measure(8, tasks(10000, 4096), false);
    measure(8, tasks(10000, 16), false);
    measure(8, tasks(300, 500000), false);
}

void kinds_on_strides()
{
    for (size_t step : {2, 3, 16, 1000})
        measure(2, column(1 << 26, step), false);
}

void kinds_on_host_arrays()
{
    measure(12, column(1 << 26, 1), true);
    measure(12, column(1 << 26, 3), true);
    measure(12, tasks(10000, 4096), true);
    measure(12, tasks(10000, 16), true);
    measure(12, tasks(300, 500000), true);
}
