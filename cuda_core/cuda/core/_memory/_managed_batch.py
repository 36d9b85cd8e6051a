"""Prefetching and discarding managed memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cuda.bindings import driver
from cuda.core._driver_calls import call, require
from cuda.core._memory._batch import as_buffers, as_location, one_per_buffer
from cuda.core._memory._driver import LEGACY_STREAMS, PREFETCH, takes_batches
from cuda.core._stream import to_stream

if TYPE_CHECKING:
    from collections.abc import Iterable

    from cuda.core._device import Device
    from cuda.core._host import Host
    from cuda.core._memory._buffer import Buffer, StreamLike


def _run(
    function: str,
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host] | None,
) -> None:
    listed = as_buffers(buffers, "buffers")
    places = []
    if "Prefetch" in function:
        places = [as_location(p) for p in one_per_buffer(locations, len(listed), "locations")]
    if "Discard" in function:
        require(13000, "discarding managed memory")
    queue = to_stream(stream)._share()
    _holds = [buffer._hold() for buffer in listed]
    places = [place for place, buffer in zip(places, listed, strict=False) if buffer.size]
    listed = [buffer for buffer in listed if buffer.size]
    if "Discard" in function:
        if int(queue.handle) in LEGACY_STREAMS:
            raise ValueError("the driver cannot discard on the legacy default stream; use another")
        for buffer in listed:
            if not buffer.is_managed:
                raise ValueError(f"{buffer!r} is not managed memory")
    elif len(listed) == 1 or not takes_batches(queue):
        for buffer, place in zip(listed, places, strict=True):
            call(PREFETCH, buffer.handle, buffer.size, place, 0, queue.handle)
            buffer._note_use(stream)
        return
    if not listed:
        return
    call(
        function,
        [driver.CUdeviceptr(buffer.handle) for buffer in listed],
        [buffer.size for buffer in listed],
        len(listed),
        *([places, list(range(len(places))), len(places)] if places else []),
        0,
        queue.handle,
    )
    for buffer in listed:
        buffer._note_use(stream)


def prefetch_batch(
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host],
) -> None:
    """Migrate managed buffers, all to one location or each to its own."""
    _run("cuMemPrefetchBatchAsync", stream, buffers, locations)


def discard_batch(stream: StreamLike, buffers: Iterable[Buffer]) -> None:
    """Tell the driver that the contents of managed buffers need not be kept."""
    _run("cuMemDiscardBatchAsync", stream, buffers, None)


def discard_prefetch_batch(
    stream: StreamLike,
    buffers: Iterable[Buffer],
    locations: Device | Host | Iterable[Device | Host],
) -> None:
    """Place managed buffers at new locations without moving their contents."""
    _run("cuMemDiscardAndPrefetchBatchAsync", stream, buffers, locations)
