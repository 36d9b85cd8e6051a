"""Memory locations, and the differences between CUDA versions that concern memory."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import supports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._devices.stream import Stream

LEGACY_STREAMS = (0, 1)


def location(kind: str, number: int = 0) -> driver.CUmemLocation:
    """`kind` is "device", "host", "host_numa", "host_numa_current" or "invalid" (no place)."""
    place = driver.CUmemLocation()
    place.type = driver.CUmemLocationType[f"CU_MEM_LOCATION_TYPE_{kind.upper()}"]
    place.id = number
    return place


def access(place: driver.CUmemLocation, protection: str) -> driver.CUmemAccessDesc:
    """`protection` is "READWRITE", "READ" or "NONE"."""
    description = driver.CUmemAccessDesc()
    description.location = place
    description.flags = driver.CUmemAccess_flags[f"CU_MEM_ACCESS_FLAGS_PROT_{protection}"]
    return description


def takes_batches(stream: Stream) -> bool:
    """The batch functions came with CUDA 13, and refuse the legacy stream and stream capture."""
    legacy = int(stream.handle) in LEGACY_STREAMS
    return supports(13000) and not legacy and not stream._is_captured()
