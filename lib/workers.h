/* The process's pool of threads. */
#ifndef CUDAOPS_WORKERS_H
#define CUDAOPS_WORKERS_H

#include "error.h"

enum { MAX_THREADS = 1024 };

/* The cores that this process may run on. */
unsigned workers_cores(void);

/* Calls work(data) here and, at the same time, on up to threads - 1 others; returns when all those calls
 * have. Each must take from a common supply until none is left, since others join only if they are free. So a
 * nested call never waits for the pool, and a thread that cannot be made costs only time. */
void workers_run(unsigned threads, void (*work)(void *data), void *data);

/* Calls job(index, data) for each index below `count`, on up to `threads` threads. A failure on any of them
 * stops the rest from starting, and becomes this thread's. */
cudaops_status workers_share(uint64_t count, unsigned threads,
                             cudaops_status (*job)(uint64_t index, void *data), void *data);

#endif
