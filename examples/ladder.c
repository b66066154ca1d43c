/* The sum of the cubes of 2^20 digits, from one thread up to the tuned kernel. cuda/ladder.cuh has each rung.
 */
#include "example.h"

enum { N = 1 << 20 };

static const struct {
    const char *name;
    cudaops_strategy strategy;
    unsigned blocks, threads;
} rungs[] = {
    {"one thread", CUDAOPS_STRATEGY_SERIAL, 1, 1},
    {"one block of 1024, chunked", CUDAOPS_STRATEGY_CHUNKED, 1, 1024},
    {"one block of 1024, interleaved", CUDAOPS_STRATEGY_INTERLEAVED, 1, 1024},
    {"32 x 256, a partial sum a thread", CUDAOPS_STRATEGY_INTERLEAVED, 32, 256},
    {"32 x 256, added by one thread", CUDAOPS_STRATEGY_SHARED_SERIAL, 32, 256},
    {"32 x 256, a shared-memory tree", CUDAOPS_STRATEGY_SHARED_TREE, 32, 256},
    {"32 x 256, warp shuffles", CUDAOPS_STRATEGY_WARP_SHUFFLE, 32, 256},
    {"tuned", CUDAOPS_STRATEGY_TUNED, 0, 0},
};

int main(void)
{
    static int32_t digits[N];
    int64_t expected = 0;
    for (int i = 0; i < N; i++) {
        digits[i] = rand() % 10;
        expected += (int64_t)digits[i] * digits[i] * digits[i];
    }

    cudaops_context *stream;
    check(cudaops_stream_acquire(nullptr, &stream));
    int32_t *x = allocate(stream, CUDAOPS_MEMORY_DEVICE, N, sizeof *x);
    check(cudaops_copy(stream, x, digits, sizeof digits));

    int wrong = 0;
    for (size_t r = 0; r < sizeof rungs / sizeof *rungs; r++) {
        int64_t total;
        double seconds;
        cudaops_timer *timer;
        check(cudaops_set_launch(stream, rungs[r].strategy, rungs[r].blocks, rungs[r].threads));
        check(cudaops_sum_cubes(stream, 1, x, &total)); /* loads the kernel */
        check(cudaops_timer_start(stream, &timer));
        check(cudaops_sum_cubes(stream, N, x, &total));
        check(cudaops_timer_stop(timer, &seconds));
        printf("%-34s %lld %s %10.1f us\n", rungs[r].name, (long long)total,
               total == expected ? "correct" : "WRONG", seconds * 1e6);
        wrong |= total != expected;
    }
    check(cudaops_free(stream, x));
    check(cudaops_close(stream));
    return wrong;
}
