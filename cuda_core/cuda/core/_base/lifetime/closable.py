"""The base of the classes in Python that own one handle."""

from __future__ import annotations

from cuda.core._base.lifetime.counted import Handle
from cuda.core._pickles import ProcessBound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Self

    from cuda.core._base.lifetime.counted import Hold


class Closable(ProcessBound):
    _handle: Handle | None = None

    def _own(self, value: int, release: Callable[[int], object], *needs: object) -> None:
        self._handle = Handle(value, release, *needs)
        self._handle.label = type(self).__name__

    def _hold(self) -> Hold:
        if self._handle is None:
            raise RuntimeError(f"this {type(self).__name__} has been closed: make another")
        return self._handle.hold()

    @property
    def _value(self) -> int:
        return 0 if self._handle is None or self._handle.is_closed else self._handle.value

    @property
    def is_closed(self) -> bool:
        """True after `close()`."""
        return self._handle is None or self._handle.is_closed

    def close(self) -> None:
        """Release the object. It is destroyed once nothing else depends on it."""
        if self._handle is not None:
            self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        self.close()
