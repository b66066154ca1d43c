// Fills a std::vector in managed memory with i and sinf(i), by a functor and by a lambda, and times each
// against the CPU. Needs nvcc's --extended-lambda.
#include <cudaops.cuh>

#include <cmath>
#include <cstdio>

struct Sample {
    int index;
    float sine;
};

struct Fill {
    Sample *samples;
    __host__ __device__ void operator()(size_t i) const { samples[i] = {int(i), sinf(float(i))}; }
};

template <class Work>
static bool timed(cudaops_context *ctx, const char *name, cudaops::managed_vector<Sample, false> &samples,
                  Work work)
{
    std::fill(samples.begin(), samples.end(), Sample{-1, NAN});
    work(); // moves the pages, and loads the kernel
    double seconds = 0;
    {
        cudaops::scoped_timer timer(ctx, seconds);
        work();
    }
    bool right = true;
    for (size_t i = 0; i < samples.size(); i++)
        right &= samples[i].index == int(i) && std::abs(samples[i].sine - std::sin(double(i))) < 1e-6;
    std::printf("%-24s %9.1f us  %s\n", name, seconds * 1e6, right ? "correct" : "WRONG");
    return right;
}

int main()
try {
    constexpr size_t n = 1 << 20;
    cudaops::context gpu("cuda");
    cudaops::managed_vector<Sample, false> samples(n, gpu);
    Sample *data = samples.data();
    auto lambda = [=] __device__(size_t i) { data[i] = {int(i), sinf(float(i))}; };

    bool right = timed(gpu, "the CPU", samples, [&] {
        for (size_t i = 0; i < n; i++)
            Fill{data}(i);
    });
    right &= timed(gpu, "a functor on 13 x 28", samples,
                   [&] { cudaops::parallel_for(gpu, n, Fill{data}, {13, 28}); });
    right &=
        timed(gpu, "a lambda on 13 x 33", samples, [&] { cudaops::parallel_for(gpu, n, lambda, {13, 33}); });
    right &= timed(gpu, "a lambda on a full grid", samples, [&] { cudaops::parallel_for(gpu, n, lambda); });
    return !right;
} catch (const cudaops::error &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return failure.status() == CUDAOPS_ERROR_NO_DEVICE ? 77 : 1; // 77 means skipped
}
