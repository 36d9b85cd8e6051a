"""Prefetching and discarding managed memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cuda.bindings import driver
from cuda.core._base.driver_calls import as_in_cuda_13, call, require
from cuda.core._devices.ordering import Work
from cuda.core._devices.stream import to_stream
from cuda.core._memory.batch import as_buffers, as_location, one_per_buffer
from cuda.core._memory.locations import LEGACY_STREAMS, takes_batches

if TYPE_CHECKING:
    from collections.abc import Iterable

    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core._base.lifetime.counted import Hold
    from cuda.core._devices.device import Device
    from cuda.core._devices.host import Host
    from cuda.core._memory.buffer import Buffer, StreamLike


def _run(
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host] | None,
    *,
    prefetches: bool,
    discards: bool,
) -> None:
    listed = as_buffers(buffers, "buffers")
    places = []
    if prefetches:
        places = [as_location(p) for p in one_per_buffer(locations, len(listed), "locations")]
    if discards:
        require(13000, "discarding managed memory")
    queue = to_stream(stream)._share()
    holds = [buffer._hold() for buffer in listed]
    places = [place for place, hold in zip(places, holds, strict=False) if hold.size]
    listed = [buffer for buffer, hold in zip(listed, holds, strict=True) if hold.size]
    holds = [hold for hold in holds if hold.size]
    if discards and int(queue.handle) in LEGACY_STREAMS:
        raise ValueError("the driver cannot discard on the legacy default stream; use another")
    for buffer in listed:
        # Some systems prefetch the host's ordinary memory too.
        if not buffer.is_managed and (discards or not buffer.is_host_accessible):
            raise ValueError(f"{buffer!r} is not managed memory")
    with Work(queue) as work:
        for buffer in listed:
            work.use(buffer, discards)
        if not discards and (len(listed) == 1 or not takes_batches(queue)):
            prefetch = as_in_cuda_13(driver.cuMemPrefetchAsync)
            for hold, place in zip(holds, places, strict=True):
                call(prefetch, hold.handle, hold.size, place, 0, work.handle)
        elif listed:
            _queue_batch(holds, places, discards, work.handle)


def _queue_batch(
    holds: list[Hold], places: list[driver.CUmemLocation], discards: bool, stream: int
) -> None:
    function: DriverFunction = driver.cuMemPrefetchBatchAsync
    if discards:
        function = (
            driver.cuMemDiscardAndPrefetchBatchAsync if places else driver.cuMemDiscardBatchAsync
        )
    call(
        function,
        [driver.CUdeviceptr(hold.handle) for hold in holds],
        [hold.size for hold in holds],
        len(holds),
        *([places, list(range(len(places))), len(places)] if places else []),
        0,
        stream,
    )


def prefetch_batch(
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host],
) -> None:
    """Migrate managed buffers, all to one location or each to its own."""
    _run(stream, buffers, locations, prefetches=True, discards=False)


def discard_batch(stream: StreamLike, buffers: Iterable[Buffer]) -> None:
    """Tell the driver that the contents of managed buffers need not be kept."""
    _run(stream, buffers, None, prefetches=False, discards=True)


def discard_prefetch_batch(
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host],
) -> None:
    """Place managed buffers at new locations without moving their contents."""
    _run(stream, buffers, locations, prefetches=True, discards=True)
