"""Build the wheels of every distribution for this environment's toolkit and Python."""

from __future__ import annotations

import argparse
import importlib.util
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from build_support.matrix import REPOSITORY
from build_support.versions import DISTRIBUTIONS

from .commands import in_environment, locked, run, shared_caches, user_path
from .toolkits import prepare_toolkit


def project_folder(distribution: str) -> Path:
    return REPOSITORY / distribution.replace("-", "_")


def environment_build_dir() -> Path:
    return REPOSITORY / "build" / os.environ["PIXI_ENVIRONMENT_NAME"]


def _borrowed_cython() -> dict[str, str]:
    """The setting by which an environment without Cython runs that of the `cython` environment."""
    if importlib.util.find_spec("Cython"):
        return {}
    pixi = in_environment("cython")
    ask = ("python", "-c", "import sys; print(sys.executable, end='')")
    python = os.fsdecode(subprocess.check_output([*pixi, *ask], cwd=REPOSITORY))
    return {"SKBUILD_CMAKE_DEFINE": f"CYTHON_PYTHON={python}"}


def build_wheel(
    distribution: str,
    folder: Path,
    build_root: Path | None = None,
    settings: Mapping[str, str | None] | None = None,
) -> None:
    """Build incrementally. The backend is called directly: pip would hide the compiler's words."""
    hook = (
        "import sys; from build_support.backend import build_wheel; "
        "build_wheel(sys.argv[1], {'build-dir': sys.argv[2]})"
    )
    env = {**shared_caches(), **prepare_toolkit(), **(settings or {})}
    env |= _borrowed_cython()
    folder.mkdir(parents=True, exist_ok=True)
    build_dir = (build_root or environment_build_dir()) / distribution
    log = build_dir.with_suffix(".log")
    log.parent.mkdir(parents=True, exist_ok=True)
    print(f"Building {distribution}; the log is {log}", file=sys.stderr)
    project = project_folder(distribution)
    run(sys.executable, "-c", hook, folder, build_dir, cwd=project, env=env, log=log)


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run wheels", description=__doc__)
    parser.add_argument("folder", nargs="?", type=user_path, default=REPOSITORY / "dist/wheels")
    folder = parser.parse_args().folder
    with locked(environment_build_dir()):
        for distribution in DISTRIBUTIONS:
            build_wheel(distribution, folder)
    print(f"The wheels are in {folder}")


if __name__ == "__main__":
    main()
