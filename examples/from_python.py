"""Exact sums of a PyTorch tensor and a CuPy array through ctypes: in place, and on their own streams."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_void_p

import cupy
import torch

library = ctypes.CDLL("libcudaops.so.0")
library.cudaops_last_error.restype = ctypes.c_char_p


def check(status: int) -> None:
    if status:
        raise RuntimeError(library.cudaops_last_error().decode())


@contextmanager
def wrapped(cuda_stream: int) -> Iterator[c_void_p]:
    """A context whose calls are queued on the stream. Leaving waits for them."""
    stream = c_void_p()
    check(library.cudaops_stream_wrap(None, c_void_p(cuda_stream), byref(stream)))
    try:
        yield stream
    finally:
        check(library.cudaops_close(stream))


def queue_sum(stream: c_void_p, n: int, x: int, out: int) -> None:
    check(library.cudaops_sum_f64(stream, c_size_t(n), c_void_p(x), c_void_p(out)))


def main() -> None:
    values = [1e30, 0.1, -1e30]
    with torch.cuda.stream(torch.cuda.Stream()), wrapped(torch.cuda.current_stream().cuda_stream) as stream:
        x = torch.tensor(values, dtype=torch.float64, device="cuda")
        total = x.new_empty(())
        queue_sum(stream, len(x), x.data_ptr(), total.data_ptr())
        print(f"PyTorch's own sum is {x.sum().item()}, and the exact one {total.item()}")

    with cupy.cuda.Stream() as theirs, wrapped(theirs.ptr) as stream:
        y, exact = cupy.array(values), cupy.empty(())
        queue_sum(stream, len(y), y.data.ptr, exact.data.ptr)
        print(f"CuPy's own sum is {y.sum().item()}, and the exact one {exact.item()}")


if __name__ == "__main__":
    main()
