"""Build, import and compile a kernel with the toolkits that `test` does not cover."""

from __future__ import annotations

import argparse

from build_support.matrix import REPOSITORY, ToolkitEntry, load_matrix
from build_support.release import current_patch
from build_support.versions import BINDINGS, CORE, Release

from .commands import build_quickly_in, check_each, run


def _check(environment: str, entry: ToolkitEntry) -> None:
    release = Release(entry.cuda, current_patch())
    python = build_quickly_in(environment)
    checks = REPOSITORY / "recipes/tests"
    run(*python, checks / "check_bindings.py", release.version(BINDINGS))
    run(*python, checks / "check_core.py", release.version(CORE))


def main() -> None:
    matrix = load_matrix()
    others = {
        str(entry.cuda): (environment, entry)
        for environment, entry in matrix.environments().items()
        if entry not in matrix.newest_by_major().values()
    }
    parser = argparse.ArgumentParser(prog="pixi run test-toolkits", description=__doc__)
    parser.add_argument("--cuda", action="append", choices=list(others), help="default: all")
    chosen = parser.parse_args().cuda or list(others)
    check_each(chosen, lambda each: _check(*others[each]), "the source fails with CUDA")


if __name__ == "__main__":
    main()
