"""Say which packages and CUDA majors must be rebuilt and tested after the changes since a ref."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from build_support.errors import BuildError
from build_support.matrix import REPOSITORY, load_matrix
from build_support.versions import CORE, DISTRIBUTIONS, EMULATOR, OPEN, PURE_PYTHON

from .commands import git

_ALL_TESTS = "tests"

# The first pattern that matches a path gives the packages to rebuild and the tests to run.
# A `major` group limits both to that major.
_RULES: list[tuple[str, tuple[str, ...], tuple[str, ...]]] = [
    (r"cuda_bindings/api/cuda-(?P<major>\d+)\.md", (), ("tests/generator",)),
    (r"(tests/|ci/)?docs/.*|[^/]*\.md|mkdocs\.yml", (), ("tests/docs",)),
    (r"cuda_core/.*", (CORE, *PURE_PYTHON), ("tests/core", "tests/docs", "tests/examples")),
    (r"cuda_emulator/.*", (EMULATOR,), (_ALL_TESTS,)),
    (r"cuda_python/.*", PURE_PYTHON, ()),
    (r"cuda_python_open/.*", (OPEN,), ("tests/ci",)),
    (r"(tests/)?examples/.*", (), ("tests/examples",)),
    (r"tests/core/.*", (), ("tests/core",)),
    (r"tests/bindings/.*", (), ("tests/bindings",)),
    (r"tests/generator/.*", (), ("tests/generator",)),
    (r"tests/ci/.*", (), ("tests/ci",)),
    (r"(?s:.*)", DISTRIBUTIONS, (_ALL_TESTS,)),
]


@dataclass(frozen=True)
class Plan:
    packages: list[str]
    tests: list[str]
    majors: list[int]


def plan_for(paths: Iterable[str], all_majors: Iterable[int]) -> Plan:
    known = set(all_majors)
    packages: set[str] = set()
    tests: set[str] = set()
    majors: set[int] = set()
    for path in paths:
        match, rebuilt, tested = next(
            (match, rebuilt, tested)
            for pattern, rebuilt, tested in _RULES
            if (match := re.fullmatch(pattern, path))
        )
        packages.update(rebuilt)
        tests.update(tested)
        if rebuilt or tested:
            majors |= known & {int(match.groupdict().get("major", 0))} or known
    return Plan(
        [name for name in DISTRIBUTIONS if name in packages],
        [_ALL_TESTS] if _ALL_TESTS in tests else sorted(tests),
        sorted(majors),
    )


def changed_paths(ref: str, repository: Path = REPOSITORY) -> list[str]:
    """What changed since this branch left `ref`, committed or not. A move counts at both ends."""
    try:
        base = git("merge-base", "--end-of-options", ref, "HEAD", repository=repository).strip()
    except BuildError:
        raise BuildError(f"{ref!r} is not a commit that shares history with this one.") from None
    changed = git("diff", "--name-only", "--no-renames", "-z", base, "--", repository=repository)
    new = git("ls-files", "--others", "--exclude-standard", "-z", repository=repository)
    return sorted(filter(None, (changed + new).split("\0")))


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run plan", description=__doc__)
    since = parser.add_mutually_exclusive_group(required=True)
    since.add_argument("ref", nargs="?", help="a branch, tag or commit")
    since.add_argument("--everything", action="store_true", help="plan as if all had changed")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    paths = ["."] if arguments.everything else changed_paths(arguments.ref)
    plan = asdict(plan_for(paths, load_matrix().newest_by_major()))
    if arguments.json:
        print(json.dumps({"format": 1, **plan}))
    else:
        for heading, values in plan.items():
            print(f"{heading}: {' '.join(map(str, values)) or 'none'}")


if __name__ == "__main__":
    main()
