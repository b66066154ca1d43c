/* Sums 2^25 doubles that cancel, on the best device, and checks the answer against a known one. */
#include "example.h"

enum { HALF = 1 << 24, N = 2 * HALF + 1, REPEATS = 10 };

int main(void)
{
    cudaops_device device;
    check(cudaops_device_of(nullptr, &device));

    /* Large numbers, a small one, and the large ones' negatives: the sum is the small one. */
    double *x = allocate(nullptr, CUDAOPS_MEMORY_DEVICE, N, sizeof *x), total = 0, seconds;
    check(cudaops_iota(nullptr, HALF, 1e15, 12345.678, x));
    check(cudaops_fill(nullptr, 1, 0.1, x + HALF));
    check(cudaops_scale(nullptr, HALF, -1.0, x, x + HALF + 1));

    cudaops_timer *timer;
    check(cudaops_sum(nullptr, N, x, &total));
    check(cudaops_timer_start(nullptr, &timer));
    for (int repeat = 0; repeat < REPEATS; repeat++)
        check(cudaops_sum(nullptr, N, x, &total));
    check(cudaops_timer_stop(timer, &seconds));

    double *copy = allocate(nullptr, CUDAOPS_MEMORY_PINNED, N, sizeof *x), plain = 0;
    check(cudaops_copy(nullptr, copy, x, N * sizeof *x));
    for (size_t i = 0; i < N; i++)
        plain += copy[i];

    printf("%d doubles whose sum is 0.1, on %s, %s\n", N, device.id, device.name);
    printf("  a plain loop: %.15g\n", plain);
    printf("  cudaops_sum:  %.15g, %s, at %.0f GB/s\n", total, total == 0.1 ? "correct" : "WRONG",
           1e-9 * N * sizeof *x * REPEATS / seconds);
    check(cudaops_free(nullptr, x));
    check(cudaops_free(nullptr, copy));
    return total != 0.1;
}
