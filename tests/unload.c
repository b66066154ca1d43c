/* Fifty rounds of dlopen, a sum and dlclose, in a program that does not link the library. */
#include <cudaops.h>

#include <dlfcn.h>
#include <err.h>

#define FIND(name) typeof(name) *call_##name = dlsym(library, #name)

int main(int argc, char **argv)
{
    enum { N = 1 << 20 };
    for (int round = 0; round < 50; round++) {
        void *library = dlopen(argc > 1 ? argv[1] : "", RTLD_NOW);
        if (!library)
            errx(1, "%s", dlerror());
        FIND(cudaops_alloc);
        FIND(cudaops_fill_f64);
        FIND(cudaops_sum_f64);
        FIND(cudaops_free);
        double *x = call_cudaops_alloc(nullptr, CUDAOPS_MEMORY_DEVICE, N, sizeof *x), total;
        if (call_cudaops_fill_f64(nullptr, N, round, x) || call_cudaops_sum_f64(nullptr, N, x, &total) ||
            call_cudaops_free(nullptr, x) || total != (double)round * N)
            errx(1, "round %d failed", round);
        dlclose(library);
    }
    return 0;
}
