"""The devices that can use a pool of another device's memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._base.arguments import as_list
from cuda.core._base.driver_calls import call
from cuda.core._devices.device import Device

if TYPE_CHECKING:
    from cuda.core._memory.pools.pool import DeviceMemoryResource


def _location(device_id: int) -> driver.CUmemLocation:
    place = driver.CUmemLocation()
    place.type, place.id = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, device_id
    return place


def _access(device_id: int, is_granted: bool) -> driver.CUmemAccessDesc:
    description = driver.CUmemAccessDesc()
    description.location = _location(device_id)
    if is_granted:
        description.flags = driver.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
    return description


def _ordinals(*groups: Iterable[Device | int]) -> set[int]:
    listed = [as_list(group, "peer_accessible_by", "Devices") for group in groups]
    return {Device(device).device_id for group in listed for device in group}


class PeerAccessSet(MutableSet[Device]):
    """A set of Devices that reads and changes the driver's state. Ordinals are accepted too."""

    __slots__ = ("_resource",)

    def __init__(self, resource: DeviceMemoryResource) -> None:
        resource._hold()  # refuses a closed pool
        self._resource = resource

    @classmethod
    def _from_iterable(cls, devices: Iterable[Any]) -> set[Any]:
        return set(devices)

    def _current(self) -> set[int]:
        pool = self._resource
        hold = pool._hold()
        peers = set(range(call(driver.cuDeviceGetCount))) - {pool.device_id}
        return {n for n in peers if call(driver.cuMemPoolGetAccess, hold.handle, _location(n))}

    def _replace(self, devices: Iterable[Device | int]) -> None:
        """Check every change first, then make them all in one call."""
        pool = self._resource
        wanted, current = _ordinals(devices) - {pool.device_id}, self._current()
        refused = [n for n in wanted - current if not Device(n).can_access_peer(pool.device_id)]
        if refused:
            raise ValueError(f"devices {sorted(refused)} cannot access device {pool.device_id}")
        changes = [_access(n, n in wanted) for n in sorted(wanted ^ current)]
        if changes:
            hold = pool._hold()
            call(driver.cuMemPoolSetAccess, hold.handle, changes, len(changes))

    def __contains__(self, value: object) -> bool:
        return isinstance(value, (Device, int)) and int(value) in self._current()

    def __iter__(self) -> Iterator[Device]:
        return map(Device, sorted(self._current()))

    def __len__(self) -> int:
        return len(self._current())

    def add(self, value: Device | int) -> None:
        """Give a device access."""
        self.update([value])

    def discard(self, value: Device | int) -> None:
        """Take access from a device, if it has it."""
        if value in self:
            self.difference_update([value])

    def clear(self) -> None:
        """Take access from every other device."""
        self._replace(())

    def update(self, *others: Iterable[Device | int]) -> None:
        """Give access to all these devices, or to none if one is refused."""
        self._replace(self._current() | _ordinals(*others))

    def difference_update(self, *others: Iterable[Device | int]) -> None:
        """Take access from all these devices."""
        self._replace(self._current() - _ordinals(*others))

    def intersection_update(self, *others: Iterable[Device | int]) -> None:
        """Take access from the devices that are not in every one of `others`."""
        self._replace(self._current().intersection(*map(_ordinals, others)))

    def symmetric_difference_update(self, other: Iterable[Device | int]) -> None:
        """Give access to those of `other` that lack it, and take it from those that have it."""
        self._replace(self._current() ^ _ordinals(other))

    def __iand__(self, other: Iterable[Any]) -> PeerAccessSet:
        self.intersection_update(other)
        return self

    def __repr__(self) -> str:
        return f"PeerAccessSet({sorted(self._current())})"
