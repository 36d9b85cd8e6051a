"""Build the whole matrix from the release tag on this commit, and check it. Uploads nothing."""

from __future__ import annotations

import argparse

from build_support.errors import BuildError
from build_support.matrix import load_matrix

from .artifacts import read_artifacts
from .check_release import check_release, release_patch
from .commands import git
from .packages import DEFAULT_CHANNEL, build_channel


def main() -> None:
    argparse.ArgumentParser(prog="pixi run release", description=__doc__).parse_args()
    patch = release_patch(None)
    if changes := git("status", "--porcelain"):
        raise BuildError(f"the checkout differs from the tag v{patch}:\n{changes.rstrip()}")
    matrix = load_matrix()
    build_channel(matrix, matrix.toolkits, matrix.pythons, patch, DEFAULT_CHANNEL)
    check_release(read_artifacts(DEFAULT_CHANNEL), patch)


if __name__ == "__main__":
    main()
