/* A typed kernel as CUDA C++ for the skeletons in cuda/. Only numbers and our own names are written, never
 * any of the user's text. */
#ifndef CUDAOPS_EMITTER_H
#define CUDAOPS_EMITTER_H

#include "kernel/shape.h"

#include <stdio.h>

/* A kernel's entry point is its name, an underscore and one of these. */
extern const char *const skeleton_names[SKELETON_COUNT];

void emit_body(FILE *out, const cudaops_kernel *kernel, const char *name);
void emit_entry(FILE *out, const cudaops_kernel *kernel, const char *name, enum skeleton skeleton);

#endif
