// What the peers' benchmarks share: device arrays, timing, and the rows that they print.
#pragma once

#include <cudaops.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

inline void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "peers: %s\n", what);
        std::exit(EXIT_FAILURE);
    }
}
inline void check(cudaops_status status)
{
    require(status == CUDAOPS_OK, cudaops_last_error());
}
inline void check(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

// Both sides queue their work on the same stream.
struct Bench {
    cudaops_context *gpu, *cpu, *queue;
    cudaStream_t stream;
    void *scratch; // the peers', allocated beforehand
    size_t scratch_bytes = size_t(256) << 20;
};
inline Bench bench;

// False if there is no GPU.
inline bool start_bench()
{
    if (cudaops_open("cuda", &bench.gpu) != CUDAOPS_OK) {
        std::fprintf(stderr, "The GPU's benchmarks are skipped: %s\n", cudaops_last_error());
        return false;
    }
    check(cudaops_open("cpu", &bench.cpu));
    check(cudaStreamCreateWithFlags(&bench.stream, cudaStreamNonBlocking));
    check(cudaops_stream_wrap(bench.gpu, bench.stream, &bench.queue));
    check(cudaMalloc(&bench.scratch, bench.scratch_bytes));
    return true;
}

inline void finish()
{
    check(cudaStreamSynchronize(bench.stream));
}

inline const cudaops_kernel *builtin(const std::string &name)
{
    const cudaops_kernel *kernel;
    check(cudaops_builtin(name.c_str(), &kernel));
    return kernel;
}

template <class T>
void copy(T *to, const T *from, size_t count)
{
    check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, bench.stream));
}

template <class T>
const char *suffix =
    std::is_floating_point_v<T> ? (sizeof(T) == 4 ? "f32" : "f64") : (sizeof(T) == 4 ? "i32" : "i64");

template <class T>
bool same_bits(const T &a, const T &b)
{
    return std::memcmp(&a, &b, sizeof a) == 0;
}

// Smooth floats are in (-1, 1), and integers from -999 to 999.
enum Data { smooth, every_exponent, subnormal, with_nan, rising };
inline const char *const data_names[] = {"smooth", "every-exponent", "subnormal", "NaN", "rising"};

template <class T>
__global__ void randomize(T *x, size_t n, uint64_t seed, Data data)
{
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    uint64_t z = (i + (seed << 40)) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    z ^= z >> 31;
    int span = sizeof(T) == 4 ? 250 : 2040, least = sizeof(T) == 4 ? -140 : -1060;
    int exponent = data == every_exponent ? least + int(z % span) : data == subnormal ? least + 13 : 0;
    double real = data == with_nan && z % 16 == 0 ? NAN : ldexp(double(int64_t(z)), exponent - 63);
    if (i < n)
        x[i] = data == rising ? T(i) : std::is_floating_point_v<T> ? T(real) : T(int64_t(z) % 1000);
}

// Where the next n of `size` elements start. Calls that each take the next never find theirs in the L2 cache.
inline size_t next_window(size_t &next, size_t n, size_t size)
{
    size_t start = next + n <= size ? next : 0;
    next = start + (n + 1023) / 1024 * 1024;
    return start;
}

template <class T>
struct Array {
    T *data;
    size_t size;

    explicit Array(size_t n, uint64_t seed = 1, Data kind = smooth) : size(n)
    {
        check(cudaMalloc(&data, n * sizeof(T)));
        randomize<<<unsigned(n / 256 + 1), 256, 0, bench.stream>>>(data, n, seed, kind);
        finish();
    }
    explicit Array(const std::vector<T> &values) : Array(values.size())
    {
        check(cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyDefault));
        check(cudaDeviceSynchronize());
    }
    Array(const Array &) = delete;
    ~Array() { cudaFree(data); }

    // The last `count` elements, or all.
    std::vector<T> fetch(size_t count = SIZE_MAX) const
    {
        std::vector<T> values(std::min(count, size));
        finish();
        check(cudaMemcpy(values.data(), data + size - values.size(), values.size() * sizeof(T),
                         cudaMemcpyDefault));
        return values;
    }
};

struct Timing {
    double median, spread; // seconds; and the interquartile range over the median
};

// Times each call to its end on the host's clock. The calls take turns, so that they share any drift.
// `is_right` is asked once each has run, unless the caller has checked already.
inline std::vector<Timing> race(const std::vector<std::function<void()>> &calls, int rounds = 21,
                                const std::function<bool()> &is_right = nullptr)
{
    std::vector<std::vector<double>> samples(calls.size());
    for (int round = -2; round < rounds; round++) {
        require(round != -1 || !is_right || is_right(), "a result is wrong");
        for (size_t k = 0; k < calls.size(); k++) {
            auto start = std::chrono::steady_clock::now();
            calls[k]();
            if (round >= 0)
                samples[k].push_back(
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
            finish();
        }
    }
    std::vector<Timing> timings;
    for (auto &times : samples) {
        std::sort(times.begin(), times.end());
        timings.push_back(
            {times[rounds / 2], (times[rounds * 3 / 4] - times[rounds / 4]) / times[rounds / 2]});
    }
    return timings;
}

// A queued call, and the wait for it.
template <class Call>
std::function<void()> waited(Call call)
{
    return [call] {
        check(call());
        finish();
    };
}

// The launches as a graph, and the wait for it.
template <class Launches>
std::function<void()> replay_of(Launches launches)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check(cudaStreamBeginCapture(bench.stream, cudaStreamCaptureModeGlobal));
    check(launches());
    check(cudaStreamEndCapture(bench.stream, &graph));
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return waited([=] { return cudaGraphLaunch(executable, bench.stream); });
}

// One line, in the form that bench/harness.py prints too. A target of 0 means that there is none.
inline void print_row(int row, const std::string &work, Timing ours, const char *peer, Timing theirs,
                      double target)
{
    double ratio = theirs.median / ours.median;
    std::printf("%2d  %-42s %10.3f us ±%2.0f%%  %-20s %10.3f us ±%2.0f%%  %7.2fx", row, work.c_str(),
                ours.median * 1e6, 100 * ours.spread, peer, theirs.median * 1e6, 100 * theirs.spread, ratio);
    std::printf(target ? "  %s %.3gx\n" : "\n", ratio >= target ? "meets" : "MISSES", target);
    std::fflush(stdout);
}

void large_sums();
void large_others();
void small_sums();
void dots();
void user_kernels();
void small_arrays();
void host_tasks();
void awkward_segments();
void plain_segments();
void host_arrays();
void kinds_in_batches();
void kinds_on_strides();
void kinds_on_host_arrays();
