# shellcheck shell=sh
# Sourced by the test scripts, which print TAP and run in the build folder.
# Each has a scratch folder, $scratch, and ends with `finish`.

: "${srcdir:?}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
count=0
failures=0

# check NAME COMMAND...
check() {
    title=$1
    count=$((count + 1))
    shift
    if ("$@") >"$scratch/check.log" 2>&1; then
        echo "ok $count - $title"
    else
        echo "not ok $count - $title"
        sed 's/^/# /' "$scratch/check.log"
        failures=$((failures + 1))
    fi
}

# skip NAME REASON
skip() {
    count=$((count + 1))
    echo "ok $count - $1 # SKIP $2"
}

# check_on_gpu NAME COMMAND...
check_on_gpu() {
    if [ "${CUDAOPS_REQUIRE_GPU:-0}" = 0 ] && tools/cudaops info | grep -q 'No GPU is usable'; then
        skip "$1" 'there is no GPU'
    else
        check "$@"
    fi
}

# prints STATUS PATTERN COMMAND...: the command exits so, and its output has the pattern.
prints() {
    expected=$1 pattern=$2
    shift 2
    "$@" >"$scratch/output" 2>&1
    status=$?
    cat "$scratch/output"
    [ "$status" = "$expected" ] && grep -Eq -e "$pattern" "$scratch/output"
}

# link COMPILER OUTPUT ARGUMENT...: builds a program against the library in the build folder.
link() {
    compiler=$1 output=$2
    shift 2
    # shellcheck disable=SC2086 # these are lists of words
    ./libtool --quiet --tag=CC --mode=link $compiler $TEST_FLAGS -I"$srcdir/include" -no-install -o "$output" \
        "$@" libcudaops.la -lm
}

declared_functions() {
    tr '\n' ' ' <"$srcdir/include/cudaops.h" | grep -o 'CUDAOPS_API [^(#]*(' | grep -o 'cudaops_[a-z0-9_]*($' | tr -d '(' | sort
}

finish() {
    echo "1..$count"
    [ "$failures" = 0 ]
}
