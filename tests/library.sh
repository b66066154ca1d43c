#!/bin/sh
# The shared library's exports, its needs and its unloading, and the headers on their own.
# shellcheck source=tests/tap.sh
. "${srcdir:?}/tests/tap.sh"
library=.libs/libcudaops.so

exports_match_the_header() {
    nm -D --defined-only $library | sed -n 's/.* [^A] \([^@]*\).*/\1/p' | sort >"$scratch/exported"
    declared_functions | diff - "$scratch/exported"
}

needs_no_cuda() { ! objdump -p $library | grep -E 'NEEDED.*(cuda|nvrtc|mpi)'; }

unloads_silently() { output=$(tests/unload $library 2>&1) && [ -z "$output" ]; }

# compiles COMPILER LANGUAGE STANDARD TEXT
compiles() {
    printf '%s\n' "$4" | $1 -x "$2" -std="$3" -pedantic -Wall -Wextra -Werror -I"$srcdir/include" -fsyntax-only -
}
refuses() { ! compiles "$@"; }

if [ -f $library ]; then
    check 'only the declared functions are exported' exports_match_the_header
    check 'it needs neither CUDA nor MPI to load' needs_no_cuda
    check 'fifty rounds of dlopen and dlclose' unloads_silently
else
    skip 'the shared library' 'this is a static build'
fi

use='#include <cudaops.h>
int f(const float *x, float *s, cudaops_kernel *k)
{ return cudaops_sum(NULL, 1, x, s) || cudaops_run(NULL, k, 1, CUDAOPS_ARGS(x, CUDAOPS_STRIDED(s, 8))); }'
misuse='#include <cudaops.h>
int f(const int64_t *x, int64_t *s) { return cudaops_dot(NULL, 1, x, x, s); }'
nulls='#include <cudaops.h>
int f(cudaops_kernel *k)
{ return cudaops_run(nullptr, k, 0, CUDAOPS_ARGS(nullptr, CUDAOPS_ARG(nullptr), CUDAOPS_STRIDED(nullptr, 8))); }'
check 'nullptr is an argument in C23' compiles "$CC" c c23 "$nulls"
check 'nullptr is an argument in C++23' compiles "$CXX" c++ c++23 "$nulls"
check 'the header is strict C11' compiles "$CC" c c11 "$use"
check 'the header is strict C++11' compiles "$CXX" c++ c++11 "$use"
check 'the C++ header is strict C++17' compiles "$CXX" c++ c++17 '#include <cudaops.hpp>'
check 'a missing built-in does not compile as C' refuses "$CC" c c11 "$misuse"
check 'a missing built-in does not compile as C++' refuses "$CXX" c++ c++11 "$misuse"
finish
