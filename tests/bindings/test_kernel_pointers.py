"""What a kernel receives for each kind of value in a (values, types) pair."""

import ctypes
from types import SimpleNamespace

import numpy as np
import pytest

from cuda.bindings import driver, runtime

CELLS = (ctypes.c_uint64 * 4)(11, 12, 13, 14)
ADDRESS = ctypes.addressof(CELLS)
AT_AN_ADDRESS = [runtime.cudaSurfaceObject_t, driver.CUdeviceptr, driver.CUstream, runtime.dim3]


def received(value, ctype, read_as=ctypes.c_uint64):
    node = driver.CUDA_KERNEL_NODE_PARAMS()
    node.kernelParams = (value,), (ctype,)
    return read_as.from_address(ctypes.c_void_p.from_address(node.kernelParams).value).value


@pytest.mark.parametrize("cls", AT_AN_ADDRESS)
def test_an_object_at_an_address_is_passed_by_pointer_or_by_value(cls):
    assert received(cls(_ptr=ADDRESS), ctypes.c_void_p) == ADDRESS
    assert received(cls(_ptr=ADDRESS), None) == 11


@pytest.mark.parametrize("cls", AT_AN_ADDRESS)
def test_a_device_address_is_not_read(cls):
    assert received(cls(_ptr=2**46 + 8), ctypes.c_void_p) == 2**46 + 8


def test_a_struct_typed_as_a_pointer_is_its_address():
    block = runtime.dim3()
    assert received(block, ctypes.c_void_p) == block.getPtr()


def test_a_handle_that_holds_a_pointer_is_that_pointer():
    copy = driver.CUDA_MEMCPY2D()
    copy.srcDevice = 9
    assert received(copy.srcDevice, ctypes.c_void_p) == 9
    assert received(driver.CUdeviceptr(9), ctypes.c_void_p) == 9


@pytest.mark.parametrize(
    "value",
    [
        SimpleNamespace(getPtr=lambda: ADDRESS),
        CELLS,
        (ctypes.c_char * 8).from_buffer(CELLS),
        ctypes.pointer(CELLS),
        ctypes.c_void_p(ADDRESS),
        ctypes.c_char_p(ADDRESS),
        ctypes.CFUNCTYPE(None)(ADDRESS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_points_to_memory_passes_its_address(value):
    assert received(value, ctypes.c_void_p) == ADDRESS


@pytest.mark.parametrize("value", [0.5, 0.0, None, np.True_, np.False_, 2**70, ctypes.c_int(0)])
def test_a_flag_is_the_truth_of_a_number(value):
    assert received(value, ctypes.c_bool, ctypes.c_uint8) == bool(value)


def test_text_is_no_flag():
    with pytest.raises(TypeError, match="item 0 of"):
        received("false", ctypes.c_bool)
