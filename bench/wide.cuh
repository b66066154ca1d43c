// Each built-in three ways: from C, from C++, and as CUB or Thrust would do it, inexactly and unchecked.
#pragma once

#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cudaops.hpp>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>

using Result = cudaops_accumulator; // room for any

template <class T>
struct Span {
    T *first;
    size_t count;
    T *data() const { return first; }
    size_t size() const { return count; }
};

template <class T>
struct Operands {
    size_t n;
    T *x, *y, *z = nullptr;
    void *result = nullptr;

    Operands from(size_t at, size_t count, void *to) const { return {count, x + at, y + at, z + at, to}; }
    Span<T> span(T *array) const { return {array, n}; }
    template <class R>
    R *out() const
    {
        return static_cast<R *>(result);
    }
};

template <class T>
struct Work {
    std::string family;
    int reads, writes; // arrays
    cudaops_status (*c)(cudaops_context *, Operands<T>);
    std::function<void(cudaops_context *, Operands<T>)> cxx;
    cudaError_t (*cub)(Operands<T>);
    bool compares = false;
};

template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, int64_t, T>;

template <class T>
struct Summary {
    T sum, squares, least, most;
};

// clang-format off
template <class T> struct Twice { __device__ T operator()(T x, T y = 0) const { return 2 * x + y; } };
template <class T> struct SineOf { __device__ T operator()(T x) const { return sin(x); } };
template <class T> struct Cube { __device__ Total<T> operator()(Total<T> x) const { return x * x * x; } };
template <class T> struct Product {
    template <class Pair> __device__ Total<T> operator()(Pair p) const { return Total<T>(thrust::get<0>(p)) * thrust::get<1>(p); }
};
template <class T> struct Summarize {
    __device__ Summary<T> operator()(T x) const { return {x, x * x, x, x}; }
    __device__ Summary<T> operator()(Summary<T> a, Summary<T> b) const
    {
        return {a.sum + b.sum, a.squares + b.squares, min(a.least, b.least), max(a.most, b.most)};
    }
};

#define WORK(family, reads, writes, in_c, in_cxx, by_cub, ...) \
    Work<T>{#family, reads, writes, [](cudaops_context *ctx, Operands<T> o) { return in_c; }, \
            [](cudaops_context *ctx, Operands<T> o) { in_cxx; }, [](Operands<T> o) { return by_cub; }, __VA_ARGS__}
#define MAP(inputs, operation) cub::DeviceTransform::Transform(inputs, o.z, int64_t(o.n), operation, bench.stream)
#define THRUST(name, value) (thrust::name(thrust::cuda::par_nosync.on(bench.stream), o.z, o.z + o.n, value), cudaSuccess)
#define REDUCE(name, ...) cub::DeviceReduce::name(bench.scratch, bench.scratch_bytes, __VA_ARGS__, bench.stream)
#define SUM_OF(inputs, term) \
    REDUCE(TransformReduce, inputs, o.template out<Total<T>>(), int(o.n), cuda::std::plus<>(), term<T>(), Total<T>(0))
#define BINARY(family, operation) \
    WORK(family, 2, 1, cudaops_##family(ctx, o.n, o.x, o.y, o.z), cudaops::family(ctx, o.span(o.x), o.span(o.y), o.span(o.z)), \
         MAP(cuda::std::make_tuple(o.x, o.y), cuda::std::operation<>()))
#define REDUCTION(family, R, ...) \
    WORK(family, 1, 0, cudaops_##family(ctx, o.n, o.x, o.template out<R>()), \
         *o.template out<R>() = cudaops::family(ctx, o.span(o.x)), __VA_ARGS__)
#define PLACE(name) REDUCE(name, o.x, o.template out<T>() + 2, o.template out<int64_t>(), int(o.n))

template <class T>
std::vector<Work<T>> every_work()
{
    std::vector<Work<T>> all{
        BINARY(add, plus), BINARY(sub, minus), BINARY(mul, multiplies),
        WORK(scale, 1, 1, cudaops_scale(ctx, o.n, 2, o.x, o.z), cudaops::scale(ctx, 2, o.span(o.x), o.span(o.z)), MAP(o.x, Twice<T>())),
        WORK(axpy, 2, 1, cudaops_axpy(ctx, o.n, 2, o.x, o.z), cudaops::axpy(ctx, 2, o.span(o.x), o.span(o.z)),
             MAP(cuda::std::make_tuple(o.x, o.z), Twice<T>())),
        WORK(fill, 0, 1, cudaops_fill(ctx, o.n, 7, o.z), cudaops::fill(ctx, 7, o.span(o.z)), THRUST(fill, T(7))),
        WORK(iota, 0, 1, cudaops_iota(ctx, o.n, 0, 1, o.z), cudaops::iota(ctx, 0, 1, o.span(o.z)), THRUST(sequence, T(0))),
        REDUCTION(sum, Total<T>, REDUCE(Sum, o.x, o.template out<Total<T>>(), int(o.n))),
        REDUCTION(min, T, REDUCE(Min, o.x, o.template out<T>(), int(o.n)), true),
        REDUCTION(max, T, REDUCE(Max, o.x, o.template out<T>(), int(o.n)), true),
        REDUCTION(argmin, size_t, PLACE(ArgMin), true),
        REDUCTION(argmax, size_t, PLACE(ArgMax), true)};
    if constexpr (!std::is_same_v<T, int64_t>)
        all.insert(all.end(), {
            REDUCTION(sum_cubes, Total<T>, SUM_OF(o.x, Cube)),
            WORK(dot, 2, 0, cudaops_dot(ctx, o.n, o.x, o.y, o.template out<Total<T>>()),
                 *o.template out<Total<T>>() = cudaops::dot(ctx, o.span(o.x), o.span(o.y)),
                 SUM_OF(thrust::make_zip_iterator(o.x, o.y), Product))});
    if constexpr (std::is_floating_point_v<T>)
        all.insert(all.end(), {
            WORK(sin, 1, 1, cudaops_sin(ctx, o.n, o.x, o.z), cudaops::sin(ctx, o.span(o.x), o.span(o.z)), MAP(o.x, SineOf<T>())),
            WORK(accumulate, 1, 0, cudaops_accumulate(ctx, o.n, o.x, o.template out<Result>()),
                 cudaops::accumulate(ctx, o.span(o.x), *o.template out<Result>()), REDUCE(Sum, o.x, o.template out<T>(), int(o.n))),
            WORK(accumulate_dot, 2, 0, cudaops_accumulate_dot(ctx, o.n, o.x, o.y, o.template out<Result>()),
                 cudaops::accumulate_dot(ctx, o.span(o.x), o.span(o.y), *o.template out<Result>()),
                 SUM_OF(thrust::make_zip_iterator(o.x, o.y), Product)),
            REDUCTION(summarize, cudaops_summary,
                      REDUCE(TransformReduce, o.x, o.template out<Summary<T>>(), int(o.n), Summarize<T>(), Summarize<T>(),
                             Summary<T>{0, 0, INFINITY, -INFINITY}))});
    return all;
}
// clang-format on
