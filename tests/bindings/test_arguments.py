"""Each kind of argument, with literal expectations of what reaches C."""

import ctypes
import gc
import struct
import weakref
from importlib import import_module

import numpy as np
import pytest

from cuda.bindings.checked import CudaError
from support.recorder import read_number, recorded, write_bytes, write_number


@recorded("driver")
def test_numbers_are_not_bent_to_fit(module, fake):
    for exact in (4, np.int8(4), np.uint64(4), 4.0, np.float32(4), module.cuuint64_t(4)):
        module.cuMemAlloc(exact)
        assert fake.last.number("bytesize") == 4
    module.cuMemFree(np.uint64(2**40) + np.int64(8))  # NumPy makes a float of this sum.
    assert fake.last.number("dptr") == 2**40 + 8
    module.cuMemAlloc(2**64 - 1)
    assert fake.last.number("bytesize") == 2**64 - 1
    with pytest.raises(TypeError, match=r"'bytesize' must be a whole number, not 3\.90625"):
        module.cuMemAlloc(1000 / 256)
    with pytest.raises(OverflowError, match="from 0 to 18446744073709551615, not -1"):
        module.cuMemAlloc(-1)
    with pytest.raises(OverflowError, match="from 0 to 255, not 256"):
        module.cuMemsetD8(0, 256, 1)
    with pytest.raises(OverflowError, match="from -2147483648 to 2147483647"):
        module.cuDeviceGet(2**31)
    with pytest.raises(OverflowError, match="32-bit float"):
        module.cuParamSetf(0, 0, 1e39)


@recorded("driver")
def test_arrays_of_a_fixed_length_are_whole(module, fake):
    color, seen_colors = struct.pack("4f", 1, 2, 3, 4), []
    fake.during(lambda seen: write_bytes(seen.number("pBorderColor"), color))
    assert module.cuTexRefGetBorderColor(1) == (0, [1, 2, 3, 4])
    fake.during(lambda seen: seen_colors.append(ctypes.string_at(seen.number("pBorderColor"), 16)))
    module.cuTexRefSetBorderColor(1, [1, 2, 3, 4])
    assert seen_colors == [color]
    fake.during(lambda seen: write_bytes(seen.number("luid"), b"a\0cdefgh"))
    assert module.cuDeviceGetLuid(0)[1] == b"a\0cdefgh"
    with pytest.raises(ValueError, match="room for a NUL"):
        module.cuDeviceGetName(0, 0)


def test_a_field_that_points_to_numbers_takes_their_address():
    module = import_module("cuda.bindings.driver")
    if not hasattr(module, "CUDA_MEMCPY_BATCH_NODE_PARAMS"):
        pytest.skip("no struct of this toolkit has such a field")
    sizes, batch = np.array([5, 6], np.uint64), module.CUDA_MEMCPY_BATCH_NODE_PARAMS()
    batch.count, batch.sizes = 2, sizes.ctypes.data
    assert batch.sizes == sizes.ctypes.data
    batch.sizes = [7, 8]
    assert ctypes.string_at(batch.sizes, 16) == np.array([7, 8], np.uint64).tobytes()


@recorded("driver")
def test_handles(module, fake):
    from cuda.bindings import runtime

    for stream, value in (module.CUstream(5), 5), (runtime.cudaStream_t(6), 6), (7, 7), (None, 0):
        module.cuStreamQuery(stream)
        assert fake.last.number("hStream") == value
    module.cuFuncGetName(module.CUkernel(8))
    assert fake.last.number("hfunc") == 8
    module.cuArrayDestroy(runtime.cudaArray_t(9))
    assert fake.last.number("hArray") == 9
    with pytest.raises(TypeError, match="must be a CUstream, not CUevent"):
        module.cuStreamQuery(module.CUevent(5))
    with pytest.raises(TypeError, match="whole result tuple"):
        module.cuStreamQuery(module.cuStreamCreate(0))


@recorded("driver")
def test_a_result_that_is_kept_never_changes(module, fake):
    fake.during(lambda seen: seen.put("device", seen.number("ordinal"), size=4))
    kept = [module.cuDeviceGet(1), module.cuDeviceGet(2)[1], module.cuDeviceGet(3)]
    module.cuDeviceGet(4)
    assert kept == [(0, module.CUdevice(1)), module.CUdevice(2), (0, module.CUdevice(3))]


@recorded("driver")
def test_values_newer_than_the_headers_keep_their_number(module, fake):
    fake.during(lambda seen: 987)
    (status,) = module.cuInit(0)
    assert (status, status.value, status.name) == (987, 987, "UNKNOWN_987")
    assert isinstance(status, module.CUresult)
    fake.during(lambda seen: seen.put("type", 77, size=4))
    assert module.cuGraphNodeGetType(1)[1].value == 77


@recorded("driver")
def test_host_memory(module, fake):
    fake.during(lambda seen: write_bytes(seen.number("dstHost"), b"abcd"))
    for target in bytearray(4), b" " * int("4"), np.zeros((2, 2), np.uint8, "F"), ctypes.c_int():
        module.cuMemcpyDtoH(target, 0, 4)
        assert memoryview(target).tobytes("A") == b"abcd"
    fake.during(None)
    module.cuMemcpyDtoH(np.uint64(4096), 0, 1 << 20)
    assert fake.last.number("dstHost") == 4096
    with pytest.raises(ValueError, match="holds 16 bytes, but 1048576 bytes are needed"):
        module.cuMemcpyDtoH(bytearray(16), 0, 1 << 20)
    with pytest.raises(ValueError, match="is None, but 10 bytes"):
        module.cuMemcpyHtoD(0, None, 10)
    with pytest.raises(ValueError, match="contiguous"):
        module.cuMemcpyHtoD(0, np.zeros(8)[::2], 1)
    with pytest.raises(ValueError, match="Python shares"):
        module.cuMemcpyDtoH(b" ", 0, 1)


@recorded("driver")
def test_a_ctypes_pointer_is_not_taken_for_its_target(module, fake):
    cell, array = ctypes.c_void_p(4096), np.zeros(1)
    module.cuMemcpyDtoH(cell, 0, 8)
    assert fake.last.number("dstHost") == ctypes.addressof(cell)
    with pytest.raises(ValueError, match="pass it as an int"):
        module.cuMemcpyDtoH(cell, 0, 16)
    typed = ctypes.cast(cell, ctypes.POINTER(ctypes.c_double))
    module.cuMemcpyDtoH(cell, 0, 8)
    for pointer in array.ctypes.data_as(ctypes.c_void_p), ctypes.pointer(ctypes.c_double()), typed:
        with pytest.raises(TypeError, match="is a ctypes pointer"):
            module.cuMemcpyDtoH(pointer, 0, 8)


@recorded("runtime")
def test_pitched_memory(module, fake):
    kind = module.cudaMemcpyKind.cudaMemcpyDefault
    assert module.cudaMemcpy2D(bytearray(36), 16, bytearray(12), 4, 4, 3, kind) == (0,)
    with pytest.raises(ValueError, match="holds 35 bytes, but 36"):
        module.cudaMemcpy2D(bytearray(35), 16, bytearray(12), 4, 4, 3, kind)
    with pytest.raises(ValueError, match="holds 35 bytes"):
        module.cudaMemset2D(bytearray(35), 2**63, 0, 1, 3)


@recorded("runtime")
def test_functions_that_return_a_value(module, fake):
    text = ctypes.create_string_buffer(b"name")
    fake.during(lambda seen: write_number(seen.result_address, 8, ctypes.addressof(text)))
    assert module.cudaGetErrorName(1) == (module.cudaError_t.cudaSuccess, b"name")
    fake.during(lambda seen: write_number(seen.result_address, 4, seen.number("x")))
    assert module.cudaCreateChannelDesc(8, 0, 0, 0, 0)[1].x == 8
    extent = module.make_cudaExtent(1, 2, 3)
    assert (extent.width, extent.height, extent.depth) == (1, 2, 3)


@recorded("driver")
def test_lists(module, fake):
    got = []
    fake.during(lambda seen: got.extend(seen.items("dependencies", 2)))
    module.cuGraphAddEmptyNode(1, (node for node in [module.CUgraphNode(5), 6]), 2)
    assert got == [5, 6]
    fake.during(None)
    module.cuStreamBeginCaptureToGraph(0, 1, [5], None, 1, 0)
    assert fake.last.number("dependencyData") == 0
    with pytest.raises(TypeError, match=r"item 1 of .* must be a CUgraphNode, not CUgraph$"):
        module.cuGraphAddEmptyNode(1, [5, module.CUgraph(6)], 2)
    with pytest.raises(ValueError, match="has 0 items, but 2 are needed"):
        module.cuGraphAddEmptyNode(1, None, 2)


@recorded("driver")
def test_graph_queries_count_first(module, fake):
    fake.during(lambda seen: seen.put("numNodes", 2))
    assert module.cuGraphGetNodes(1) == (0, [], 2)
    assert fake.last.number("nodes") == 0
    assert len(module.cuGraphGetNodes(1, numNodes=3)[1]) == 3


@recorded("driver")
def test_attributes_have_their_own_types(module, fake):
    attribute = module.CUpointer_attribute
    fake.during(lambda seen: seen.put("data", 1, size=4))
    for name, expected in [
        ("CONTEXT", module.CUcontext(1)),
        ("DEVICE_POINTER", module.CUdeviceptr(1)),
        ("IS_MANAGED", True),
        ("RANGE_SIZE", 1),
    ]:
        value = module.cuPointerGetAttribute(attribute[f"CU_POINTER_ATTRIBUTE_{name}"], 0)[1]
        assert (type(value), value) == (type(expected), expected)
    with pytest.raises(ValueError, match="UNKNOWN_900"):
        module.cuPointerGetAttribute(900, 0)
    fake.during(lambda seen: seen.put("data", 0, -2, size=4))
    accessed_by = module.CUmem_range_attribute.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY
    assert module.cuMemRangeGetAttribute(8, accessed_by, 0, 1)[1] == [0, -2]


@recorded("driver", "runtime")
def test_every_attribute_in_the_headers_has_a_type(module, fake):
    from cuda_bindings.generator.annotations import matches

    for enum, types in fake.model.annotations.values.items():
        is_newer = enum == "CUlogicalEndpointIpcHandleType" and module.CUDA_VERSION < 13050
        if "ption" not in enum and not is_newer:
            members = getattr(module, enum).__members__
            assert [m for m in members if not matches([*types, "*_MAX"], m)] == []


@recorded("driver")
def test_kernel_parameters(module, fake):
    class Pair(ctypes.Structure):
        _fields_ = [("a", ctypes.c_int), ("b", ctypes.c_int)]

    cases = [
        (-2, ctypes.c_short, struct.pack("h", -2)),
        (-1, ctypes.c_uint, b"\xff" * 4),
        (0xDEADBEEF, ctypes.c_int, struct.pack("I", 0xDEADBEEF)),
        (2, ctypes.c_float, struct.pack("f", 2)),
        (ctypes.c_float(0.5), ctypes.c_double, struct.pack("d", 0.5)),
        (True, ctypes.c_bool, b"\1"),
        (module.CUdeviceptr(9), ctypes.c_void_p, struct.pack("Q", 9)),
        (module.CUdeviceptr(9), None, struct.pack("Q", 9)),
        (module.CUresult(3), None, struct.pack("i", 3)),
        (Pair(1, 2), None, struct.pack("2i", 1, 2)),
    ] * 20
    values, types, expected = zip(*cases, strict=True)

    @fake.during
    def check(seen):
        *addresses, end = seen.items("kernelParams", len(cases) + 1)
        assert end == 0
        for address, data in zip(addresses, expected, strict=True):
            assert ctypes.string_at(address, len(data)) == data

    def launch(parameters):
        return module.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, 0, parameters, 0)

    assert launch((values, types)) == (0,)
    with pytest.raises(OverflowError, match="item 1 of"):
        launch(((1, 2**32), (ctypes.c_int, ctypes.c_int)))
    with pytest.raises(ValueError, match="2 values but 1 types"):
        launch(((1, 2), (ctypes.c_int,)))
    with pytest.raises(TypeError, match="when its type is None, not int"):
        launch(((1,), (None,)))


@recorded("driver")
def test_a_linker_keeps_its_log_until_it_is_destroyed(module, fake):
    option = module.CUjit_option
    keys = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
    log = np.zeros(64, np.uint8)
    with pytest.raises(ValueError, match="holds 64 bytes, but 65"):
        module.cuLinkCreate(2, keys, [log, 65])
    with pytest.raises(ValueError, match="has 2 items, but 6"):
        module.cuLinkCreate(6, keys, [log, 64])
    fake.during(lambda seen: seen.put("stateOut", 0x1000))
    _, linker = module.cuLinkCreate(2, keys, [log, 64])
    assert fake.last.items("optionValues", 2) == [log.ctypes.data, 64]
    fake.during(None)
    log = weakref.ref(log)
    assert log() is not None
    module.cuLinkDestroy(linker)
    assert log() is None
    for dead in linker, int(linker):
        with pytest.raises(ValueError, match="not a live CUlinkState"):
            module.cuLinkDestroy(dead)


@recorded("driver")
def test_callbacks_are_kept_alive(module, fake):
    ran = []
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    module.cuLaunchHostFunc(0, signature(ran.append), 5)
    gc.collect()
    signature(fake.last.number("fn"))(fake.last.number("userData"))
    assert ran == [5]
    with pytest.raises(TypeError, match="ctypes function"):
        module.cuLaunchHostFunc(0, ran.append, 5)


@recorded("runtime")
def test_the_runtime_takes_a_ctypes_callback(module, fake):
    ran = []
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    module.cudaLaunchHostFunc(0, signature(ran.append), 5)
    gc.collect()
    signature(fake.last.number("fn"))(fake.last.number("userData"))
    assert ran == [5]


@recorded("driver")
def test_list_fields_are_checked_against_their_counts(module, fake):
    config = module.CUlaunchConfig()
    config.numAttrs = 1
    with pytest.raises(ValueError, match="attrs has 0 items, but numAttrs is 1"):
        module.cuLaunchKernelEx(config, 1, 0, 0)
    config.attrs = [module.CUlaunchAttribute()]
    assert module.cuLaunchKernelEx(config, 1, 0, 0) == (0,)
    config.numAttrs = 2
    with pytest.raises(ValueError, match="attrs has 1 items, but numAttrs is 2"):
        module.cuLaunchKernelEx(config, 1, 0, 0)
    node = module.CUgraphNodeParams()
    node.alloc.accessDescs = [module.CUmemAccessDesc()]
    node.alloc.accessDescCount = 3
    with pytest.raises(ValueError, match="accessDescCount is 3"):
        module.cuGraphNodeSetParams(1, node)


@recorded("driver")
def test_a_returned_struct_owns_its_lists(module, fake):
    drivers_own = (ctypes.c_uint64 * 2)(5, 6)
    fake.during(lambda seen: seen.put("params_out", ctypes.addressof(drivers_own), 0, 2))
    _, parameters = module.cuGraphExternalSemaphoresWaitNodeGetParams(1)
    drivers_own[:] = 0, 0
    assert [int(semaphore) for semaphore in parameters.extSemArray] == [5, 6]


@recorded("driver")
def test_images_are_checked_against_their_extents(module, fake):
    from support.nvrtc_programs import compile_to

    cubin = compile_to("CUBIN")
    assert module.cuModuleLoadData(cubin)[0] == 0
    for length in 4, 63, 64, len(cubin) // 2, len(cubin) - 1:
        with pytest.raises(ValueError, match="cut-off or damaged cubin"):
            module.cuModuleLoadData(cubin[:length])
    fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 4096) + bytes(100)
    with pytest.raises(ValueError, match="damaged fatbin"):
        module.cuModuleLoadFatBinary(fatbin)
    ends = []
    fake.during(lambda seen: ends.append(read_number(seen.number("image") + 80, 1)))
    module.cuModuleLoadData(np.full(100, ord("x"), np.uint8)[:80])
    assert ends == [0]


@recorded("driver")
def test_a_function_newer_than_the_driver_names_both_versions(module, fake):
    fake.claim_version(12000)
    with pytest.raises(RuntimeError, match=r"cuKernelGetParamInfo needs .* 12\.4 .* CUDA 12\.0"):
        module.cuKernelGetParamInfo(1, 0)
    assert module.cuInit(0) == (0,)


@recorded("driver", "runtime")
def test_checked_modules_return_bare_values_and_raise(module, fake):
    import importlib
    import pickle

    from cuda.bindings.checked import CudaError

    checked = importlib.import_module(module.__name__.replace("bindings", "bindings.checked"))
    prefix = "cu" if fake.model.name == "driver" else "cuda"
    assert getattr(checked, f"{prefix}StreamSynchronize")(0) is None
    fake.during(lambda seen: seen.put("free", 7))
    assert getattr(checked, f"{prefix}MemGetInfo")() == (7, 0)
    fake.during(None)
    assert getattr(checked, f"{prefix}StreamGetFlags")(0) == 0
    fake.during(lambda seen: 2)
    with pytest.raises(CudaError, match=rf"{prefix}MemGetInfo failed with \w+ \(2\)") as caught:
        getattr(checked, f"{prefix}MemGetInfo")()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.function, copy.status) == (f"{prefix}MemGetInfo", 2)


@recorded("driver", "runtime")
def test_a_failed_graph_update_says_why(module, fake):
    family = module.__name__.rpartition(".")[2]
    name = {"driver": "cuGraphExecUpdate", "runtime": "cudaGraphExecUpdate"}[family]

    @fake.during
    def refuse(seen):
        if "ExecUpdate" in seen.symbol:
            seen.put("resultInfo", 2, 77)
            return 910
        return 0

    status, info = getattr(module, name)(1, 2)
    assert (status, info.result, int(info.errorNode)) == (910, 2, 77)
    with pytest.raises(CudaError, match=r"(?i)topology_?changed"):
        getattr(import_module(f"cuda.bindings.checked.{family}"), name)(1, 2)
