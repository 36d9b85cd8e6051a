"""Which arrays a pointer of each C++ type takes."""

import array
import ctypes
import gc
import weakref
from struct import pack

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import Device, launch, raw
from cuda.core.utils import StridedMemoryView
from support.arrays import Interface, pinned, read_only
from support.dlpack import Producer, table_producer
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import ready, taking
from support.libraries import install_torch

PRELUDE = """
#include <cuda_bf16.h>
#include <cuda/std/complex>
struct P { int n; float a; };
struct Vec { float x, y, z; };
struct Padded { char tag; double value; };
struct Node { Node* next; long long key; };
struct Bits { unsigned short storage; };
struct Incomplete;
union Either { int n; float a; };
typedef float Row[3];
__global__ void by_value(P, Vec, Padded, Node, Either, Bits) {}
"""
PADDED = np.dtype("i1,f8", align=True)
DTYPES = ["i1", "u1", "?", "i2", "i4", "u4", "i8", "M8[s]", "f2", "f4", "f8", ">f4", "c8", "c16"]
DTYPES += ["i4,f4", "f4,i4", "f4,f4,f4", "i1,f8", PADDED, "u8,i8"]
BYTES = ["i1", "u1"]

TAKES = {
    "float*": ["f4"],
    "const double*": ["f8"],
    "int*": ["i4", "u4"],
    "unsigned long long*": ["i8", "M8[s]"],
    "bool*": ["?"],
    "__half*": ["f2"],
    "__nv_bfloat16*": [],
    "__half2*": ["f2"],
    "float2*": ["f4", "c8"],
    "float3*": ["f4", "f4,f4,f4"],
    "double2*": ["f8", "c16"],
    "cuda::std::complex<float>*": ["c8"],
    "float**": ["i8", "M8[s]"],
    "Row*": ["f4"],
    "P*": ["i4,f4"],
    "Vec*": ["f4,f4,f4"],
    "Padded*": [PADDED],
    "Node*": ["u8,i8"],
    "Bits*": ["i2", "f2"],
    "Either*": [each for each in DTYPES if np.dtype(each).names is None],
    **dict.fromkeys(("void*", "const char*", "unsigned char*", "Incomplete*"), DTYPES),
}


def as_interface(host):
    return Interface(
        **{key: host.__array_interface__[key] for key in ("typestr", "descr", "shape")}
    )


def passes(*arguments):
    try:
        launch(*arguments)
    except TypeError as error:
        assert "cuda.core.raw(array)" in str(error)
        return False
    return True


@on_emulator
def test_each_pointer_takes_exactly_its_element_types():
    stream, config = ready()
    hosts = [(dtype, pinned(np.zeros(4, dtype), dtype)) for dtype in DTYPES]
    buffer = Device().allocate(64, stream=stream)
    for cpp, kernel in taking(TAKES, PRELUDE).items():
        for dtype, host in hosts * 2:  # A type that has passed once takes a shortcut.
            for value in (
                host,
                as_interface(host),
                StridedMemoryView.from_cuda_array_interface(as_interface(host), -1),
                StridedMemoryView.from_buffer(buffer, (4,), dtype=dtype),
            ):
                wanted = dtype in TAKES[cpp] + BYTES
                assert passes(stream, config, kernel, value) == wanted, (cpp, dtype, value)
                assert passes(stream, config, kernel, raw(value))


@on_emulator
def test_types_that_numpy_lacks_and_memory_without_a_type():
    stream, config = ready()
    kernels = taking(["__half*", "__nv_bfloat16*"], PRELUDE)
    brain = Producer(4096, (2,), device_type=2, code=4, bits=16)
    assert passes(stream, config, kernels["__nv_bfloat16*"], brain)
    with pytest.raises(TypeError, match=r"__half.*array of bfloat16: convert it to float16"):
        launch(stream, config, kernels["__half*"], brain)
    buffer = Device().allocate(64, stream=stream)
    for untyped in buffer, StridedMemoryView.from_buffer(buffer, (4,), itemsize=4):
        assert passes(stream, config, kernels["__half*"], untyped)


@on_emulator
def test_rows_pass_for_a_struct_of_their_type():
    stream, config = ready()
    kernel = taking(["Vec*"], PRELUDE)["Vec*"]
    for shape, dtype, wanted in ((5, 3), "f4", True), ((5, 4), "f4", False), ((5, 3), "i4", False):
        assert passes(stream, config, kernel, pinned(np.zeros(shape), dtype)) == wanted


@on_fake_driver
def test_objects_with_the_buffer_protocol_are_checked_too(fake):
    stream, config = ready()
    fake.set_attribute(driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 1)
    kernel = taking(["float*"])["float*"]
    for right in array.array("f", [1]), (ctypes.c_float * 2 * 2)(), bytearray(8):
        assert passes(stream, config, kernel, right)
    for wrong in array.array("d", [1]), (ctypes.c_int * 2)(), memoryview(np.zeros(2)):
        assert not passes(stream, config, kernel, wrong)


@on_fake_driver
def test_other_layouts_need_raw(fake):
    stream, config = ready()
    matrix = pinned(np.zeros((4, 4)))
    for kernel in taking(["float*", "const void*"]).values():
        for other in matrix.T, matrix[:, ::2], matrix[::-1], matrix[:, :2]:
            with pytest.raises(ValueError, match=r"not C-contiguous.*raw"):
                launch(stream, config, kernel, other)
            launch(stream, config, kernel, raw(other))
            assert fake.last_launch().arguments == [pack("Q", other.ctypes.data)]
        for same in matrix[1:2].T, matrix[:, :0], matrix[None]:
            launch(stream, config, kernel, same)


@on_emulator
def test_only_a_pointer_to_const_takes_a_read_only_array():
    stream, config = ready()
    kernels = taking(["void*", "const void*", "void* const"])
    flagged = table_producer(None)(4096, (2,), device_type=2, flags=1)
    for value in read_only(pinned([1])), Interface(readonly=True), flagged:
        launch(stream, config, kernels["const void*"], value)
        launch(stream, config, kernels["void*"], raw(value))
        for cpp in "void*", "void* const":
            with pytest.raises(ValueError, match="read-only"):
                launch(stream, config, kernels[cpp], value)


@on_emulator
def test_masks_and_lazy_signs_are_refused():
    stream, config = ready()
    kernel = taking(["void*"])["void*"]

    class Negated(Producer):
        def is_neg(self):
            return True

    for value, message in [
        (np.ma.array(pinned([1, 2]), mask=[0, 1]), "mask"),
        (Interface(mask=Interface(typestr="|b1")), "mask"),
        (Negated(4096, (1,), device_type=2), "resolve_neg"),
    ]:
        with pytest.raises(ValueError, match=message):
            launch(stream, config, kernel, value)
        with pytest.raises(BufferError, match=message):
            StridedMemoryView.from_any_interface(value, -1)


@on_emulator
def test_a_misaligned_array_is_refused():
    stream, config = ready()
    kernels = taking(["float4*", "float3*"])
    launch(stream, config, kernels["float3*"], Interface(address=4100))
    with pytest.raises(ValueError, match="multiple of 16 bytes"):
        launch(stream, config, kernels["float4*"], Interface(address=4100))


@on_fake_driver
def test_a_tensor_is_checked_again_at_every_launch(fake):
    stream, config = ready()
    torch, kernel = install_torch(), taking(["int*"])["int*"]
    torch.use(int(stream.handle))
    tensor = torch.Tensor()
    described = tensor.managed.tensor

    def launched():
        for _ in range(2):
            launch(stream, config, kernel, tensor)
        return int.from_bytes(fake.last_launch().arguments[0], "little")

    assert launched() == described.data
    tensor.replace_storage()
    assert launched() == described.data and len(tensor.recorded) == 2
    described.code = 2
    with pytest.raises(TypeError, match="float32"):
        launched()
    described.code, described.strides = 0, (ctypes.c_int64 * 1)(2)
    with pytest.raises(ValueError, match="C-contiguous"):
        launched()
    described.strides[0] = 1
    other = Device().create_stream()
    torch.use(int(other.handle))
    fake.log()
    launched()
    assert (
        fake.log().count(f"stream {int(stream.handle)} waits for stream {int(other.handle)}") == 2
    )


@on_fake_driver
def test_a_lazy_tensor_is_kept_and_never_recorded(fake):
    stream, config = ready()
    torch, kernel = install_torch(), taking(["int*"])["int*"]
    torch.use(int(stream.handle))
    lazy = type("Lazy", (torch.Tensor,), {"is_neg": lambda self: True})()
    with pytest.raises(ValueError, match="lazy negation"):
        launch(stream, config, kernel, lazy)
    fake.pause()
    launch(stream, config, kernel, raw(lazy))
    storage, recorded = weakref.ref(lazy.storage), lazy.recorded
    del lazy
    gc.collect()
    assert recorded == [] and storage() is not None
    stream.sync()
    assert storage() is None
