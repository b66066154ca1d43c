// cudaops.hpp, and the C header's macros as C++. It prints TAP, as the harness is C.
// Macros that small programs often have.
#define A 1
#define B 2
#define C 3
#define F 4
#define T 5
#include <cudaops.h>
#undef A
#undef B
#undef C
#undef F
#undef T

// A program's own helper, which the header must not find through its argument's type.
void check(cudaops_status);

#include <cudaops.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>

#define HOLDS(condition)                                                                                     \
    ((condition) ? void() : throw std::logic_error("line " + std::to_string(__LINE__) + ": " #condition))

template <class Call>
static bool throws(cudaops_status status, Call call)
{
    try {
        call();
    } catch (const cudaops::error &failure) {
        return failure.status() == status && *failure.what();
    }
    return false;
}

static void ranges(const cudaops::context &ctx)
{
    const std::array<float, 3> x{3, -1, 4};
    const float y[] = {2, 7, 1};
    std::vector<float> out(3), shorter(2), none;
    cudaops::add(ctx, x, y, out);
    HOLDS((out == std::vector<float>{5, 6, 5}));
    cudaops::sub(ctx, out, x, out);
    cudaops::mul(ctx, out, x, out);
    cudaops::scale(ctx, 2, out, out);
    cudaops::axpy(ctx, -1, y, out);
    HOLDS((out == std::vector<float>{10, -21, 7}));
    cudaops::sin(ctx, x, out);
    HOLDS(std::abs(out[0] - std::sin(3.0F)) < 1e-6F);
    HOLDS(cudaops::sum(ctx, x) == 6 && cudaops::sum_cubes(ctx, x) == 90 && cudaops::dot(ctx, x, y) == 3);
    HOLDS(cudaops::min(ctx, x) == -1 && cudaops::max(ctx, x) == 4 &&
          cudaops::summarize(ctx, x).variance == 7);
    HOLDS(cudaops::argmin(ctx, x) == 1 && cudaops::argmax(ctx, x) == 2);
    HOLDS(cudaops::sum(ctx, std::vector<int32_t>(3, 2000000000)) == 6000000000);

    cudaops_accumulator acc{};
    double rounded = 0;
    cudaops::accumulate(ctx, y, acc);
    HOLDS(cudaops_accumulator_round(ctx, &acc, &rounded) == CUDAOPS_OK && rounded == 10);
    cudaops::accumulate_dot(ctx, x, y, acc);
    HOLDS(cudaops_accumulator_round(ctx, &acc, &rounded) == CUDAOPS_OK && rounded == 13);
    HOLDS(throws(CUDAOPS_ERROR_INVALID, [&] { cudaops::add(ctx, x, y, shorter); }));
    HOLDS(throws(CUDAOPS_ERROR_EMPTY, [&] { cudaops::min(ctx, none); }));
}

static void containers(const cudaops::context &ctx)
{
    cudaops::context stream = cudaops::context::acquire_stream(ctx);
    cudaops::managed_vector<int64_t> managed(1000, ctx);
    cudaops::pinned_vector<int64_t, false> pinned(1000, stream);
    HOLDS(cudaops::max(ctx, managed) == 0);
    stream.set_launch(CUDAOPS_STRATEGY_GRID_STRIDE, 13, 33);
    cudaops::iota(stream, 1, 1, pinned);
    cudaops::fill(stream, 2, managed);
    stream.wait();
    managed.push_back(5);
    HOLDS(pinned.back() == 1000 && cudaops::sum(ctx, managed) == 2005);

    /* Growing within its capacity shows what a new element holds. */
    pinned.resize(1);
    pinned.resize(2);
    managed.resize(1);
    managed.resize(2);
    HOLDS(pinned[1] == 2 && managed[1] == 0);
    HOLDS((std::list<int, cudaops::allocator<int>>({1, 2}, ctx).back() == 2));

    cudaops::device_vector<int64_t> first(pinned, stream), copy = first, moved = std::move(first), empty;
    cudaops::scale(stream, 10, moved, moved);
    first = moved;
    HOLDS((std::vector<int64_t>(first) == std::vector<int64_t>{10, 20} && copy.to_vector()[1] == 2 &&
           empty.to_vector().empty()));

    HOLDS(cudaops::max(nullptr, cudaops::device_vector<int>(1000, 0)) == 0 &&
          cudaops::sum(ctx, cudaops::device_vector<float>(1000, 2, ctx)) == 2000);

    bool refused = false;
    try {
        managed.reserve(managed.max_size() / 4);
    } catch (const std::bad_alloc &failure) {
        refused = std::strstr(failure.what(), "ask for less");
    }
    HOLDS(refused && managed[0] == 2);
}

static void kernels(const cudaops::context &ctx)
{
    cudaops::kernel kernel("float a, const float x[], float y[], float *total", "y = a * x; total = sum(y)");
    std::vector<float> x{1, 2, 3, 4};
    cudaops::device_vector<float> y(2, ctx);
    float total = 0, a = 3;
    double seconds = -1;
    {
        cudaops::scoped_timer timer(ctx, seconds);
        kernel(ctx, 2, 2.0F, x, y, &total);
    }
    HOLDS(total == 6 && seconds > 0);
    cudaops::check(
        cudaops_run(ctx, kernel, 2, CUDAOPS_ARGS(&a, CUDAOPS_STRIDED(x.data(), 8), y.data(), &total)));
    HOLDS(total == 12 && CUDAOPS_ARG(NULL).address == nullptr &&
          CUDAOPS_ARG(&seconds).type == CUDAOPS_TYPE_F64);
    HOLDS(throws(CUDAOPS_ERROR_INVALID, [&] { kernel(ctx, 3, 2.0F, x, y, &total); }));
    HOLDS(throws(CUDAOPS_ERROR_INVALID, [&] { kernel(ctx, 2, 2.0, x, y, &total); }));
    const std::vector<float> fixed = x;
    HOLDS(throws(CUDAOPS_ERROR_INVALID, [&] { kernel(ctx, 2, x, 2.0F, y, &total); }));
    HOLDS(throws(CUDAOPS_ERROR_INVALID, [&] { kernel(ctx, 2, 2.0F, x, fixed, &total); }));
    HOLDS(throws(CUDAOPS_ERROR_INVALID, [&] { kernel(ctx, 2, 2.0F, x, y, fixed.data()); }));
    HOLDS(throws(CUDAOPS_ERROR_COMPILE, [] { cudaops::kernel("float x[]", "x ="); }));
    HOLDS(throws(CUDAOPS_ERROR_INVALID, [] { cudaops::context("abacus"); }));
}

int main()
{
    const std::pair<const char *, void (*)(const cudaops::context &)> tests[] = {
        {"ranges", ranges}, {"containers", containers}, {"kernels", kernels}};
    const char *required = std::getenv("CUDAOPS_REQUIRE_GPU");
    int count = 0, failed = 0;
    for (const char *device : {"cpu", "cuda"})
        for (auto [name, test] : tests) {
            cudaops_context *probe = nullptr;
            bool absent = cudaops_open(device, &probe) == CUDAOPS_ERROR_NO_DEVICE &&
                          !(required && *required && *required != '0');
            cudaops_close(probe);
            try {
                if (!absent)
                    test(cudaops::context(device));
                std::printf("ok %d - %s [%s]%s\n", ++count, name, device,
                            absent ? " # SKIP there is no GPU" : "");
            } catch (const std::exception &failure) {
                std::printf("not ok %d - %s [%s]\n# %s\n", ++count, name, device, failure.what());
                failed++;
            }
        }
    std::printf("1..%d\n", count);
    return failed;
}
