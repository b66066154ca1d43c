/* The process's pool of threads. */
#ifndef CUDAOPS_WORKERS_H
#define CUDAOPS_WORKERS_H

enum { MAX_THREADS = 1024 };

/* The cores that this process may run on. */
unsigned workers_cores(void);

/* Calls work(data) here and, at the same time, on up to threads - 1 others; returns when all those calls
 * have. Each must take from a common supply until none is left, since others join only if they are free. So a
 * nested call never waits for the pool, and a thread that cannot be made costs only time. */
void workers_run(unsigned threads, void (*work)(void *data), void *data);

#endif
