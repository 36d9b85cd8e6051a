"""The cache that `Program.compile` uses unless it is told otherwise."""

from __future__ import annotations

import os

from cuda.core._base import platform
from cuda.core._compiler.cache.on_disk import FileStreamProgramCache
from cuda.core._compiler.toolkit import user_cache_folder

DEFAULT_SIZE = 2**30

_SWITCH = "CUDA_PYTHON_CACHE"
_FOLDER = "CUDA_PYTHON_CACHE_DIR"
_SIZE = "CUDA_PYTHON_CACHE_MAX_BYTES"
_opened: dict[tuple[str, int], FileStreamProgramCache] = {}


def is_switched_off() -> bool:
    if (value := os.environ.get(_SWITCH, "").strip().lower()) in ("0", "off", "false", "no"):
        return True
    if value not in ("", "1", "on", "true", "yes"):
        raise ValueError(f"{_SWITCH} must be 0 or 1, not {value!r}. {_FOLDER} chooses the folder.")
    return False


def _size() -> int:
    if not (text := os.environ.get(_SIZE, "").strip()):
        return DEFAULT_SIZE
    if not (text.isascii() and text.isdigit() and 0 < len(text.lstrip("0")) < 19):
        raise ValueError(f"{_SIZE} must be a number of bytes above 0, not {text!r}")
    return int(text)


def default_cache() -> FileStreamProgramCache | None:
    """None if there is no folder that only this user can write to: entries are code that runs."""
    size = _size()
    try:
        # Not FileStreamProgramCache's own default, whose entries this limit must not delete.
        stated = os.path.expanduser(os.environ.get(_FOLDER, ""))
        folder = os.path.abspath(stated) if stated else user_cache_folder("compiled")
        if not os.path.isabs(folder):  # The user has no home.
            return None
        if (cache := _opened.get((folder, size))) is None or not os.path.isdir(folder):
            _opened.clear()
            cache = _opened[folder, size] = FileStreamProgramCache(folder, max_size_bytes=size)
        return cache if platform.is_private(folder) else None
    except OSError:
        return None
