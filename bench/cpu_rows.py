"""The CPU back end beside NumPy and numexpr."""

import math
from typing import Any

import numpy as np

from harness import Device, pareto_offsets, print_row, race

N = 1 << 25
TYPES: dict[str, Any] = {"f32": np.float32, "f64": np.float64, "i32": np.int32, "i64": np.int64}


def large_array(device: Device, suffix: str) -> None:
    x, y, ours, theirs = np.random.default_rng(1).standard_normal((4, N), dtype=TYPES[suffix])
    total, fields = x[:1].copy(), np.zeros((5, 1))

    times = race(
        device.run(device.kernel(f"sum_{suffix}"), N, x, total),
        x.sum,
        is_right=lambda: total[0] == x.dtype.type(math.fsum(x)),
    )
    print_row(13, f"sum {suffix}", times[0], "NumPy", times[1], 1.3)

    times = race(
        device.run(device.kernel(f"add_{suffix}"), N, x, y, ours),
        lambda: np.add(x, y, out=theirs),
        is_right=lambda: np.array_equal(ours, theirs),
    )
    print_row(13, f"add {suffix}", times[0], "NumPy", times[1], 1.3)

    def summary() -> list[float]:
        mean = x.mean(keepdims=True)
        return [mean[0] * N, mean[0], x.var(ddof=1, mean=mean), x.min(), x.max()]

    times = race(
        device.run(device.kernel(f"summarize_{suffix}"), N, x, *fields),
        summary,
        rounds=7,
        is_right=lambda: np.allclose(fields[:, 0], summary(), rtol=1e-3),
    )
    print_row(13, f"summarize {suffix}", times[0], "NumPy", times[1], 3)


def large_arrays(device: Device) -> None:
    for suffix in ("f64", "f32"):
        large_array(device, suffix)


def user_kernel(device: Device, suffix: str, name: str) -> None:
    import numexpr

    x, y, ours, theirs = np.random.default_rng(1).standard_normal((4, N), dtype=TYPES[suffix])
    names, inputs, total = {"x": x, "y": y}, f"const {name} x[], const {name} y[], {name}", x[:1].copy()

    kernel = device.kernel(f"{inputs} *out", "out = sum((x - y) * (x - y))")
    times = race(
        device.run(kernel, N, x, y, total),
        lambda: numexpr.evaluate("sum((x-y)*(x-y))", names),
        rounds=7,
        is_right=lambda: total[0] == x.dtype.type(math.fsum((x - y) * (x - y))),
    )
    print_row(14, f"sum((x-y)*(x-y)) {suffix}", times[0], "numexpr", times[1], 2)

    kernel = device.kernel(f"{inputs} z[]", "z = sin(x) * 2 + y")
    times = race(
        device.run(kernel, N, x, y, ours),
        lambda: numexpr.evaluate("sin(x)*2+y", names, out=theirs),
        rounds=7,
        is_right=lambda: np.allclose(ours, theirs, atol=1e-5),
    )
    print_row(14, f"z = sin(x)*2+y {suffix}", times[0], "numexpr", times[1], 2)


def user_kernels(device: Device) -> None:
    user_kernel(device, "f64", "double")
    user_kernel(device, "f32", "float")


def segment_sums(device: Device, suffix: str, length: int) -> None:
    x = np.random.default_rng(1).random(N, dtype=TYPES[suffix])
    offsets = np.arange(0, N + 1, length) if length else pareto_offsets(N)
    ours, theirs = np.empty((2, len(offsets) - 1), x.dtype)
    call = device.run_segments(device.kernel(f"sum_{suffix}"), x, offsets, ours)
    times = race(
        call,
        lambda: np.add.reduceat(x, offsets[:-1], out=theirs),
        rounds=5,
        is_right=lambda: np.allclose(ours, theirs, rtol=1e-4),
    )
    print_row(
        10, f"CPU sums {suffix} of {length or 'Pareto lengths'}", times[0], "NumPy reduceat", times[1], 0
    )


def segments(device: Device) -> None:
    for suffix in ("f32", "f64"):
        for length in (4, 16, 0, 64, 256, 4096, 1 << 23):
            segment_sums(device, suffix, length)
