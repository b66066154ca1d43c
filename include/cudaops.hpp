// libcudaops for C++17: owners, vectors and ranges over <cudaops.h>. It needs no CUDA compiler or header.
// Failures are thrown. See cudaops-c++(7).
// SPDX-License-Identifier: MIT
#ifndef CUDAOPS_HPP
#define CUDAOPS_HPP

#if __cplusplus < 201703L
#error "<cudaops.hpp> needs C++17; <cudaops.h> does not"
#endif

#include "cudaops.h"

#include <cstdint>
#include <iterator>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace cudaops
{

class error : public std::runtime_error
{
  public:
    error(cudaops_status status, const std::string &message) : std::runtime_error(message), status_(status) {}
    cudaops_status status() const noexcept { return status_; }

  private:
    cudaops_status status_;
};

// What an allocator must throw, with the cause.
class allocation_error : public std::bad_alloc
{
  public:
    const char *what() const noexcept override { return cause_.what(); }

  private:
    std::runtime_error cause_{cudaops_last_error()};
};

// Called by its full name here, since a program may have a check(cudaops_status) of its own.
inline void check(cudaops_status status)
{
    if (status != CUDAOPS_OK)
        throw error(status, cudaops_last_error());
}

// Owns a context. It converts to the pointer that every function takes, where nullptr is the default context.
class context
{
  public:
    explicit context(const char *device = nullptr) : context(adopt(cudaops_open, device)) {}

    static context acquire_stream(cudaops_context *ctx = nullptr)
    {
        return adopt(cudaops_stream_acquire, ctx);
    }
    static context wrap_stream(cudaops_context *ctx, void *cuda_stream)
    {
        return adopt(cudaops_stream_wrap, ctx, cuda_stream);
    }

    cudaops_context *get() const noexcept { return owned_.get(); }
    operator cudaops_context *() const noexcept { return get(); }

    // The destructor waits too, but cannot report a fault.
    void wait() const { cudaops::check(cudaops_wait(get())); }
    void set_launch(cudaops_strategy strategy, unsigned blocks = 0, unsigned threads = 256) const
    {
        cudaops::check(cudaops_set_launch(get(), strategy, blocks, threads));
    }

  private:
    using owner = std::unique_ptr<cudaops_context, decltype(&cudaops_close)>;
    explicit context(owner owned) : owned_(std::move(owned)) {}

    template <class Open, class... Arguments>
    static context adopt(Open open, Arguments... arguments)
    {
        cudaops_context *opened = nullptr;
        cudaops::check(open(arguments..., &opened));
        return context(owner(opened, cudaops_close));
    }

    owner owned_;
};

// For std::vector, in managed or pinned memory. Unless `initialize`, new elements of a plain type are left as
// they are, so their pages are first touched by whoever fills them. The context must outlive the container.
template <class T, cudaops_memory kind = CUDAOPS_MEMORY_MANAGED, bool initialize = true>
class allocator
{
  public:
    static_assert(alignof(T) <= 256, "cudaops_alloc aligns to 256 bytes");
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;
    template <class U>
    struct rebind {
        using other = allocator<U, kind, initialize>;
    };

    allocator(cudaops_context *ctx = nullptr) noexcept : ctx_(ctx) {}
    allocator(const context &ctx) noexcept : ctx_(ctx) {}
    template <class U>
    allocator(const allocator<U, kind, initialize> &other) noexcept : ctx_(other.ctx())
    {
    }

    cudaops_context *ctx() const noexcept { return ctx_; }

    T *allocate(size_t count) const
    {
        if (void *memory = cudaops_alloc(ctx_, kind, count, sizeof(T)))
            return static_cast<T *>(memory);
        throw allocation_error();
    }
    void deallocate(T *memory, size_t) const noexcept { cudaops_free(ctx_, memory); }

    template <class U, bool skip = !initialize, class = std::enable_if_t<skip>>
    void construct(U *place) const
    {
        ::new (static_cast<void *>(place)) U;
    }

    template <class U>
    bool operator==(const allocator<U, kind, initialize> &other) const noexcept
    {
        return ctx_ == other.ctx();
    }
    template <class U>
    bool operator!=(const allocator<U, kind, initialize> &other) const noexcept
    {
        return ctx_ != other.ctx();
    }

  private:
    cudaops_context *ctx_;
};

template <class T, bool initialize = true>
using managed_vector = std::vector<T, allocator<T, CUDAOPS_MEMORY_MANAGED, initialize>>;
template <class T, bool initialize = true>
using pinned_vector = std::vector<T, allocator<T, CUDAOPS_MEMORY_PINNED, initialize>>;

// Elements in device memory, which start uninitialised. The context must outlive it.
template <class T>
class device_vector
{
  public:
    static_assert(std::is_trivially_copyable_v<T>, "elements are copied as bytes");
    using value_type = T;

    explicit device_vector(size_t size = 0, cudaops_context *ctx = nullptr)
        : memory_(ctx), data_(size ? memory_.allocate(size) : nullptr), size_(size)
    {
    }
    template <class Value, class = std::enable_if_t<std::is_arithmetic_v<Value> && std::is_arithmetic_v<T>>>
    device_vector(size_t size, Value value, cudaops_context *ctx = nullptr)
        : device_vector(std::vector<T>(size, static_cast<T>(value)), ctx)
    {
    }
    template <class Allocator>
    device_vector(const std::vector<T, Allocator> &from, cudaops_context *ctx = nullptr)
        : device_vector(from.size(), ctx)
    {
        copy_and_wait(data_, from.data());
    }
    device_vector(const device_vector &other) : device_vector(other.size_, other.memory_.ctx())
    {
        copy_and_wait(data_, other.data_);
    }
    device_vector(device_vector &&other) noexcept
        : memory_(other.memory_), data_(std::exchange(other.data_, nullptr)),
          size_(std::exchange(other.size_, 0))
    {
    }
    device_vector &operator=(device_vector other) noexcept
    {
        std::swap(memory_, other.memory_);
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~device_vector() { memory_.deallocate(data_, size_); }

    std::vector<T> to_vector() const
    {
        std::vector<T> values(size_);
        copy_and_wait(values.data(), data_);
        return values;
    }
    operator std::vector<T>() const { return to_vector(); }

    T *data() noexcept { return data_; }
    const T *data() const noexcept { return data_; }
    size_t size() const noexcept { return size_; }
    bool empty() const noexcept { return size_ == 0; }

  private:
    // The other side may be gone, or read, as soon as this returns.
    void copy_and_wait(T *to, const T *from) const
    {
        cudaops::check(cudaops_copy(memory_.ctx(), to, from, size_ * sizeof(T)));
        cudaops::check(cudaops_wait(memory_.ctx()));
    }

    allocator<T, CUDAOPS_MEMORY_DEVICE> memory_;
    T *data_;
    size_t size_;
};

namespace detail
{

template <class Range>
using element = std::remove_cv_t<std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>>;
template <class Range>
using total = std::conditional_t<std::is_integral_v<element<Range>>, int64_t, element<Range>>;

template <class T, class = void>
constexpr bool is_range = false;
template <class T>
constexpr bool is_range<T, std::void_t<element<T>>> = true;

template <class First, class... Rest>
size_t same_size(const First &first, const Rest &...rest)
{
    if (((std::size(rest) != std::size(first)) || ...))
        throw error(CUDAOPS_ERROR_INVALID, "the ranges differ in size; pass ranges of one length");
    return std::size(first);
}

template <class Result, class Call>
Result result_of(Call call)
{
    Result result{};
    cudaops::check(call(&result));
    return result;
}

} // namespace detail

// Owns a compiled kernel. Its arguments are ranges, numbers (as scalars), pointers or cudaops_arg values.
class kernel
{
  public:
    kernel(const char *parameters, const char *body)
        : owned_(detail::result_of<cudaops_kernel *>(
                     [&](auto out) { return cudaops_compile(parameters, body, out); }),
                 cudaops_kernel_free)
    {
    }

    const cudaops_kernel *get() const noexcept { return owned_.get(); }
    operator const cudaops_kernel *() const noexcept { return get(); }

    template <class... Arguments>
    void operator()(cudaops_context *ctx, size_t n, Arguments &&...arguments) const
    {
        size_t index = 0;
        const cudaops_arg args[] = {argument(index++, n, arguments)...};
        cudaops::check(cudaops_run(ctx, get(), n, sizeof...(arguments), args));
    }

  private:
    template <class T>
    cudaops_arg argument(size_t index, size_t n, T &value) const
    {
        if constexpr (detail::is_range<T>)
            return checked(index, n, std::data(value), std::size(value));
        else if constexpr (std::is_arithmetic_v<T>)
            return checked(index, n, &value, 1);
        else if constexpr (std::is_pointer_v<T>)
            return checked(index, n, value, SIZE_MAX);
        else
            return CUDAOPS_ARG(value);
    }

    // What a cudaops_arg cannot tell: how many elements there are, and whether they are const.
    template <class T>
    cudaops_arg checked(size_t index, size_t n, T *first, size_t size) const
    {
        size_t count = 0;
        const cudaops_parameter *parameters = nullptr;
        cudaops::check(cudaops_kernel_parameters(get(), &count, &parameters));
        if (index < count && size < (parameters[index].role == CUDAOPS_ROLE_ARRAY ? n : 1))
            throw error(CUDAOPS_ERROR_INVALID,
                        std::string(parameters[index].name) + " is too short; pass a range of n elements");
        if (index < count && std::is_const_v<T> && parameters[index].written)
            throw error(CUDAOPS_ERROR_INVALID,
                        std::string(parameters[index].name) + " is written, but its argument is const");
        return CUDAOPS_ARG(first);
    }

    std::unique_ptr<cudaops_kernel, decltype(&cudaops_kernel_free)> owned_;
};

// The built-ins on contiguous ranges of one size: std::vector, std::array, device_vector and the like.
// clang-format off
#define CUDAOPS_ELEMENTWISE_(name) \
    template <class X, class Y, class Out> void name(cudaops_context *ctx, const X &x, const Y &y, Out &&out) \
    { \
        cudaops::check(cudaops_##name(ctx, detail::same_size(x, y, out), std::data(x), std::data(y), std::data(out))); \
    }
#define CUDAOPS_SCALED_(name) \
    template <class X, class Out> void name(cudaops_context *ctx, detail::element<X> a, const X &x, Out &&out) \
    { \
        cudaops::check(cudaops_##name(ctx, detail::same_size(x, out), a, std::data(x), std::data(out))); \
    }
#define CUDAOPS_REDUCTION_(name, Result) \
    template <class X> Result(name)(cudaops_context *ctx, const X &x) \
    { \
        return detail::result_of<Result>([&](auto out) { return cudaops_##name(ctx, std::size(x), std::data(x), out); }); \
    }
CUDAOPS_ELEMENTWISE_(add)
CUDAOPS_ELEMENTWISE_(sub)
CUDAOPS_ELEMENTWISE_(mul)
CUDAOPS_SCALED_(scale)
CUDAOPS_SCALED_(axpy)
CUDAOPS_REDUCTION_(sum, detail::total<X>)
CUDAOPS_REDUCTION_(sum_cubes, detail::total<X>)
CUDAOPS_REDUCTION_(min, detail::element<X>)
CUDAOPS_REDUCTION_(max, detail::element<X>)
CUDAOPS_REDUCTION_(argmin, size_t)
CUDAOPS_REDUCTION_(argmax, size_t)
CUDAOPS_REDUCTION_(summarize, cudaops_summary)
#undef CUDAOPS_ELEMENTWISE_
#undef CUDAOPS_SCALED_
#undef CUDAOPS_REDUCTION_
// clang-format on

template <class X, class Y>
detail::total<X> dot(cudaops_context *ctx, const X &x, const Y &y)
{
    return detail::result_of<detail::total<X>>(
        [&](auto out) { return cudaops_dot(ctx, detail::same_size(x, y), std::data(x), std::data(y), out); });
}

template <class X, class Out>
void sin(cudaops_context *ctx, const X &x, Out &&out)
{
    cudaops::check(cudaops_sin(ctx, detail::same_size(x, out), std::data(x), std::data(out)));
}

template <class Out>
void fill(cudaops_context *ctx, detail::element<Out> value, Out &&out)
{
    cudaops::check(cudaops_fill(ctx, std::size(out), value, std::data(out)));
}

template <class Out>
void iota(cudaops_context *ctx, detail::element<Out> start, detail::element<Out> step, Out &&out)
{
    cudaops::check(cudaops_iota(ctx, std::size(out), start, step, std::data(out)));
}

template <class X>
void accumulate(cudaops_context *ctx, const X &x, cudaops_accumulator &acc)
{
    cudaops::check(cudaops_accumulate(ctx, std::size(x), std::data(x), &acc));
}

template <class X, class Y>
void accumulate_dot(cudaops_context *ctx, const X &x, const Y &y, cudaops_accumulator &acc)
{
    cudaops::check(cudaops_accumulate_dot(ctx, detail::same_size(x, y), std::data(x), std::data(y), &acc));
}

// Stores in `seconds`, at the end of its scope, the time of the work given to the context meanwhile.
class scoped_timer
{
  public:
    scoped_timer(cudaops_context *ctx, double &seconds) : seconds_(seconds)
    {
        cudaops::check(cudaops_timer_start(ctx, &timer_));
    }
    scoped_timer(const scoped_timer &) = delete;
    scoped_timer &operator=(const scoped_timer &) = delete;
    ~scoped_timer() { cudaops_timer_stop(timer_, &seconds_); }

  private:
    cudaops_timer *timer_ = nullptr;
    double &seconds_;
};

} // namespace cudaops

#endif
