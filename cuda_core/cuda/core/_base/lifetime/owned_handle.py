"""Ownership of driver handles for the classes that are written in Python."""

from __future__ import annotations

import warnings
import weakref

from cuda.bindings import driver
from cuda.core._base.exceptions import CUDAError, CUDAWarning
from cuda.core._base.lifetime.keep_alive import call_destructor
from cuda.core._pickles import ProcessBound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self

_ALREADY_GONE = (
    driver.CUresult.CUDA_ERROR_DEINITIALIZED,
    driver.CUresult.CUDA_ERROR_CONTEXT_IS_DESTROYED,
)


def warn_of_failed_release(error: CUDAError) -> None:
    """For destructors. Silent if the handle has already gone with its context."""
    if error.status not in _ALREADY_GONE:
        warnings.warn(str(error), CUDAWarning, stacklevel=2)


class _Disposal:
    def __init__(self, destroy: Callable[[int], object], needs: tuple[object, ...]) -> None:
        self.destroy, self.needs = destroy, needs
        self.failures: list[CUDAError] | None = None  # a list while a close() is listening
        self.is_done = False

    def __call__(self, value: int) -> None:
        self.is_done = True
        call_destructor(self._destroy, value)

    def _destroy(self, value: int) -> None:
        try:
            self.destroy(value)
        except CUDAError as error:
            if (failures := self.failures) is not None:
                failures.append(error)
            else:
                warn_of_failed_release(error)
        finally:
            self.needs = ()


class OwnedHandle:
    """Calls `destroy(value)` when the last reference goes, and only then lets go of `needs`.

    Unlike `__del__`, this keeps that order when the references are in a garbage cycle.
    """

    def __init__(self, value: int, destroy: Callable[[int], object], *needs: object) -> None:
        self.value = value
        self._disposal = _Disposal(destroy, needs)
        finalizer: Any = weakref.finalize(self, self._disposal, value)
        finalizer.atexit = False  # the end of the process frees the handle


class HandleWrapper(ProcessBound):
    """A closable object whose handle lives on until those that have a `_hold()` are done too."""

    _owned: OwnedHandle | None = None

    def _hold(self) -> OwnedHandle:
        owned = self._owned
        # In a garbage cycle, someone's __del__ may come after the handle has gone.
        if owned is None or owned._disposal.is_done:
            raise RuntimeError(f"{type(self).__name__} has been closed")
        return owned

    @property
    def _value(self) -> int:
        owned = self._owned
        return 0 if owned is None else owned.value

    @property
    def is_closed(self) -> bool:
        """True after `close()`."""
        return self._owned is None

    def close(self) -> None:
        """Release the object. It is destroyed once nothing else depends on it."""
        owned = self._owned
        if owned is None:
            return
        failures: list[CUDAError] = []
        disposal = owned._disposal
        disposal.failures = failures
        self._owned = owned = None
        disposal.failures = None
        if failures:
            raise failures.pop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        self.close()
