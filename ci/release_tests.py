"""Install each built cuda-core with its bindings in a new environment, and run the test suite there."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from build_support.errors import BuildError
from build_support.matrix import load_matrix
from build_support.targets import native_target
from build_support.versions import CORE, EMULATOR, OPEN, CudaVersion

from .artifacts import Artifact, read_artifacts
from .commands import in_environment, run, user_path
from .packages import DEFAULT_CHANNEL
from .toolkits import fetch_headers

# tests/bindings builds Cython clients against the installed .pxd files.
_SUITES = ("tests/bindings", "tests/core", "tests/examples")
_TOOLS = (
    "pip",
    "pytest=9",
    "pytest-xdist=3",
    "hypothesis=6",
    "pyyaml",
    "cattrs",
    "python-clang=22",
)
# conda-forge lacks these for some Pythons; each also comes as a wheel of plain Python.
_TOOLS_FROM_PIP = ("cython==3.3.*", "mypy==1.20.*", "setuptools")


def _run_suite(channel: Path, core: Artifact, prefix: Path, arguments: Sequence[str]) -> None:
    cuda = CudaVersion(int(core.constants["CUDA_MAJOR"]), int(core.constants["CUDA_MINOR"]))
    [(environment, entry)] = (e for e in load_matrix().environments().items() if e[1].cuda == cuda)
    version = core.constants["BINDINGS_VERSION"]
    ours = [f"{CORE}={core.version}={core.build}", f"{EMULATOR}={version}"]
    if any(channel.glob(f"noarch/{OPEN}-*")):  # Only the first platform builds it.
        ours.append(f"{OPEN}={version}")
    run(
        *("conda", "create", "--yes", "--quiet", "--prefix", prefix),
        *("--override-channels", "--strict-channel-priority", "-c", channel.as_uri()),
        *("-c", "conda-forge", *ours, f"cuda-version={entry.conda}", *_TOOLS),
        env={"CONDA_REGISTER_ENVS": "false"},
    )
    python = prefix / "bin/python"
    run(python, "-m", "pip", "install", "--quiet", "--root-user-action=ignore", *_TOOLS_FROM_PIP)
    # The toolkit's pixi environment lends its compilers and headers.
    pixi = in_environment(environment)
    env = {"PYTHONPATH": str(fetch_headers(entry)) if entry.wheels else None}
    run(*pixi, python, "-m", "pytest", "--numprocesses", "auto", *(arguments or _SUITES), env=env)


def run_suites(channel: Path, artifacts: Sequence[Artifact], arguments: Sequence[str] = ()) -> None:
    native = native_target().name
    cores, failed = [each for each in artifacts if (each.name, each.subdir) == (CORE, native)], []
    if not cores:
        raise BuildError(f"{channel} has no {CORE} for {native} to test.")
    for core in cores:
        print(f"== {core.path.name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                _run_suite(channel, core, Path(scratch, "environment"), arguments)
            except BuildError as error:
                print(error.code, flush=True)
                failed.append(core.build)
    print(f"{len(cores) - len(failed)} passed, {len(failed)} failed")
    if failed:
        raise BuildError(f"the test suite fails on {', '.join(failed)}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run test-release", description=__doc__)
    parser.add_argument("--packages", type=user_path, default=DEFAULT_CHANNEL, metavar="FOLDER")
    parser.add_argument("pytest", nargs="*", help="after `--`, what to run in place of the suite")
    arguments = parser.parse_args()
    run_suites(arguments.packages, read_artifacts(arguments.packages), arguments.pytest)


if __name__ == "__main__":
    main()
