"""Times compiling: a CUB kernel beside CuPy, and ordinary kernels beside another release of ours.

The CUB rows use default settings and empty cache folders. The driver and its context are started
before the clock, since that takes the same for both.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from benchmarks.sides import environment_for  # noqa: E402

WORKER = [sys.executable, "-P", "-m", "benchmarks.compile_worker"]
CUB_TARGETS = {
    "CUB kernel, first process": 1.0,
    "CUB kernel, second process": 0.5,
    "CUB kernel, edited in the same process": 0.3,
}
MAX_GROWTH = 1.05
# Sources with their name expressions.
ORDINARY: dict[str, tuple[str, list[str]]] = {
    'extern "C"': (
        'extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {\n'
        "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n    if (i < n) y[i] += a * x[i];\n}",
        [],
    ),
    "template": (
        "template <class T> __global__ void fill(T* x, T value) { x[threadIdx.x] = value; }",
        ["fill<float>"],
    ),
    "struct parameter": (
        "struct Body { float3 place; float mass; };\nstruct Step { int n; float dt; };\n"
        'extern "C" __global__ void move(Body* bodies, Step step) {\n'
        "    if (threadIdx.x < step.n) bodies[threadIdx.x].place.x += step.dt;\n}",
        [],
    ),
    "cuda_fp16.h": (
        "#include <cuda_fp16.h>\n"
        'extern "C" __global__ void twice(__half* x) { x[threadIdx.x] += x[threadIdx.x]; }',
        [],
    ),
}
MAKE_CUBIN = """
import sys
from cuda.core import Device, Program
Device().set_current()
sys.stdout.buffer.write(Program("__global__ void k() {}", "c++").compile("cubin", cache=False).code)
"""


def cub_round(side: str, ours: Path | None, cubin: Path | None) -> list[float]:
    """One figure for each row of CUB_TARGETS."""
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(ours)
        environment.pop("CUDA_PYTHON_CACHE", None)
        for variable in "CUDA_PYTHON_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH":
            environment[variable] = f"{folder}/{variable}"
        command = [*WORKER, side, *([str(cubin)] if cubin else [])]
        (first, edited), (second,) = (
            json.loads(subprocess.check_output(command, input=task, env=environment, text=True))
            for task in ("edit", "")
        )
    return [first, second, edited]


def cub_rows(ours: Path | None, rounds: int, scratch: Path) -> dict[str, list[float]]:
    made = subprocess.run(
        [sys.executable, "-P", "-c", MAKE_CUBIN], env=environment_for(ours), capture_output=True
    )
    cubin = None if made.returncode else scratch / "k.cubin"
    if cubin is None:
        sides = ["no-gpu"]
        print("There is no usable GPU, so the CUB kernel is only compiled, and only by us.")
    else:
        cubin.write_bytes(made.stdout)
        sides = ["ours", "cupy"] if importlib.util.find_spec("cupy") else ["ours"]
    # The first round only brings both sides' files into memory.
    figures = [[cub_round(side, ours, cubin) for side in sides] for _ in range(rounds + 1)][1:]
    return {
        title: [
            statistics.median(turn[side][row] for turn in figures) for side in range(len(sides))
        ]
        for row, title in enumerate(CUB_TARGETS)
    }


def growth_rows(ours: Path | None, before: Path, turns: int) -> dict[str, list[float]]:
    """The two take turns, and each figure is the mean of its quickest third."""
    workers = [
        subprocess.Popen(
            [*WORKER, "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment_for(folder) | {"CUDA_PYTHON_CACHE": "0", "CUDA_CACHE_DISABLE": "1"},
        )
        for folder in (ours, before)
    ]
    for worker in workers:  # Cores can differ in speed.
        os.sched_setaffinity(worker.pid, {max(os.sched_getaffinity(0))})
    rows = {}
    for title, job in ORDINARY.items():
        times: list[list[float]] = [[], []]
        for turn in range(turns):
            for worker, own in [*zip(workers, times, strict=True)][:: -1 if turn % 2 else 1]:
                assert worker.stdin and worker.stdout
                print(json.dumps(job), file=worker.stdin, flush=True)
                own.append(float(worker.stdout.readline()))
        rows[f"compile, {title}"] = [statistics.mean(sorted(own)[: turns // 3]) for own in times]
    for worker in workers:
        worker.communicate()
    return rows


def show(rows: dict[str, list[float]], other: str) -> bool:
    """Prints a table, and says whether every ratio meets its target."""
    print(f"\n| Case | Ours, ms | {other}, ms | Ratio | Target |\n|---|--:|--:|--:|--:|")
    met = True
    for title, (ours, *theirs) in rows.items():
        target = CUB_TARGETS.get(title, MAX_GROWTH)
        compared = f"{theirs[0]:.1f} | {ours / theirs[0]:.2f}" if theirs else " | "
        met = met and (not theirs or ours / theirs[0] <= target)
        print(f"| {title} | {ours:.1f} | {compared} | {target:.2f} |", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    folder = lambda text: Path(text).absolute()  # noqa: E731
    parser.add_argument("--ours", type=folder, help="folder with our packages, if not installed")
    parser.add_argument("--before", type=folder, help="folder with an earlier release of ours")
    parser.add_argument("--rounds", type=int, default=3, help="for the CUB rows; 0 leaves them out")
    options = parser.parse_args()
    met = True
    if options.rounds > 0:
        with tempfile.TemporaryDirectory() as scratch:
            met = show(cub_rows(options.ours, options.rounds, Path(scratch)), "CuPy")
    if options.before:
        met = show(growth_rows(options.ours, options.before, turns=90), "Before") and met
    return not met


if __name__ == "__main__":
    sys.exit(main())
