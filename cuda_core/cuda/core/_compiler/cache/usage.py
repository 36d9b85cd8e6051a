"""A running count of a cache folder's bytes, so that a write need not look at every entry."""

from __future__ import annotations

import os

from cuda.core._base import platform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FILE_NAME = "usage.cucount"
_DIGITS = 20


def _unlock(descriptor: int) -> None:
    """Closing would not do: a child that was forked meanwhile shares the lock."""
    try:
        platform.set_lock(descriptor, False)
    except OSError:
        pass


def add(folder: str, size: int, limit: int | None, shrink: Callable[[], int]) -> None:
    """Counts `size` more bytes. If that may pass `limit`, `shrink` makes room and counts anew.

    The count errs upwards, as when an entry is replaced. It is kept only where there is a limit.
    """
    flags = os.O_RDWR | (0 if limit is None else os.O_CREAT)
    try:
        descriptor = platform.open_unless_link(os.path.join(folder, FILE_NAME), flags)
    except OSError:
        if limit is not None:
            shrink()
        return
    try:
        try:
            platform.set_lock(descriptor, True)
        except OSError:  # Without locks, writers that race can each miss the other's entry.
            pass
        text = os.read(descriptor, _DIGITS)
        total = int(text) + size if len(text) == _DIGITS and text.isdigit() else None
        if limit is not None and (total is None or total > limit):
            total = shrink()
        if total is not None:
            os.lseek(descriptor, 0, os.SEEK_SET)
            os.write(descriptor, b"%0*d" % (_DIGITS, total))
    finally:
        _unlock(descriptor)
        os.close(descriptor)
