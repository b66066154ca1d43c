/* Makes the library's calls of the allocator, of pthreads and of CUDA fail, each in its turn.
 *
 * A call is known by its stack, and by how often that stack has come up in the attempt. It fails the first
 * time that it is met. So repeating an attempt until it succeeds fails every call that it makes, even those
 * that only a cold cache needs. */
#ifndef CUDAOPS_TESTS_INJECTION_H
#define CUDAOPS_TESTS_INJECTION_H

#include "harness.h"

/* Repeats the call until it succeeds. Each failure must follow an injected one, and have a message. */
#define PERSISTS(call)                                                                                       \
    do                                                                                                       \
        start_attempt();                                                                                     \
    while (attempt_failed(call, #call))
void start_attempt(void);
bool attempt_failed(cudaops_status status, const char *call);

/* For a wrapper: whether to fail this time. */
bool fails_now(void);
/* What the library has acquired, and has tried to release. */
void note_acquired(const void *resource);
void note_released(const void *resource);

/* Runs the scenario in two fresh processes, one with failures. Both must end up holding as much. */
void survives_failures(void (*scenario)(void));

/* failures.c: opens `device` as ctx, and makes every kind of call on it. */
void use_everything(void);

#endif
