"""Launches on a real device, with results checked."""

import ctypes

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import (
    CUDAError,
    Device,
    Kernel,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    ObjectCode,
    Stream,
    launch,
)
from cuda.core._base.driver_calls import call
from support.kernels import compiled, ready

pytestmark = pytest.mark.gpu

SOURCE = """
struct Half { unsigned short bits; };
__device__ float widen(Half h) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(h.bits));
    return value;
}
struct Pair { int a; double b; };
extern "C" {
__global__ void echo(double* out, bool a, signed char b, unsigned short c, int d, long long e,
                     float f, double g, Half h, Pair p, float2 z) {
    double values[] = {(double)a, (double)b, (double)c, (double)d, (double)e, f, g,
                       widen(h), (double)p.a, p.b, z.x, z.y};
    for (int i = 0; i < 12; i++) out[i] = values[i];
}
__global__ void scale(float* out, const float* in, float factor) {
    out[threadIdx.x] = in[threadIdx.x] * factor;
}
__global__ void fill_late(float* out, float value) {
    for (int i = 0; i < 3000; i++) __nanosleep(100000);
    out[threadIdx.x] = value;
}
__global__ void count_cooperating(int* out) {
    // The driver gives only a cooperative grid the address of its barrier.
    unsigned low, high;
    asm("mov.u32 %0, %%envreg2; mov.u32 %1, %%envreg1;" : "=r"(low), "=r"(high));
    if (!threadIdx.x && (low | high)) atomicAdd(out, 1);
}
__global__ void cluster_rank(int* out) {
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(out[blockIdx.x]));
#endif
}
}"""
ROW = LaunchConfig(grid=1, block=8)


class Pair(ctypes.Structure):
    _fields_ = (("a", ctypes.c_int), ("b", ctypes.c_double))


@pytest.fixture(scope="module")
def code():
    Device().set_current()
    return compiled(SOURCE)


@pytest.fixture
def stream():
    return ready()[0]


def pinned(count, dtype):
    buffer = LegacyPinnedMemoryResource().allocate(count * np.dtype(dtype).itemsize)
    array = np.from_dlpack(buffer).view(dtype)
    array[:] = 0
    return array


def test_every_kind_of_value_arrives(code, stream):
    out = pinned(12, "f8")
    values = True, -5, 65535, np.int64(-7), 2**40, 2, np.float32(0.5), np.float16(1.5)
    launch(stream, ROW, code.get_kernel("echo"), out, *values, Pair(3, 4.5), 6 + 7j)
    stream.sync()
    assert out.tolist() == [1, -5, 65535, -7, 2**40, 2, 0.5, 1.5, 3, 4.5, 6, 7]


@pytest.mark.parametrize("types_known", [True, False])
def test_a_python_float_reaches_a_float_parameter(code, stream, types_known):
    foreign = ObjectCode.from_cubin(code.code.partition(b"\n// cuda-python signatures")[0])
    kernel = (code if types_known else foreign).get_kernel("scale")
    assert (kernel.signature is not None) == types_known
    data = pinned(8, "f4")
    data[:] = range(8)
    launch(stream, ROW, kernel, data, data.ctypes.data, 2.0)
    stream.sync()
    assert data.tolist() == list(range(0, 16, 2))
    with pytest.raises(TypeError, match="takes 3 arguments"):
        launch(stream, ROW, kernel, data, data, 2.0, 1)


def test_a_function_handle_is_checked_like_a_kernel(code, stream):
    function = call(driver.cuKernelGetFunction, code.get_kernel("scale").handle)
    kernel, data = Kernel.from_handle(int(function)), pinned(8, "f4")
    data[:] = 1
    launch(stream, ROW, kernel, data, data, 2.0)
    stream.sync()
    assert data.tolist() == [2] * 8
    with pytest.raises(TypeError, match="takes 3 arguments"):
        launch(stream, ROW, kernel)


def test_pageable_host_memory(code, stream):
    data = np.ones(8, "f4")
    if Device().properties.pageable_memory_access:
        launch(stream, ROW, code.get_kernel("scale"), data, data, 3)
        stream.sync()
        assert data.tolist() == [3] * 8
    else:
        with pytest.raises(ValueError, match=r"'scale': argument 1 of 3 .* cannot reach"):
            launch(stream, ROW, code.get_kernel("scale"), data, data, 3)


def test_cooperative_launch(code, stream):
    out, kernel = pinned(1, "i4"), code.get_kernel("count_cooperating")
    launch(stream, LaunchConfig(grid=3, block=32), kernel, out)
    launch(stream, LaunchConfig(grid=8, block=32, is_cooperative=True), kernel, out)
    stream.sync()
    assert out.tolist() == [8]
    with pytest.raises(ValueError, match="exceeds the limit"):
        launch(stream, LaunchConfig(grid=10**6, block=32, is_cooperative=True), kernel, out)


def test_the_grid_counts_clusters(code, stream):
    if not Device().properties.cluster_launch:
        pytest.skip("needs compute capability 9.0")
    out = pinned(8, "i4")
    config = LaunchConfig(2, 4, 1, cluster_scheduling_policy_preference="SPREAD", priority=-1)
    launch(stream, config, code.get_kernel("cluster_rank"), out)
    stream.sync()
    assert out.tolist() == [0, 1, 2, 3] * 2


def test_too_much_shared_memory_is_explained(code, stream):
    config = LaunchConfig(grid=1, block=1, shmem_size=1 << 20)
    most = Device().properties.max_shared_memory_per_block_optin
    with pytest.raises(CUDAError, match=f"can have at most {most} bytes"):
        launch(stream, config, code.get_kernel("scale"), 0, 0, 1)


def from_torch():
    torch = pytest.importorskip("torch")
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        array = torch.zeros(8, device="cuda")
    return array, array.data_ptr(), side.cuda_stream, torch.cuda.stream(side)


def from_cupy():
    cupy = pytest.importorskip("cupy")
    with (side := cupy.cuda.Stream(non_blocking=True)):
        array = cupy.zeros(8, "f4")
    return array, array.data.ptr, side.ptr, side


def from_numba():
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs it; NumPy 2.5 removed it
    cuda = pytest.importorskip("numba.cuda")
    side = cuda.stream()
    array = cuda.to_device(np.zeros(8, "f4"), stream=side)
    return array, array.__cuda_array_interface__["data"][0], int(side), side.auto_synchronize()


@pytest.mark.parametrize("make", [from_torch, from_cupy, from_numba])
def test_the_launch_waits_for_the_arrays_stream(code, stream, make):
    """The array is filled late on its own stream, so a launch that does not wait reads zeros."""
    array, address, handle, on_its_stream = make()
    scale, fill_late = code.get_kernel("scale"), code.get_kernel("fill_late")
    unordered, ordered = pinned(8, "f4"), pinned(8, "f4")
    launch(stream, ROW, scale, ordered, address, 1)  # loading a kernel would synchronise
    Device().sync()
    with on_its_stream:
        launch(Stream.from_handle(handle), ROW, fill_late, address, 21)
        launch(stream, ROW, scale, unordered, address, 2)
        launch(stream, ROW, scale, ordered, array, 2)
        stream.sync()
    assert (unordered.tolist(), ordered.tolist()) == ([0] * 8, [42] * 8)


@pytest.mark.parametrize("makers", [(from_torch, from_cupy), (from_cupy, from_torch)])
def test_each_library_in_a_launch_is_asked_for_its_own_stream(code, stream, makers):
    (target, target_address, _, on_one), (source, address, handle, on_other) = (m() for m in makers)
    scale, fill_late, result = (
        code.get_kernel("scale"),
        code.get_kernel("fill_late"),
        pinned(8, "f4"),
    )
    launch(stream, ROW, scale, result, address, 1)
    Device().sync()
    with on_one, on_other:
        launch(Stream.from_handle(handle), ROW, fill_late, address, 21)
        launch(stream, ROW, scale, target, source, 2)
    launch(stream, ROW, scale, result, target_address, 1)
    stream.sync()
    assert result.tolist() == [42] * 8


def test_a_jax_array_is_read_once_it_is_ready(code, stream, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    out = pinned(8, "f4")
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 5000, lambda i, x: x + 1, x))
    launch(stream, ROW, code.get_kernel("scale"), out, slow(jax.numpy.arange(8.0)), 2)
    stream.sync()
    assert out.tolist() == [2 * (5000 + i) for i in range(8)]


def test_a_tensor_can_be_written_through_a_temporary_view(code, stream):
    torch = pytest.importorskip("torch")
    tensor = torch.zeros(2, 4, device="cuda")
    launch(stream, ROW, code.get_kernel("fill_late"), tensor.view(8), 5)
    assert tensor.sum().item() == 40
    with pytest.raises(ValueError, match="gaps"):
        launch(stream, ROW, code.get_kernel("fill_late"), tensor[:, ::2], 5)


def test_a_captured_launch_keeps_its_arrays_for_the_graph(code, stream):
    cupy = pytest.importorskip("cupy")
    out, source = pinned(8, "f4"), cupy.arange(8, dtype="f4")
    kernel = code.get_kernel("scale")
    Device().sync()
    mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
    call(driver.cuStreamBeginCapture, stream.handle, mode)
    launch(stream, ROW, kernel, out, source, 3)
    graph = call(driver.cuStreamEndCapture, stream.handle)
    executable = call(driver.cuGraphInstantiate, graph, 0)
    call(driver.cuGraphDestroy, graph)
    del source
    reuser = cupy.full(8, -1, "f4")
    Device().sync()
    call(driver.cuGraphLaunch, executable, stream.handle)
    stream.sync()
    call(driver.cuGraphExecDestroy, executable)
    assert out.tolist() == list(range(0, 24, 3)) and reuser[0] == -1
