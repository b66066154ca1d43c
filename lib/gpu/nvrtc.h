/* Users' kernels to machine code, through NVRTC and the disk cache. None of it needs a GPU. */
#ifndef CUDAOPS_NVRTC_H
#define CUDAOPS_NVRTC_H

#include "kernel/emitter.h"

#define NVRTC_KERNEL_NAME "user"

/* clang-format off */
#define NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
/* clang-format on */

/* Loads NVRTC on first need. */
bool nvrtc_available(void);
/* The text that NVRTC is given, to be freed; NULL if memory has run out. */
char *nvrtc_source(const cudaops_kernel *kernel, enum skeleton skeleton);
/* A cubin for an architecture such as 90, to be freed. */
cudaops_status nvrtc_cubin(const cudaops_kernel *kernel, enum skeleton skeleton, int architecture, bool log,
                           void **out);

#endif
