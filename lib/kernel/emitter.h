/* A typed kernel as CUDA C++ for the skeletons in cuda/. Only numbers and our own names are written, never
 * any of the user's text. */
#ifndef CUDAOPS_EMITTER_H
#define CUDAOPS_EMITTER_H

#include "kernel/shape.h"

#include <stdio.h>

/* The header that holds each skeleton is its name with ".cuh", and its entry point is NAME_skeleton. */
extern const char *const skeleton_names[SKELETON_COUNT];

void emit_body(FILE *out, const cudaops_kernel *kernel, const char *name);
void emit_entry(FILE *out, const cudaops_kernel *kernel, const char *name, enum skeleton skeleton);

#endif
