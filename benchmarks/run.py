"""Compares the cost of calls in C, in our packages, in NVIDIA's and in CuPy."""

import argparse
import dataclasses
import importlib.util
import json
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path[0] = str(Path(__file__).resolve().parents[1])

from benchmarks import report, sides  # noqa: E402
from benchmarks.cases import CASES, HOST_FIXTURES, STARTS, Case  # noqa: E402
from benchmarks.report import Row  # noqa: E402

FORMAT_VERSION = 1
SIZE_TITLE = "installed size"
TITLES = [*(case.title for case in CASES), *STARTS, SIZE_TITLE]


class Benchmark:
    def __init__(self, folders: dict[str, Path | None], scratch: Path, titles: set[str]) -> None:
        self.titles = titles
        self.folders = folders
        self.scratch = scratch
        self.cubin = scratch / "kernels.cubin"
        self.baseline: Path | None = None
        self.facts: dict[str, dict[str, Any]] = {}
        self.rows = {
            case.title: Row(case.title, per_call=case.per_call, same_work=not case.nvidia)
            for case in CASES
        }
        self.left_out: dict[str, str] = {}

    def start_sides(self) -> dict[str, sides.Side]:
        started = {
            name: sides.python_side(name, folder, self.cubin)
            for name, folder in self.folders.items()
        }
        if not self.facts:  # the others need the cubin that ours writes
            started["ours"].wait_until_ready()
        if self.cubin.exists():
            self.baseline = self.baseline or sides.build_baseline(self.scratch)
            started["c"] = sides.Side([str(self.baseline), str(self.cubin)])
            if importlib.util.find_spec("cupy"):
                started["cupy"] = sides.python_side("cupy", None, self.cubin)
        for name, side in started.items():
            side.wait_until_ready()
            self.facts[name] = side.facts
            if name in self.folders:
                sides.require_package(name, side, self.folders[name])
        return started

    def time_case(self, index: int, case: Case, started: dict[str, sides.Side]) -> None:
        if not self.cubin.exists() and case.fixture not in HOST_FIXTURES:
            self.left_out[case.title] = "needs a GPU"
            return
        names = [name for name in started if name in self.folders or getattr(case, name)]
        times: dict[str, list[float]] = {name: [] for name in names}
        for turn in range(case.turns):
            for name in list(times)[:: -1 if turn % 2 else 1]:
                # Of two batches, the first brings the process back onto the core and the GPU.
                answer = started[name].time(case.c if name == "c" else index, case.calls, 2)
                if "error" in answer:
                    self.left_out[f"{case.title} ({name})"] = answer["error"]
                    del times[name]
                else:
                    times[name].append(answer["times"][-1] / case.operations)
        self.rows[case.title].add_round(times)

    def time_calls(self, *, arrays: bool) -> None:
        """One round, in a new process for each side. `arrays` adds the slow imports."""
        started = self.start_sides()
        try:
            # Array libraries come last, so that their threads disturb nothing else.
            for index, case in sorted(enumerate(CASES), key=lambda c: "arrays" in c[1].fixture):
                if case.title in self.titles and (arrays or "arrays" not in case.fixture):
                    self.time_case(index, case, started)
        finally:
            for side in started.values():
                side.close()

    def time_first_uses(self) -> None:
        cubin = self.cubin if self.cubin.exists() else None
        for title, (anywhere, with_gpu) in STARTS.items():
            if title not in self.titles:
                continue
            duration = self.rows.setdefault(title, Row(title, "ms"))
            memory = self.rows.setdefault(f"{title}: memory", Row(f"{title}: memory", "MB"))
            for name, folder in self.folders.items():
                try:
                    code = anywhere + with_gpu if cubin else anywhere
                    figures = sides.first_use(code, folder, cubin)
                except subprocess.CalledProcessError as error:
                    self.left_out[f"{title} ({name})"] = f"exited with {error.returncode}"
                    continue
                for row, figure in zip((duration, memory), figures, strict=True):
                    row.samples.setdefault(name, []).append(figure)

    def measure_sizes(self) -> None:
        sizes = {
            name: [sides.installed_megabytes(self.facts[name]["folders"])] for name in self.folders
        }
        self.rows[SIZE_TITLE] = Row(SIZE_TITLE, "MB", samples=sizes)

    def write(self, output: Path) -> None:
        rows = [row for row in self.rows.values() if row.samples]
        cpus = Path("/proc/cpuinfo").read_text().splitlines()
        results = {
            "format": FORMAT_VERSION,
            "python": platform.python_version(),
            "cpu": next((line.split(": ")[1] for line in cpus if "model name" in line), None),
            "sides": self.facts,
            "rows": [{**dataclasses.asdict(row), "ratio": row.ratio} for row in rows],
            "geometric_mean": report.geometric_mean(rows),
            "left_out": self.left_out,
        }
        output.mkdir(parents=True, exist_ok=True)
        (output / "results.json").write_text(json.dumps(results, indent=1) + "\n")
        (output / "chart.svg").write_text(report.chart(rows), encoding="utf-8")
        ours = self.facts["ours"]
        print(ours.get("gpu") or f"No GPU: {ours['no_gpu']}")
        print(f"{results['cpu']}, Python {results['python']}")
        for name, facts in self.facts.items():
            if "versions" in facts:
                print(f"{name}: {facts['versions']}")
        print(f"\n{report.table(rows)}\n")
        for title, reason in self.left_out.items():
            print(f"Left out: {title}: {reason}")
        if "nvidia" not in self.folders:
            print("Left out: NVIDIA's packages: name their folder with --nvidia")
        print(f"Wrote results.json and chart.svg in {output}")


def folder_with_packages(text: str) -> Path:
    folder = Path(text).absolute()
    if not (folder / "cuda" / "core").is_dir():
        raise argparse.ArgumentTypeError(f"{text} has no cuda/core")
    return folder


def titles_containing(text: str) -> list[str]:
    titles = [title for title in TITLES if text.lower() in title.lower()]
    if not titles:
        raise argparse.ArgumentTypeError(f"no title has {text!r}. They are: {'; '.join(TITLES)}")
    return titles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ours", type=folder_with_packages, help="folder with our packages, if not installed"
    )
    parser.add_argument(
        "--nvidia",
        type=folder_with_packages,
        help="folder made by: pip install --target FOLDER cuda-bindings cuda-core",
    )
    parser.add_argument("--output", type=Path, default=Path("build/benchmark"))
    parser.add_argument(
        "--seconds", type=float, default=70, help="repeat while another round fits (default: 70)"
    )
    parser.add_argument(
        "--only",
        type=titles_containing,
        action="extend",
        metavar="TEXT",
        help="run only the cases with this in their title; may be repeated",
    )
    options = parser.parse_args()
    folders = {"ours": options.ours} | ({"nvidia": options.nvidia} if options.nvidia else {})
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(folders, Path(scratch), set(options.only or TITLES))
        deadline = time.monotonic() + options.seconds
        durations = []
        for round_number in range(9):
            start = time.monotonic()
            benchmark.time_calls(arrays=round_number % 3 == 0)
            benchmark.time_first_uses()
            durations.append(time.monotonic() - start)
            expected = durations[0] if round_number % 3 == 2 else min(durations)
            if time.monotonic() + expected > deadline:
                break
        if SIZE_TITLE in benchmark.titles:
            benchmark.measure_sizes()
        benchmark.write(options.output)


if __name__ == "__main__":
    main()
