"""Starts the processes that are compared, and talks to them."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from build_support.toolkit import installed_toolkits

HERE = Path(__file__).resolve().parent


def environment_for(folder: Path | None) -> dict[str, str]:
    """Puts `folder` before every other place that holds the two packages."""
    paths = [folder, HERE.parent, os.environ.get("PYTHONPATH")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(str(p) for p in paths if p)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


class Side:
    """A process that times cases on request. `facts` is its first line."""

    def __init__(self, command: list[str], folder: Path | None = None) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, env=environment_for(folder)
        )
        self.facts: dict[str, Any] = {}

    def _read(self) -> dict[str, Any]:
        assert self._process.stdout
        line = self._process.stdout.readline()
        return json.loads(line) if line else {"error": f"exited with {self._process.wait()}"}

    def wait_until_ready(self) -> None:
        if not self.facts:
            self.facts = self._read()
            if "error" not in self.facts:
                # The sides take turns on one core, so that none is nearer to the GPU.
                os.sched_setaffinity(self._process.pid, {max(os.sched_getaffinity(0))})

    def time(self, case: object, calls: int, batches: int) -> dict[str, Any]:
        assert self._process.stdin
        try:
            print(case, calls, batches, file=self._process.stdin, flush=True)
        except BrokenPipeError:
            pass  # The answer then gives the exit status.
        return self._read()

    def close(self) -> None:
        self._process.communicate()


def python_side(name: str, folder: Path | None, cubin: Path) -> Side:
    return Side([sys.executable, "-P", "-m", "benchmarks.worker", name, str(cubin)], folder)


def require_package(name: str, side: Side, folder: Path | None) -> None:
    """Our patch numbers start at 100, and NVIDIA's stay below."""
    if "error" in side.facts:
        raise SystemExit(f"the process for {name} {side.facts['error']}")
    versions, folders = side.facts["versions"], side.facts["folders"]
    patches = [int(version.split(".")[2]) for version in versions.values()]
    inside = not folder or all(Path(found).is_relative_to(folder) for found in folders)
    if not inside or any((patch >= 100) != (name == "ours") for patch in patches):
        raise SystemExit(f"the process for {name} imported {versions} from {folders}")


def build_baseline(folder: Path) -> Path:
    toolkit = next((found for found in installed_toolkits() if found.static_runtime), None)
    if toolkit is None or toolkit.static_runtime is None:
        raise SystemExit("the C baseline needs a CUDA toolkit: set CUDA_PATH")
    libraries = toolkit.static_runtime.parent
    program = folder / "baseline"
    command = [*os.environ.get("CC", "gcc").split(), "-O2", "-D_GNU_SOURCE", "-o", str(program)]
    command += [str(HERE / "baseline.c"), *(f"-I{folder}" for folder in toolkit.include_dirs)]
    command += [f"-L{libraries}", f"-L{libraries}/stubs"]
    command += ["-lcuda", "-lcudart_static", "-lpthread", "-ldl", "-lrt", "-lm", "-lstdc++"]
    subprocess.run(command, check=True)
    return program


def first_use(code: str, folder: Path | None, cubin: Path | None) -> tuple[float, float]:
    """Milliseconds, and megabytes of resident memory."""
    command = [
        sys.executable,
        "-P",
        str(HERE / "first_use.py"),
        code,
        str(cubin or ""),
    ]
    output = subprocess.check_output(command, env=environment_for(folder), text=True)
    milliseconds, megabytes = map(float, output.split())
    return milliseconds, megabytes


def installed_megabytes(folders: list[str]) -> float:
    """Without bytecode. NVIDIA's cuda.core gives the folder of one major as its own."""
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return sum(path.stat().st_size for path in files if path.suffix != ".pyc") / 1e6
