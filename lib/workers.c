/* Threads are made on first need and stay until the process ends. */
#include "workers.h"

#include "clock.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* A few times what waking a thread takes, so that calls in quick succession find the workers awake. */
enum { SPIN_NANOSECONDS = 200000 };

struct job {
    void (*work)(void *);
    void *data;
    unsigned wanted;     /* helpers yet to join; the job is listed while there are any */
    atomic_uint running; /* helpers at work */
    struct job *next;
};

static struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t posted, finished;
    struct job *jobs;
    atomic_uint open_places; /* the sum of `wanted` */
    unsigned threads;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .finished = PTHREAD_COND_INITIALIZER};

static void forget_threads(void)
{
    pool = (struct pool){.mutex = PTHREAD_MUTEX_INITIALIZER,
                         .posted = PTHREAD_COND_INITIALIZER,
                         .finished = PTHREAD_COND_INITIALIZER};
}

[[gnu::constructor]] static void survive_fork(void)
{
    pthread_atfork(nullptr, nullptr, forget_threads);
}

unsigned workers_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : cores > MAX_THREADS ? MAX_THREADS : (unsigned)cores;
}

static void *serve(void *unused)
{
    fesetenv(FE_DFL_ENV);
    for (;;) {
        /* On a busy machine, this thread may be on the caller's own core. */
        for (int64_t end = clock_nanoseconds() + SPIN_NANOSECONDS;
             !pool.open_places && clock_nanoseconds() < end;)
            sched_yield();
        pthread_mutex_lock(&pool.mutex);
        while (!pool.jobs)
            pthread_cond_wait(&pool.posted, &pool.mutex);
        struct job *job = pool.jobs;
        job->running++;
        pool.open_places--;
        if (--job->wanted == 0)
            pool.jobs = job->next;
        pthread_mutex_unlock(&pool.mutex);

        job->work(job->data);

        pthread_mutex_lock(&pool.mutex);
        if (--job->running == 0)
            pthread_cond_broadcast(&pool.finished);
        pthread_mutex_unlock(&pool.mutex);
    }
    return unused;
}

/* The new threads block every signal but those of their own faults, which leaves the rest to the program. */
static void grow(unsigned threads)
{
    sigset_t blocked, saved;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    for (pthread_t thread; pool.threads < threads && pthread_create(&thread, nullptr, serve, nullptr) == 0;
         pool.threads++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &saved, nullptr);
}

void workers_run(unsigned threads, void (*work)(void *data), void *data)
{
    if (threads <= 1) {
        work(data);
        return;
    }
    struct job job = {.work = work, .data = data, .wanted = threads - 1};
    pthread_mutex_lock(&pool.mutex);
    if (pool.threads < job.wanted)
        grow(job.wanted);
    job.next = pool.jobs;
    pool.jobs = &job;
    pool.open_places += job.wanted;
    bool everyone = job.wanted >= pool.threads;
    pthread_mutex_unlock(&pool.mutex);
    if (everyone)
        pthread_cond_broadcast(&pool.posted);
    else
        for (unsigned k = 1; k < threads; k++)
            pthread_cond_signal(&pool.posted);

    work(data);

    pthread_mutex_lock(&pool.mutex);
    for (struct job **link = &pool.jobs; *link; link = &(*link)->next)
        if (*link == &job) {
            *link = job.next;
            pool.open_places -= job.wanted;
            break;
        }
    pthread_mutex_unlock(&pool.mutex);
    for (int64_t end = clock_nanoseconds() + SPIN_NANOSECONDS; job.running && clock_nanoseconds() < end;)
        spin_pause();
    pthread_mutex_lock(&pool.mutex);
    while (job.running)
        pthread_cond_wait(&pool.finished, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}

struct sharing {
    uint64_t count;
    cudaops_status (*job)(uint64_t, void *);
    void *data;
    _Atomic(uint64_t) next;
    atomic_bool failed;
    struct failure failure;
};

static void take_jobs(void *data)
{
    struct sharing *sharing = data;
    for (uint64_t index; !sharing->failed && (index = sharing->next++) < sharing->count;) {
        cudaops_status status = sharing->job(index, sharing->data);
        if (status != CUDAOPS_OK && !atomic_exchange(&sharing->failed, true))
            failure_save(&sharing->failure, status);
    }
}

cudaops_status workers_share(uint64_t count, unsigned threads,
                             cudaops_status (*job)(uint64_t index, void *data), void *data)
{
    struct sharing sharing = {.count = count, .job = job, .data = data};
    workers_run(count < threads ? (unsigned)count : threads, take_jobs, &sharing);
    return failure_raise(&sharing.failure);
}
