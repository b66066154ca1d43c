// libcudaops beside CUB, Thrust and cuBLAS. The arguments are the rows to run; none means all.
#include "harness.cuh"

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
    if (!start_bench())
        return 0;
    for (auto [row, run] : rows)
        if (argc == 1 || std::any_of(argv + 1, argv + argc, [number = row](const char *word) {
                return word == std::to_string(number);
            }))
            run();
    check(cudaops_close(bench.queue));
}
