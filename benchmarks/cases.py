"""What is timed. The statements run in the namespaces of fixtures.py."""

from dataclasses import dataclass

SWEEPS = 10_000
THREAD_LAUNCHES = 400


@dataclass(frozen=True)
class Case:
    title: str
    statement: str
    fixture: str = "device"
    c: str | None = None  # the same work in baseline.c; none means that C would do nothing
    nvidia: str | None = None  # only where NVIDIA's package cannot run `statement`
    cupy: str | None = None
    calls: int = 100  # in a batch; few enough that launches never fill the driver's queue
    turns: int = 31
    operations: int = 1  # in one call
    per_call: bool = True  # whether it counts towards the geometric mean


def _quick(title: str, statement: str, fixture: str = "device", **others: str) -> Case:
    return Case(title, statement, fixture, others.get("c"), None, others.get("cupy"), calls=500)


def _values(count: int) -> str:
    return "*many," if count == 256 else "x, y, alpha, n, " * (count // 4)


def _threads(count: int) -> Case:
    return Case(
        f"launch from {count} thread{'s' if count > 1 else ''}, per launch",
        f"launch_from_threads({count})",
        c=f"threads{count}",
        calls=1,
        turns=5,
        operations=count * THREAD_LAUNCHES,
        per_call=False,
    )


COUNTS = (0, 4, 16, 256)
CASES = [
    _quick("cuCtxGetDevice", "driver.cuCtxGetDevice()", c="get_device"),
    _quick("cuCtxGetCurrent", "driver.cuCtxGetCurrent()", c="get_context", cupy="ctxGetCurrent()"),
    _quick(
        "cudaGetDevice",
        "runtime.cudaGetDevice()",
        c="runtime_get_device",
        cupy="runtime.getDevice()",
    ),
    _quick(
        "cuDeviceGetAttribute",
        "driver.cuDeviceGetAttribute(WARP_SIZE, 0)",
        c="device_attribute",
        cupy="runtime.deviceGetAttribute(10, 0)",
    ),
    _quick(
        "cuPointerGetAttribute",
        "driver.cuPointerGetAttribute(MEMORY_TYPE, x_pointer)",
        c="pointer_attribute",
    ),
    Case(
        "cuEventRecord",
        "driver.cuEventRecord(event_handle, stream_handle)",
        c="record",
        cupy="event.record(stream)",
    ),
    Case("cuStreamQuery", "driver.cuStreamQuery(stream_handle)", c="query", cupy="stream.done"),
    Case(
        "cuMemAllocAsync and cuMemFreeAsync",
        "driver.cuMemFreeAsync(driver.cuMemAllocAsync(256, stream_handle)[1], stream_handle)",
        c="allocate",
        cupy="runtime.freeAsync(runtime.mallocAsync(256, handle), handle)",
    ),
    Case(
        "cuMemcpyDtoDAsync, 64 bytes",
        "driver.cuMemcpyDtoDAsync(x_pointer, y_pointer, 64, stream_handle)",
        c="copy",
        cupy="x.data.copy_from_device_async(y.data, 64, stream)",
    ),
    _quick("new CUDA_MEMCPY3D, set a field", "driver.CUDA_MEMCPY3D().Height = 1", "host"),
    _quick("set a nested field", "properties.location.id = 1", "host"),
    _quick("enum member by name", "driver.CUresult.CUDA_ERROR_NOT_READY", "host"),
    _quick("enum member by value", "driver.CUresult(600)", "host"),
    *[
        Case(
            f"cuLaunchKernel, {count} arguments",
            f"driver.cuLaunchKernel(function{count}, 1, 1, 1, 32, 1, 1, 0, stream_handle, "
            f"parameters{count}, 0)",
            c=f"launch{count}",
        )
        for count in COUNTS
    ],
    *[
        Case(
            f"launch, {count} arguments",
            f"launch(stream, config, take{count}, {_values(count)})",
            c=f"launch{count}",
            cupy=f"take{count}((1,), (32,), ({_values(count)}))",
        )
        for count in COUNTS
    ],
    Case(
        "launch, PyTorch tensors",
        "launch(stream, config, take4, a, b, alpha, n)",
        "torch_arrays",
        c="launch4",
        nvidia="launch(stream, config, take4, a.data_ptr(), b.data_ptr(), alpha, n)",
    ),
    Case(
        "launch, PyTorch tensors, one of them new",
        "launch(stream, config, take4, a.detach(), b, alpha, n)",
        "torch_arrays",
        c="launch4",
        nvidia="launch(stream, config, take4, a.detach().data_ptr(), b.data_ptr(), alpha, n)",
        per_call=False,
    ),
    Case(
        "launch, PyTorch tensors of another stream",
        "launch(other_stream, config, take4, a, b, alpha, n)",
        "torch_arrays",
        c="launch4",
        nvidia="launch(other_stream, config, take4, a.data_ptr(), b.data_ptr(), alpha, n)",
        per_call=False,
    ),
    Case(
        "launch, CuPy arrays",
        "launch(stream, config, take4, a, b, alpha, n)",
        "cupy_arrays",
        c="launch4",
        nvidia="launch(stream, config, take4, a.data.ptr, b.data.ptr, alpha, n)",
        cupy="take4((1,), (32,), (x, y, alpha, n))",
    ),
    Case(
        "launch, one buffer on two streams in turn",
        "for each in stream, other_stream: launch(each, config, take4, shared, shared, alpha, n)",
        nvidia="for each in stream, other_stream: launch(each, config, take4, address, address, alpha, n)",
        calls=50,
        operations=2,
        per_call=False,
    ),
    _quick("Device()", "Device()", c="get_device", cupy="Device()"),
    _quick("LaunchConfig(...)", "LaunchConfig(grid=(4, 2), block=256)", "host"),
    Case(
        "allocate and close",
        "device.allocate(256, stream=stream).close()",
        c="allocate",
    ),
    Case("stream.record()", "stream.record()", c="record", cupy="stream.record()"),
    Case("StridedMemoryView of a tensor", "StridedMemoryView.from_dlpack(a, -1)", "torch_arrays"),
    Case("graph launch", "graph.launch(stream)", "graph", c="graph", cupy="graph.launch(stream)"),
    Case(
        "compile, cache hit",
        "Program(SOURCE, 'c++', options).compile('cubin', cache=cache)",
        "cached_program",
        calls=10,
        per_call=False,
    ),
    Case(
        "Jacobi solver, per launch",
        "solve()",
        c="solve",
        cupy="solve()",
        calls=1,
        turns=3,
        operations=SWEEPS,
        per_call=False,
    ),
    *[_threads(count) for count in (1, 4, 8)],
]

# Fixtures that work without a GPU.
HOST_FIXTURES = ("host", "cached_program")

# Timed once in each of several new processes: (without a GPU, what a GPU adds).
STARTS = {
    "import driver, first use": (
        "from cuda.bindings import driver\n"
        "driver.CUDA_MEMCPY3D().Height = driver.CUresult.CUDA_SUCCESS.value\n",
        "assert driver.cuInit(0)[0] == 0\n"
        "attribute = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_WARP_SIZE\n"
        "assert driver.cuDeviceGetAttribute(attribute, driver.cuDeviceGet(0)[1])[1] == 32\n",
    ),
    "import cuda.core, first use": (
        "from cuda.core import Buffer, Device, Event, Kernel, LaunchConfig, ObjectCode\n"
        "from cuda.core import Program, ProgramOptions, Stream, launch\n"
        "config = LaunchConfig(grid=1, block=32)\n"
        "ProgramOptions(arch='sm_90', std='c++17')\n",
        "device = Device()\n"
        "device.set_current()\n"
        "stream = device.create_stream()\n"
        "buffer = device.allocate(256, stream=stream)\n"
        "kernel = ObjectCode.from_cubin(cubin).get_kernel('take0')\n"
        "launch(stream, config, kernel)\n"
        "stream.record().sync()\n",
    ),
}
