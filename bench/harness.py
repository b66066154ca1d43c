"""What the Python benchmarks share: the library through ctypes, timing, and the rows that they print."""

import ctypes
import itertools
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

Call = Callable[[], object]
TYPE_I64 = 8


class Arg(ctypes.Structure):
    """A cudaops_arg."""

    _fields_ = (
        ("address", ctypes.c_void_p),
        ("type", ctypes.c_int),
        ("strided", ctypes.c_int),
        ("stride", ctypes.c_ssize_t),
    )


class Device:
    """One context of the library that was built in a folder."""

    def __init__(self, build: Path, name: str) -> None:
        self.build = build
        self.library = ctypes.CDLL(str(build / ".libs" / "libcudaops.so"))
        self.library.cudaops_last_error.restype = ctypes.c_char_p
        self.context = ctypes.c_void_p()
        self.check(self.library.cudaops_open(name.encode(), ctypes.byref(self.context)))

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.library.cudaops_last_error().decode())

    def kernel(self, text: str, body: str | None = None) -> ctypes.c_void_p:
        """A built-in by its name, or a kernel from its parameters and body."""
        out = ctypes.c_void_p()
        if body is None:
            self.check(self.library.cudaops_builtin(text.encode(), ctypes.byref(out)))
        else:
            self.check(self.library.cudaops_compile(text.encode(), body.encode(), ctypes.byref(out)))
        return out

    def builtin_names(self) -> Iterator[str]:
        self.library.cudaops_builtin_name.restype = ctypes.c_char_p
        for index in itertools.count():
            if not (name := self.library.cudaops_builtin_name(ctypes.c_size_t(index))):
                return
            yield name.decode()

    def bind(self, function: str, *head: object, addresses: Sequence[int], tasks: int = 1) -> Call:
        """A call of cudaops_run or its kin, ready to repeat. Integers in `head` are size_t."""
        args = (Arg * len(addresses))(*(Arg(address) for address in addresses))
        sized = [
            ctypes.c_size_t(value) if isinstance(value, int) else value
            for value in (*head, len(args) // tasks)
        ]
        run = getattr(self.library, function)
        return lambda: self.check(run(self.context, *sized, args))

    def run(self, kernel: ctypes.c_void_p, n: int, *arrays: Any) -> Call:
        return self.bind("cudaops_run", kernel, n, addresses=[address_of(array) for array in arrays])

    def run_segments(self, kernel: ctypes.c_void_p, x: Any, offsets: Any, out: Any) -> Call:
        """The offsets are int64_t, or None for equal rows."""
        bounds = Arg() if offsets is None else Arg(address_of(offsets), TYPE_I64)
        addresses = [address_of(x), address_of(out)]
        return self.bind("cudaops_run_segments", kernel, len(x), len(out), bounds, addresses=addresses)


def pareto_offsets(n: int) -> Any:
    """Lengths of 4 or more, with exponent 1.1."""
    import numpy as np

    ends = np.cumsum((4 * (1 + np.random.default_rng(1).pareto(1.1, n // 4))).astype(np.int64))
    return np.concatenate(([0], ends[ends < n], [n]))


def address_of(array: Any) -> int:
    """Where a NumPy array or a PyTorch tensor starts."""
    return int(array.data_ptr() if hasattr(array, "data_ptr") else array.ctypes.data)


class Timing(NamedTuple):
    median: float
    spread: float  # the interquartile range over the median


def timing_of(samples: Sequence[float]) -> Timing:
    low, median, high = statistics.quantiles(samples, method="inclusive")
    return Timing(median, (high - low) / median)


def race(*calls: Call, is_right: Call, rounds: int = 15) -> list[Timing]:
    """Times each call, which waits for its work. The calls take turns, so that they share any drift."""
    for call in calls:
        call()
    require(is_right(), is_right.__qualname__)
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(1 + rounds):
        for call, times in zip(calls, samples, strict=True):
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    return [timing_of(times[1:]) for times in samples]


def print_row(row: int, work: str, ours: Timing, peer: str, theirs: Timing, target: float) -> None:
    """One line, in the form that bench/harness.cuh prints too. A target of 0 means that there is none."""
    ratio = theirs.median / ours.median
    verdict = f"  {'meets' if ratio >= target else 'MISSES'} {target:.3g}x" if target else ""
    sides = [f"{side.median * 1e6:10.3f} us ±{side.spread * 100:2.0f}%" for side in (ours, theirs)]
    print(f"{row:2}  {work:42} {sides[0]}  {peer:20} {sides[1]}  {ratio:7.2f}x{verdict}", flush=True)


def require(holds: object, what: str) -> None:
    if not holds:
        raise RuntimeError(f"wrong result: {what}")
