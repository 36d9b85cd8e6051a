"""Build and test with the Pythons that `test` does not cover. Further arguments go to pytest.

The extensions use Python's C API directly, and what that does differs from release to release.
"""

from __future__ import annotations

import argparse

from build_support.matrix import load_matrix

from .commands import build_quickly_in, check_each, run

_SUITES = ("tests/bindings", "tests/core")


def _check(environment: str, arguments: list[str]) -> None:
    python = build_quickly_in(environment)
    run(*python, "-m", "pytest", "--numprocesses", "auto", "--maxprocesses", "8", *arguments)


def main() -> None:
    others = load_matrix().other_pythons()
    parser = argparse.ArgumentParser(
        prog="pixi run test-pythons", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--python", action="append", choices=list(others), help="default: all")
    options, arguments = parser.parse_known_args()
    if not any(argument.startswith("tests") for argument in arguments):
        arguments += _SUITES
    chosen = options.python or list(others)
    check_each(chosen, lambda each: _check(others[each], arguments), "the tests fail with Python")


if __name__ == "__main__":
    main()
