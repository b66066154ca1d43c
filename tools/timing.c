/* Timing by the host's clock. */
#include "commands.h"

#include <stdlib.h>
#include <time.h>

enum { MIN_SAMPLES = 3, MAX_SAMPLES = 31 };
static const double sample_seconds = 50e-6, budget_seconds = 0.1;

static double seconds_a_call(void (*call)(void *), void *data, long calls)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long k = 0; k < calls; k++)
        call(data);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9) /
           (double)calls;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_seconds(void (*call)(void *data), void *data)
{
    call(data); /* loads the code and touches the memory */
    double estimate = seconds_a_call(call, data, 1) + 1e-9, samples[MAX_SAMPLES], spent = 0;
    long calls = 1 + (long)(sample_seconds / estimate);
    size_t count = 0;
    for (; count < MAX_SAMPLES && (count < MIN_SAMPLES || spent < budget_seconds); count++) {
        samples[count] = seconds_a_call(call, data, calls);
        spent += samples[count] * (double)calls;
    }
    qsort(samples, count, sizeof *samples, compare);
    return samples[count / 2];
}
