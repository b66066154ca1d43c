// Rows 1, 2, 4 and 6: 2^28 elements, with the results left on the device.
#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cublas_v2.h>
#include <thrust/iterator/zip_iterator.h>

#include <cmath>

constexpr int n = 1 << 28;

#define SCRATCH bench.scratch, bench.scratch_bytes

#if CCCL_VERSION >= 3002000
// CUB's reproducible sum takes its scratch from a memory resource. This one hands out what is there already.
struct Ready {
    void *allocate(cuda::stream_ref, size_t, size_t = 0) { return bench.scratch; }
    void *allocate_sync(size_t, size_t = 0) { return bench.scratch; }
    void deallocate(cuda::stream_ref, void *, size_t, size_t = 0) noexcept {}
    void deallocate_sync(void *, size_t, size_t = 0) noexcept {}
    bool operator==(const Ready &) const { return true; }
    bool operator!=(const Ready &) const { return false; }
};

template <class T>
static cudaError_t reproducible_sum(const T *x, T *out)
{
    cuda::std::execution::env environment{cuda::execution::require(cuda::execution::determinism::gpu_to_gpu),
                                          cuda::stream_ref(bench.stream),
                                          cuda::std::execution::prop{cuda::mr::get_memory_resource, Ready{}}};
    return cub::DeviceReduce::Sum(x, out, n, environment);
}
#endif

template <class T>
static void exact_sum(Data data)
{
    Array<T> x(n, 1, data), out(1);
    auto ours = waited([&] { return cudaops_sum(bench.queue, n, x.data, out.data); });
    T expected;
    ours();
    check(cudaops_sum(bench.cpu, n, x.data, &expected));
    require(same_bits(out.fetch()[0], expected), "the GPU's sum is not the CPU's");

    std::string work = std::string("sum ") + suffix<T> + ", " + data_names[data];
    auto times = race(
        {ours, waited([&] { return cub::DeviceReduce::Sum(SCRATCH, x.data, out.data, n, bench.stream); })});
    print_row(1, work, times[0], "CUB (inexact)", times[1], 0.96);
#if CCCL_VERSION >= 3002000
    times = race({ours, waited([&] { return reproducible_sum(x.data, out.data); })});
    print_row(1, work, times[0], "CUB gpu_to_gpu", times[1], 1);
#else
    std::puts(" 1  CUB gpu_to_gpu is skipped: it needs CCCL 3.2");
#endif
}

void large_sums()
{
    for (Data data : {smooth, every_exponent}) {
        exact_sum<float>(data);
        exact_sum<double>(data);
    }
}

// Both write `out`, whose last elements must agree.
template <class T, class Ours, class Theirs>
static void compare(int row, const std::string &work, const Array<T> &out, Ours ours, Theirs theirs,
                    double target, double tolerance = 0)
{
    std::vector<T> results[2];
    for (int k = 0; k < 2; k++) {
        randomize<<<unsigned(out.size / 256 + 1), 256, 0, bench.stream>>>(out.data, out.size, 7, smooth);
        (k ? waited(theirs) : waited(ours))();
        results[k] = out.fetch(1 << 16);
    }
    for (size_t i = 0; i < results[0].size(); i++)
        require(std::abs(double(results[0][i] - results[1][i])) <=
                    tolerance * std::abs(double(results[1][i])),
                work.c_str());
    auto times = race({waited(ours), waited(theirs)});
    print_row(row, work, times[0], row == 4 ? "cuBLAS (inexact)" : "CUB", times[1], target);
}

template <class T>
struct Scale {
    T a;
    __device__ T operator()(T x) const { return a * x; }
    __device__ T operator()(T x, T y) const { return a * x + y; }
};

struct Sine {
    template <class T>
    __device__ T operator()(T x) const
    {
        return sin(x);
    }
    __device__ float operator()(float x, float y) const { return sinf(x) * 2 + y; }
};

template <class T>
static void others(int skew)
{
    Array<T> xs(n + 3, 1), ys(n + 3, 2), zs(n + 3), one(1);
    Array<int64_t> word(1);
    const T *x = xs.data + skew, *y = ys.data + 2 * skew, a = 2;
    T *z = zs.data + 3 * skew;
    cudaops_context *queue = bench.queue;
    cudaStream_t stream = bench.stream;
    std::string type = std::string(" ") + suffix<T> + (skew ? ", misaligned" : "");
    using cub::DeviceReduce, cub::DeviceTransform;

    compare(
        2, "add" + type, zs, [&] { return cudaops_add(queue, n, x, y, z); },
        [&] {
            return DeviceTransform::Transform(cuda::std::make_tuple(x, y), z, n, cuda::std::plus<>(), stream);
        },
        0.97);
    compare(
        2, "scale" + type, zs, [&] { return cudaops_scale(queue, n, a, x, z); },
        [&] { return DeviceTransform::Transform(x, z, n, Scale<T>{a}, stream); }, 0.97);
    compare(
        2, "axpy" + type, zs, [&] { return cudaops_axpy(queue, n, a, x, z); },
        [&] { return DeviceTransform::Transform(cuda::std::make_tuple(x, z), z, n, Scale<T>{a}, stream); },
        0.97);
    if constexpr (std::is_floating_point_v<T>)
        compare(
            2, "sin" + type, zs, [&] { return cudaops_sin(queue, n, x, z); },
            [&] { return DeviceTransform::Transform(x, z, n, Sine(), stream); }, 0.97, 1e-6);
    else
        compare(
            2, "sum" + type, word, [&] { return cudaops_sum(queue, n, x, word.data); },
            [&] { return DeviceReduce::Sum(SCRATCH, x, word.data, n, stream); }, 0.97);
    compare(
        2, "min" + type, one, [&] { return cudaops_min(queue, n, x, one.data); },
        [&] { return DeviceReduce::Min(SCRATCH, x, one.data, n, stream); }, 0.97);
    compare(
        2, "argmax" + type, word,
        [&] { return cudaops_argmax(queue, n, x, reinterpret_cast<size_t *>(word.data)); },
        [&] { return DeviceReduce::ArgMax(SCRATCH, x, one.data, word.data, n, stream); }, 0.97);
}

void large_others()
{
    for (int skew : {0, 1}) {
        others<float>(skew);
        others<double>(skew);
        others<int32_t>(skew);
        others<int64_t>(skew);
    }
}

template <class T, class Dot>
static void dot(cublasHandle_t handle, Dot theirs)
{
    Array<T> x(n, 1), y(n, 2), out(1);
    compare(
        4, std::string("dot ") + suffix<T>, out,
        [&] { return cudaops_dot(bench.queue, n, x.data, y.data, out.data); },
        [&] { return theirs(handle, n, x.data, 1, y.data, 1, out.data) ? cudaErrorUnknown : cudaSuccess; },
        0.9, 1e-3);
}

void dots()
{
    cublasHandle_t handle;
    require(!cublasCreate(&handle) && !cublasSetStream(handle, bench.stream) &&
                !cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE),
            "cuBLAS does not start");
    dot<float>(handle, cublasSdot);
    dot<double>(handle, cublasDdot);
    cublasDestroy(handle);
}

struct SquaredDistance {
    template <class Pair>
    __device__ float operator()(Pair pair) const
    {
        float difference = thrust::get<0>(pair) - thrust::get<1>(pair);
        return difference * difference;
    }
};

static cudaops_kernel *compiled(const std::string &parameters, const std::string &body)
{
    cudaops_kernel *kernel;
    check(cudaops_compile(parameters.c_str(), body.c_str(), &kernel));
    return kernel;
}

// Several sums in one pass, against the same sums one by one.
template <class T>
static void fused_sums(int count)
{
    const char *terms[] = {"x", "x * x", "x * x * x", "fabs(x)"};
    Array<T> x(n), together(count), apart(count);
    std::string type = sizeof(T) == 4 ? "float" : "double", input = "const " + type + " x[]",
                parameters = input, body;
    std::vector<cudaops_arg> args{CUDAOPS_ARG(x.data)};
    std::vector<cudaops_kernel *> singles;
    for (int k = 0; k < count; k++) {
        std::string name = "s" + std::to_string(k), result = ", " + type + " *" + name,
                    sum = name + " = sum(" + terms[k] + ");";
        parameters += result;
        body += sum;
        args.push_back(CUDAOPS_ARG(together.data + k));
        singles.push_back(compiled(input + result, sum));
    }
    cudaops_kernel *fused = compiled(parameters, body);
    auto times = race(
        {waited([&] { return cudaops_run(bench.queue, fused, n, args.size(), args.data()); }), waited([&] {
             for (int k = 0; k < count; k++)
                 check(cudaops_run(bench.queue, singles[k], n, CUDAOPS_ARGS(x.data, apart.data + k)));
             return CUDAOPS_OK;
         })},
        21, [&] { return together.fetch() == apart.fetch(); });
    print_row(6, std::to_string(count) + " sums in one pass, " + suffix<T>, times[0], "ours, one by one",
              times[1], 1);
    singles.push_back(fused);
    for (cudaops_kernel *kernel : singles)
        cudaops_kernel_free(kernel);
}

void user_kernels()
{
    Array<float> x(n, 1), y(n, 2), z(n), out(1);
    cudaops_kernel *sum =
        compiled("const float x[], const float y[], float *out", "out = sum((x - y) * (x - y))");
    cudaops_kernel *map = compiled("const float x[], const float y[], float z[]", "z = sin(x) * 2 + y");
    compare(
        6, "sum((x-y)*(x-y)) f32", out,
        [&] { return cudaops_run(bench.queue, sum, n, CUDAOPS_ARGS(x.data, y.data, out.data)); },
        [&] {
            return cub::DeviceReduce::TransformReduce(SCRATCH, thrust::make_zip_iterator(x.data, y.data),
                                                      out.data, n, cuda::std::plus<>(), SquaredDistance(),
                                                      0.0F, bench.stream);
        },
        0.95, 1e-3);
    compare(
        6, "z = sin(x)*2+y f32", z,
        [&] { return cudaops_run(bench.queue, map, n, CUDAOPS_ARGS(x.data, y.data, z.data)); },
        [&] {
            return cub::DeviceTransform::Transform(cuda::std::make_tuple(x.data, y.data), z.data, n, Sine(),
                                                   bench.stream);
        },
        0.95);
    cudaops_kernel_free(sum);
    cudaops_kernel_free(map);
    for (int count : {2, 4}) {
        fused_sums<float>(count);
        fused_sums<double>(count);
    }
}
