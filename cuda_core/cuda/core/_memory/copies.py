"""The hints that go with a copy."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from cuda.core._base.arguments import as_member

if TYPE_CHECKING:
    from cuda.core._devices.device import Device
    from cuda.core._devices.host import Host


class MemcpySrcAccessOrder(StrEnum):
    """When a copy may read its source: in stream order, before the call returns, or at any time."""

    __module__ = "cuda.core.utils"

    STREAM = "stream"
    DURING_API_CALL = "during_api_call"
    ANY = "any"


class MemcpyOverlapMode(StrEnum):
    """Whether a copy should try to run alongside kernels."""

    __module__ = "cuda.core.utils"

    DEFAULT = "default"
    PREFER_OVERLAP_WITH_COMPUTE = "prefer_overlap_with_compute"


@dataclass(frozen=True)
class CopyOptions:
    """How one copy may run.

    `src_access_order`: When the source may be read: in "stream" order, "during_api_call", or at
        "any" time.
    `src_location_hint`, `dst_location_hint`: Where managed or pageable memory is likely to be.
    `overlap_mode`: "prefer_overlap_with_compute" asks for the copy to run alongside kernels.
    """

    src_access_order: MemcpySrcAccessOrder | str = "stream"
    src_location_hint: Device | Host | None = None
    dst_location_hint: Device | Host | None = None
    overlap_mode: MemcpyOverlapMode | str = "default"

    def __post_init__(self) -> None:
        order = as_member(MemcpySrcAccessOrder, self.src_access_order, "src_access_order")
        mode = as_member(MemcpyOverlapMode, self.overlap_mode, "overlap_mode")
        vars(self).update(src_access_order=order, overlap_mode=mode)


# Afterwards, because `dataclass` looks the module up, and it may not have been imported.
CopyOptions.__module__ = "cuda.core.utils"
