/* Adds two vectors with a thread an element, and with a fixed grid that strides. */
#include "example.h"

enum { N = 1000003 };

static int add_with(cudaops_context *stream, const char *name, cudaops_strategy strategy, unsigned blocks,
                    const float *x, const float *y, float *sum)
{
    check(cudaops_set_launch(stream, strategy, blocks, 256));
    check(cudaops_fill(stream, N, -1.0F, sum));
    check(cudaops_add(stream, N, x, y, sum));
    check(cudaops_wait(stream));

    size_t wrong = 0;
    for (size_t i = 0; i < N; i++)
        wrong += sum[i] != (float)(3 * i);
    printf("%s: %zu of %d sums are wrong\n", name, wrong, N);
    return wrong != 0;
}

int main(void)
{
    cudaops_context *stream;
    check(cudaops_stream_acquire(nullptr, &stream));
    float *x = allocate(stream, CUDAOPS_MEMORY_MANAGED, (size_t)3 * N, sizeof *x), *y = x + N, *sum = y + N;
    check(cudaops_iota(stream, N, 0.0F, 1.0F, x));
    check(cudaops_iota(stream, N, 0.0F, 2.0F, y));

    int wrong = add_with(stream, "a thread an element", CUDAOPS_STRATEGY_PER_ELEMENT, 0, x, y, sum);
    wrong |= add_with(stream, "128 blocks that stride", CUDAOPS_STRATEGY_GRID_STRIDE, 128, x, y, sum);
    check(cudaops_free(stream, x));
    check(cudaops_close(stream));
    return wrong;
}
