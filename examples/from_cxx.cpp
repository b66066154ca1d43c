// The GPU from C++ that g++ alone compiles.
#include <cudaops.hpp>

#include <cstdio>
#include <numeric>

int main()
try {
    std::vector<double> counting(1000000);
    std::iota(counting.begin(), counting.end(), 1.0);

    cudaops::context ctx;
    cudaops::device_vector<double> x(counting, ctx), y(x.size(), ctx);
    cudaops::fill(ctx, 1, y);
    cudaops::axpy(ctx, 2, x, y);

    double total = cudaops::sum(ctx, y);
    std::vector<double> odd = y;
    std::printf("%.0f + %.0f + ... + %.0f = %.0f\n", odd[0], odd[1], odd.back(), total);
    return total != 1000001.0 * 1000001.0 - 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
