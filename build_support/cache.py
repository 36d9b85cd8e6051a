"""A store for generated and translated source, shared by builds for different Pythons."""

from __future__ import annotations

import hashlib
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

CACHE_SETTING = "CUDA_PYTHON_BUILD_CACHE"
_FORMAT = "v1"


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        hasher.update(b"%d:" % len(data) + data)
    return hasher.hexdigest()


def digest_files(files: Mapping[str, bytes]) -> str:
    return digest(*(digest(name, files[name]) for name in sorted(files)))


class Cache:
    """Maps a key to sets of named files. With no folder it remembers nothing."""

    def __init__(self, fallback: Path | None = None) -> None:
        folder = os.environ.get(CACHE_SETTING) or fallback
        self._root = Path(folder) / _FORMAT if folder else None

    def entries(self, key: str) -> Iterator[dict[str, bytes]]:
        if self._root is None:
            return
        for path in sorted(self._root.glob(f"{key}-*.zip")):
            try:
                with zipfile.ZipFile(path) as archive:
                    files = {name: archive.read(name) for name in archive.namelist()}
                path.touch()
            except Exception:  # Damage has many spellings, and each is only a miss.
                continue
            yield files

    def store(self, key: str, files: Mapping[str, bytes]) -> None:
        if self._root is None:
            return
        self._root.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=self._root)
        with (
            open(descriptor, "wb") as stream,
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, data in files.items():
                archive.writestr(name, data)
        os.replace(partial, self._root / f"{key}-{digest_files(files)[:16]}.zip")
