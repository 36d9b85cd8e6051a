"""The objects that the cases use. Each function returns a namespace, made once in a process."""

import ctypes
import os
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy

from benchmarks.cases import COUNTS, SWEEPS, THREAD_LAUNCHES

Namespace = dict[str, Any]
SOURCE = Path(__file__).with_name("kernels.cu").read_text()
POINTS = 32
ALL_CPUS = os.sched_getaffinity(0)
ALPHA, N = numpy.float32(2), numpy.int32(POINTS)


def _check_solution(first: float) -> None:
    if abs(first - POINTS) > 0.01:
        raise AssertionError(f"the solver's first point is {first}, not {POINTS}")


@cache
def host() -> Namespace:
    from cuda.bindings import driver
    from cuda.core import LaunchConfig

    return {"driver": driver, "LaunchConfig": LaunchConfig, "properties": driver.CUmemPoolProps()}


@cache
def cached_program() -> Namespace:
    from cuda.core import Program, ProgramOptions
    from cuda.core.utils import FileStreamProgramCache

    folder = tempfile.TemporaryDirectory()
    return {
        "Program": Program,
        "SOURCE": SOURCE,
        "options": ProgramOptions(arch="sm_90"),
        "cache": FileStreamProgramCache(folder.name),
        "folder": folder,
    }


@cache
def code() -> Any:
    from cuda.core import Device, Program, ProgramOptions

    return Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{Device().arch}")).compile("cubin")


@cache
def device() -> Namespace:
    from cuda.bindings import driver, runtime
    from cuda.core import Device, LaunchConfig, launch

    gpu = Device()
    gpu.set_current()
    stream = gpu.create_stream()
    thread_streams = [gpu.create_stream() for _ in range(8)]
    event = gpu.create_event()
    config = LaunchConfig(grid=1, block=POINTS)
    x, y = (gpu.allocate(4 * POINTS, stream=stream) for _ in range(2))
    sweep, take4 = code().get_kernel("sweep"), code().get_kernel("take4")

    def solve() -> None:
        following, u, first = x, y, numpy.zeros(1, "f4")
        u.fill(0, stream=stream)
        for _ in range(SWEEPS):
            launch(stream, config, sweep, following, u, ALPHA, N)
            following, u = u, following
        driver.cuMemcpyDtoHAsync(first.ctypes.data, int(u.handle), 4, stream.handle)
        stream.sync()
        _check_solution(first[0])

    thread_buffers = [
        [gpu.allocate(4 * POINTS, stream=s) for _ in range(2)] for s in thread_streams
    ]

    def launch_many(own_stream: Any, own_x: Any, own_y: Any) -> None:
        os.sched_setaffinity(0, ALL_CPUS)
        Device().set_current()
        for _ in range(THREAD_LAUNCHES):
            launch(own_stream, config, take4, own_x, own_y, ALPHA, N)

    def launch_from_threads(count: int) -> None:
        threads = [
            threading.Thread(target=launch_many, args=[thread_streams[i], *thread_buffers[i]])
            for i in range(count)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    names: Namespace = {
        "driver": driver,
        "runtime": runtime,
        "Device": Device,
        "launch": launch,
        "device": gpu,
        "stream": stream,
        "stream_handle": stream.handle,
        "other_stream": thread_streams[0],
        "event": event,
        "event_handle": event.handle,
        "config": config,
        "x": x,
        "y": y,
        "shared": gpu.allocate(4 * POINTS, stream=stream),
        "address": int(x.handle),
        "x_pointer": driver.CUdeviceptr(int(x.handle)),
        "y_pointer": driver.CUdeviceptr(int(y.handle)),
        "alpha": ALPHA,
        "n": N,
        "many": (x, y, ALPHA, N) * 64,
        "WARP_SIZE": driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_WARP_SIZE,
        "MEMORY_TYPE": driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        "solve": solve,
        "launch_from_threads": launch_from_threads,
        "synchronize": gpu.sync,
    }
    values = (int(x.handle), int(y.handle), 2.0, POINTS)
    types = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_float, ctypes.c_int)
    for count in COUNTS:
        kernel = names[f"take{count}"] = code().get_kernel(f"take{count}")
        names[f"function{count}"] = driver.CUfunction(int(kernel.handle))
        names[f"parameters{count}"] = (values * (count // 4), types * (count // 4)) if count else 0
    return names


@cache
def graph() -> Namespace:
    names = device()
    builder = names["device"].create_graph_builder().begin_building()
    names["launch"](builder, names["config"], names["take0"])
    return {**names, "graph": builder.end_building().complete()}


@cache
def torch_arrays() -> Namespace:
    """The launch stream is PyTorch's current one, so that both sides are correctly ordered."""
    import torch  # type: ignore[import-not-found, unused-ignore]

    from cuda.core.utils import StridedMemoryView

    names = device()
    torch.cuda.set_stream(torch.cuda.ExternalStream(int(names["stream_handle"])))
    a, b = (torch.empty(POINTS, device="cuda") for _ in range(2))
    return {**names, "a": a, "b": b, "StridedMemoryView": StridedMemoryView}


@cache
def cupy_arrays() -> Namespace:
    import cupy  # type: ignore[import-not-found, unused-ignore]

    names = device()
    current = cupy.cuda.Stream.from_external(names["stream"])
    current.use()
    return {**names, "a": cupy.empty(POINTS, "f4"), "b": cupy.empty(POINTS, "f4"), "_": current}


@cache
def cupy_alone(cubin: str) -> Namespace:
    import cupy

    stream = cupy.cuda.Stream(non_blocking=True)
    stream.use()
    module = cupy.RawModule(path=cubin)
    x, y = cupy.empty(POINTS, "f4"), cupy.empty(POINTS, "f4")
    kernels = {f"take{count}": module.get_function(f"take{count}") for count in COUNTS}
    sweep = module.get_function("sweep")
    stream.begin_capture()
    kernels["take0"]((1,), (POINTS,), ())
    captured = stream.end_capture()

    def solve() -> None:
        following, u = x, y
        u.data.memset_async(0, u.nbytes, stream)
        for _ in range(SWEEPS):
            sweep((1,), (POINTS,), (following, u, ALPHA, N))
            following, u = u, following
        _check_solution(u.get()[0])

    return {
        **kernels,
        "runtime": cupy.cuda.runtime,
        "ctxGetCurrent": cupy.cuda.driver.ctxGetCurrent,
        "Device": cupy.cuda.Device,
        "stream": stream,
        "handle": stream.ptr,
        "event": cupy.cuda.Event(disable_timing=True),
        "graph": captured,
        "x": x,
        "y": y,
        "alpha": ALPHA,
        "n": N,
        "many": (x, y, ALPHA, N) * 64,
        "solve": solve,
        "synchronize": cupy.cuda.runtime.deviceSynchronize,
    }
