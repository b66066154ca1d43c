/* Failures: a status for the program, and a sentence for the person. */
#ifndef CUDAOPS_ERROR_H
#define CUDAOPS_ERROR_H

#include <cudaops.h>

enum { MESSAGE_SIZE = 512 };

/* A failure in transit from one thread to another. */
struct failure {
    cudaops_status status;
    char message[MESSAGE_SIZE];
};

/* Sets this thread's last error. An argument may be cudaops_last_error() itself. */
[[gnu::cold, gnu::format(printf, 2, 3)]] void error_set(cudaops_status status, const char *format, ...);

/* fail(INVALID, "...") sets the message and gives the status. */
#define fail(status, ...) (error_set(CUDAOPS_ERROR_##status, __VA_ARGS__), CUDAOPS_ERROR_##status)

/* Returns from the calling function unless the status is CUDAOPS_OK. */
#define TRY(expression)                                                                                      \
    do {                                                                                                     \
        cudaops_status tried = (expression);                                                                 \
        if (tried != CUDAOPS_OK)                                                                             \
            return tried;                                                                                    \
    } while (0)

#define fail_null(name) fail(INVALID, "%s is NULL; pass a valid address", name)
#define fail_host_memory() fail(NO_MEMORY, "the host is out of memory; free some and try again")

/* The status for a non-empty set of enum fault. */
cudaops_status fail_faults(unsigned faults);

/* How many failures this thread has had, and the status of the last. */
unsigned long error_count(void);
cudaops_status error_status(void);
void failure_save(struct failure *failure, cudaops_status status);
cudaops_status failure_raise(const struct failure *failure);

#endif
