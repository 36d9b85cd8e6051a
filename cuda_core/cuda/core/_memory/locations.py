"""Memory locations and access rights, as the driver's structs."""

from __future__ import annotations

from cuda.bindings import driver

_KINDS = {
    kind: driver.CUmemLocationType[f"CU_MEM_LOCATION_TYPE_{kind.upper()}"]
    for kind in ("device", "host", "host_numa", "host_numa_current", "invalid")
}
_PROTECTIONS = {
    name: driver.CUmemAccess_flags[f"CU_MEM_ACCESS_FLAGS_PROT_{name}"]
    for name in ("READWRITE", "READ", "NONE")
}


def location(kind: str, number: int = 0) -> driver.CUmemLocation:
    """`kind` is "device", "host", "host_numa", "host_numa_current" or "invalid" (no place)."""
    place = driver.CUmemLocation()
    place.type = _KINDS[kind]
    place.id = number
    return place


def access(place: driver.CUmemLocation, protection: str) -> driver.CUmemAccessDesc:
    """`protection` is "READWRITE", "READ" or "NONE"."""
    description = driver.CUmemAccessDesc()
    description.location = place
    description.flags = _PROTECTIONS[protection]
    return description
