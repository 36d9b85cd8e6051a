"""Build the wheels for another platform, install them there, and run the demo and the tests."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from build_support.errors import BuildError
from build_support.matrix import load_matrix
from build_support.targets import TARGET_PYTHON_SETTING, TARGET_SETTING, native_target
from build_support.toolkit import WHEELS_SETTING
from build_support.versions import BINDINGS, CORE, CORE_API_LEVEL, DISTRIBUTIONS

from ..commands import locked, run, user_path
from ..foreign_wheels import install_wheels
from ..toolkits import environment_entry, fetch_headers, toolkit_wheels
from ..wheels import build_wheel
from .aarch64 import Aarch64
from .base import CrossPlatform
from .windows import Windows

PLATFORMS = {platform.name: platform for platform in (Aarch64, Windows)}

_FOR_TESTS = (
    *("numpy==2.*", "pytest==9.*", "pytest-xdist==3.*", "hypothesis==6.*", "colorama"),
    *("pyyaml==6.*", "cattrs", "libclang", "cython==3.3.*", "setuptools"),
)
# What conda's activation sets for this machine's compiler and toolkit.
_OF_THE_HOST = (
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CMAKE_ARGS", "CMAKE_PREFIX_PATH"),
    *("CONDA_PREFIX", "CONDA_BUILD_SYSROOT", "CUDA_HOME", "CUDA_PATH", "NVCC_PREPEND_FLAGS"),
)
_DEMO_SUCCESS = "The result matches NumPy's."


def _build(platform: CrossPlatform, unoptimised: Sequence[str]) -> list[Path]:
    headers = fetch_headers(platform.entry, platform.target)
    own = platform.build_settings()
    for name in unoptimised:
        own[name] = f"{own.get(name, '')} -O0"
    settings = dict.fromkeys(_OF_THE_HOST) | {
        TARGET_SETTING: platform.name,
        TARGET_PYTHON_SETTING: str(platform.prefix),
        WHEELS_SETTING: "1",
        "PYTHONPATH": str(headers),
    }
    wheels = platform.root / "wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    for distribution in DISTRIBUTIONS:
        build_wheel(distribution, wheels, platform.root, settings | own)
    return sorted(wheels.iterdir())


def _install(platform: CrossPlatform, wheels: list[Path]) -> None:
    target, site = platform.target, platform.site_packages
    others = [*toolkit_wheels(platform.entry, target), *_FOR_TESTS]
    # tests/platforms compares our names with theirs.
    peers = [
        f"{BINDINGS}=={platform.entry.cuda}.*",
        f"{CORE}=={CORE_API_LEVEL}.*",
        "cuda-pathfinder",
    ]
    stamp, wanted = site / "wanted", " ".join(others + peers)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing the toolkit's libraries and the tests' tools in {site}", flush=True)
        install_wheels(target, site, "--upgrade", *others)
        install_wheels(
            target, platform.prefix / "nvidia-packages", "--upgrade", "--no-deps", *peers
        )
        stamp.write_text(wanted)
    install_wheels(target, site, "--upgrade", "--no-deps", "--no-index", *wheels)


def _python(platform: CrossPlatform, *arguments: str, log: Path | None = None) -> None:
    command = platform.python_command()
    # Compiling every module at every start is slow under emulation.
    unset = (*_OF_THE_HOST, "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    settings = dict.fromkeys(unset) | platform.run_settings()
    # The rest of the environment's programs would offer this machine's CUDA toolkit.
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join(each for each in folders if not Path(each).is_relative_to(sys.prefix))
    run(*command, *arguments, env={"PATH": path} | settings, log=log)


def _run_demo(platform: CrossPlatform) -> None:
    log = platform.root / "demo.log"
    _python(platform, "examples/demo.py", log=log)
    output = log.read_text(errors="replace")
    print(output, end="", flush=True)
    if _DEMO_SUCCESS not in output:
        raise BuildError("the demo did not check a result.")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m ci.cross",
        description=__doc__,
        epilog="Other arguments go to pytest, in place of the platform's own.",
        allow_abbrev=False,
    )
    parser.add_argument("platform", choices=PLATFORMS)
    parser.add_argument(
        "--compile-only", action="store_true", help="stop once the wheels are built"
    )
    parser.add_argument(
        "--unoptimised", action="store_true", help="compile the extensions quickly, with -O0"
    )
    parser.add_argument(
        "--wheels", type=user_path, metavar="FOLDER", help="put the compiled wheels there, and stop"
    )
    options, for_pytest = parser.parse_known_args()
    if native_target().name != "linux-64":
        raise BuildError("cross builds run on linux-64; here, `test` tests this platform.")
    glibc = load_matrix().platform(options.platform).glibc
    platform = PLATFORMS[options.platform](environment_entry(), glibc)
    is_run = not (options.compile_only or options.wheels)
    if is_run:
        platform.require_programs()
    unoptimised = ["CFLAGS"] if options.unoptimised else []
    if options.compile_only:
        unoptimised = ["CFLAGS", "CXXFLAGS"]
    with locked(platform.root):
        platform.set_up()
        wheels = _build(platform, unoptimised)
        print(f"The wheels are in {wheels[0].parent}", flush=True)
        if options.wheels:
            pure = shutil.ignore_patterns("*-any.whl")
            shutil.copytree(wheels[0].parent, options.wheels, ignore=pure, dirs_exist_ok=True)
        if is_run:
            _install(platform, wheels)
            _run_demo(platform)
            _python(platform, "-m", "pytest", *(for_pytest or ("-n", "auto", *platform.tests)))


if __name__ == "__main__":
    main()
