"""InMemoryProgramCache."""

from __future__ import annotations

from collections import OrderedDict
from threading import Lock

from cuda.core._compiler.cache.resource import (
    ProgramCacheResource,
    checked_size_limit,
    join_value,
    key_bytes,
    split_value,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.cache.resource import Key, Value


class InMemoryProgramCache(ProgramCacheResource):
    """A program cache for the threads of one process.

    Beyond `max_size_bytes` of code, the entries that were used longest ago are dropped.
    """

    __module__ = "cuda.core.utils"

    _keeps_descriptions = True

    def __init__(self, *, max_size_bytes: int | None = None) -> None:
        self._limit = checked_size_limit(max_size_bytes)
        self._entries: OrderedDict[bytes, bytes] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def __getitem__(self, key: Key) -> bytes:
        name = key_bytes(key)
        with self._lock:
            if name not in self._entries:
                raise KeyError(key)
            self._entries.move_to_end(name)
            return self._entries[name]

    def __setitem__(self, key: Key, value: Value) -> None:
        name, code = key_bytes(key), join_value(*split_value(value))
        with self._lock:
            self._size -= len(self._entries.pop(name, b""))
            if self._limit is not None and len(code) > self._limit:
                return
            self._entries[name] = code
            self._size += len(code)
            while self._limit is not None and self._size > self._limit:
                self._size -= len(self._entries.popitem(last=False)[1])

    def __delitem__(self, key: Key) -> None:
        name = key_bytes(key)
        with self._lock:
            if name not in self._entries:
                raise KeyError(key)
            self._size -= len(self._entries.pop(name))

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        """Remove every entry."""
        with self._lock:
            self._entries.clear()
            self._size = 0
