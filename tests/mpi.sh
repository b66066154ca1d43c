#!/bin/sh
# cudaops_mpi.h under Open MPI, on this machine.
# shellcheck source=tests/tap.sh
. "${srcdir:?}/tests/tap.sh"

if command -v mpicc >/dev/null && command -v mpirun >/dev/null; then
    export OMPI_CC="$CC" OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0" TSAN_OPTIONS=report_bugs=0 # Open MPI's own
    check 'it builds' link mpicc "$scratch/sums" -std=c23 "$srcdir/tests/mpi_sums.c" "$srcdir/tools/random.c"

    agree() {
        prints 0 "^$1 ranks agree" env CUDAOPS_DEVICE="$2" timeout 300 mpirun --oversubscribe --bind-to none \
            --host localhost --mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo -n "$1" "$scratch/sums"
    }
    for ranks in 1 2 3 7; do
        check "$ranks ranks [cpu]" agree $ranks cpu
        check_on_gpu "$ranks ranks [cuda]" agree $ranks cuda
    done
else
    skip 'sums across ranks' 'Open MPI is not installed'
fi
finish
