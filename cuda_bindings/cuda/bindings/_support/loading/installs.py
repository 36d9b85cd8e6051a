"""Where a CUDA toolkit may be installed, and how its folders are laid out.

The build has a link to this module, so of ours it imports only platform.py, which lies beside it.
"""

from __future__ import annotations

import os
import sys

from . import platform

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

VARIABLES = ("CUDA_PATH", "CUDA_HOME")
SYSTEM_FOLDERS: tuple[str, ...] = platform.SYSTEM_TOOLKITS
MACHINE = platform.MACHINE


class Install:
    """A place where a toolkit, or a part of one, may be. None of its folders need exist."""

    def __init__(
        self, place: str, root: str, machine: str = MACHINE, parts: list[str] | None = None
    ) -> None:
        self.place = place  # in words, for messages
        self.root = root
        self._machine = machine
        self._parts = parts or platform.toolkit_parts(root, machine)

    def folders(self, *names: str) -> list[str]:
        return [os.path.join(part, name) for part in self._parts for name in names]

    def library_folders(self) -> list[str]:
        return self.folders(*platform.library_folders(self._machine))

    def include_folders(self) -> list[str]:
        return self.folders("include", "include/cccl")

    def version(self) -> int | None:
        """That of its headers, as 1000 * major + 10 * minor."""
        if header := find(self.include_folders(), "cuda.h"):
            with open(header, "rb") as lines:
                for line in lines:
                    match line.split():
                        case [b"#define", b"CUDA_VERSION", number] if number.isdigit():
                            return int(number)
        return None


def find(folders: Iterable[str], name: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(folder, name) for folder in folders)), None)


def _entries(folder: str) -> list[str]:
    try:
        return sorted(os.path.join(folder, name) for name in os.listdir(folder))
    except OSError:
        return []


def in_environment(machine: str = MACHINE) -> Install:
    return Install("this Python's environment", sys.prefix, machine)


def _of_wheels(root: str, major: int, machine: str = MACHINE) -> Install:
    # CUDA 12 has a folder for each wheel; each later major has one for all.
    if major == 12:
        parts = [part for part in _entries(root) if not part.rpartition("cu")[2].isdigit()]
    else:
        parts = [os.path.join(root, f"cu{major}")]
    return Install("NVIDIA's wheels", root, machine, parts)


def _is_here(folder: str) -> bool:
    try:
        return os.path.samefile(folder, ".")
    except (OSError, ValueError):
        return False


def in_wheels(major: int, machine: str = MACHINE) -> Iterator[Install]:
    """On `sys.path`, but never in the working directory."""
    for entry in sys.path:
        is_folder = isinstance(entry, str) and os.path.isabs(entry)
        if is_folder and (entry.endswith("-packages") or not _is_here(entry)):
            yield _of_wheels(os.path.join(entry, "nvidia"), major, machine)


def in_variables(names: Iterable[str] = VARIABLES, machine: str = MACHINE) -> Iterator[Install]:
    for name in names:
        if os.path.isabs(root := os.environ.get(name, "")):
            yield Install(name, root, machine)


def in_system(machine: str = MACHINE) -> Iterator[Install]:
    for folder in SYSTEM_FOLDERS:
        roots = [folder := os.path.normpath(folder)]
        if (start := folder.removesuffix("*")) != folder:
            roots = [root for root in _entries(os.path.dirname(folder)) if root.startswith(start)]
        for root in reversed(roots):
            yield Install(root, root, machine)


def around(library: str, major: int) -> Install:
    """The install that a library's file belongs to."""
    folder = os.path.dirname(os.path.realpath(library))
    if os.path.basename(os.path.dirname(folder)) == "bin":  # which has one for each processor
        folder = os.path.dirname(folder)
    root = os.path.dirname(folder)
    if os.path.basename(root) == "nvvm":
        root = os.path.dirname(root)
    if os.path.basename(os.path.dirname(root)) == "nvidia" and major == 12:
        return _of_wheels(os.path.dirname(root), major)
    return Install(root, root)


def everywhere(major: int) -> Iterator[Install]:
    """In the order of preference."""
    yield in_environment()
    yield from in_wheels(major)
    yield from in_variables()
    yield from in_system()


def include_folders(installs: Iterable[Install], major: int) -> Iterator[list[str]]:
    """For each install with headers of this major, the real paths of the folders that hold them."""
    for install in installs:
        if (install.version() or 0) // 1000 == major:
            folders = install.include_folders()
            # Not an environment's own `include`, whose other headers would only clash.
            wanted = [folder for folder in folders if _has_cuda_headers(folder)]
            yield list(dict.fromkeys(map(os.path.realpath, wanted)))


def _has_cuda_headers(folder: str) -> bool:
    return any(find([folder], name) for name in ("cuda.h", "nv/target", "crt/host_defines.h"))
