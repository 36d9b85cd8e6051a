"""A running count of a cache folder's bytes, so that a write need not look at every entry."""

from __future__ import annotations

import fcntl
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FILE_NAME = "usage.cucount"
_DIGITS = 20


def _unlock(descriptor: int) -> None:
    """Closing would not do: a child that was forked meanwhile shares the lock."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
    except OSError:
        pass


def add(folder: str, size: int, limit: int | None, shrink: Callable[[], int]) -> None:
    """Counts `size` more bytes. If that may pass `limit`, `shrink` makes room and counts anew.

    The count errs upwards, as when an entry is replaced. It is kept only where there is a limit.
    """
    flags = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK | (0 if limit is None else os.O_CREAT)
    try:
        descriptor = os.open(os.path.join(folder, FILE_NAME), flags, 0o666)
    except OSError:
        if limit is not None:
            shrink()
        return
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError:  # Without locks, writers that race can each miss the other's entry.
            pass
        text = os.pread(descriptor, _DIGITS, 0)
        total = int(text) + size if len(text) == _DIGITS and text.isdigit() else None
        if limit is not None and (total is None or total > limit):
            total = shrink()
        if total is not None:
            os.pwrite(descriptor, b"%0*d" % (_DIGITS, total), 0)
    finally:
        _unlock(descriptor)
        os.close(descriptor)
