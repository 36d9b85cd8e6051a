"""Folders read into memory and written back, touching only the files that differ."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path


def read_tree(root: Path, *folders: str) -> dict[str, bytes]:
    """The source files under each of `folders`, by their path from `root`."""
    files = {}
    for folder in folders:
        for path in (root / folder).rglob("*"):
            name = path.relative_to(root)
            ignored = any(part.startswith(".") or part == "__pycache__" for part in name.parts)
            if path.is_file() and not ignored:
                files[name.as_posix()] = path.read_bytes()
    return files


def write_if_changed(path: Path, data: bytes) -> None:
    if not path.is_file() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def mirror_tree(root: Path, files: Mapping[str, bytes]) -> None:
    """Make `root` hold exactly `files`."""
    for path in sorted(root.rglob("*"), reverse=True):
        if path.is_dir():
            if not any(path.iterdir()):
                path.rmdir()
        elif path.relative_to(root).as_posix() not in files:
            path.unlink()
    for name, data in files.items():
        write_if_changed(root / name, data)
