"""The toolkit's headers, which are known by their sizes and times instead of being read."""

from __future__ import annotations

import os
import re
from hashlib import sha256

from cuda.core._base import platform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

STANDARD_FOLDER = os.path.join(os.path.dirname(os.path.abspath(os.fsencode(__file__))), b"standard")

# The folder may be /usr/include, so only these are taken for the toolkit's.
_SMALL_TREES = (b"crt", b"nv")
_LARGE_TREES = (b"cuda", b"cub", b"thrust", b"cooperative_groups")
_FILE = re.compile(
    rb"(?:cuda|curand|cuComplex|cooperative_groups|mma|device_|vector_|math_|driver_|sm_|host_"
    rb"|surface_|texture_|builtin_types|channel_descriptor|library_types|common_functions)\w*\.h(?:pp)?"
)
# These include nothing from the large trees.
_SELF_CONTAINED = re.compile(
    rb"(?:cuda_(?:fp\d+|bf16|runtime|runtime_api)|cuComplex|mma|math_constants|vector_types"
    rb"|device_launch_parameters|stdio|stdlib|string|math|assert)\.h|c(?:stdio|stdlib|string|math|assert)"
)
_QUICK = re.compile(
    rb"(?:cuda/std/)?c(?:stdint|stddef|limits|float|assert)|(?:stdint|stddef|limits|float|cuda)\.h"
)
# The parts of CCCL, each with a file that a copy of it has.
_CCCL = {
    b"cub/": b"cub/version.cuh",
    b"thrust/": b"thrust/version.h",
    b"cuda/std/": b"cuda/std/version",
    b"cuda/__": b"cuda/std/version",
}
_MARKS = {b"cuda_runtime_api.h", *_CCCL.values()}


def looks_like_a_toolkit(folder: bytes) -> bool:
    return any(os.path.isfile(os.path.join(folder, mark)) for mark in _MARKS)


def is_in_a_copy_of_cccl(folder: bytes, name: bytes) -> bool:
    return b".." not in name and any(
        name.startswith(part) and os.path.isfile(os.path.join(folder, mark))
        for part, mark in _CCCL.items()
    )


def owns(folder: bytes, name: bytes) -> bool:
    """Whether `digest` covers the header of this name in a toolkit's folder."""
    if b".." in name or os.path.isabs(name):
        return False
    first, slash, _ = name.partition(b"/")
    in_tree = first in _SMALL_TREES + _LARGE_TREES
    return folder == STANDARD_FOLDER or (in_tree if slash else _FILE.fullmatch(name) is not None)


def are_slow_to_compile(names: Iterable[bytes]) -> bool:
    """Whether any of these headers is or includes a large part of CCCL."""
    return not all(_SELF_CONTAINED.fullmatch(name) or _QUICK.fullmatch(name) for name in names)


def _listing(folder: bytes) -> list[bytes]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def may_be_overridden(toolkit: Iterable[bytes], folders: Iterable[bytes]) -> bool:
    """Whether one of the toolkit's own includes may find a file in the user's `folders`."""
    standard = set(_listing(STANDARD_FOLDER))
    return any(
        name in standard
        or (
            (owns(b"", name) or owns(b"", name + b"/"))
            and any(os.path.exists(os.path.join(home, name)) for home in toolkit)
        )
        for folder in folders
        for name in _listing(folder)
    )


def _states(folder: bytes, names: Iterable[bytes], depth: int = 0) -> Iterator[bytes]:
    for name, status in platform.statuses(folder, names):
        if status.st_mode & 0o170000 != 0o040000:
            yield b"%s %d %d" % (name, status.st_size, status.st_mtime_ns)
        elif depth < 16:  # Links can make a circle.
            yield name + b"/"
            inner = os.path.join(folder, name)
            yield from _states(inner, _listing(inner), depth + 1)
            yield b".."


def digest(folders: Iterable[bytes], named: Iterable[bytes]) -> bytes:
    """Changes with any header that the `named` ones may include."""
    trees = _SMALL_TREES + (() if all(map(_SELF_CONTAINED.fullmatch, named)) else _LARGE_TREES)
    result = sha256()
    for folder in folders:
        names = _listing(folder)
        if folder != STANDARD_FOLDER:
            names = [name for name in names if name in trees or _FILE.fullmatch(name)]
        result.update(b"\0".join(_states(folder, names)) + b"\0\0")
    return result.digest()


def device_cuda_h(path: bytes) -> bytes:
    """cuda.h with the driver's functions marked for the device: NVRTC declares no others."""
    with open(path, "rb") as file:
        text = file.read()
    text = re.sub(rb"(?m)^#define CUDAAPI\r?$", b"#define CUDAAPI __device__", text)
    # Its types of function pointers cannot take the mark.
    text = text.replace(b"(CUDAAPI *", b"(*")
    return text + b"\n#undef CUDAAPI\n#define CUDAAPI\n"
