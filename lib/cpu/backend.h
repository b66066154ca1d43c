/* The CPU back end's two halves. */
#ifndef CUDAOPS_CPU_BACKEND_H
#define CUDAOPS_CPU_BACKEND_H

#include "call.h"
#include "cpu/program.h"

run_call cpu_run, cpu_run_rows;

/* How many of n elements a thread should take at a time. */
size_t cpu_piece_length(const struct program *program, size_t n, unsigned threads);

#endif
