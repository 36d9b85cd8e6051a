"""A buffer of managed memory, with the advice that guides its migration."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet
from typing import TYPE_CHECKING, Any, Self

from cuda.bindings import driver
from cuda.core._base.arguments import as_flag, as_list
from cuda.core._base.exceptions import also
from cuda.core._devices.device import Device
from cuda.core._devices.host import Host
from cuda.core._memory import batch
from cuda.core._memory.buffer import HostBuffer, MemoryResource

if TYPE_CHECKING:
    from cuda.core._base.type_aliases import DevicePointerType
    from cuda.core._memory.buffer import StreamLike


class ManagedBuffer(HostBuffer):
    """A Buffer that the driver migrates between the host and devices on demand."""

    __module__ = "cuda.core"
    __slots__ = ()

    @classmethod
    def from_handle(
        cls,
        ptr: DevicePointerType,
        size: int,
        mr: MemoryResource | None = None,
        owner: object = None,
        *,
        stream: StreamLike | None = None,
    ) -> Self:
        """Wrap existing managed memory, as `Buffer.from_handle` does."""
        return cls._init(ptr, size, mr, None, owner, stream=stream)

    def _advise(self, advice: str, place: Device | Host | None = None) -> None:
        batch.advise(self, driver.CUmem_advise[f"CU_MEM_ADVISE_{advice}"], place)

    @property
    def read_mostly(self) -> bool:
        """Whether each reader gets its own copy, which a write then invalidates."""
        return batch.is_read_mostly(self)

    @read_mostly.setter
    def read_mostly(self, value: bool) -> None:
        self._advise("SET_READ_MOSTLY" if as_flag(value, "read_mostly") else "UNSET_READ_MOSTLY")

    @property
    def preferred_location(self) -> Device | Host | None:
        """Where the memory stays when it can be used remotely, or None."""
        return batch.preferred_place(self)

    @preferred_location.setter
    def preferred_location(self, place: Device | Host | None) -> None:
        self._advise(f"{'UNSET' if place is None else 'SET'}_PREFERRED_LOCATION", place)

    @property
    def last_prefetch_location(self) -> Device | Host | None:
        """Where the whole buffer was last asked to move, or None."""
        return batch.last_prefetch_place(self)

    @property
    def accessed_by(self) -> AccessedBySet:
        """The places that keep the memory mapped, as a live set that can be changed."""
        self._hold()
        return AccessedBySet(self)

    @accessed_by.setter
    def accessed_by(self, places: Iterable[Device | Host]) -> None:
        live = self.accessed_by
        wanted = {_accessor(place) for place in as_list(places, "accessed_by", "locations")}
        for place in set(live) - wanted:
            live.discard(place)
        for place in wanted:
            live.add(place)

    def prefetch(self, location: Device | Host, *, stream: StreamLike) -> None:
        """Migrate the buffer to `location`."""
        batch.prefetch_batch(stream, [self], [location])

    def discard(self, *, stream: StreamLike) -> None:
        """Tell the driver that the contents need not be kept."""
        batch.discard_batch(stream, [self])

    def discard_prefetch(self, location: Device | Host, *, stream: StreamLike) -> None:
        """Place the buffer at `location` without moving its contents."""
        batch.discard_prefetch_batch(stream, [self], [location])


def _accessor(place: Device | Host) -> Device | Host:
    if not isinstance(place, (Device, Host)):
        got = type(place).__name__
        raise also(TypeError, ValueError)(f"accessed_by takes a Device or Host(), not {got}")
    if isinstance(place, Host) and place != Host():
        raise ValueError(f"accessed_by takes a Device or Host(), not a NUMA node: {place!r}")
    return place


class AccessedBySet(MutableSet[Device | Host]):
    """A set of Devices and `Host()` that reads and changes a managed buffer's advice."""

    __slots__ = ("_buffer",)

    def __init__(self, buffer: ManagedBuffer) -> None:
        self._buffer = buffer

    @classmethod
    def _from_iterable(cls, places: Iterable[Any]) -> set[Any]:
        return set(places)

    def __contains__(self, value: object) -> bool:
        return value in batch.accessors(self._buffer)

    def __iter__(self) -> Iterator[Device | Host]:
        return iter(batch.accessors(self._buffer))

    def __len__(self) -> int:
        return len(batch.accessors(self._buffer))

    def add(self, value: Device | Host) -> None:
        """Keep the memory mapped for `value`, wherever it migrates."""
        self._buffer._advise("SET_ACCESSED_BY", _accessor(value))

    def discard(self, value: Device | Host) -> None:
        """Withdraw the advice for `value`, if it was given."""
        if value in self:
            self._buffer._advise("UNSET_ACCESSED_BY", value)

    def __repr__(self) -> str:
        return f"AccessedBySet({batch.accessors(self._buffer)})"
