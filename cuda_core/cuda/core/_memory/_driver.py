"""Driver calls by name, and the differences between CUDA versions that concern memory."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._errors import ensure_initialized
from cuda.core._utils.cuda_utils import checked_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core._stream import Stream

# CUDA 12 keeps the forms that take a device ordinal under the plain names.
_BY_LOCATION = "_v2" if driver.CUDA_VERSION < 13000 else ""
ADVISE = f"cuMemAdvise{_BY_LOCATION}"
PREFETCH = f"cuMemPrefetchAsync{_BY_LOCATION}"

LEGACY_STREAMS = (0, 1)


def call(name: str, *args: object) -> Any:
    ensure_initialized()
    return checked_call(getattr(driver, name), *args)


def member(enum: str, name: str) -> Any:
    """A member of one of the driver's enums, which only some toolkits may have."""
    return getattr(getattr(driver, enum), name)


def supports(version: int) -> bool:
    """Whether both the toolkit of this build and the running driver are as new as `version`."""
    return version <= driver.CUDA_VERSION and version <= call("cuDriverGetVersion")


def require(version: int, feature: str) -> None:
    if supports(version):
        return
    if version > driver.CUDA_VERSION:
        culprit, found = "this package was built for", driver.CUDA_VERSION
    else:
        culprit, found = "the driver supports", call("cuDriverGetVersion")
    needed, have = (f"{number // 1000}.{number % 1000 // 10}" for number in (version, found))
    raise RuntimeError(f"{feature} needs CUDA {needed} or later, but {culprit} CUDA {have}")


def device_attribute(name: str, device_id: int) -> int:
    attribute = member("CUdevice_attribute", f"CU_DEVICE_ATTRIBUTE_{name}")
    return int(call("cuDeviceGetAttribute", attribute, device_id))


def location(kind: str, number: int = 0) -> driver.CUmemLocation:
    """`kind` is "device", "host", "host_numa", "host_numa_current" or "invalid" (no place)."""
    place = driver.CUmemLocation()
    place.type = member("CUmemLocationType", f"CU_MEM_LOCATION_TYPE_{kind.upper()}")
    place.id = number
    return place


def access(place: driver.CUmemLocation, protection: str) -> driver.CUmemAccessDesc:
    """`protection` is "READWRITE", "READ" or "NONE"."""
    description = driver.CUmemAccessDesc()
    description.location = place
    description.flags = member("CUmemAccess_flags", f"CU_MEM_ACCESS_FLAGS_PROT_{protection}")
    return description


def is_capturing(stream: Stream) -> bool:
    handle = int(stream.handle)
    return handle not in LEGACY_STREAMS and bool(call("cuStreamIsCapturing", handle))


def takes_batches(stream: Stream) -> bool:
    """The batch functions came with CUDA 13, and refuse the legacy stream and stream capture."""
    legacy = int(stream.handle) in LEGACY_STREAMS
    return supports(13000) and not legacy and not is_capturing(stream)
