/* Run under mpirun: uneven shares of one array give the bits that one process gets from the whole. */
#include "../tools/random.h"

#include <cudaops_mpi.h>

#include <err.h>
#include <stdio.h>

enum { N = 100003 };

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0 : errx(1, "rank %d: %s: %s", rank, #condition, cudaops_last_error()))
#define SAME_BITS(a, b) (memcmp((const char *)&(a), (const char *)&(b), sizeof(a)) == 0)

/* Shares grow with the rank, and the second is empty. */
static size_t share_start(int rank, int ranks)
{
    return rank == ranks
               ? N
               : (size_t)((int64_t)N * (rank < 3 ? rank > 0 : rank * rank) / ((int64_t)ranks * ranks + 1));
}

int main(int argc, char **argv)
{
    static double x[N], y[N];
    static float narrow[N];
    int rank, ranks;
    cudaops_context *reference;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t first = share_start(rank, ranks), n = share_start(rank + 1, ranks) - first;
    double *mine = cudaops_alloc(nullptr, CUDAOPS_MEMORY_DEVICE, n, sizeof *mine);
    REQUIRE(mine && !cudaops_open("reference", &reference));

    for (uint64_t data = 0, state = 1; data < DATA_KINDS; data++) {
        double sums[2], dots[2];
        float narrow_sums[2], narrow_dots[2];
        cudaops_accumulator parts = {}, whole = {};
        random_fill(&state, (enum data)data, CUDAOPS_TYPE_F64, N, x);
        random_fill(&state, DATA_UNIFORM, CUDAOPS_TYPE_F64, N, y);
        random_fill(&state, (enum data)data, CUDAOPS_TYPE_F32, N, narrow);
        REQUIRE(!cudaops_copy(nullptr, mine, x + first, n * sizeof *mine));

        REQUIRE(!cudaops_mpi_sum(nullptr, n, mine, &sums[0], MPI_COMM_WORLD) &&
                !cudaops_sum(reference, N, x, &sums[1]));
        REQUIRE(!cudaops_mpi_dot(nullptr, n, mine, y + first, &dots[0], MPI_COMM_WORLD) &&
                !cudaops_dot(reference, N, x, y, &dots[1]));
        REQUIRE(!cudaops_mpi_sum(nullptr, n, narrow + first, &narrow_sums[0], MPI_COMM_WORLD) &&
                !cudaops_sum(reference, N, narrow, &narrow_sums[1]));
        REQUIRE(
            !cudaops_mpi_dot(nullptr, n, narrow + first, narrow + first, &narrow_dots[0], MPI_COMM_WORLD) &&
            !cudaops_dot(reference, N, narrow, narrow, &narrow_dots[1]));
        REQUIRE(!cudaops_accumulate(nullptr, n, mine, &parts) &&
                !cudaops_mpi_allreduce(&parts, MPI_COMM_WORLD) &&
                !cudaops_accumulate(reference, N, x, &whole));
        REQUIRE(SAME_BITS(sums[0], sums[1]) && SAME_BITS(dots[0], dots[1]) && SAME_BITS(parts, whole));
        REQUIRE(SAME_BITS(narrow_sums[0], narrow_sums[1]) && SAME_BITS(narrow_dots[0], narrow_dots[1]));
    }

    double total = -1;
    REQUIRE(cudaops_mpi_sum(nullptr, 1, rank == ranks - 1 ? nullptr : x, &total, MPI_COMM_WORLD) ==
                CUDAOPS_ERROR_INVALID &&
            total == -1);
    REQUIRE(!cudaops_free(nullptr, mine) && !cudaops_close(reference));
    if (rank == 0)
        printf("%d ranks agree\n", ranks);
    MPI_Finalize();
    return 0;
}
