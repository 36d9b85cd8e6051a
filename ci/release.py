"""Build this platform's part of the release tagged on this commit, then test and check it. Uploads nothing."""

from __future__ import annotations

import argparse
import os

from build_support.errors import BuildError
from build_support.matrix import load_matrix
from build_support.release import HOMEPAGE_SETTING
from build_support.targets import native_target

from .check_release import check_release, paperwork_problems, read_changelog, release_patch
from .commands import git
from .packages import DEFAULT_CHANNEL, build_channel
from .release_tests import run_suites


def main() -> None:
    argparse.ArgumentParser(prog="pixi run release", description=__doc__).parse_args()
    patch = release_patch(None)
    if changes := git("status", "--porcelain"):
        raise BuildError(f"the checkout differs from the tag v{patch}:\n{changes.rstrip()}")
    homepage = os.environ.get(HOMEPAGE_SETTING, "")
    if problems := [*paperwork_problems({homepage}, read_changelog(), patch)]:
        raise BuildError("\n  ".join([f"v{patch} cannot be released:", *problems]))
    matrix = load_matrix()
    platform = matrix.platform(native_target().name)
    build_channel(matrix, matrix.toolkits, matrix.pythons, patch, DEFAULT_CHANNEL, platform)
    is_first = platform == matrix.platforms[0]  # The others lack the metapackages and the sdists.
    artifacts = check_release(DEFAULT_CHANNEL, patch, [platform.name], partial=not is_first)
    run_suites(DEFAULT_CHANNEL, artifacts)


if __name__ == "__main__":
    main()
