"""A file descriptor that stands for a pool or for physical memory in another process."""

from __future__ import annotations

import os
from collections.abc import Callable
from multiprocessing import reduction
from typing import Any
from uuid import UUID

from cuda.core._base.arguments import as_index
from cuda.core._base.exceptions import also
from cuda.core._base.platform import require_file_descriptors
from cuda.core._base.quick_classes import stored_property


class IPCAllocationHandle:
    """Owns a file descriptor. `multiprocessing` can send it; a plain pickle cannot."""

    __slots__ = ("__weakref__", "_descriptor", "_unclosed", "_uuid")

    def __init__(self, descriptor: int, uuid: UUID | None = None) -> None:
        self._descriptor, self._uuid = descriptor, uuid
        self._unclosed = {0: descriptor}  # Only one of the threads that close it can pop this.

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        for descriptor in getattr(self, "_unclosed", {}).values():
            close(descriptor)

    @classmethod
    def _duplicate(cls, source: int | IPCAllocationHandle) -> IPCAllocationHandle:
        require_file_descriptors()
        is_handle = isinstance(source, IPCAllocationHandle)
        descriptor = int(source) if is_handle else as_index(source, "a file descriptor")
        try:
            return cls(os.dup(descriptor), getattr(source, "uuid", None))
        except (OSError, OverflowError) as error:
            cause = getattr(error, "strerror", "no descriptor is that high")
            message = f"cannot use file descriptor {descriptor}: {cause}"
            raise also(ValueError, OSError)(message) from None

    def close(self) -> None:
        """Close the file descriptor."""
        self._descriptor = -1
        if (descriptor := self._unclosed.pop(0, None)) is not None:
            os.close(descriptor)

    @property
    def is_closed(self) -> bool:
        """Whether the file descriptor has been closed."""
        return self._descriptor < 0

    @stored_property
    def handle(self) -> int:
        """The file descriptor, or -1 once closed."""
        return self._descriptor

    @stored_property
    def uuid(self) -> UUID | None:
        """The uuid of the pool, if it is known."""
        return self._uuid

    def __int__(self) -> int:
        if self.is_closed:
            raise ValueError("the IPCAllocationHandle has been closed")
        return self._descriptor

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("a file descriptor cannot be pickled; send it through multiprocessing")


def _receive(sent: Any, uuid: UUID | None) -> IPCAllocationHandle:
    return IPCAllocationHandle(sent.detach(), uuid)


def _send(handle: IPCAllocationHandle) -> tuple[Any, ...]:
    return _receive, (reduction.DupFd(int(handle)), handle.uuid)


reduction.register(IPCAllocationHandle, _send)
