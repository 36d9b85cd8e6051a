"""A release's wheels and sdists, which lie in the folder `pip` of its channel."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from build_support.errors import BuildError
from build_support.matrix import Matrix, Platform
from build_support.versions import DISTRIBUTIONS, PURE_PYTHON, Release

from .commands import run

PIP_FOLDER = "pip"
_FIXED_DATE = "315532800"  # The earliest that a zip file can hold.


def wheel_tag(platform: Platform) -> str:
    family = "win" if platform.target.windows else f"manylinux_{platform.glibc.replace('.', '_')}"
    return f"{family}_{platform.target.machine}"


def add_wheels(built: Path, folder: Path, platform: Platform) -> None:
    """auditwheel refuses a wheel that needs a newer system than the tag promises."""
    for wheel in sorted(built.glob("*.whl")):
        if wheel.name.endswith("-any.whl") or platform.target.windows:
            shutil.copyfile(wheel, folder / wheel.name)
            continue
        options = ("--plat", wheel_tag(platform), "--only-plat", "--wheel-dir", folder)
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
                    yield f"{stem}-{abi.removesuffix('t')}-{abi}-{wheel_tag(platform)}.whl"


def read_pip_files(channel: Path) -> list[Path]:
    paths = sorted((channel / PIP_FOLDER).glob("*"))
    if not paths:
        raise BuildError(f"{channel / PIP_FOLDER} has no wheels; run `pixi run packages` first.")
    return paths
