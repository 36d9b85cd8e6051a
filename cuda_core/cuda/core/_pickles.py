"""Pickles of the objects whose class has no public path, or whose state is not its public fields.

Such a pickle names a function of this module, a format and an entry of `_HOMES`. Users keep
pickles, so the functions never move and no entry is dropped; its home may change.

The other classes set `__module__` to their public path, and their fields' names are public.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TypeVar

    Class = TypeVar("Class", bound=type)

_FORMAT = 1
_HOMES = {
    "BAR1MemoryInfo": "system._records",
    "ClockOffsets": "system._records",
    "CoolerInfo": "system._records",
    "Device": "_devices.device",
    "DeviceAttributes": "system._records",
    "FieldValue": "system._records",
    "FieldValues": "system._records",
    "GpuDynamicPstatesUtilization": "system._records",
    "IPCEventDescriptor": "_devices.event_descriptor",
    "LaunchConfig": "_launch.config",
    "MaxPotentialBlockSizeOccupancyResult": "_launch.queries",
    "MemoryInfo": "system._records",
    "ParamInfo": "_launch.queries",
    "PoolBufferDescriptor": "_memory.pools.ipc",
    "ProcessInfo": "system._records",
    "RepairStatus": "system._records",
    "SystemEvent": "system._system_events",
    "TensorMapDataType": "_arrays.tensor_map_options",
    "TensorMapIm2ColWideMode": "_arrays.tensor_map_options",
    "TensorMapInterleave": "_arrays.tensor_map_options",
    "TensorMapL2Promotion": "_arrays.tensor_map_options",
    "TensorMapOOBFill": "_arrays.tensor_map_options",
    "TensorMapSwizzle": "_arrays.tensor_map_options",
    "ThermalSensor": "system._records",
    "Utilization": "system._records",
    "VirtualMemoryFabricBufferDescriptor": "_memory.virtual.ipc",
    "open_event": "_devices.event_descriptor",
    "rebuild_buffer": "_memory.pools.ipc",
}


class ProcessBound:
    """Base of what holds a handle, which means nothing in another process."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} belongs to one process and cannot be pickled")


def check_format(found: object, known: int, name: str) -> None:
    if found != known:
        raise ValueError(
            f"This {name} was pickled in format {found!r}, and this release reads format {known}: "
            "upgrade cuda-core"
        )


def _find(version: int, name: str) -> Any:
    check_format(version, _FORMAT, name)
    if name not in _HOMES:
        raise ValueError(f"This release cannot unpickle a {name}: upgrade cuda-core")
    home = f"cuda.core.{_HOMES[name]}"
    __import__(home)
    return getattr(sys.modules[home], name)


def call(version: int, name: str, *arguments: object) -> Any:
    return _find(version, name)(*arguments)


def blank(version: int, name: str) -> Any:
    return object.__new__(_find(version, name))


def as_call(maker: Any, *arguments: object) -> tuple[object, ...]:
    """What `__reduce__` returns for `maker(*arguments)`. A user's subclass goes by its own path."""
    if maker.__name__ in _HOMES and _find(_FORMAT, maker.__name__) is maker:
        return call, (_FORMAT, maker.__name__, *arguments)
    return maker, arguments


def _reduce(self: Any, protocol: int) -> tuple[object, ...]:
    if isinstance(self, int):
        return as_call(type(self), int(self))
    if isinstance(self, tuple):
        return as_call(type(self), *(self if hasattr(self, "_fields") else [tuple(self)]))
    return blank, (_FORMAT, type(self).__name__), vars(self)


def versioned(cls: Class) -> Class:
    """For an IntEnum, a tuple, or a record whose attributes' names then belong to the format."""
    assert cls.__name__ in _HOMES
    cls.__reduce_ex__ = _reduce  # type: ignore[assignment, method-assign]
    return cls
