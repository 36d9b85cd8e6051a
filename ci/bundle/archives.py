"""The archives in a bundle: the checkout's files, and libraries of an environment's toolkit."""

from __future__ import annotations

import hashlib
import lzma
import sys
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path

from build_support.errors import BuildError

from ..commands import cache_home, git
from .run import checksum

# What each library needs of a conda environment. The first pattern finds the library itself.
_LIBRARY_FILES = {
    "nvrtc": ("lib/libnvrtc.so.??", "lib/libnvrtc-builtins.so.??.?", "targets/*/include/**/*"),
    "nvjitlink": ("lib/libnvJitLink.so.??",),
    "nvvm": ("nvvm/lib64/libnvvm.so.?", "nvvm/libdevice/*.bc"),
    "nvfatbin": ("lib/libnvfatbin.so.??",),
    "cufile": ("lib/libcufile.so.?",),
    "cudart": ("lib/libcudart.so.??",),
}
LIBRARIES = tuple(_LIBRARY_FILES)


def _pack(members: Mapping[str, Path], archive: Path, *, follow_links: bool) -> None:
    filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 6}]
    with (
        lzma.open(archive, "wb", filters=filters) as stream,
        tarfile.open(fileobj=stream, mode="w", dereference=follow_links) as tar,
    ):
        for name, path in members.items():
            tar.add(path, name, recursive=False)


def pack_checkout(repository: Path, archive: Path, bundle: Path) -> None:
    """Tracked files as they are now, and new ones below the tracked folders."""

    def listed(*options: str) -> list[Path]:
        names = git("ls-files", "-z", *options, repository=repository).split("\0")
        return [Path(name) for name in names if name]

    tracked = listed("--cached")
    folders = {name.parts[0] for name in tracked}
    new = [
        name
        for name in listed("--others", "--exclude-standard")
        if name.parts[0] in folders and not (repository / name).is_relative_to(bundle)
    ]
    members = {str(name): repository / name for name in tracked + new}
    present = {name: path for name, path in members.items() if path.exists()}
    _pack(present, archive, follow_links=False)


def _library_members(library: str, prefix: Path) -> dict[str, Path]:
    members = {}
    for pattern in _LIBRARY_FILES[library]:
        paths = sorted(filter(Path.is_file, prefix.glob(pattern)))
        if not paths:
            raise BuildError(f"{library} cannot be carried: {prefix} has no {pattern}.")
        for path in paths:
            parts = path.relative_to(prefix).parts
            # cuda.core looks for the headers in `include` beside NVRTC's `lib`.
            members["/".join(parts[2:] if parts[0] == "targets" else parts)] = path
    return members


def packed_library(library: str, prefix: Path) -> tuple[Path, str]:
    """An archive in the build cache, and the library's path within it."""
    members = _library_members(library, prefix)
    contents = repr([(name, checksum(path)) for name, path in members.items()])
    key = hashlib.sha256(contents.encode()).hexdigest()[:16]
    archive = cache_home() / "bundle" / f"{library}-{key}.tar.xz"
    if not archive.exists():
        print(f"Compressing {library} from {prefix}, once", file=sys.stderr)
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
            partial = Path(folder, archive.name)
            _pack(members, partial, follow_links=True)
            partial.replace(archive)
    return archive, next(iter(members))
