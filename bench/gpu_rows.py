"""The GPU's rows beside PyTorch and CuPy. Every call waits for its work."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import torch

from harness import Call, Device, address_of, pareto_offsets, print_row, race, require, timing_of

N = 1 << 28
TYPES = {"f32": torch.float32, "f64": torch.float64}
SUM = ("const float x[], const float y[], float *out", "out = sum((x - y) * (x - y))")
MAP = ("const float x[], const float y[], float z[]", "z = sin(x) * 2 + y")


def waited(call: Call) -> Call:
    return lambda: (call(), torch.cuda.current_stream().synchronize())


def small_sum(device: Device, power: int) -> None:
    x, total = torch.randn(1 << power, device="cuda"), np.zeros(1, np.float32)
    times = race(
        device.run(device.kernel("sum_f32"), len(x), x, total),
        lambda: x.sum().item(),
        rounds=301,
        is_right=lambda: total[0] == np.float32(x.double().sum().item()),
    )
    print_row(3, f"sum f32 to Python, 2^{power}", times[0], "PyTorch", times[1], 0)


def small_sums(device: Device) -> None:
    for power in (10, 20):
        small_sum(device, power)


def summary(device: Device, suffix: str, target: float) -> None:
    x, fields = torch.randn(N, device="cuda", dtype=TYPES[suffix]), np.zeros((5, 1))

    def theirs() -> list[Any]:
        variance, mean = torch.var_mean(x)
        return [mean, variance, *torch.aminmax(x)]

    times = race(
        device.run(device.kernel(f"summarize_{suffix}"), N, x, *fields),
        waited(theirs),
        is_right=lambda: np.allclose(fields[1:, 0], [value.item() for value in theirs()], atol=1e-5),
    )
    print_row(5, f"summarize {suffix}", times[0], "PyTorch", times[1], target)


def summaries(device: Device) -> None:
    summary(device, "f32", 1.8)
    summary(device, "f64", 1.2)


def torch_sum(x: Any, y: Any) -> Any:
    return ((x - y) * (x - y)).sum()


def torch_map(x: Any, y: Any) -> Any:
    return torch.sin(x) * 2 + y


def cupy_sum() -> Any:
    return cupy.ReductionKernel(
        "float32 x, float32 y", "float32 s", "(x - y) * (x - y)", "a + b", "s = a", "0"
    )


def cupy_map() -> Any:
    return cupy.ElementwiseKernel("float32 x, float32 y", "float32 z", "z = sin(x) * 2 + y")


def user_kernels(device: Device) -> None:
    x, y, z = torch.randn(3, N, device="cuda")
    views, total = [cupy.asarray(tensor) for tensor in (x, y, z)], np.zeros(1, np.float32)
    fused_sum, fused_map, their_sum, their_map = (
        torch.compile(torch_sum),
        torch.compile(torch_map),
        cupy_sum(),
        cupy_map(),
    )

    ours = device.run(device.kernel(*SUM), N, x, y, total)
    times = race(
        ours,
        waited(lambda: fused_sum(x, y)),
        is_right=lambda: np.isclose(total[0], fused_sum(x, y).item(), rtol=1e-4),
    )
    print_row(6, "sum((x-y)*(x-y)) f32", times[0], "torch.compile", times[1], 1)
    by_cupy = race(
        waited(lambda: their_sum(*views[:2])),
        is_right=lambda: np.isclose(total[0], their_sum(*views[:2]).item(), rtol=0.1),
        rounds=3,
    )
    print_row(6, "sum((x-y)*(x-y)) f32", times[0], "CuPy", by_cupy[0], 1)

    times = race(
        waited(lambda: fused_map(x, y)),
        waited(lambda: their_map(*views)),
        device.run(device.kernel(*MAP), N, x, y, z),
        is_right=lambda: torch.allclose(z, fused_map(x, y), atol=1e-5),
    )
    print_row(6, "z = sin(x)*2+y f32", times[2], "torch.compile", times[0], 1)
    print_row(6, "z = sin(x)*2+y f32", times[2], "CuPy", times[1], 1)


def first_call(build: Path, who: str, work: str) -> float:
    """From kernel text to a result, in a process whose CUDA has started and that has compiled nothing."""
    device = Device(build, "cuda")
    x, y, z = torch.randn(3, 1 << 20, device="cuda")
    views = [cupy.asarray(tensor) for tensor in (x, y)]
    device.run(device.kernel("add_f32"), len(x), x, y, z)()
    start = time.perf_counter()
    if who == "torch":
        torch.compile(torch_sum if work == "sum" else torch_map)(x, y)
    elif who == "cupy":
        (cupy_sum() if work == "sum" else cupy_map())(*views)
    else:
        device.run(device.kernel(*(SUM if work == "sum" else MAP)), len(x), x, y, z)()
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    if who == "ours":
        found, expected = (z[0], torch_sum(x, y)) if work == "sum" else (z, torch_map(x, y))
        require(torch.allclose(found, expected, rtol=1e-4, atol=1e-5), work)
    return seconds


def first_calls(device: Device) -> None:
    def measure(who: str, work: str, cache: str) -> float:
        folders = ("XDG_CACHE_HOME", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
        environment = {**os.environ, "CUDA_CACHE_DISABLE": "1", **dict.fromkeys(folders, cache)}
        command = [sys.executable, "-B", __file__, str(device.build), who, work]
        return float(subprocess.check_output(command, env=environment))

    def measure_each(work: str) -> list[float]:
        with tempfile.TemporaryDirectory() as cache:
            return [measure(who, work, cache) for who in ("ours", "ours", "torch", "cupy")]

    for work in ("sum", "map"):
        rounds = [measure_each(work) for _ in range(3)]
        cold, warm, by_torch, by_cupy = (timing_of(times) for times in zip(*rounds, strict=True))
        print_row(7, f"first call of a new {work}", cold, "torch.compile", by_torch, 10)
        print_row(7, f"first call of a new {work}", cold, "CuPy", by_cupy, 0)
        print_row(7, f"first call of a cached {work}", warm, "CuPy, compiling", by_cupy, 5)


def scale_arrays(device: Device, arrays: list[Any], order: str) -> None:
    lengths, a = np.array([len(x) for x in arrays]), np.full(1, -1, np.float32)
    addresses = [address_of(array) for x in arrays for array in (a, x, x)]
    head = (device.kernel("scale_f32"), len(arrays), ctypes.c_void_p(address_of(lengths)))
    ours = device.bind("cudaops_run_batch", *head, addresses=addresses, tasks=len(arrays))
    times = race(
        ours,
        waited(lambda: torch._foreach_mul_(arrays, -1.0)),
        is_right=lambda: torch.cat(arrays).eq(1).all(),
        rounds=51,
    )
    print_row(8, f"10,000 arrays scaled, {order}", times[0], "torch._foreach_mul_", times[1], 10)


def small_arrays(device: Device) -> None:
    random = np.random.default_rng(1)
    arrays = [torch.ones(int(n), device="cuda") for n in random.integers(1, 4097, 10000)]
    scale_arrays(device, arrays, "as allocated")
    scale_arrays(device, [arrays[k] for k in random.permutation(len(arrays))], "shuffled")


def segment_sums(device: Device, x: Any, length: int) -> None:
    offsets = None if length else torch.from_numpy(pareto_offsets(len(x))).cuda()
    out = torch.empty(len(x) // length if offsets is None else len(offsets) - 1, device="cuda")

    def theirs() -> Any:
        return (
            x.view(-1, length).sum(1)
            if length
            else torch.segment_reduce(x, "sum", offsets=offsets, unsafe=True)
        )

    times = race(
        device.run_segments(device.kernel("sum_f32"), x, offsets, out),
        waited(theirs),
        rounds=7,
        is_right=lambda: torch.allclose(out, theirs(), rtol=1e-3),
    )
    print_row(10, f"sums f32 of {length or 'Pareto lengths'}", times[0], "PyTorch", times[1], 1)


def segments(device: Device) -> None:
    x = torch.rand(1 << 27, device="cuda")
    for length in (4, 16, 0, 1 << 25):
        segment_sums(device, x, length)


if __name__ == "__main__":
    print(first_call(Path(sys.argv[1]), *sys.argv[2:4]))
