#!/usr/bin/env python3
"""Runs a bundle of cuda-python. Needs no network, and installs nothing into this Python.

commands:
  test [ARGS]     the tests that need a GPU; ARGS go to pytest, with paths as in the checkout
  bench [ARGS]    the benchmarks; ARGS go to benchmarks/run.py
  peer [ARGS]     compare behaviour, or with --time speed, with NVIDIA's packages
  numba [ARGS]    numba-cuda's own tests
  demo [FILE.cu]  the demo
  python [ARGS]   this Python, with the bundle's packages
"""

# This file is copied into the bundle. Its syntax is Python 3.7's, to tell an old Python what is wrong.
from __future__ import annotations

import argparse
import contextlib
import ctypes
import fcntl
import hashlib
import importlib.machinery
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parent
MANIFEST = "bundle.json"
FORMAT = "cuda-python bundle 1"
SOURCE = "source.tar.xz"

_NEEDS = {
    "test": ("pytest", "hypothesis", "numpy"),
    "bench": ("numpy",),
    "peer": ("numpy",),
    "numba": ("numba_cuda", "pytest", "xdist", "pytest_benchmark", "filecheck", "cffi"),
    "demo": ("numpy",),
}
_MOST_WORKERS = 8
_IMPORT_BOTH = """
import json, cuda.bindings, cuda.core
print(json.dumps([(p.__name__, p.__version__, p.__file__) for p in (cuda.bindings, cuda.core)]))
"""


class BundleError(Exception):
    pass


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except ValueError:
        manifest = None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise BundleError(f"{folder / MANIFEST} does not describe a bundle of this kind.")
    return manifest


def require_python(wanted: str) -> None:
    found = "{}.{}".format(*sys.version_info) + ("t" if "t" in sys.abiflags else "")
    if found != wanted:
        raise BundleError(f"the wheels are for Python {wanted}, and {sys.executable} is {found}.")


def load_driver() -> ctypes.CDLL:
    return ctypes.CDLL(os.environ.get("CUDA_PYTHON_DRIVER_LIBRARY") or "libcuda.so.1")


def choose_major(carried: list[int]) -> int:
    """The newest that the driver runs. Without a driver, any of them can still compile."""
    version = ctypes.c_int()
    with contextlib.suppress(OSError):
        load_driver().cuDriverGetVersion(ctypes.byref(version))
    driver = version.value // 1000
    usable = [major for major in carried if major <= driver or not driver]
    if not usable:
        raise BundleError(
            f"the driver is for CUDA {driver}, and the bundle needs {min(carried)} or newer."
        )
    return max(usable)


def require_gpu() -> None:
    try:
        driver = load_driver()
    except OSError as error:
        raise BundleError(f"no GPU: NVIDIA's driver did not load ({error}).") from None
    status = driver.cuInit(0)
    if status:
        name = ctypes.c_char_p()
        driver.cuGetErrorName(status, ctypes.byref(name))
        raise BundleError(f"no GPU: cuInit gave {name.value.decode() if name.value else status}.")


def has_module(name: str, site: Path) -> bool:
    return importlib.machinery.PathFinder.find_spec(name, [str(site), *sys.path]) is not None


def install(wheels: list[str], target: Path) -> None:
    if not has_module("pip", target):
        raise BundleError(f"{sys.executable} has no pip. Make one that has: python -m venv FOLDER")
    command = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install"]
    command += ["--no-index", "--no-deps", "--no-cache-dir", "--no-compile", "--no-user"]
    command += ["--target", str(target), *(str(BUNDLE / wheel) for wheel in wheels)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        raise BundleError(f"pip could not install the wheels:\n{result.stderr}")


def unpack(manifest: dict[str, Any], major: int, work: Path) -> None:
    for name, expected in manifest["files"].items():
        if name != Path(__file__).name and checksum(BUNDLE / name) != expected:
            raise BundleError(f"{BUNDLE / name} is damaged. Copy the bundle again.")
    build = manifest["majors"][str(major)]
    archives = {library["archive"]: "toolkit" for library in build["libraries"].values()}
    for name, folder in {SOURCE: "source", **archives}.items():
        with tarfile.open(BUNDLE / name) as archive:
            archive.extractall(work / folder, filter="data")
    install(build["wheels"] + manifest["wheels"], work / "site")
    if manifest["nvidia"]:
        install(manifest["nvidia"], work / "nvidia")


@contextlib.contextmanager
def unpacked(manifest: dict[str, Any], major: int, keep_in: Path | None) -> Iterator[Path]:
    """Either folder is this user's alone, because its parent may be shared."""
    if keep_in is None:
        with tempfile.TemporaryDirectory(prefix="cuda-python-") as scratch:
            unpack(manifest, major, Path(scratch))
            yield Path(scratch).resolve()
        return
    own = keep_in.resolve() / f"cuda-python-{os.getuid()}"
    own.mkdir(mode=0o700, parents=True, exist_ok=True)
    if own.lstat().st_uid != os.getuid() or own.lstat().st_mode & 0o022:
        raise BundleError(f"other users can write to {own}. Give --keep-in another folder.")
    work = own / f"cu{major}-{checksum(BUNDLE / MANIFEST)[:12]}"
    with open(own / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (work / "complete").exists():
            shutil.rmtree(work, ignore_errors=True)
            unpack(manifest, major, work)
            (work / "complete").touch()
    yield work


def environment_for(work: Path, libraries: dict[str, dict[str, str]]) -> dict[str, str]:
    if os.pathsep in str(work):
        raise BundleError(f"PYTHONPATH cannot name {work}, which has a '{os.pathsep}' in it.")
    # The driver's compiler cache is otherwise in the home folder, which may be read-only.
    environment = {"CUDA_CACHE_PATH": str(work / "driver-cache")}
    for name, library in libraries.items():
        environment[f"CUDA_PYTHON_{name.upper()}_LIBRARY"] = str(work / "toolkit" / library["path"])
    environment.update(os.environ)
    for variable, folder in ("PYTHONPATH", work / "site"), ("PATH", work / "site/bin"):
        paths = str(folder), os.environ.get(variable)
        environment[variable] = os.pathsep.join(filter(None, paths))
    return environment


def require_our_packages(site: Path, environment: dict[str, str], folder: Path) -> None:
    """NVIDIA's packages have the same names, and may be installed here."""
    command = [sys.executable, "-c", _IMPORT_BOTH]
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise BundleError(
            f"the packages in {site} do not import. If no program may run from there, "
            f"give --keep-in another folder.\n{result.stderr}"
        )
    for name, version, file in json.loads(result.stdout.splitlines()[-1]):
        if site not in Path(file).parents:
            raise BundleError(f"{name} was imported from {file}, and not from the bundle.")
        print(f"{name} {version} from the bundle, in {Path(file).parent}", file=sys.stderr)


def pytest_arguments(work: Path) -> list[str]:
    arguments = ["-m", "gpu", "--require-gpu", "--continue-on-collection-errors"]
    # Some of the other tests cannot be imported without the build's tools.
    arguments.append("--ignore=tests/ci")
    source = work / "source"
    for path in sorted(source.glob("tests/**/test_*.py")):
        if b"mark.gpu" not in path.read_bytes():
            arguments.append(f"--ignore={path.relative_to(source)}")
    if has_module("xdist", work / "site"):
        arguments += ["-n", str(min(len(os.sched_getaffinity(0)), _MOST_WORKERS))]
    return arguments


def python_arguments(command: str, work: Path) -> list[str]:
    """The user's arguments follow these, and so override them."""
    if command == "test":
        return ["-m", "pytest", *pytest_arguments(work)]
    nvidia = ["--nvidia", str(work / "nvidia")] if (work / "nvidia").exists() else []
    if command == "peer":
        return [str(work / "source/tests/peer"), "--require-gpu", *nvidia]
    if command == "numba":
        return [str(work / "source/tests/clients/numba_suite.py"), *nvidia]
    if command == "bench":
        return [str(work / "source/benchmarks/run.py"), "--ours", str(work / "site"), *nvidia]
    if command == "demo":
        return [str(work / "source/examples/demo.py")]
    return []


def run(command: str, arguments: list[str], major: int | None, keep_in: Path | None) -> int:
    manifest = read_manifest(BUNDLE)
    require_python(manifest["python"])
    carried = sorted(map(int, manifest["majors"]))
    if major is None:
        major = choose_major(carried)
    elif major not in carried:
        raise BundleError(f"the bundle has CUDA {' and '.join(map(str, carried))}, not {major}.")
    with unpacked(manifest, major, keep_in) as work:
        missing = [name for name in _NEEDS.get(command, ()) if not has_module(name, work / "site")]
        if missing:
            raise BundleError(
                f"`{command}` needs {', '.join(missing)}, which {sys.executable} lacks. "
                "Use another Python, or make the bundle with --wheels."
            )
        environment = environment_for(work, manifest["majors"][str(major)]["libraries"])
        folder = work / "source" if command == "test" else Path.cwd()
        print(f"Bundle of {manifest['commit']}, CUDA {major}", file=sys.stderr)
        require_our_packages(work / "site", environment, folder)
        if command == "test":
            environment["XDG_CACHE_HOME"] = str(work / "cache")
            if not {"--collect-only", "--co", "--help", "-h"} & set(arguments):
                require_gpu()
        line = [sys.executable, *python_arguments(command, work), *arguments]
        return run_to_the_end(line, environment, folder)


def run_to_the_end(command: list[str], environment: dict[str, str], folder: Path) -> int:
    """The child decides when to stop, so that its files are not removed under it."""
    with subprocess.Popen(command, env=environment, cwd=folder) as child:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal tells the child as well.
        signal.signal(signal.SIGTERM, lambda number, frame: child.send_signal(number))
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cuda", type=int, metavar="MAJOR", help="default: by the driver")
    parser.add_argument(
        "--keep-in",
        type=Path,
        metavar="FOLDER",
        help="unpack here, once for all runs (default: into TMPDIR, for this run alone)",
    )
    parser.add_argument("command", choices=(*_NEEDS, "python"))
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARGS")
    options = parser.parse_args()
    try:
        sys.exit(run(options.command, options.arguments, options.cuda, options.keep_in))
    except (BundleError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
