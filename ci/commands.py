"""What the tasks share: running programs, the build caches, and paths that the user typed."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from build_support.cache import CACHE_SETTING
from build_support.errors import BuildError
from build_support.matrix import REPOSITORY

_CACHE_LIFETIME_S = 14 * 24 * 3600


def user_path(text: str) -> Path:
    """pixi runs tasks in the repository's root, but a path means where the user stood."""
    return Path(os.environ.get("INIT_CWD", "."), text).resolve()


def run(
    *command: str | Path,
    env: Mapping[str, str | None] | None = None,
    cwd: Path = REPOSITORY,
    log: Path | None = None,
) -> None:
    """Run a program with `env` added to the environment; stop the task if it fails.

    None removes a variable. With `log`, its output goes to that file, and is shown only on failure.
    """
    with log.open("wb") if log else contextlib.nullcontext() as output:
        merged = {**os.environ, **(env or {})}
        kept = {name: value for name, value in merged.items() if value is not None}
        status = subprocess.run(command, cwd=cwd, env=kept, stdout=output, stderr=output).returncode
    if status:
        if log:
            print(log.read_text(errors="replace"), end="", file=sys.stderr)
        raise BuildError(f"{Path(command[0]).name} failed with exit status {status}.")


def in_environment(name: str) -> tuple[str, ...]:
    """The start of a command that runs a program in another of pixi's environments."""
    pixi = (os.environ["PIXI_EXE"], "run", "--manifest-path", os.environ["PIXI_PROJECT_MANIFEST"])
    return (*pixi, "--executable", "--environment", name)


def build_quickly_in(environment: str) -> tuple[str, ...]:
    """Builds without optimising, for a check that times nothing. Returns that Python's command."""
    python = (*in_environment(environment), "python")
    run(*python, "-m", "ci.build", env={"CFLAGS": "-O0"})
    return python


def check_each(versions: Sequence[str], check: Callable[[str], None], complaint: str) -> None:
    """Tries them all. The error is `complaint`, followed by those that failed."""
    failed = []
    for version in versions:
        try:
            check(version)
        except BuildError:
            failed.append(version)
    print(f"{len(versions) - len(failed)} passed, {len(failed)} failed")
    if failed:
        raise BuildError(f"{complaint} {' and '.join(failed)}.")


def git(*arguments: str, repository: Path = REPOSITORY) -> str:
    result = subprocess.run(["git", *arguments], cwd=repository, capture_output=True)
    if result.returncode:
        raise BuildError(f"git {arguments[0]} failed: {os.fsdecode(result.stderr).strip()}")
    return os.fsdecode(result.stdout)


def _wait_for_lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        while True:
            with contextlib.suppress(PermissionError):  # Another task has it.
                return msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            time.sleep(0.2)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other task is building in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        _wait_for_lock(lock.fileno())
        yield


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cuda-python-build"


def shared_caches() -> dict[str, str]:
    """Settings under which every build of every checkout uses the same caches."""
    home = cache_home()
    for entry in (home / "source").glob("*/*"):  # ccache trims itself.
        try:
            if entry.stat().st_mtime < time.time() - _CACHE_LIFETIME_S:
                entry.unlink()
        except FileNotFoundError:  # Another build was first.
            pass
    defaults = {CACHE_SETTING: home / "source", "CCACHE_DIR": home / "ccache"}
    return {name: os.environ.get(name) or str(path) for name, path in defaults.items()}
