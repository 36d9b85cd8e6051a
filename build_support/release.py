"""Decides which toolkit version and patch number a build is for, without needing a toolkit."""

from __future__ import annotations

import ctypes
import json
import os
import re
import subprocess
from pathlib import Path

from .errors import BuildError
from .matrix import REPOSITORY, Matrix, load_matrix
from .toolkit import (
    VERSION_SETTING,
    complete_installed_versions,
    installed_toolkits,
    wheels_setting,
)
from .versions import FIRST_PATCH, CudaVersion, Release, patch_of_tag

PATCH_SETTING = "CUDA_PYTHON_PATCH"
HOMEPAGE_SETTING = "CUDA_PYTHON_HOMEPAGE"
FROZEN_FILE = "release.json"
_FROZEN_FORMAT = 1
_SYSTEM_FOLDER_ONLY = 0x800  # LOAD_LIBRARY_SEARCH_SYSTEM32


def freeze(release: Release, homepage: str = "") -> bytes:
    record = {"format": _FROZEN_FORMAT, "cuda": str(release.cuda), "patch": release.patch}
    return json.dumps(record | {"homepage": homepage}).encode() + b"\n"


def current_homepage(project: Path) -> str:
    """Empty unless whoever builds, or built the sdist, has given one."""
    if (project / FROZEN_FILE).exists():
        return str(json.loads((project / FROZEN_FILE).read_bytes())["homepage"])
    return os.environ.get(HOMEPAGE_SETTING, "")


def _thaw(path: Path) -> Release:
    record = json.loads(path.read_bytes())
    if record.get("format") != _FROZEN_FORMAT:
        raise BuildError(f"{path} is not in format {_FROZEN_FORMAT}.")
    return Release(CudaVersion.parse(record["cuda"]), record["patch"])


def _requested() -> tuple[int, ...]:
    """The setting as (), (major,) or (major, minor)."""
    value = os.environ.get(VERSION_SETTING, "")
    if not re.fullmatch(r"([0-9]+(\.[0-9]+)?)?", value):
        raise BuildError(f"{VERSION_SETTING} must look like 13 or 13.2, not {value!r}.")
    return tuple(map(int, value.split("."))) if value else ()


def _driver_major() -> int:
    """The newest major that this machine's driver runs; 0 if it has none."""
    name, version = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1", ctypes.c_int()
    try:
        ctypes.CDLL(name, winmode=_SYSTEM_FOLDER_ONLY).cuDriverGetVersion(ctypes.byref(version))
    except (OSError, AttributeError):
        return 0
    return version.value // 1000


def _candidates(matrix: Matrix) -> list[CudaVersion]:
    """A complete toolkit; else the matrix's, of the major that the rest of the machine suggests."""
    released = [entry.cuda for entry in reversed(matrix.toolkits)]
    if wheels_setting():
        return released
    if complete := [cuda for cuda in complete_installed_versions() if cuda >= matrix.oldest_cuda]:
        return complete + released
    majors = [toolkit.version.major for toolkit in installed_toolkits()]
    if driver := _driver_major():
        majors = [major for major in majors if major <= driver] + [driver]
    return [cuda for major in majors for cuda in released if cuda.major == major] + released


def _cuda_version(requested: tuple[int, ...]) -> CudaVersion:
    matrix = load_matrix()
    candidates = [CudaVersion(*requested)] if len(requested) == 2 else _candidates(matrix)
    for version in candidates:
        if version >= matrix.oldest_cuda and version[: len(requested)] == requested:
            return version
    raise BuildError(
        f"{VERSION_SETTING}={os.environ[VERSION_SETTING]} is not supported; choose a toolkit from "
        f"{matrix.oldest_cuda} to {matrix.toolkits[-1].cuda}."
    )


def needs_toolkit_wheels(cuda: CudaVersion) -> bool:
    """Only the setting fetches a toolkit that is newer than the annotations."""
    if (setting := wheels_setting()) is not None:
        return setting
    newest = load_matrix().newest_by_major().get(cuda.major)
    return newest is not None and cuda <= newest.cuda and cuda not in complete_installed_versions()


def _tagged_patches(repository: Path, selector: str) -> list[int]:
    if not (repository / ".git").exists():  # Never take the tags of an enclosing repository.
        return []
    command = ["git", "-C", str(repository), "tag", selector, "HEAD"]
    try:
        tags = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    except (OSError, subprocess.CalledProcessError):
        raise BuildError(
            f"git cannot list the tags of {repository}; set {PATCH_SETTING}."
        ) from None
    return [patch for tag in tags if (patch := patch_of_tag(tag))]


def current_patch(repository: Path = REPOSITORY) -> int:
    """The setting, else the tag of this commit, else the number that the next release gets."""
    if value := os.environ.get(PATCH_SETTING):
        patch = patch_of_tag(f"v{value}")
        if patch is None:
            raise BuildError(f"{PATCH_SETTING} must be a number from {FIRST_PATCH}, not {value!r}.")
        return patch
    if tagged := _tagged_patches(repository, "--points-at"):
        return max(tagged)
    return max(_tagged_patches(repository, "--merged"), default=FIRST_PATCH - 1) + 1


def current_release(project: Path) -> Release:
    requested = _requested()
    if not (project / FROZEN_FILE).exists():
        return Release(_cuda_version(requested), current_patch())
    release = _thaw(project / FROZEN_FILE)
    if release.cuda[: len(requested)] != requested:
        raise BuildError(
            f"this sdist is for CUDA {release.cuda}, but {VERSION_SETTING} is "
            f"{os.environ[VERSION_SETTING]}; unset it, or install the sdist for that toolkit."
        )
    return release
