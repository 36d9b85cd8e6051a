"""Managed memory from a stream-ordered pool."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, device_attribute, require
from cuda.core._base.enums import ManagedMemoryLocationType
from cuda.core._base.integers import as_index, as_integer
from cuda.core._base.light_dataclass import dataclass
from cuda.core._base.options import options_or_default
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.device import Device
from cuda.core._memory.locations import location
from cuda.core._memory.managed.buffer import ManagedBuffer
from cuda.core._memory.pools.pool import Pool

if TYPE_CHECKING:
    from cuda.core._memory.buffer import StreamLike

Preference = tuple[ManagedMemoryLocationType, int | None]


@dataclass(slots=True)
class ManagedMemoryResourceOptions:
    """Where the memory of a new managed pool prefers to be.

    `preferred_location`: The number of a device or of a NUMA node. With no type, -1 is the host and
        0 and up are devices.
    `preferred_location_type`: "device", "host" or "host_numa".
    """

    __module__ = "cuda.core"

    preferred_location: int | None = None
    preferred_location_type: ManagedMemoryLocationType | str | None = None


def _preference(options: ManagedMemoryResourceOptions) -> Preference | None:
    kinds = ManagedMemoryLocationType
    kind, number = options.preferred_location_type, options.preferred_location
    if isinstance(number, Device):
        number = number.device_id
    elif number is not None:
        number = as_index(number, "preferred_location")
    if kind is None:
        if number is None:
            return None
        kind, number = (kinds.HOST, None) if number == -1 else (kinds.DEVICE, number)
    if kind not in list(kinds):
        raise ValueError(f"preferred_location_type must be one of {', '.join(kinds)}, not {kind!r}")
    if kind == kinds.HOST:
        if number is not None:
            raise ValueError(f"preferred_location must be None for the host, not {number}")
        return kinds.HOST, None
    if kind == kinds.HOST_NUMA and number is None:
        number = device_attribute(
            driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, Device().device_id
        )
        if number < 0:
            raise RuntimeError("the current device has no NUMA node: set preferred_location")
    if number is None or number < 0:
        raise ValueError(f"preferred_location must be a {kind} number >= 0, not {number}")
    return kinds(kind), as_integer(number, "preferred_location", bits=31)


class ManagedMemoryResource(Pool):
    """A pool of managed memory: the current one, or a new one if there are `options`. CUDA 13."""

    __module__ = "cuda.core"
    __slots__ = ("__dict__", "_device_id", "_preference")

    def __init__(
        self, options: ManagedMemoryResourceOptions | dict[str, Any] | None = None
    ) -> None:
        require(13000, "ManagedMemoryResource")
        chosen = options_or_default(ManagedMemoryResourceOptions, options)
        self._preference = _preference(chosen)
        kind, number = self._preference or ("invalid", None)
        self._device_id = number or 0 if kind == "device" else -1
        for device_id in range(call(driver.cuDeviceGetCount)):
            if not device_attribute(
                driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, device_id
            ):
                raise RuntimeError(
                    f"managed pools need concurrent managed access, which device {device_id} lacks"
                )
        if options is None:
            managed = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_MANAGED
            pool = call(driver.cuMemGetMemPool, location(kind), managed)
            self._adopt(pool, False, ManagedBuffer)
            self._keep_freed_memory()
        else:
            self._create_pool(str(kind), number or 0, 0, buffer_type=ManagedBuffer)

    if TYPE_CHECKING:

        def allocate(self, size: int, *, stream: StreamLike) -> ManagedBuffer: ...

    @stored_property
    def preferred_location(self) -> Preference | None:
        """The kind and number of the place that the memory prefers, or None."""
        return self._preference

    @stored_property
    def device_id(self) -> int:
        """The device that the memory prefers, or -1."""
        return self._device_id

    @stored_property
    def is_host_accessible(self) -> bool:
        """True: the CPU can use the memory."""
        return True

    @stored_property
    def is_managed(self) -> bool:
        """True: the driver migrates the memory on demand."""
        return True
