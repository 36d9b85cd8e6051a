"""Build an sdist of each distribution for each released toolkit. Needs no toolkit."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from build_support.matrix import REPOSITORY, ToolkitEntry, load_matrix
from build_support.release import PATCH_SETTING, current_patch
from build_support.toolkit import VERSION_SETTING
from build_support.versions import DISTRIBUTIONS

from .commands import run, user_path
from .wheels import project_folder


def build_sdists(folder: Path, toolkits: Sequence[ToolkitEntry], patch: int) -> None:
    hook = "import sys; from build_support.backend import build_sdist; build_sdist(sys.argv[1])"
    for entry in toolkits:
        env = {VERSION_SETTING: str(entry.cuda), PATCH_SETTING: str(patch)}
        for name in DISTRIBUTIONS:
            run(sys.executable, "-c", hook, folder, cwd=project_folder(name), env=env)


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run sdists", description=__doc__)
    parser.add_argument("folder", nargs="?", type=user_path, default=REPOSITORY / "dist/sdists")
    folder = parser.parse_args().folder
    build_sdists(folder, load_matrix().toolkits, current_patch())
    print(f"The sdists are in {folder}")


if __name__ == "__main__":
    main()
