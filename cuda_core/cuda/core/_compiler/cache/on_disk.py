"""FileStreamProgramCache."""

from __future__ import annotations

import os
import re
import stat
import time
from hashlib import sha256

from cuda.core._base import platform
from cuda.core._compiler.cache import entry_format, usage
from cuda.core._compiler.cache.resource import (
    ProgramCacheResource,
    checked_size_limit,
    key_bytes,
    split_value,
)
from cuda.core._compiler.toolkit import user_cache_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.cache.resource import Key, Value

# Only files with these names are ever counted or deleted: the folder may hold others.
_ENTRY = re.compile(r"[0-9a-f]{64}\.cuprog")
_UNFINISHED = re.compile(r"[0-9a-f]{64}\.cuprog\.[0-9a-f]{16}\.tmp")
_ABANDONED_AFTER_SECONDS = 3600
_FEW_ENTRIES = 32


def _remove(path: str) -> bool:
    """Says whether the file was there: another process may have been first."""
    try:
        platform.unlink(path)
    except FileNotFoundError:
        return False
    return True


def _paths(folder: str, pattern: re.Pattern[str]) -> list[str]:
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    return [os.path.join(folder, name) for name in filter(pattern.fullmatch, names)]


def _statuses(folder: str, pattern: re.Pattern[str]) -> dict[str, os.stat_result]:
    statuses = {}
    for path in _paths(folder, pattern):
        try:
            statuses[path] = os.stat(path)
        except FileNotFoundError:
            pass
    return statuses


def _remove_abandoned(folder: str) -> None:
    """Deletes what killed writers left behind."""
    for path, status in _statuses(folder, _UNFINISHED).items():
        if time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
            _remove(path)


def _make_subfolder(path: str, like: str) -> None:
    """With the parent's permissions, since a group may share the cache."""
    try:
        os.mkdir(path)
    except FileExistsError:
        return
    os.chmod(path, stat.S_IMODE(os.stat(like).st_mode))


def _mark_used(path: str) -> None:
    try:
        now = time.time_ns()  # The file system's own clock is too coarse to order uses.
        os.utime(path, ns=(now, now))
    except OSError:  # A cache that is read-only, or another user's, still serves.
        pass


class FileStreamProgramCache(ProgramCacheResource):
    """A program cache in a folder, which any number of processes may share.

    `path` defaults to cuda-python/program-cache in the user's cache folder. Beyond
    `max_size_bytes`, the entries that were used longest ago are deleted. Entries are code that
    will run, so let only people you trust write to the folder.
    """

    __module__ = "cuda.core.utils"
    _keeps_descriptions = True

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, max_size_bytes: int | None = None
    ) -> None:
        self._limit = checked_size_limit(max_size_bytes)
        if path is not None and not isinstance(path, (str, bytes, os.PathLike)):
            raise TypeError(f"path must be a path or None, not {type(path).__name__}")
        folder = user_cache_folder("program-cache") if path is None else os.fsdecode(path)
        self._folder = os.path.abspath(folder)
        # Apart from the entries, so that what killed writers left is found without listing those.
        self._workplace = os.path.join(self._folder, "unfinished")
        self._swept = False
        self._make_folder()

    def _make_folder(self) -> None:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)

    def _path(self, key: bytes) -> str:
        return f"{self._folder}/{sha256(key).hexdigest()}.cuprog"

    def __getitem__(self, key: Key) -> bytes:
        name = key_bytes(key)
        path = self._path(name)
        try:
            descriptor = platform.open_plain_file(path, os.O_RDONLY)
            try:
                value = entry_format.read(descriptor, name)
            finally:
                os.close(descriptor)
        except (OSError, ValueError):
            raise KeyError(key) from None
        _mark_used(path)
        return value

    def __setitem__(self, key: Key, value: Value) -> None:
        name = key_bytes(key)
        code, description = split_value(value)
        path = self._path(name)
        if self._limit is not None and len(code) + len(description) > self._limit:
            _remove(path)
            return
        self._make_folder()
        _make_subfolder(self._workplace, like=self._folder)
        if not self._swept:
            _remove_abandoned(self._workplace)
            self._swept = True
        unfinished = f"{self._workplace}/{os.path.basename(path)}.{os.urandom(8).hex()}.tmp"
        try:
            # No fsync: an entry that a power cut tears fails its checksum.
            with open(unfinished, "xb") as file:
                entry_format.write(file, name, code, description)
            _mark_used(unfinished)
            platform.replace(unfinished, path)
        except BaseException:
            _remove(unfinished)
            raise
        usage.add(self._folder, len(code) + len(description), self._limit, self._shrink)

    def _shrink(self) -> int:
        """Deletes the entries that are too many, and returns the bytes that are left."""
        entries = sorted(
            (status.st_mtime_ns, max(status.st_size - entry_format.HEADER.size, 0), path)
            for path, status in _statuses(self._folder, _ENTRY).items()
        )
        total, limit = sum(size for _, size, _ in entries), self._limit or 0
        if len(entries) > _FEW_ENTRIES:  # Room to spare, or every write would come here.
            limit -= limit // 10
        for _, size, path in entries:
            if total <= limit:
                break
            _remove(path)
            total -= size
        return total

    def __delitem__(self, key: Key) -> None:
        if not _remove(self._path(key_bytes(key))):
            raise KeyError(key)

    def __len__(self) -> int:
        return len(_paths(self._folder, _ENTRY))

    def clear(self) -> None:
        """Remove every entry. Other files in the folder are left alone."""
        for path in _paths(self._folder, _ENTRY):
            _remove(path)
        _remove(os.path.join(self._folder, usage.FILE_NAME))
        _remove_abandoned(self._workplace)
