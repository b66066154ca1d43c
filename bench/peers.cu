// libcudaops beside CUB, Thrust and cuBLAS. The arguments are the rows to run; none means all.
#include "harness.cuh"

Bench bench;

int main(int argc, char **argv)
{
    const std::pair<int, void (*)()> rows[] = {{1, large_sums},
                                               {2, large_others},
                                               {2, kinds_on_strides},
                                               {3, small_sums},
                                               {4, dots},
                                               {6, user_kernels},
                                               {8, small_arrays},
                                               {8, kinds_in_batches},
                                               {9, host_tasks},
                                               {10, awkward_segments},
                                               {11, plain_segments},
                                               {12, host_arrays},
                                               {12, kinds_on_host_arrays}};
    if (cudaops_open("cuda", &bench.gpu) != CUDAOPS_OK) {
        std::printf("The GPU's rows are skipped: %s\n", cudaops_last_error());
        return 0;
    }
    check(cudaops_open("cpu", &bench.cpu));
    check(cudaStreamCreateWithFlags(&bench.stream, cudaStreamNonBlocking));
    check(cudaops_stream_wrap(bench.gpu, bench.stream, &bench.queue));
    check(cudaMalloc(&bench.scratch, bench.scratch_bytes));
    for (auto [row, run] : rows)
        if (argc == 1 || std::any_of(argv + 1, argv + argc, [number = row](const char *word) {
                return word == std::to_string(number);
            }))
            run();
    check(cudaops_close(bench.queue));
}
