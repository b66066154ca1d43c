/* The CPU's threads and the GPU's staging both slice a call here. */
#include "slicer.h"

#include "workers.h"

#include <pthread.h>

struct slicer {
    const struct call *call;
    size_t length, pieces;
    run_piece *run;
    void *data;
    atomic_size_t next;

    pthread_mutex_t mutex;
    struct piece *whole;
    struct failure failure;
};

static void take_pieces(void *data)
{
    struct slicer *slicer = data;
    struct piece *whole = slicer->whole;
    const cudaops_kernel *kernel = slicer->call->kernel;
    int64_t state[kernel->state_words + 1], merged[kernel->state_words + 1];
    memset(merged, 0, sizeof merged);

    cudaops_status status = CUDAOPS_OK;
    struct piece piece = {.state = state};
    for (size_t index; (index = slicer->next++) < slicer->pieces;) {
        size_t start = index * slicer->length, left = whole->count - start;
        piece.first = start;
        piece.count = left < slicer->length ? left : slicer->length;
        memset(state, 0, sizeof state);
        status = slicer->run(slicer->call, &piece, slicer->data);
        if (status != CUDAOPS_OK || piece.faults)
            slicer->next = slicer->pieces; /* the outputs are unspecified now */
        state_merge(kernel, merged, state);
        if (status != CUDAOPS_OK)
            break;
    }

    pthread_mutex_lock(&slicer->mutex);
    state_merge(kernel, whole->state, merged);
    whole->faults |= piece.faults;
    if (status != CUDAOPS_OK)
        failure_save(&slicer->failure, status);
    pthread_mutex_unlock(&slicer->mutex);
}

static cudaops_status share_out(const struct call *call, struct piece *whole, size_t length, unsigned threads,
                                run_piece *run, void *data)
{
    struct slicer slicer = {.call = call,
                            .length = length,
                            .pieces = (whole->count - 1) / length + 1,
                            .run = run,
                            .data = data,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .whole = whole};
    workers_run(slicer.pieces < threads ? (unsigned)slicer.pieces : threads, take_pieces, &slicer);
    return failure_raise(&slicer.failure);
}

cudaops_status slicer_run(const struct call *call, size_t length, unsigned threads, run_piece *run,
                          void *data)
{
    const cudaops_kernel *kernel = call->kernel;
    int64_t state[kernel->state_words + 1];
    if (kernel->state_words)
        memset(state, 0, sizeof state);
    struct piece whole = {.count = call->n, .state = state};
    TRY(whole.count <= length ? run(call, &whole, data)
                              : share_out(call, &whole, length, threads, run, data));
    slicer_finish(call, &whole);
    return CUDAOPS_OK;
}
