"""Runs the tests that ship inside numba-cuda on our packages. They need a GPU.

Some fail on NVIDIA's packages too. So those that fail here are run again there, and only one that
passes there is an error. Further arguments go to pytest.
"""

# This file is also a plugin of pytest in the processes that it starts.
import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
# Each module, and where to get it. Nothing that they require is fetched: that would be NVIDIA's packages.
NEEDED = {
    "numba_cuda": "numba-cuda==0.30.4",
    "numba": "numba",
    "llvmlite": "llvmlite",
    "cuda.pathfinder": "cuda-pathfinder",
    "pytest_benchmark": "pytest-benchmark",
    "cpuinfo": "py-cpuinfo",
    "filecheck": "filecheck",
    "cffi": "cffi",
    "pycparser": "pycparser",
}
MOST_WORKERS = 14
OPTIONS = (
    *("-q", "--tb=line", "-p", "numba_suite", "-p", "no:cacheprovider", "--benchmark-disable"),
    *("--import-mode=importlib", "-o", "consider_namespace_packages=true"),
    # These size managed memory by the whole card, which can hang a GPU that other workers are using.
    *("--ignore-glob=*test_managed_alloc.py", "-k", "not TestManagedAlloc"),
)

if not hasattr(np, "row_stack"):  # numba-cuda 0.30 still names it; NumPy 2.5 removed it
    np.row_stack = np.vstack


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request):
    """The suite expects this fixture from a file that its wheel leaves out."""
    request.cls._dump_failed_filechecks = False


def pytest_collection_modifyitems(items):
    if Path("failed.json").exists():
        earlier = json.loads(Path("failed.json").read_text())
        items[:] = [item for item in items if item.nodeid in earlier]


def pytest_terminal_summary(terminalreporter):
    reports = [*terminalreporter.getreports("failed"), *terminalreporter.getreports("error")]
    Path("outcome.json").write_text(json.dumps(sorted({report.nodeid for report in reports})))


def failures(arguments, folders, scratch):
    paths = [*folders, HERE, os.environ.get("PYTHONPATH")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, filter(None, paths)))}
    versions = "import cuda.bindings as b, cuda.core as c; print(b.__version__, c.__version__)"
    subprocess.run([sys.executable, "-c", versions], env=environment, cwd=scratch, check=True)
    command = [sys.executable, "-m", "pytest", *OPTIONS, *arguments]
    status = subprocess.run(command, env=environment, cwd=scratch).returncode
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise SystemExit(f"error: pytest could not run the suite (status {status})")
    return set(json.loads(Path(scratch, "outcome.json").read_text()))


def main():
    from peer.machine import has_gpu
    from peer.sides import NVIDIA_RELEASES, fetch

    parser = argparse.ArgumentParser(prog="test-numba", description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", metavar="FOLDER", help="of numba.cuda.tests, such as cudadrv")
    parser.add_argument("--nvidia", type=Path, metavar="FOLDER", help="default: fetched with pip")
    options, rest = parser.parse_known_args()
    if options.only != "nocuda" and not has_gpu():
        raise SystemExit("error: there is no GPU. Only `--only nocuda` runs without one.")
    missing = [wheel for module, wheel in NEEDED.items() if not importlib.util.find_spec(module)]
    extra = fetch(missing) if missing else None
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS)
    target = ".".join(filter(None, ["numba.cuda.tests", options.only]))
    arguments = ["-n", str(workers), "--pyargs", target, *rest]
    with tempfile.TemporaryDirectory() as scratch:
        if not (ours := failures(arguments, [extra], scratch)):
            return
        Path(scratch, "outcome.json").rename(Path(scratch, "failed.json"))
        nvidia = (options.nvidia or fetch(NVIDIA_RELEASES)).resolve()
        only_ours = ours - failures([*arguments, "--tb=no", "-rN"], [nvidia, extra], scratch)
    print(f"{len(ours)} fail here, of which {len(only_ours)} do not fail on NVIDIA's packages")
    if only_ours:
        raise SystemExit("\n".join(f"error: {name}" for name in sorted(only_ours)))


if __name__ == "__main__":
    sys.path.append(str(HERE.parent))
    main()
