"""The driver and runtime bindings on a real device."""

import ctypes
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from cuda.bindings import driver as raw
from cuda.bindings.checked import CudaError, driver, runtime
from support.nvrtc_programs import compile_to

pytestmark = pytest.mark.gpu
VALUES = np.arange(32, dtype=np.float32)


@pytest.fixture
def device():
    driver.cuInit(0)
    device = driver.cuDeviceGet(0)
    driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(device))
    return device


@pytest.fixture
def architecture(device):
    names = [f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}" for part in ("MAJOR", "MINOR")]
    major, minor = (
        driver.cuDeviceGetAttribute(driver.CUdevice_attribute[n], device) for n in names
    )
    return f"sm_{major}{minor}"


@pytest.fixture
def scale(architecture):
    module = driver.cuModuleLoadData(compile_to("CUBIN", architecture=architecture))
    yield driver.cuModuleGetFunction(module, b"scale")
    driver.cuModuleUnload(module)


@pytest.fixture
def memory(device):
    pointer = driver.cuMemAlloc(VALUES.nbytes)
    driver.cuMemcpyHtoD(pointer, VALUES, VALUES.nbytes)
    yield pointer
    driver.cuMemFree(pointer)


def fetch(pointer):
    driver.cuCtxSynchronize()
    result = np.empty_like(VALUES)
    driver.cuMemcpyDtoH(result, pointer, result.nbytes)
    return result.tolist()


def test_every_way_to_launch(scale, memory):
    parameters = ((memory, 2), (None, ctypes.c_float))
    driver.cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, None, parameters, 0)
    pointer, factor = np.array([int(memory)], np.uint64), np.array([3], np.float32)
    addresses = np.array([pointer.ctypes.data, factor.ctypes.data], np.uint64)
    driver.cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, 0, addresses.ctypes.data, 0)
    config, priority = driver.CUlaunchConfig(), driver.CUlaunchAttribute()
    config.gridDimX = config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1
    priority.id = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PRIORITY
    config.blockDimX, config.attrs, config.numAttrs = 32, [priority], 1
    driver.cuLaunchKernelEx(config, scale, parameters, 0)
    assert fetch(memory) == (VALUES * 12).tolist()


@pytest.mark.real_gpu("the runtime API")
def test_a_graph_with_a_kernel_node(scale, memory):
    node = driver.CUDA_KERNEL_NODE_PARAMS()
    node.func, node.blockDimX = scale, 32
    node.gridDimX = node.gridDimY = node.gridDimZ = node.blockDimY = node.blockDimZ = 1
    node.kernelParams = ((memory, 2), (None, ctypes.c_float))
    graph = driver.cuGraphCreate(0)
    first = driver.cuGraphAddKernelNode(graph, None, 0, node)
    second = driver.cuGraphAddKernelNode(graph, [first], 1, node)
    assert runtime.cudaGraphGetNodes(graph) == ([], 2)
    assert driver.cuGraphGetEdges(graph, 1)[:2] == ([first], [second])
    assert driver.cuGraphKernelNodeGetParams(first).blockDimX == 32
    runtime.cudaGraphLaunch(driver.cuGraphInstantiate(graph, 0), 0)
    assert fetch(memory) == (VALUES * 4).tolist()


@pytest.mark.real_gpu("the runtime API")
def test_capture_information(scale, memory):
    stream = runtime.cudaStreamCreate()
    driver.cuStreamBeginCapture(stream, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED)
    runtime.cudaMemsetAsync(memory, 0, VALUES.nbytes, stream)
    status, _, graph, dependencies, *_ = driver.cuStreamGetCaptureInfo(stream)
    assert runtime.cudaStreamEndCapture(stream) == graph
    assert (status, dependencies) == (1, driver.cuGraphGetNodes(graph, 1)[0])


@pytest.mark.real_gpu("the runtime API")
def test_the_runtime_shares_memory_and_streams_with_the_driver(scale):
    pointer, stream, result = (
        runtime.cudaMalloc(128),
        runtime.cudaStreamCreate(),
        np.empty_like(VALUES),
    )
    kind = runtime.cudaMemcpyKind.cudaMemcpyDefault
    runtime.cudaMemcpyAsync(pointer, VALUES, 128, kind, stream)
    parameters = ((pointer, 5), (ctypes.c_void_p, ctypes.c_float))
    driver.cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, stream, parameters, 0)
    runtime.cudaMemcpy2DAsync(result, 32, pointer, 32, 32, 4, kind, stream)
    runtime.cudaStreamSynchronize(stream)
    runtime.cudaFree(pointer)
    assert result.tolist() == (VALUES * 5).tolist()


@pytest.mark.real_gpu("the runtime API")
def test_attributes(device, memory):
    attribute = driver.CUpointer_attribute
    names = ["CONTEXT", "DEVICE_POINTER", "IS_MANAGED", "RANGE_SIZE", "DEVICE_ORDINAL"]
    keys = [attribute[f"CU_POINTER_ATTRIBUTE_{name}"] for name in names]
    expected = [driver.cuCtxGetCurrent(), memory, False, 128, 0]
    assert driver.cuPointerGetAttributes(5, keys, memory) == expected
    assert [driver.cuPointerGetAttribute(key, memory) for key in keys] == expected
    pool = driver.cuDeviceGetDefaultMemPool(device)
    threshold = runtime.cudaMemPoolAttr.cudaMemPoolAttrReleaseThreshold
    before = runtime.cudaMemPoolGetAttribute(pool, threshold)
    driver.cuMemPoolSetAttribute(pool, threshold, 1 << 33)
    assert int(runtime.cudaMemPoolGetAttribute(pool, threshold)) == 1 << 33
    runtime.cudaMemPoolSetAttribute(pool, threshold, before)
    name = driver.cuDeviceGetName(128, device).partition(b"\0")[0]
    assert runtime.cudaGetDeviceProperties(0).name == name


@pytest.mark.real_gpu("core dumps")
def test_text_and_flag_settings_round_trip(device, tmp_path):
    settings, path = driver.CUcoredumpSettings, os.fsencode(tmp_path / "dump")
    driver.cuCoredumpSetAttribute(settings.CU_COREDUMP_FILE, path)
    assert driver.cuCoredumpGetAttribute(settings.CU_COREDUMP_FILE) == path
    assert driver.cuCoredumpGetAttribute(settings.CU_COREDUMP_ENABLE_ON_EXCEPTION) is False


@pytest.mark.real_gpu("the driver's linker")
def test_the_drivers_linker_writes_to_its_log(device):
    log, option = bytearray(512), driver.CUjit_option
    keys = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
    linker = driver.cuLinkCreate(2, keys, [log, len(log)])
    with pytest.raises(CudaError):
        driver.cuLinkAddData(
            linker, driver.CUjitInputType.CU_JIT_INPUT_PTX, b"nonsense", 8, b"a", 0, [], []
        )
    driver.cuLinkDestroy(linker)
    assert b"error" in log


def test_a_python_callback_runs_while_we_wait(device):
    seen = []
    driver.cuLaunchHostFunc(0, ctypes.CFUNCTYPE(None, ctypes.c_void_p)(seen.append), 7)
    driver.cuStreamSynchronize(0)
    assert seen == [7]


def test_a_tensor_map(device, memory, architecture):
    if int(architecture[3:]) < 90:
        pytest.skip("tensor maps need compute capability 9.0")
    arguments = (7, 2, memory, [8, 4], [driver.cuuint64_t(32)], [8, 4], [1, 1], 0, 0, 0, 0)
    assert any(bytes(driver.cuTensorMapEncodeTiled(*arguments)))


def test_an_error_is_a_status(device):
    assert raw.cuMemAlloc(1 << 60) == (raw.CUresult.CUDA_ERROR_OUT_OF_MEMORY, None)


@pytest.mark.real_gpu("the runtime API")
@pytest.mark.parametrize("per_thread", ["0", "1"])
def test_the_driver_has_every_function_that_is_not_newer_than_it(per_thread):
    code = """
import ctypes
from cuda.bindings import cydriver, driver, runtime
library = ctypes.CDLL("libcuda.so.1")
print([s for (_, s), address in cydriver._addresses().items() if not address and hasattr(library, s)])
runtime.cudaFree(0)
print(*(get(0) == get(2) for get in (driver.cuStreamGetId, runtime.cudaStreamGetId)))
"""
    variables = os.environ | {"CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM": per_thread}
    output = subprocess.check_output([sys.executable, "-c", code], env=variables, text=True)
    assert output == f"[]\n{per_thread == '1'} {per_thread == '1'}\n"


def test_the_report_lists_the_gpu(architecture):
    output = subprocess.check_output([sys.executable, "-m", "cuda.bindings", "--json"])
    assert json.loads(output)["gpus"][0]["architecture"] == architecture


@pytest.mark.real_gpu("the runtime's arrays")
@pytest.mark.parametrize("is_batch", [False, True])
@pytest.mark.parametrize(
    ("kind", "bits"),
    [
        ("Float", (32, 32, 0, 0)),
        ("Unsigned", (16, 0, 0, 0)),
        ("UnsignedNormalized8X4", (8, 8, 8, 8)),
        ("UnsignedBlockCompressed1", (8, 8, 8, 8)),
        ("UnsignedBlockCompressed4", (8, 0, 0, 0)),
        ("UnsignedBlockCompressed7", (8, 8, 8, 8)),
    ],
)
def test_a_copy_from_an_array_needs_just_the_bytes_that_it_writes(device, kind, bits, is_batch):
    def copy(target):
        pointer = runtime.make_cudaPitchedPtr(target, 256, 256, 16)
        if is_batch:
            op = runtime.cudaMemcpy3DBatchOp()
            op.src.type, op.src.op.array.array, op.dst.type, op.dst.op.ptr.ptr = 2, array, 1, target
            op.extent, op.srcAccessOrder, op.dst.op.ptr.rowLength = extent, 1, 32
            runtime.cudaMemcpy3DBatchAsync(1, [op], 0, stream)
            runtime.cudaStreamSynchronize(stream)
        else:
            box = runtime.cudaMemcpy3DParms()
            box.srcArray, box.dstPtr, box.extent, box.kind = array, pointer, extent, 2
            runtime.cudaMemcpy3D(box)

    if is_batch and "Compressed" in kind:
        pytest.skip("the driver takes no compressed array in a batch")
    channels = runtime.cudaCreateChannelDesc(
        *bits, runtime.cudaChannelFormatKind[f"cudaChannelFormatKind{kind}"]
    )
    array, extent = runtime.cudaMallocArray(channels, 16, 16, 0), runtime.make_cudaExtent(8, 8, 1)
    stream, first, second = runtime.cudaStreamCreate(), np.zeros(8192, "u1"), np.ones(8192, "u1")
    copy(first), copy(second)
    end = np.flatnonzero(first == second)[-1] + 1
    copy(first[:end])
    with pytest.raises(ValueError, match=f"but {end} bytes are needed"):
        copy(first[: end - 1])
    runtime.cudaFreeArray(array), runtime.cudaStreamDestroy(stream)
