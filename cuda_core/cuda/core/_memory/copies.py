"""Batched copies, and the hints that go with a copy."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._devices.ordering import Work
from cuda.core._devices.stream import to_stream
from cuda.core._memory.batch import as_buffers, as_location, one_per_buffer
from cuda.core._memory.locations import takes_batches

if TYPE_CHECKING:
    from collections.abc import Iterable

    from cuda.core._base.lifetime.counted import Hold
    from cuda.core._devices.device import Device
    from cuda.core._devices.host import Host
    from cuda.core._devices.stream import Stream
    from cuda.core._memory.buffer import Buffer, StreamLike

    Copy = tuple[Hold, Hold, "CopyOptions"]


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
        for name, kind in (
            ("src_access_order", MemcpySrcAccessOrder),
            ("overlap_mode", MemcpyOverlapMode),
        ):
            value = getattr(self, name)
            if value not in list(kind):
                raise ValueError(f"invalid {name} {value!r}: use one of {', '.join(kind)}")
            object.__setattr__(self, name, kind(value))


# Afterwards, because `dataclass` looks the module up, and it may not have been imported.
CopyOptions.__module__ = "cuda.core.utils"


def _hints(options: CopyOptions) -> dict[str, Any]:
    if not isinstance(options, CopyOptions):
        raise TypeError(f"options must be CopyOptions, not {type(options).__name__}")
    fields = {"srcLocHint": "src_location_hint", "dstLocHint": "dst_location_hint"}
    return {
        field: as_location(place, name)
        for field, name in fields.items()
        if (place := getattr(options, name)) is not None
    }


def _attributes(options: CopyOptions) -> driver.CUmemcpyAttributes:
    attributes = driver.CUmemcpyAttributes()
    attributes.srcAccessOrder = driver.CUmemcpySrcAccessOrder[
        f"CU_MEMCPY_SRC_ACCESS_ORDER_{options.src_access_order.upper()}"
    ]
    attributes.flags = int(driver.CUmemcpyFlags[f"CU_MEMCPY_FLAG_{options.overlap_mode.upper()}"])
    for field, place in _hints(options).items():
        setattr(attributes, field, place)
    return attributes


def copy_batch(
    stream: StreamLike,
    srcs: Iterable[Buffer],
    dsts: Iterable[Buffer],
    *,
    options: CopyOptions | Iterable[CopyOptions] | None = None,
) -> None:
    """Copy each source to its destination. The copies must not depend on each other."""
    sources, targets = as_buffers(srcs, "srcs"), as_buffers(dsts, "dsts")
    if len(sources) != len(targets):
        raise ValueError(f"srcs has {len(sources)} buffers, but dsts has {len(targets)}")
    chosen = one_per_buffer(CopyOptions() if options is None else options, len(sources), "options")
    holds = ([buffer._hold() for buffer in side] for side in (sources, targets))
    held: list[Copy] = list(zip(*holds, chosen, strict=True))
    for position, (src, dst, option) in enumerate(held):
        _hints(option)
        if src.size != dst.size:
            raise ValueError(
                f"srcs[{position}] has {src.size} bytes, but dsts[{position}] has {dst.size}"
            )
    queue = to_stream(stream)._share()
    with Work(queue) as work:
        for source, target in zip(sources, targets, strict=True):
            work.use(source, False)
            work.use(target, True)
        _queue_copies(held, queue)


def _queue_copies(held: list[Copy], queue: Stream) -> None:
    copies = [(src, dst, option) for src, dst, option in held if src.size]
    if copies and takes_batches(queue):
        options = [option for _, _, option in copies]
        starts = [n for n, option in enumerate(options) if n == 0 or option != options[n - 1]]
        call(
            driver.cuMemcpyBatchAsync,
            [driver.CUdeviceptr(dst.handle) for _, dst, _ in copies],
            [driver.CUdeviceptr(src.handle) for src, _, _ in copies],
            [src.size for src, _, _ in copies],
            len(copies),
            [_attributes(options[start]) for start in starts],
            starts,
            len(starts),
            queue.handle,
        )
    else:
        # Everything else is a hint, but this order promises that the source is free on return.
        wait = any(option.src_access_order == "during_api_call" for _, _, option in held)
        if wait and queue._is_captured():
            raise ValueError("a captured copy cannot read its source during the call")
        for src, dst, _ in copies:
            call(driver.cuMemcpyAsync, dst.handle, src.handle, src.size, queue.handle)
        if wait:
            queue.sync()
