/* The CPU's threads and the GPU's staging both slice a call here. */
#include "slicer.h"

#include "workers.h"

#include <pthread.h>

struct slicer {
    const struct call *call;
    size_t length;
    run_piece *run;
    void *data;
    pthread_mutex_t mutex; /* for the state */
    int64_t *state;
    atomic_uint faults;
};

static cudaops_status take_piece(uint64_t index, void *data)
{
    struct slicer *slicer = data;
    const cudaops_kernel *kernel = slicer->call->kernel;
    if (slicer->faults) /* the outputs are unspecified now */
        return CUDAOPS_OK;
    const size_t first = (size_t)index * slicer->length, left = slicer->call->n - first;
    int64_t state[kernel->state_words + 1];
    struct piece piece = {first, left < slicer->length ? left : slicer->length,
                          memset(state, 0, sizeof state), 0};
    TRY(slicer->run(slicer->call, &piece, slicer->data));
    slicer->faults |= piece.faults;
    pthread_mutex_lock(&slicer->mutex);
    state_merge(kernel, slicer->state, state);
    pthread_mutex_unlock(&slicer->mutex);
    return CUDAOPS_OK;
}

cudaops_status slicer_run(const struct call *call, size_t length, unsigned threads, run_piece *run,
                          void *data)
{
    const cudaops_kernel *kernel = call->kernel;
    int64_t state[kernel->state_words + 1];
    if (kernel->state_words)
        memset(state, 0, sizeof state);
    struct piece whole = {.count = call->n, .state = state};
    if (call->n <= length) {
        TRY(run(call, &whole, data));
    } else {
        struct slicer slicer = {call, length, run, data, PTHREAD_MUTEX_INITIALIZER, state, 0};
        TRY(workers_share((call->n - 1) / length + 1, threads, take_piece, &slicer));
        whole.faults = slicer.faults;
    }
    slicer_finish(call, &whole);
    return CUDAOPS_OK;
}
