"""libcudaops beside NumPy, numexpr, PyTorch and CuPy: peers.py BUILD_FOLDER [ROW...]"""

import importlib
import sys
from pathlib import Path

from harness import Device

ROWS = (
    (3, "cuda", "gpu_rows", "small_sums"),
    (5, "cuda", "gpu_rows", "summaries"),
    (6, "cuda", "gpu_rows", "user_kernels"),
    (7, "cuda", "gpu_rows", "first_calls"),
    (8, "cuda", "gpu_rows", "small_arrays"),
    (10, "cuda", "gpu_rows", "segments"),
    (10, "cpu", "cpu_rows", "segments"),
    (13, "cpu", "cpu_rows", "large_arrays"),
    (14, "cpu", "cpu_rows", "user_kernels"),
    (14, "cpu", "cpu_builtins", "tiny_arrays"),
    ("wide", "cpu", "cpu_builtins", "wide"),
)


def main(build: Path, chosen: list[str]) -> None:
    for row, device_name, module, function in ROWS:
        if str(row) not in chosen and (chosen or row == "wide"):
            continue
        try:
            device = Device(build, device_name)
        except RuntimeError as error:
            print(f"{row:2}  skipped: {error}", file=sys.stderr)
            continue
        try:
            getattr(importlib.import_module(module), function)(device)
        except ModuleNotFoundError as error:
            print(f"{row:2}  skipped: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
