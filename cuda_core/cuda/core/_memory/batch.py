"""The arguments that copies, prefetches and discards have in common."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from cuda.core._base.exceptions import also
from cuda.core._devices.device import Device
from cuda.core._devices.host import Host
from cuda.core._memory.buffer import Buffer
from cuda.core._memory.locations import location

if TYPE_CHECKING:
    from cuda.bindings.driver import CUmemLocation

Item = TypeVar("Item")


def as_location(place: object, name: str = "location") -> CUmemLocation:
    if isinstance(place, Device):
        return location("device", place.device_id)
    if not isinstance(place, Host):
        raise also(TypeError, ValueError)(
            f"{name} must be a Device or a Host, not {type(place).__name__}"
        )
    if place.numa_id is not None:
        return location("host_numa", place.numa_id)
    return location("host_numa_current" if place.is_numa_current else "host")


def as_buffers(buffers: Iterable[Buffer], name: str) -> list[Buffer]:
    if not isinstance(buffers, Iterable):
        raise TypeError(f"{name} takes a list of Buffers, not {type(buffers).__name__}")
    listed = list(buffers)
    if not listed:
        raise ValueError(f"{name} is empty")
    for position, buffer in enumerate(listed):
        if not isinstance(buffer, Buffer):
            raise TypeError(f"{name}[{position}] must be a Buffer, not {type(buffer).__name__}")
        if buffer.is_closed:
            raise RuntimeError(f"{name}[{position}]: Buffer has been closed")
    return listed


def one_per_buffer(values: Item | Iterable[Item], count: int, name: str) -> list[Item]:
    listed = list(values) if isinstance(values, Iterable) else [values] * count
    if len(listed) != count:
        raise also(ValueError, TypeError)(
            f"the length of {name}, {len(listed)}, does not match {count} buffers"
        )
    return listed
