#!/bin/sh
# The cudaops command, and the example that reads a user's file.
# shellcheck source=tests/tap.sh
. "${srcdir:?}/tests/tap.sh"
unset CUDAOPS_DEVICE
tool=tools/cudaops

check 'info lists the CPU' prints 0 '^cpu +CPU' $tool info
check 'info says why no GPU is usable' prints 0 'No GPU is usable: .+' env CUDA_VISIBLE_DEVICES= $tool info
stub=${CUDA_LIBRARY_DIR-}/stubs/libcuda.so
if [ -f "$stub" ]; then
    ln -s "$stub" "$scratch/libcuda.so.1"
    check 'info names a stub that hides the driver' prints 0 'No GPU is usable: .*stub.*LD_LIBRARY_PATH' \
        env LD_LIBRARY_PATH="$scratch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" $tool info
else
    skip 'info names a stub that hides the driver' "this build has no toolkit's stub"
fi
check_on_gpu 'info lists the GPU' prints 0 'compute capability' $tool info
check 'the version' prints 0 '^cudaops [0-9]+\.[0-9]+\.[0-9]+$' $tool --version
check 'help' prints 0 '^usage' $tool -h
check 'no command' prints 2 '^usage' $tool
check 'an unknown command' prints 2 "unknown command 'frob'" $tool frob
check 'an unknown option' prints 2 'try .cudaops --help' $tool verify --frob
check "another command's option" prints 2 'json is not an option' $tool verify --json
check 'a bad number' prints 2 "size takes a number.*'1e3'" $tool verify --size 1e3
check 'too many threads' prints 2 '1 to 1024' $tool verify --threads 1025
check 'a bad name' prints 2 'pinned' $tool verify --memory rom
check 'no such built-in' prints 2 'no built-in' $tool verify --op dot --type i64
check 'no such case' prints 2 'no case matches' $tool verify --op min --strategy serial
check 'an unknown device' prints 2 'abacus' $tool verify --device abacus
check 'a full disk' prints 2 'cannot write' sh -c "$tool info >/dev/full"

check 'verify with filters' prints 0 '^3 passed, 0 failed' \
    $tool verify --op sum --type f64 --size 2^10 --memory pinned --strategy SHARED_TREE --blocks 3 --threads 33
check 'verify one case' prints 0 '^1 passed, 0 failed' $tool verify --seed 5 --full --case 77
check 'verify shows no progress in a pipe' sh -c "! $tool verify --op fill_i32 2>&1 | grep %"
if command -v script >/dev/null; then
    check 'verify shows progress on a terminal' prints 0 '% +[0-9]+ of' script -qec "$tool verify --op fill_i32" /dev/null
else
    skip 'verify shows progress on a terminal' 'script(1) is not installed'
fi

check 'bench' prints 0 '^summarize_f64 +[0-9.]+ +[0-9.]+ +[0-9]+%' $tool bench --size 1000
check 'bench of nothing' prints 2 'at least 1' $tool bench --size 0
check 'bench ladder' prints 0 '^shared-tree +32 x 256 .*#' $tool bench ladder --size 5000
check_on_gpu 'bench ladder has spans' prints 0 '^tuned +its own +[0-9.]+ +[0-9.]*[1-9]' $tool bench ladder --size 5000
if command -v python3 >/dev/null; then
    check 'bench as JSON' prints 0 '"gb_per_s"' sh -c "$tool bench --op axpy --size 99999 --memory malloc --json | python3 -m json.tool"
    check 'bench ladder as JSON' prints 0 '"span_seconds"' sh -c "$tool bench ladder --size 99 --json | python3 -m json.tool"
else
    skip 'bench as JSON' 'python3 is not installed'
fi

# These bytes read the same in either byte order: the floats 0x40000040 and 0, or one double.
file="$scratch/a file's name"
printf '\100\0\0\100\0\0\0\0' >"$file"
check 'summary of floats' prints 0 '^mean +1.0000076293945312$' examples/summary f32 "$file"
check 'summary of doubles' prints 0 '^count +1$' examples/summary double "$file"
printf 'x' >>"$file"
check 'summary of a cut file' prints 1 '9 bytes' examples/summary f32 "$file"
: >"$file"
check 'summary of an empty file' prints 1 'is empty' examples/summary f32 "$file"
check 'summary of a folder' prints 1 'not a regular file' examples/summary f32 "$scratch"
check 'summary of no file' prints 1 'missing' examples/summary f32 "$scratch/missing"
check 'summary without a type' prints 2 'usage' examples/summary "$file"
finish
