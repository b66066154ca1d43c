/* A kernel's machine code on one GPU: the built-ins' from the library itself, and users' from NVRTC. */
#ifndef CUDAOPS_CODE_H
#define CUDAOPS_CODE_H

#include "gpu/device.h"
#include "kernel/emitter.h"
#include "kernel/shape.h"

/* A skeleton's entry point, ready to launch. */
struct entry {
    CUfunction function;
    struct shape shape;
    unsigned resident; /* the blocks that the GPU holds at once */
    enum skeleton skeleton;
    bool awaits_survey; /* its code is new enough to start while the survey runs */
    CUmodule module;
    atomic_bool ready;
};

/* Loads or compiles it on first need, once however many threads ask. Inside a scope. */
cudaops_status code_entry(const struct scope *scope, const cudaops_kernel *kernel, enum skeleton skeleton,
                          bool log, const struct entry **out);
cudaops_status code_builtin_module(struct device *device, enum type type, CUmodule *out);

#endif
