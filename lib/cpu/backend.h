/* The CPU back end's parts. */
#ifndef CUDAOPS_CPU_BACKEND_H
#define CUDAOPS_CPU_BACKEND_H

#include "call.h"
#include "cpu/program.h"

run_call cpu_run, cpu_run_rows;
/* For a program that only searches. */
cudaops_status cpu_search(const cudaops_context *ctx, const struct call *call, const struct program *program);

/* How many of n elements a thread should take at a time. */
size_t cpu_piece_length(const struct program *program, size_t n, unsigned threads);

#endif
