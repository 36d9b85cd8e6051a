"""Rules of the driver API that the emulator and a GPU both have to show."""

import ctypes

import numpy as np
import pytest

from cuda.bindings import driver as raw
from cuda.bindings.checked import driver
from support.kernels import compiled

pytestmark = pytest.mark.gpu
Mode, Memory = driver.CUstreamCaptureMode, driver.CUmemorytype
SOURCE = """
extern "C" {
__device__ int table[3] = {1, 2, 3};
__global__ void __launch_bounds__(64) add(int* x, int amount) { x[threadIdx.x] += amount + table[1]; }
}"""


class Things:
    def __init__(self, code):
        self.module = driver.cuModuleLoadData(code)
        self.add = driver.cuModuleGetFunction(self.module, b"add")
        self.stream, self.other = driver.cuStreamCreate(1), driver.cuStreamCreate(1)
        self.blocking, self.event = driver.cuStreamCreate(0), driver.cuEventCreate(0)
        self.memory, self.host = driver.cuMemAlloc(256), np.zeros(128, np.int32)
        driver.cuMemsetD32(self.memory, 0, 64)
        driver.cuCtxSynchronize()

    def launch(self, stream=0, grid=1, block=1, shared=0, amount=1):
        arguments = (self.memory, amount), (None, ctypes.c_int)
        return raw.cuLaunchKernel(self.add, grid, 1, 1, block, 1, 1, shared, stream, arguments, 0)

    def read(self):
        driver.cuMemcpyDtoH(self.host, self.memory, 256)
        return self.host[:64]

    def close(self):
        driver.cuCtxSynchronize()
        for stream in self.stream, self.other, self.blocking:
            driver.cuStreamDestroy(stream)
        driver.cuEventDestroy(self.event)
        driver.cuMemFree(self.memory)
        driver.cuModuleUnload(self.module)


@pytest.fixture(scope="module")
def code():
    return compiled(SOURCE).code


@pytest.fixture
def things(code):
    driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0))
    made = Things(code)
    yield made
    made.close()


def name_of(result):
    return result[0].name.removeprefix("CUDA_ERROR_").removeprefix("CUDA_")


CALLS = {
    "an empty allocation": ("INVALID_VALUE", lambda t: raw.cuMemAlloc(0)),
    "a free of null": ("SUCCESS", lambda t: raw.cuMemFree(0)),
    "a free inside a block": ("INVALID_VALUE", lambda t: raw.cuMemFree(int(t.memory) + 8)),
    "a copy past the end": ("INVALID_VALUE", lambda t: raw.cuMemcpyHtoD(t.memory, t.host, 260)),
    "an empty copy": ("SUCCESS", lambda t: raw.cuMemcpyHtoD(t.memory, t.host, 0)),
    "a fill past the end": ("INVALID_VALUE", lambda t: raw.cuMemsetD32(t.memory, 0, 65)),
    "a misaligned fill": ("INVALID_VALUE", lambda t: raw.cuMemsetD32(int(t.memory) + 2, 0, 1)),
    "an empty grid": ("INVALID_VALUE", lambda t: t.launch(grid=0)),
    "a block past the bounds": ("INVALID_VALUE", lambda t: t.launch(block=65)),
    "shared memory past the default": ("INVALID_VALUE", lambda t: t.launch(shared=49153)),
    "an unknown kernel": ("NOT_FOUND", lambda t: raw.cuModuleGetFunction(t.module, b"no")),
    "an unknown variable": ("NOT_FOUND", lambda t: raw.cuModuleGetGlobal(t.module, b"no")),
    "a query of a new event": ("SUCCESS", lambda t: raw.cuEventQuery(t.event)),
    "a time of a new event": ("INVALID_HANDLE", lambda t: raw.cuEventElapsedTime(t.event, t.event)),
    "an end without a capture": ("ILLEGAL_STATE", lambda t: raw.cuStreamEndCapture(t.stream)),
    "a capture of the legacy stream": (
        "STREAM_CAPTURE_UNSUPPORTED",
        lambda t: raw.cuStreamBeginCapture(1, Mode.CU_STREAM_CAPTURE_MODE_RELAXED),
    ),
    "unregistering plain memory": (
        "HOST_MEMORY_NOT_REGISTERED",
        lambda t: raw.cuMemHostUnregister(t.host.ctypes.data),
    ),
}


@pytest.mark.parametrize("case", CALLS)
def test_the_status_of(things, case):
    expected, call = CALLS[case]
    assert name_of(call(things)) == expected


def wait_for_outside_work(t):
    driver.cuEventRecord(t.event, t.other)
    return raw.cuStreamWaitEvent(t.blocking, t.event, 0)


def leave_a_branch(t):
    driver.cuEventRecord(t.event, t.blocking)
    driver.cuStreamWaitEvent(t.other, t.event, 0)
    return t.launch(t.other)


def query_a_captured_event(t):
    driver.cuEventRecord(t.event, t.blocking)
    return raw.cuEventQuery(t.event)


UNSUPPORTED, INVALIDATED = "STREAM_CAPTURE_UNSUPPORTED", "STREAM_CAPTURE_INVALIDATED"
# The capture's mode, a call during it, the status of that call, and the status of the end.
DURING_A_CAPTURE = {
    "allocating": ("GLOBAL", lambda t: raw.cuMemAlloc(8), UNSUPPORTED, INVALIDATED),
    "waiting for it": ("RELAXED", lambda t: raw.cuStreamSynchronize(t.blocking), UNSUPPORTED, INVALIDATED),
    "waiting for another": ("GLOBAL", lambda t: raw.cuStreamSynchronize(t.other), UNSUPPORTED, INVALIDATED),
    "a relaxed wait": ("RELAXED", lambda t: raw.cuStreamSynchronize(t.other), "SUCCESS", "SUCCESS"),
    "waiting for all": ("RELAXED", lambda t: raw.cuCtxSynchronize(), UNSUPPORTED, INVALIDATED),
    "the legacy stream": ("RELAXED", lambda t: t.launch(1), "STREAM_CAPTURE_IMPLICIT", INVALIDATED),
    "outside work": ("RELAXED", wait_for_outside_work, "STREAM_CAPTURE_ISOLATION", INVALIDATED),
    "a loose end": ("RELAXED", leave_a_branch, "SUCCESS", "STREAM_CAPTURE_UNJOINED"),
    "a captured event": ("RELAXED", query_a_captured_event, "CAPTURED_EVENT", INVALIDATED),
}  # fmt: skip


@pytest.mark.parametrize("case", DURING_A_CAPTURE)
def test_during_a_capture(things, case):
    mode, call, *expected = DURING_A_CAPTURE[case]
    driver.cuStreamBeginCapture(things.blocking, Mode[f"CU_STREAM_CAPTURE_MODE_{mode}"])
    try:
        during = name_of(call(things))
    finally:
        end = raw.cuStreamEndCapture(things.blocking)
    if not end[0]:
        driver.cuGraphDestroy(end[1])
    assert [during, name_of(end)] == expected


def test_the_legacy_stream_and_blocking_streams_wait_for_each_other(things):
    driver.cuMemsetD32Async(things.memory, 10, 64, things.blocking)
    things.launch(1)
    things.launch(things.blocking, amount=100)
    assert things.read()[:2].tolist() == [115, 10]


def test_a_pageable_source_is_read_by_the_time_the_call_returns(things):
    source = np.arange(64, dtype=np.int32)
    driver.cuMemcpyHtoDAsync(things.memory, source, 256, things.blocking)
    source[:] = 0
    assert things.read().tolist() == list(range(64))


def test_a_variable_is_initialised_and_written(things):
    address, size = driver.cuModuleGetGlobal(things.module, b"table")
    driver.cuMemcpyDtoH(things.host, address, size)
    assert (size, things.host[:3].tolist()) == (12, [1, 2, 3])
    driver.cuMemsetD32(address, 40, 3)
    things.launch()
    assert things.read()[0] == 41


def test_a_box_is_copied_between_pitches(things):
    source, copy = np.arange(120, dtype=np.uint8).reshape(4, 5, 6), driver.CUDA_MEMCPY3D()
    copy.srcMemoryType, copy.srcHost = Memory.CU_MEMORYTYPE_HOST, source.ctypes.data
    copy.srcXInBytes, copy.srcY, copy.srcZ, copy.srcPitch, copy.srcHeight = 1, 2, 1, 6, 5
    copy.dstMemoryType, copy.dstDevice = Memory.CU_MEMORYTYPE_DEVICE, things.memory
    copy.dstXInBytes, copy.dstY, copy.dstZ, copy.dstPitch, copy.dstHeight = 4, 1, 2, 16, 4
    copy.WidthInBytes, copy.Height, copy.Depth = 3, 2, 2
    driver.cuMemcpy3D(copy)
    driver.cuMemsetD2D16(things.memory, 16, 0x0807, 2, 3)
    expected = np.zeros((4, 4, 16), np.uint8)
    expected[2:, 1:3, 4:7], expected[0, :3, :4] = source[1:3, 2:4, 1:4], [7, 8, 7, 8]
    assert things.read().tobytes() == expected.tobytes()


def test_registered_memory_reaches_a_kernel(things):
    page = np.zeros(4096, np.int32)
    driver.cuMemHostRegister(page.ctypes.data, page.nbytes, 2)
    assert (
        name_of(raw.cuMemHostRegister(page.ctypes.data, 4, 2)) == "HOST_MEMORY_ALREADY_REGISTERED"
    )
    arguments = (driver.cuMemHostGetDevicePointer(page.ctypes.data, 0), 5), (None, ctypes.c_int)
    driver.cuLaunchKernel(things.add, 1, 1, 1, 2, 1, 1, 0, 0, arguments, 0)
    driver.cuStreamSynchronize(0)
    driver.cuMemHostUnregister(page.ctypes.data)
    assert page[:3].tolist() == [7, 7, 0]


def test_a_graph_cannot_allocate_what_it_has_left_allocated(things):
    driver.cuStreamBeginCapture(things.stream, Mode.CU_STREAM_CAPTURE_MODE_RELAXED)
    address = driver.cuMemAllocAsync(64, things.stream)
    graph = driver.cuStreamEndCapture(things.stream)
    executable = driver.cuGraphInstantiate(graph, 0)
    statuses = [name_of(raw.cuGraphClone(graph)), name_of(raw.cuGraphInstantiate(graph, 0))]
    for frees in False, True, True:
        statuses.append(name_of(raw.cuGraphLaunch(executable, things.stream)))
        if frees:
            driver.cuMemFreeAsync(address, things.stream)
    driver.cuGraphExecDestroy(executable)
    driver.cuGraphDestroy(graph)
    assert statuses == ["NOT_SUPPORTED", "NOT_SUPPORTED", "SUCCESS", "INVALID_VALUE", "SUCCESS"]


def test_a_cubin_that_was_made_for_the_emulator_still_runs(things, monkeypatch):
    monkeypatch.setenv("CUDA_PYTHON_DEVICE", "cpu")
    code = compiled(SOURCE).code
    assert b"\t.loc\t" in code
    other = Things(code)
    other.launch()
    assert other.read()[0] == 3
    other.close()
