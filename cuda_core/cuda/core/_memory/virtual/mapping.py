"""Physical memory and the address ranges that map it, each released with its last reference."""

from __future__ import annotations

import warnings
from itertools import accumulate
from typing import TYPE_CHECKING

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.exceptions import CUDAError, CUDAWarning
from cuda.core._base.lifetime.counted import Handle

if TYPE_CHECKING:
    from collections.abc import Sequence

    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core._memory.virtual.options import Placement


def _undo_all(steps: list[tuple[DriverFunction, tuple[int, ...]]]) -> None:
    for function, arguments in reversed(steps):
        try:
            call(function, *arguments)
        except CUDAError as error:
            warnings.warn(f"could not free virtual memory: {error}", CUDAWarning, stacklevel=1)


class _Owner(Handle):
    """Undoes driver calls, last first, when dropped."""

    def __init__(self, *needs: object) -> None:
        steps: list[tuple[DriverFunction, tuple[int, ...]]] = []
        super().__init__(0, lambda _: _undo_all(steps), *needs)
        self._undo = steps


class Chunk(_Owner):
    """One physical allocation. `sharing` is the kind of handle that it can be exported as."""

    def __init__(self, handle: driver.CUmemGenericAllocationHandle, size: int, sharing: str | None):
        super().__init__()
        self.handle, self.size, self.sharing = int(handle), size, sharing
        self._undo.append((driver.cuMemRelease, (self.handle,)))

    @classmethod
    def create(cls, size: int, placement: Placement) -> Chunk:
        return cls(call(driver.cuMemCreate, size, placement.properties, 0), size, placement.sharing)


class Mapping(_Owner):
    """One reserved address range, and the chunks that fill it."""

    def __init__(self, size: int, alignment: int, hint: int) -> None:
        self.chunks: list[Chunk] = []
        super().__init__(self.chunks)
        self.address, self.size = (
            int(call(driver.cuMemAddressReserve, size, alignment, hint, 0)),
            size,
        )
        self._undo.append((driver.cuMemAddressFree, (self.address, size)))

    def fill(self, chunks: Sequence[Chunk], access: Sequence[list[driver.CUmemAccessDesc]]) -> None:
        """Map each chunk after the one before, with its own list of access rights."""
        self.chunks += chunks
        self.access = list(access)
        starts = accumulate((chunk.size for chunk in chunks), initial=self.address)
        for chunk, rights, start in zip(chunks, access, starts, strict=False):
            call(driver.cuMemMap, start, chunk.size, 0, chunk.handle, 0)
            self._undo.append((driver.cuMemUnmap, (start, chunk.size)))
            if rights:
                call(driver.cuMemSetAccess, start, chunk.size, rights, len(rights))
