// A caller's own kernels, for tests/guest.c.
#include "test_kernels.h"

static __global__ void write_late(float *x, float value)
{
    for (long long start = clock64(); clock64() - start < 30000000;)
        continue;
    *x = value;
}

static __global__ void hold(const volatile int *released)
{
    while (!*released)
        continue;
}

void launch_slow_write(cudaStream_t stream, float *x, float value)
{
    write_late<<<1, 1, 0, stream>>>(x, value);
}

void launch_hold(cudaStream_t stream, const int *released)
{
    hold<<<1, 1, 0, stream>>>(released);
}
