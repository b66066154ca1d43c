/* Exact sums across MPI ranks: the same bits for any number of ranks and any split. See cudaops_mpi_sum(3).
 * Header-only, as the library links no MPI.
 * SPDX-License-Identifier: MIT
 *
 * Every rank must make the same call. If it fails on any, it fails on all, and none is left waiting. */
#ifndef CUDAOPS_MPI_H
#define CUDAOPS_MPI_H

#include "cudaops.h"

#include <mpi.h>
#include <string.h>

/* Sums the words, and with them a count of the ranks that have each status. */
static inline cudaops_status cudaops_mpi_merge_(cudaops_status mine, cudaops_accumulator *acc, MPI_Comm comm)
{
    enum { STATUSES = CUDAOPS_ERROR_DEVICE + 1 };
    int64_t words[CUDAOPS_ACCUMULATOR_WORDS + STATUSES] = {0}, *statuses = words + CUDAOPS_ACCUMULATOR_WORDS;
    cudaops_accumulator part = {{0}};
    cudaops_accumulator_merge(&part, acc); /* passes on carries, so that the words cannot overflow */
    memcpy(words, part.words, sizeof part);
    statuses[mine] = 1;
    if (MPI_Allreduce(MPI_IN_PLACE, words, CUDAOPS_ACCUMULATOR_WORDS + STATUSES, MPI_INT64_T, MPI_SUM,
                      comm) != MPI_SUCCESS)
        return CUDAOPS_ERROR_DEVICE;
    for (int status = CUDAOPS_OK + 1; status < STATUSES; status++)
        if (statuses[status])
            return mine != CUDAOPS_OK ? mine : (cudaops_status)status;
    memcpy(part.words, words, sizeof part);
    memset(acc, 0, sizeof *acc);
    cudaops_accumulator_merge(acc, &part);
    return CUDAOPS_OK;
}

/* Replaces each rank's accumulator, which the host must be able to read, with the sum of them all. */
static inline cudaops_status cudaops_mpi_allreduce(cudaops_accumulator *acc, MPI_Comm comm)
{
    return cudaops_mpi_merge_(acc ? CUDAOPS_OK : CUDAOPS_ERROR_INVALID, acc, comm);
}

/* n is this rank's share. Every rank gets the result. */
#define CUDAOPS_MPI_FUNCTIONS_(t, T)                                                                         \
    static inline cudaops_status cudaops_mpi_sum_##t(cudaops_context *ctx, size_t n, const T *x, T *out,     \
                                                     MPI_Comm comm)                                          \
    {                                                                                                        \
        cudaops_accumulator acc = {{0}};                                                                     \
        cudaops_status status =                                                                              \
            cudaops_mpi_merge_(cudaops_accumulate_##t(ctx, n, x, out ? &acc : NULL), &acc, comm);            \
        return status == CUDAOPS_OK ? cudaops_accumulator_round_##t(ctx, &acc, out) : status;                \
    }                                                                                                        \
    static inline cudaops_status cudaops_mpi_dot_##t(cudaops_context *ctx, size_t n, const T *x, const T *y, \
                                                     T *out, MPI_Comm comm)                                  \
    {                                                                                                        \
        cudaops_accumulator acc = {{0}};                                                                     \
        cudaops_status status =                                                                              \
            cudaops_mpi_merge_(cudaops_accumulate_dot_##t(ctx, n, x, y, out ? &acc : NULL), &acc, comm);     \
        return status == CUDAOPS_OK ? cudaops_accumulator_round_##t(ctx, &acc, out) : status;                \
    }
CUDAOPS_MPI_FUNCTIONS_(f32, float)
CUDAOPS_MPI_FUNCTIONS_(f64, double)

#define cudaops_mpi_sum(ctx, n, x, out, comm) CUDAOPS_FLOAT_(cudaops_mpi_sum, x)(ctx, n, x, out, comm)
#define cudaops_mpi_dot(ctx, n, x, y, out, comm) CUDAOPS_FLOAT_(cudaops_mpi_dot, x)(ctx, n, x, y, out, comm)

#endif
