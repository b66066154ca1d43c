/* The caller's tasks on pooled threads, with a stream each. */
#include "context.h"
#include "workers.h"

#include <pthread.h>

struct fanout {
    cudaops_context *ctx;
    size_t tasks;
    cudaops_status (*task)(cudaops_context *, size_t, void *);
    void *user;
    atomic_size_t next;

    pthread_mutex_t mutex;
    size_t lowest; /* the index that `failure` belongs to */
    struct failure failure;
};

static void record(struct fanout *fanout, size_t index, cudaops_status status)
{
    pthread_mutex_lock(&fanout->mutex);
    if (fanout->failure.status == CUDAOPS_OK || index < fanout->lowest) {
        fanout->lowest = index;
        failure_save(&fanout->failure, status);
    }
    pthread_mutex_unlock(&fanout->mutex);
}

/* Waiting after each task gives a queued fault to the index that caused it. */
static void run_task(struct fanout *fanout, cudaops_context *stream, size_t index)
{
    unsigned long failures = error_count();
    stream->shape = (struct launch_shape){};
    cudaops_status status = fanout->task(stream, index, fanout->user);
    if (status != CUDAOPS_OK) {
        if (error_count() == failures || error_status() != status)
            error_set(status, "task %zu failed: %s", index, cudaops_strerror(status));
        record(fanout, index, status);
    }
    status = cudaops_wait(stream);
    if (status != CUDAOPS_OK)
        record(fanout, index, status);
}

static void run_tasks(void *data)
{
    struct fanout *fanout = data;
    cudaops_context *stream = nullptr;
    for (size_t index; (index = fanout->next++) < fanout->tasks;) {
        cudaops_status status = stream ? CUDAOPS_OK : cudaops_stream_acquire(fanout->ctx, &stream);
        if (status != CUDAOPS_OK) {
            record(fanout, index, status);
            continue;
        }
        stream->lent = true;
        run_task(fanout, stream, index);
        stream->lent = false;
    }
    cudaops_close(stream); /* its faults are recorded already */
}

cudaops_status cudaops_fanout(cudaops_context *ctx, size_t tasks, unsigned threads,
                              cudaops_status (*task)(cudaops_context *, size_t, void *), void *user)
{
    if (!task)
        return fail_null("task");
    if (tasks > PTRDIFF_MAX)
        return fail(INVALID, "tasks is %zu, above the limit of %td; was a negative number passed?", tasks,
                    PTRDIFF_MAX);
    TRY(context_resolve(&ctx));
    TRY(context_platform(ctx)->wait(ctx, nullptr));

    threads = threads == 0 ? ctx->cpu_threads : threads > MAX_THREADS ? MAX_THREADS : threads;
    struct fanout fanout = {
        .ctx = ctx, .tasks = tasks, .task = task, .user = user, .mutex = PTHREAD_MUTEX_INITIALIZER};
    workers_run(tasks < threads ? (unsigned)tasks : threads, run_tasks, &fanout);
    return failure_raise(&fanout.failure);
}
