/* The sweep behind `cudaops verify` and the test suite: numbered trials, each made from the seed and its
 * number. */
#ifndef CUDAOPS_TOOLS_SWEEP_H
#define CUDAOPS_TOOLS_SWEEP_H

#include "choices.h"

#include <stdio.h>

struct sweep {
    struct choices choices;
    const cudaops_kernel *planted; /* runs in place of the chosen built-in, to show that the sweep can fail */
    FILE *report;                  /* takes each mismatch, with a command that repeats it */
    FILE *progress;                /* a terminal, or NULL */
    size_t passed, failed;
};

/* The status is for failing to start. It gives up after a few mismatches. */
cudaops_status sweep_run(struct sweep *sweep);

#endif
