"""Reports on the table of `make bench-wide`, and plots speed against size: wide.py TABLE [PLOT]"""

import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

LIMIT = 2  # times the time of the peer, or of a neighbour


class Case(NamedTuple):
    name: str
    memory: str
    data: str
    interface: str
    n: int
    bytes: int
    ours: float
    spread: float
    theirs: float

    def __str__(self) -> str:
        return f"{self.name} {self.memory} {self.data} {self.interface} n={self.n}: {self.ours * 1e6:.1f} us"

    def stops_early(self) -> bool:
        return self.memory == "cpu" and self.data == "NaN" and self.name.startswith(("arg", "min", "max"))


def read(path: Path) -> list[Case]:
    rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
    return [Case(*row[:4], *map(int, row[4:6]), *map(float, row[6:])) for row in rows]  # type: ignore[arg-type]


def groups(cases: Iterable[Case], key: Callable[[Case], object]) -> list[list[Case]]:
    found = defaultdict(list)
    for case in cases:
        found[key(case)].append(case)
    return list(found.values())


def report_peers(cases: list[Case]) -> None:
    print("memory  data            cases  the peer's time over ours: least, median, most")
    for group in groups(cases, lambda case: (case.memory, case.data)):
        ratios = sorted(case.theirs / case.ours for case in group)
        print(
            f"{group[0].memory:8}{group[0].data:15}{len(group):6}"
            f"{ratios[0]:8.2f}{statistics.median(ratios):8.2f}{ratios[-1]:8.2f}"
        )
    for case in sorted(cases, key=lambda case: case.theirs / case.ours):
        if case.ours > LIMIT * case.theirs:
            print(f"{case}, {case.ours / case.theirs:.2f} times the peer's")


def report_neighbours(cases: list[Case]) -> None:
    """A neighbour differs in its data, its interface or its size. A smaller one's time is scaled up."""
    pairs = []
    for field, other in (("data", ""), ("interface", ""), ("n", 0)):
        blank = {"bytes": 0, "ours": 0, "spread": 0, "theirs": 0, field: other}
        for group in groups(cases, lambda case: case._replace(**blank)):  # type: ignore[arg-type]  # noqa: B023
            for case in group:
                time, neighbour = min((one.ours * max(1, case.n / one.n), one) for one in group)
                pairs.append((case.ours / time, case, neighbour))
    for ratio, case, neighbour in sorted(pairs, reverse=True):
        if ratio > LIMIT:
            print(f"{case}, {ratio:.2f} times what is expected from {neighbour}")


def plot(cases: list[Case], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    names = ("sum_f32", "sum_f64", "dot_f64", "add_f32", "argmax_f32", "summarize_f64")
    figure, panels = plt.subplots(2, 3, figsize=(9, 5.4), sharex=True, sharey=True, layout="constrained")
    for name, panel in zip(names, panels.flat, strict=True):
        for interface, colour in (("blocking", "C0"), ("queued", "C1")):
            line = [case for case in cases if case[:4] == (name, "device", "smooth", interface)]
            sizes = [case.n for case in line]
            panel.loglog(sizes, [case.bytes / case.ours / 1e9 for case in line], colour, label=interface)
        panel.loglog(sizes, [case.bytes / case.theirs / 1e9 for case in line], "k:", label="CUB")
        panel.set(title=name, xlim=(1e4, 1.2e9), ylim=(3, 4000))
        panel.set_yticks([10, 100, 1000, 3000], ["10", "100", "1000", "3000"])
        panel.minorticks_off()
    panels.flat[0].legend()
    figure.supxlabel("elements in device memory")
    figure.supylabel("GB/s, read plus written")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main(table: Path, picture: Path | None) -> None:
    cases = read(table)
    report_peers(cases)
    report_neighbours([case for case in cases if not case.stops_early()])
    if picture and any(case.memory == "device" for case in cases):
        try:
            plot(cases, picture)
        except ModuleNotFoundError as error:
            print(f"The plot is skipped: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
