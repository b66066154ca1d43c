"""Every built-in on the CPU beside NumPy: on 16 elements, and over sizes and kinds of data."""

import json
import statistics
import subprocess
import timeit
from typing import Any

import numpy as np

from cpu_rows import TYPES
from harness import Device, Timing, print_row, race, timing_of

# NumPy's quickest spelling of each built-in.
STATEMENTS = {
    "add": "add(x, y, z)",
    "sub": "subtract(x, y, z)",
    "mul": "multiply(x, y, z)",
    "scale": "multiply(x, a, z)",
    "axpy": "add(multiply(x, a, z), y, z)",
    "fill": "z.fill(1)",
    "iota": "arange(1, end, 1, x.dtype)",
    "sin": "sin(x, z)",
    "sum": "add.reduce(x)",
    "accumulate": "add.reduce(x)",
    "sum_cubes": "multiply(x, x, z).dot(x)",
    "accumulate_dot": "x.dot(y)",
    "dot": "x.dot(y)",
    "min": "minimum.reduce(x)",
    "max": "maximum.reduce(x)",
    "argmin": "x.argmin()",
    "argmax": "x.argmax()",
    "summarize": "x.mean(), x.var(ddof=1), x.min(), x.max()",
}


def names_for(x: Any) -> dict[str, Any]:
    return {
        **vars(np),
        "x": x,
        "y": x[::-1].copy(),
        "z": x.copy(),
        "a": np.array(2, x.dtype),
        "end": len(x) + 1,
    }


def tiny_arrays(device: Device) -> None:
    """Ours is timed from C, where its users are: a ctypes call alone takes longer."""
    tool, choice = str(device.build / "tools" / "cudaops"), ["--device", "cpu", "--size", "16"]
    subprocess.check_output([tool, "verify", *choice])
    samples: dict[str, list[tuple[float, float]]] = {}
    for _ in range(15):  # the sides take turns, so that they share any drift
        for result in json.loads(subprocess.check_output([tool, "bench", *choice, "--json"]))["results"]:
            family, suffix = result["name"].rsplit("_", 1)
            timer = timeit.Timer(STATEMENTS[family], globals=names_for(np.arange(16, dtype=TYPES[suffix])))
            seconds = statistics.median(timer.repeat(5, 100)) / 100
            samples.setdefault(result["name"], []).append((result["seconds"], seconds))
    worst: dict[str, tuple[float, str, Timing, Timing]] = {}
    for name, pairs in samples.items():
        family = name.rsplit("_", 1)[0]
        ours, theirs = map(timing_of, zip(*pairs, strict=True))
        entry = (theirs.median / ours.median, name, ours, theirs)
        worst[family] = min(entry, worst.get(family, entry))
    for _, name, ours, theirs in worst.values():
        print_row(14, f"16 elements, worst type: {name}", ours, "NumPy", theirs, 3)


def draw(suffix: str, data: str, n: int) -> Any:
    """The same kinds as bench/harness.cuh has."""
    random, kind = np.random.default_rng(1), TYPES[suffix]
    if data == "rising":
        return np.arange(n, dtype=kind)
    if suffix[0] == "i":
        return random.integers(-999, 1000, n, kind)
    x, limits = random.uniform(-1, 1, n), np.finfo(kind)
    if data == "every-exponent":
        x = np.ldexp(x, random.integers(limits.minexp - 14, limits.maxexp - 18, n))
    if data == "NaN":
        x[random.integers(0, n, n // 16)] = np.nan
    return (x * limits.smallest_normal if data == "subnormal" else x).astype(kind)


def arguments_of(family: str, suffix: str, names: dict[str, Any]) -> list[Any]:
    """The built-in's, with outputs of its own."""
    x, y, a, z = names["x"], names["y"], names["a"], names["y"].copy()
    accumulator, total = np.zeros(140, np.int64), np.zeros(1, np.int64 if suffix[0] == "i" else x.dtype)
    lists: dict[str, list[Any]] = {
        "add sub mul": [x, y, z],
        "scale axpy": [a, x, z],
        "fill": [a, z],
        "iota": [a, a, z],
        "sin": [x, z],
        "sum sum_cubes min max": [x, total],
        "argmin argmax": [x, np.zeros(1, np.uint64)],
        "dot": [x, y, total],
        "accumulate": [x, accumulator],
        "accumulate_dot": [x, y, accumulator],
        "summarize": [x, *np.zeros((5, 1))],
    }
    return next(arguments for families, arguments in lists.items() if family in families.split())


def measure(device: Device, reference: Device, name: str, data: str, names: dict[str, Any]) -> None:
    family, suffix = name.rsplit("_", 1)
    n, statement = len(names["x"]), compile(STATEMENTS[family], name, "eval")
    found, expected = arguments_of(family, suffix, names), arguments_of(family, suffix, names)
    ours = device.run(device.kernel(name), n, *found)
    reference.run(device.kernel(name), n, *expected)()

    def is_right() -> bool:
        pairs, tolerance = zip(found, expected, strict=True), 1e-6 if family == "sin" else 0
        return all(np.allclose(*pair, rtol=tolerance, atol=0, equal_nan=True) for pair in pairs)

    mine, theirs = race(
        ours, lambda: eval(statement, names), is_right=is_right, rounds=5 if n > 1 << 20 else 15
    )
    moved = sum(array.nbytes for array in found if array.size == n)
    print(f"{name} cpu {data} blocking {n} {moved} {mine.median:.4g} {mine.spread:.2g} {theirs.median:.4g}")


def wide(device: Device) -> None:
    """Prints a table for wide.py. Below these sizes, ctypes takes longer than the call."""
    reference = Device(device.build, "reference")
    np.seterr(all="ignore")
    for suffix in TYPES:
        kinds = ["smooth", "rising", *(["every-exponent", "subnormal", "NaN"] if suffix[0] == "f" else [])]
        for data in kinds:
            for n in (30011, 1000003, 10000019) if data == "smooth" else (1000003,):
                names = names_for(draw(suffix, data, n))
                for name in device.builtin_names():
                    overflows = (
                        suffix[0] == "i" and data == "rising" and not name.startswith(("arg", "min", "max"))
                    )
                    if name.endswith(suffix) and not overflows:
                        measure(device, reference, name, data, names)
