"""Timing work on the GPU."""

from __future__ import annotations

import statistics
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuda.bindings import driver
from cuda.core._base.arguments import as_flag, as_integer, refuse_resumable
from cuda.core._base.driver_calls import call
from cuda.core._base.driver_functions import supports
from cuda.core._devices.device import Device
from cuda.core._devices.stream import any_builder_is_capturing, to_stream

if TYPE_CHECKING:
    from collections.abc import Callable

    from cuda.core._memory.buffer import StreamLike

_LEAST_RUNS, _MOST_RUNS, _SECONDS = 5, 1000, 0.05
# Filling this much keeps the GPU busy for tens of microseconds, in which the host can queue the work.
_LEAST_SCRATCH_BYTES = 128 << 20


@dataclass(frozen=True, order=True, repr=False)
class Timing:
    """What `time_gpu` measured, in seconds. Timings compare by their medians.

    `median`, `fastest`, `slowest`: The time that the work took on the GPU.
    `host`: The median time until the function returned.
    `runs`: How many runs were timed.
    """

    median: float
    fastest: float
    slowest: float
    host: float
    runs: int

    def __repr__(self) -> str:
        median, fastest, slowest, host = (
            f"{seconds * 1e6:,.1f} us"
            for seconds in (self.median, self.fastest, self.slowest, self.host)
        )
        return f"<Timing {median} ({fastest} to {slowest}), host {host}, {self.runs} runs>"


# Afterwards, because `dataclass` looks the module up, and it may not have been imported.
Timing.__module__ = "cuda.core.utils"


def time_gpu(
    function: Callable[..., object],
    *args: object,
    stream: StreamLike | None = None,
    repeat: int | None = None,
    warm_cache: bool = False,
) -> Timing:
    """Time the GPU work that `function(*args)` queues on any stream, or on `stream` alone.

    It is called once to warm up, and then `repeat` times or for about 50 ms. Each run starts with
    the L2 cache cleared, unless `warm_cache` is true.
    """
    if not callable(function):
        raise TypeError(
            f"function must be callable, as kernel[grid, block] is, got {type(function).__name__}"
        )
    refuse_resumable(function, "function")
    warm_cache = as_flag(warm_cache, "warm_cache")
    runs = None if repeat is None else as_integer(repeat, "repeat", 1)
    queue = Device().default_stream if stream is None else to_stream(stream)
    if queue._is_captured() or any_builder_is_capturing():
        raise RuntimeError("work that is being captured does not run, and so cannot be timed")
    device, context = queue.device, queue.context
    size = max(2 * device.properties.l2_cache_size, _LEAST_SCRATCH_BYTES)
    scratch = device.memory_resource.allocate(0 if warm_cache else size, stream=queue)
    start, end = (queue.record(options={"timing_enabled": True}) for _ in range(2))
    everything = queue.record()
    spans_streams = stream is None and supports(12050)

    def wait_for_all() -> None:
        with context._activate():
            call(driver.cuCtxSynchronize)

    def run_once() -> tuple[float, float]:
        wait_for_all()
        scratch.fill(0, stream=queue)
        queue.record(start)
        if spans_streams:
            call(driver.cuCtxWaitEvent, context.handle, start.handle)
        elif stream is None:
            start.sync()
        before = time.perf_counter()
        function(*args)
        host = time.perf_counter() - before
        if spans_streams:
            call(driver.cuCtxRecordEvent, context.handle, everything.handle)
            queue.wait(everything)
        elif stream is None:
            wait_for_all()
        queue.record(end)
        end.sync()
        return (end - start) / 1000, host

    with scratch:
        run_once()
        deadline = time.perf_counter() + _SECONDS
        samples = [run_once() for _ in range(runs or _LEAST_RUNS)]
        while runs is None and len(samples) < _MOST_RUNS and time.perf_counter() < deadline:
            samples.append(run_once())
    gpu, hosts = zip(*samples, strict=True)
    return Timing(statistics.median(gpu), min(gpu), max(gpu), statistics.median(hosts), len(gpu))
