/* Estimates pi, with its standard error, as the mean of 4 * sqrt(1 - u^2) over random u. The kernel has no
 * array: each sample is a hash of its index, so every device draws the same ones and gives the same bits. */
#include "example.h"

#include <math.h>

int main(void)
{
    const size_t n = (size_t)1 << 26;
    const uint64_t seed = 2024;
    double mean, variance;
    cudaops_kernel *kernel;
    check(cudaops_compile("uint64_t seed, double *mean, double *variance",
                          "uint64_t z = (seed + i) * 0x9e3779b97f4a7c15;  // SplitMix64\n"
                          "z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;\n"
                          "z = (z ^ z >> 27) * 0x94d049bb133111eb;\n"
                          "double u = ((z ^ z >> 31) >> 11) * 0x1p-53;\n"
                          "double sample = 4 * sqrt(1 - u * u);\n"
                          "mean = mean(sample);\n"
                          "variance = variance(sample);\n",
                          &kernel));
    check(cudaops_run(nullptr, kernel, n, CUDAOPS_ARGS(&seed, &mean, &variance)));
    cudaops_kernel_free(kernel);

    double error = sqrt(variance / (double)n), off = fabs(mean - M_PI) / error;
    printf("pi = %.17g +- %.2g from %zu samples, which is %.2f standard errors out\n", mean, error, n, off);
    return !(off < 5);
}
