"""Build, import and compile a kernel with the toolkits that `test` does not cover."""

from __future__ import annotations

import argparse

from build_support.errors import BuildError
from build_support.matrix import REPOSITORY, ToolkitEntry, load_matrix
from build_support.release import current_patch
from build_support.versions import BINDINGS, CORE, Release

from .commands import in_environment, run


def _check(environment: str, entry: ToolkitEntry) -> None:
    release = Release(entry.cuda, current_patch())
    python = (*in_environment(environment), "python")
    checks = REPOSITORY / "recipes/tests"
    run(*python, "-m", "ci.build", env={"CFLAGS": "-O0"})  # Nothing here is timed.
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
    failed = []
    for version in chosen:
        try:
            _check(*others[version])
        except BuildError:
            failed.append(version)
    print(f"{len(chosen) - len(failed)} passed, {len(failed)} failed")
    if failed:
        raise BuildError(f"the source fails with CUDA {' and '.join(failed)}.")


if __name__ == "__main__":
    main()
