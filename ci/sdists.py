"""Build an sdist of each distribution for each CUDA major. Needs no toolkit."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from build_support.matrix import REPOSITORY, load_matrix
from build_support.toolkit import VERSION_SETTING
from build_support.versions import DISTRIBUTIONS

from .commands import run, user_path
from .wheels import project_folder


def build_sdists(folder: Path) -> None:
    hook = "import sys; from build_support.backend import build_sdist; build_sdist(sys.argv[1])"
    for entry in load_matrix().newest_by_major().values():
        env = {VERSION_SETTING: str(entry.cuda)}
        for name in DISTRIBUTIONS:
            run(sys.executable, "-c", hook, folder, cwd=project_folder(name), env=env)


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run sdists", description=__doc__)
    parser.add_argument("folder", nargs="?", type=user_path, default=REPOSITORY / "dist/sdists")
    folder = parser.parse_args().folder
    build_sdists(folder)
    print(f"The sdists are in {folder}")


if __name__ == "__main__":
    main()
