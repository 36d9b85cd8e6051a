"""A release's wheels and sdists, which lie in the folder `pip` of its channel."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from build_support.errors import BuildError
from build_support.matrix import Matrix, Platform
from build_support.versions import DISTRIBUTIONS, PURE_PYTHON, Release

from .commands import run

PIP_FOLDER = "pip"
_FIXED_DATE = "315532800"  # The earliest that a zip file can hold.


def manylinux_tag(platform: Platform) -> str:
    machine = "x86_64" if platform.name == "linux-64" else platform.name.removeprefix("linux-")
    return f"manylinux_{platform.glibc.replace('.', '_')}_{machine}"


def add_wheels(built: Path, folder: Path, platforms: Sequence[Platform]) -> None:
    """auditwheel refuses a wheel that needs a newer system than the tag promises."""
    for wheel in sorted(built.glob("*.whl")):
        if wheel.name.endswith("-any.whl"):
            shutil.copyfile(wheel, folder / wheel.name)
            continue
        machine = wheel.stem.rpartition("-linux")[2]
        [tag] = (tag for tag in map(manylinux_tag, platforms) if tag.endswith(machine))
        options = ("--plat", tag, "--only-plat", "--wheel-dir", folder)
        run(
            *(sys.executable, "-m", "auditwheel", "repair", *options, wheel),
            env={"SOURCE_DATE_EPOCH": _FIXED_DATE},
            log=built / "auditwheel.log",
        )


def expected_names(matrix: Matrix, patch: int) -> Iterator[str]:
    for entry in matrix.toolkits:
        for name in DISTRIBUTIONS:
            stem = f"{name.replace('-', '_')}-{Release(entry.cuda, patch).wheel_version(name)}"
            yield f"{stem}.tar.gz"
            if name in PURE_PYTHON:
                yield f"{stem}-py3-none-any.whl"
                continue
            for python in matrix.pythons:
                abi = "cp" + python.replace(".", "")
                for platform in matrix.platforms:
                    yield f"{stem}-{abi.removesuffix('t')}-{abi}-{manylinux_tag(platform)}.whl"


def read_pip_files(channel: Path) -> list[Path]:
    paths = sorted((channel / PIP_FOLDER).glob("*"))
    if not paths:
        raise BuildError(f"{channel / PIP_FOLDER} has no wheels; run `pixi run packages` first.")
    return paths
