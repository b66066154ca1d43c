/* One trial: a built-in on a device, against the reference, with poisoned outputs between guard zones. */
#ifndef CUDAOPS_TOOLS_TRIAL_H
#define CUDAOPS_TOOLS_TRIAL_H

#include "choices.h"
#include "random.h"

enum { MAX_ARGUMENTS = 6 };

struct trial {
    const char *name;
    const cudaops_kernel *builtin, *tested; /* the same, unless the harness itself is being tested */
    size_t n;
    enum data data;
    uint64_t seed;
    int memory[MAX_ARGUMENTS];
    size_t offset[MAX_ARGUMENTS],
        step[MAX_ARGUMENTS]; /* in elements: past an aligned address, and between two */
    bool in_place;           /* an output array is the first input */
    bool queued;
    cudaops_strategy strategy;
    unsigned blocks, threads;
};

/* Contexts and memory that trials share. */
struct rig {
    cudaops_context *ctx, *stream, *reference;
    struct buffer {
        char *start;
        size_t bytes;
    } tested[MAX_ARGUMENTS][MEMORY_KINDS], expected[MAX_ARGUMENTS], found;
    char problem[700]; /* of the latest trial that failed */
};

cudaops_status rig_open(struct rig *rig, const char *device);
void rig_close(struct rig *rig);
bool trial_passes(struct rig *rig, const struct trial *trial);

/* The distance between two floats of a type, in units in the last place; 0 if both are NaN. */
uint64_t ulps_apart(cudaops_type type, const void *a, const void *b);

#endif
