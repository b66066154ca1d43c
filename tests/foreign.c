/* Memory that the caller allocates, maps or frees through CUDA itself. */
#include "with_cuda.h"

TEST(the_callers_allocations_of_every_kind, ON_CUDA)
{
    enum { N = 1 << 20, KINDS = 6 };
    float *arrays[KINDS], total;
    CUDA(cudaMalloc((void **)&arrays[0], N * sizeof total));
    CUDA(cudaMallocAsync((void **)&arrays[1], N * sizeof total, cudaStreamLegacy));
    CUDA(cudaMallocManaged((void **)&arrays[2], N * sizeof total, cudaMemAttachGlobal));
    CUDA(cudaMallocHost((void **)&arrays[3], N * sizeof total));
    CUDA(cudaHostRegister(arrays[4] = ON_HOST(float, N), N * sizeof total, cudaHostRegisterDefault));
    CUDA(cudaHostRegister(arrays[5] = ON_HOST(float, N), N, cudaHostRegisterDefault)); /* only in part */
    for (int k = 0; k < KINDS; k++) {
        OK(cudaops_fill(ctx, N, (float)k, arrays[k]));
        OK(cudaops_sum(nullptr, N, arrays[k], &total));
        SAME(total, k * N);
        INVALID(cudaops_free(ctx, arrays[k]), "not from cudaops_alloc");
    }
    CUDA(cudaHostUnregister(arrays[4]));
    CUDA(cudaHostUnregister(arrays[5]));
}

TEST(adjacent_tasks_run_on_past_registered_memory, ON_CUDA)
{
    enum { TASKS = 100, LENGTH = 1000, PAGE = 4096, PAGES = 100 };
    float *x = aligned_alloc(PAGE, (size_t)PAGES * PAGE), value = 3;
    size_t lengths[TASKS];
    cudaops_arg args[TASKS][2];
    for (size_t task = 0; task < TASKS; task++) {
        lengths[task] = LENGTH;
        args[task][0] = CUDAOPS_ARG(&value);
        args[task][1] = CUDAOPS_ARG(x + task * LENGTH);
    }
    CUDA(cudaHostRegister(x, (size_t)PAGES / 2 * PAGE, cudaHostRegisterDefault));
    OK(cudaops_run_batch(new_stream(), builtin("fill_f32"), TASKS, lengths, 2, args[0]));
    for (size_t i = 0; i < (size_t)TASKS * LENGTH; i++) /* with malloc memory in it, the call blocked */
        HOLDS(x[i] == 3);
    CUDA(cudaHostUnregister(x));
    free(x);
}

TEST(memory_from_before_our_first_call, ON_NONE)
{
    float *x, total;
    if (cudaMalloc((void **)&x, 2 * sizeof *x) != cudaSuccess)
        skip("there is no GPU");
    CUDA(cudaMemcpy(x, (const float[]){3, 4}, 2 * sizeof *x, cudaMemcpyDefault));
    OK(cudaops_sum(nullptr, 2, x, &total));
    SAME(total, 7);
}

/* As allocators that grow in place make them. */
TEST(an_array_across_two_mappings, ON_CUDA)
{
    const CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    size_t bytes;
    CUdeviceptr start;
    CUDA(cudaSetDevice(0));
    CUDA(cudaFree(nullptr));
    DRIVER(cuMemGetAllocationGranularity, &bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    DRIVER(cuMemAddressReserve, &start, 3 * bytes, 0, 0, 0);
    for (size_t half = 0; half < 2; half++) {
        CUmemGenericAllocationHandle memory;
        DRIVER(cuMemCreate, &memory, bytes, &kind, 0);
        DRIVER(cuMemMap, start + half * bytes, bytes, 0, memory, 0);
    }
    DRIVER(cuMemSetAccess, start, 2 * bytes,
           &(CUmemAccessDesc){kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1);

    float *x = (float *)(uintptr_t)start, totals[2];
    const size_t n = 2 * bytes / sizeof *x;
    OK(cudaops_fill(ctx, n, 1.0F, x));
    OK(cudaops_run_batch(
        ctx, builtin("sum_f32"), 2, (const size_t[]){5, n}, 2,
        (const cudaops_arg[]){CUDAOPS_ARG(x), CUDAOPS_ARG(totals), CUDAOPS_ARG(x), CUDAOPS_ARG(totals + 1)}));
    HOLDS(totals[0] == 5 && totals[1] == (float)n);
    INVALID(cudaops_run_batch(ctx, builtin("sum_f32"), 1, (const size_t[]){n + 1}, CUDAOPS_ARGS(x, totals)),
            "its allocation ends");
    INVALID(cudaops_sum(ctx, n + 1, x, totals), "its allocation ends");
    INVALID(cudaops_run_batch(ctx, builtin("sum_f32"), 2, (const size_t[]){5, 6}, 2,
                              (const cudaops_arg[]){CUDAOPS_ARG(x + n - 10), CUDAOPS_ARG(totals),
                                                    CUDAOPS_ARG(x + n - 5), CUDAOPS_ARG(totals + 1)}),
            "its allocation ends");
}

TEST(our_memory_freed_by_cuda_leaves_its_address_usable, ON_CUDA)
{
    void *first = cudaops_alloc(ctx, CUDAOPS_MEMORY_PINNED, 1000, 1);
    CUDA(cudaFreeHost(first));
    void *second = cudaops_alloc(ctx, CUDAOPS_MEMORY_PINNED, 1000, 1);
    if (second != first)
        skip("CUDA did not reuse the address");
    OK(cudaops_free(ctx, second));
    INVALID(cudaops_free(ctx, second), "not from cudaops_alloc");
}
