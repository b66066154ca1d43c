#!/bin/sh
# The library through ctypes, beside PyTorch and CuPy.
# shellcheck source=tests/tap.sh
. "${srcdir:?}/tests/tap.sh"

name='PyTorch and CuPy share a process with it [cuda]'
if [ ! -e .libs/libcudaops.so ] || echo "$TEST_FLAGS" | grep -q sanitize; then
    skip "$name" 'it needs a shared library without sanitizers'
elif ! python3 -c 'import cupy, torch' 2>/dev/null; then
    skip "$name" 'they are not installed'
else
    check_on_gpu "$name" prints 0 "CuPy's .* exact one 0.1\$" env PYTHONPATH="$srcdir/examples" \
        LD_LIBRARY_PATH=".libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" python3 -B "$srcdir/tests/python_guest.py"
fi
finish
