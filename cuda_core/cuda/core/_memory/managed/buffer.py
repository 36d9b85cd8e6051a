"""A buffer of managed memory, with the advice that guides its migration."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet
from typing import TYPE_CHECKING, Any, Self

from cuda.bindings import driver
from cuda.core._base.driver_calls import as_in_cuda_13, call
from cuda.core._base.flags import as_flag
from cuda.core._base.sequences import as_list
from cuda.core._devices.device import Device
from cuda.core._devices.host import Host
from cuda.core._memory.batch import as_location
from cuda.core._memory.buffer import HostBuffer, MemoryResource
from cuda.core._memory.managed import batch

if TYPE_CHECKING:
    from cuda.core._base.type_aliases import DevicePointerType
    from cuda.core._memory.buffer import StreamLike

_CPU, _NOWHERE = -1, -2  # the driver's device ordinals for these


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

    def _advise(self, advice: str, place: object = None) -> None:
        where = as_location(Host() if place is None else place)
        hold = self._hold()
        name = driver.CUmem_advise[f"CU_MEM_ADVISE_{advice}"]
        call(as_in_cuda_13(driver.cuMemAdvise), hold.handle, hold.size, name, where)

    def _read(self, attribute: str, count: int = 1) -> Any:
        hold = self._hold()
        name = driver.CUmem_range_attribute[f"CU_MEM_RANGE_ATTRIBUTE_{attribute}"]
        return call(driver.cuMemRangeGetAttribute, 4 * count, name, hold.handle, hold.size)

    def _read_location(self, attribute: str) -> Device | Host | None:
        kind = self._read(f"{attribute}_TYPE")
        if kind == driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE:
            return Device(self._read(f"{attribute}_ID"))
        if kind == driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA:
            return Host(self._read(f"{attribute}_ID"))
        return Host() if kind else None

    @property
    def read_mostly(self) -> bool:
        """Whether each reader gets its own copy, which a write then invalidates."""
        return bool(self._read("READ_MOSTLY"))

    @read_mostly.setter
    def read_mostly(self, value: bool) -> None:
        self._advise("SET_READ_MOSTLY" if as_flag(value, "read_mostly") else "UNSET_READ_MOSTLY")

    @property
    def preferred_location(self) -> Device | Host | None:
        """Where the memory stays when it can be used remotely, or None."""
        return self._read_location("PREFERRED_LOCATION")

    @preferred_location.setter
    def preferred_location(self, place: Device | Host | None) -> None:
        self._advise(f"{'UNSET' if place is None else 'SET'}_PREFERRED_LOCATION", place)

    @property
    def last_prefetch_location(self) -> Device | Host | None:
        """Where the whole buffer was last asked to move, or None."""
        return self._read_location("LAST_PREFETCH_LOCATION")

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
    as_location(place)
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

    def _current(self) -> list[Device | Host]:
        ordinals = self._buffer._read("ACCESSED_BY", call(driver.cuDeviceGetCount) + 1)
        return [Host() if n == _CPU else Device(n) for n in ordinals if n != _NOWHERE]

    def __contains__(self, value: object) -> bool:
        return value in self._current()

    def __iter__(self) -> Iterator[Device | Host]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._current())

    def add(self, value: Device | Host) -> None:
        """Keep the memory mapped for `value`, wherever it migrates."""
        self._buffer._advise("SET_ACCESSED_BY", _accessor(value))

    def discard(self, value: Device | Host) -> None:
        """Withdraw the advice for `value`, if it was given."""
        if value in self:
            self._buffer._advise("UNSET_ACCESSED_BY", value)

    def __repr__(self) -> str:
        return f"AccessedBySet({self._current()})"
