"""What a parameter of each C++ type makes of numbers, tuples and records."""

import collections
import ctypes as c
import math
import random
import struct
from struct import pack

import numpy as np
import pytest

from cuda.bindings import driver, runtime
from cuda.core import Device, Kernel, ObjectCode, launch, raw
from cuda.core.graph import GraphDefinition
from support.arrays import Interface, pinned
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import compiled, ready, taking

STRUCTS = """
struct P { int n; float a; };
struct Q { P p; double w[2]; };
struct Range { float low, high; };
struct Tail { double d; int n; };
struct Span { const float* data; int n; };
struct One { int n; };
struct Row { int items[2]; };
union Either { int n; float a; };
enum class Mode : unsigned char { a, b };
"""
HEADERS = "#include <cuda_bf16.h>\n#include <cuda_fp8.h>\n#include <cuda/std/complex>\n"


class P(c.Structure):
    _fields_ = (("n", c.c_int), ("a", c.c_float))


class Swapped(c.Structure):
    _fields_ = (("a", c.c_float), ("n", c.c_int))


class BigEndian(c.BigEndianStructure):
    _fields_ = (("n", c.c_int), ("a", c.c_float))


class Q(c.Structure):
    _fields_ = (("p", P), ("w", c.c_double * 2))


def record(values, dtype):
    return np.array(values, dtype)[()]


Backwards = collections.namedtuple("Backwards", "high low")
Q_BYTES = pack("ifdd", 1, 2, 3, 4)
Q_DTYPE = [("p", "i4,f4"), ("w", "f8", 2)]
ADDRESS = 1 << 40

ACCEPTED = [
    ("int", pack("i", -(2**31)), [-(2**31), np.int64(-(2**31)), np.uint32(2**31)]),
    ("unsigned", b"\xff" * 4, [2**32 - 1, np.int32(-1), c.c_int(-1), np.int64(2**32 - 1)]),
    ("unsigned long long", b"\xff" * 8, [2**64 - 1, np.int64(-1), c.c_void_p(2**64 - 1)]),
    ("long long", pack("q", 4096), [raw(Interface()), driver.CUdeviceptr(4096)]),
    ("bool", b"\1", [True, 1, np.True_, c.c_bool(True), np.int64(1)]),
    ("char", b"\xc8", [200, -56, c.c_char(b"\xc8")]),
    ("Mode", b"\1", [1, np.int8(1)]),
    ("float", pack("f", 2), [2, 2.0, np.int32(2), np.longdouble(2), np.float16(2)]),
    ("float2", pack("2f", 1, 2), [(1, 2), [1.0, 2], 1 + 2j, np.array([1, 2], "f4")]),
    ("float3", pack("3f", 1, 2, 3), [(1, 2, 3), (c.c_float * 3)(1, 2, 3), pack("3f", 1, 2, 3)]),
    ("dim3", pack("3i", 1, 1, 1), [(1, 1, 1), runtime.dim3()]),
    ("P", pack("if", 1, 2), [(1, 2), P(1, 2), record((1, 2), "u4,f4"), pack("if", 1, 2)]),
    ("Q", Q_BYTES, [((1, 2), (3, 4)), (P(1, 2), [3, 4]), Q(P(1, 2), (3, 4))]),
    ("Q", Q_BYTES, [np.array(((1, 2), (3, 4)), Q_DTYPE), record((1, 2, 3, 4), "i4,f4,f8,f8")]),
    ("Tail", pack("di4x", 1, 2), [(1, 2), record((1, 2), "f8,i4")]),
    ("Span", pack("Qi4x", 4096, 6), [(Interface(), 6), record((4096, 6), "u8,i4")]),
    ("One", pack("i", 7), [(7,), np.int32(7), c.c_int(7)]),
    ("Row", pack("2i", 1, 2), [((1, 2),), (1, 2), np.array([1, 2], "i4")]),
    ("Either", pack("f", 2), [np.float32(2), pack("f", 2)]),
    ("float*", bytes(8), [None, 0, c.c_void_p()]),
    ("float*", pack("Q", ADDRESS), [ADDRESS, np.uint64(ADDRESS), driver.CUdeviceptr(ADDRESS)]),
]
WITH_HEADERS = [
    ("__half", pack("e", 1.5), [1.5, np.float16(1.5), np.float64(1.5), c.c_uint16(0x3E00)]),
    ("__nv_bfloat16", b"\0\x40", [2, 2.0, np.float16(2), np.int16(2), np.uint16(0x4000)]),
    ("__nv_fp8_e4m3", b"\x7e", [448, 460.0]),
    ("__nv_fp8_e5m2", b"\xfc", [-math.inf]),
    ("__half2", pack("2e", 1, 2), [(1, 2), np.array([1, 2], "f2")]),
    ("cuda::std::complex<float>", pack("2f", 1, 0), [1, 1.0, 1 + 0j, np.float64(1), (1, 0)]),
    ("cuda::std::complex<double>", pack("2d", 1, 2), [1 + 2j, np.complex64(1 + 2j)]),
]

REFUSED = [
    ("int", OverflowError, "range is -2147483648 to 2147483647", [3 * 10**9, np.int64(2**31)]),
    ("unsigned", OverflowError, "range is 0 to", [-1, np.int8(-1), 2**32]),
    ("long long", OverflowError, "does not fit", [2**63]),
    ("size_t", OverflowError, "does not fit", [-1, 2**64]),
    ("bool", OverflowError, "range is 0 to 1", [2, -1, np.uint8(2)]),
    ("Mode", OverflowError, "range is 0 to 255", [256]),
    ("int", TypeError, "int\\(\\)", [3e9, np.float32(2)]),
    ("long long", TypeError, "array.item", [Interface(shape=()), np.array(4)]),
    ("long long", TypeError, "got None", [None]),
    ("int", TypeError, "64-bit integer", [raw(Interface())]),
    ("float", TypeError, "real number", [1j, "1", None, (1,)]),
    ("float*", ValueError, "address of no memory", [4, 2**31, np.int64(4), True]),
    ("float*", TypeError, "pass a device array", [1.0, [1.0], P(), "x"]),
    ("float2", TypeError, "tuple of 2", [2.0, 2, np.float64(2)]),
    ("float2", TypeError, "needed|bytes", [np.int64(2), np.zeros(2, "i4"), np.zeros(2)]),
    ("int2", TypeError, "tuple of 2", [1 + 2j]),
    ("float3", TypeError, "2 values for its 3", [(1, 2)]),
    ("One", TypeError, "tuple of 1", [7]),
    ("P", TypeError, "float32 at byte 0", [Swapped(), record((1, 2), "f4,i4")]),
    ("P", TypeError, "big-endian", [BigEndian(), record((1, 2), ">i4,>f4")]),
    ("P", TypeError, "bytes, not 8", [record((1, 2), "i8,f8"), bytes(7)]),
    ("P", ValueError, "mask", [np.ma.zeros(1, "i4,f4")]),
    ("P", TypeError, "whose (n|member 1) must be int, got float 0.5", [(0.5, 1)]),
    ("Q", OverflowError, "must be P, whose .* must be int", [((2**40, 1), (2, 3))]),
    ("Span", TypeError, "const float\\*, got an array of float64", [(Interface(typestr="<f8"), 1)]),
    ("Range", TypeError, "order high, low", [Backwards(2, 1)]),
    ("Range", TypeError, "order high, low", [record((2, 1), [("high", "f4"), ("low", "f4")])]),
    ("Either", TypeError, "fields are not known", [(1,)]),
]
REFUSED_WITH_HEADERS = [
    ("__half", OverflowError, "does not fit", [65520.0, 10**5]),
    ("__nv_fp8_e4m3", OverflowError, "does not fit", [465.0, math.inf]),
    ("__half", TypeError, "real number", [1j]),
    ("cuda::std::complex<float>", OverflowError, "does not fit", [1e39j]),
]


@on_fake_driver
def test_values_arrive_in_the_declared_type(fake):
    stream, config = ready()
    rows = ACCEPTED + WITH_HEADERS
    kernels = taking({row[0] for row in rows}, HEADERS + STRUCTS)
    for cpp, expected, values in rows:
        for value in values * 2:  # A type that has passed once takes a shortcut.
            launch(stream, config, kernels[cpp], value)
            assert fake.last_launch().arguments == [expected], (cpp, value)


@on_fake_driver
def test_mistakes_are_refused_by_launches_and_by_graph_nodes(fake):
    stream, config = ready()
    rows = REFUSED + REFUSED_WITH_HEADERS
    kernels = taking({row[0] for row in rows}, HEADERS + STRUCTS)
    graph = GraphDefinition()
    node = graph.launch(config, kernels["int"], 1)
    executable = graph.instantiate()
    for cpp, error, message, values in rows:
        kernel = kernels[cpp]
        for value in values:
            for attempt in (
                lambda k, v: launch(stream, config, k, v),
                lambda k, v: graph.launch(config, k, v),
                lambda k, v: node.update(kernel=k, args=[v]),
                lambda k, v: executable[node].update(config=config, kernel=k, args=[v]),
            ):
                with pytest.raises(error, match=f"argument 1 of 1 .*must be .*({message})"):
                    attempt(kernel, value)
    assert not [line for line in fake.log() if line.startswith("launch")]


def nearest(value, exponent_bits, fraction_bits, limit):
    """By search among all finite patterns, and one more that stands for overflow."""
    bias = 2 ** (exponent_bits - 1) - 1

    def magnitude(bits):
        exponent, fraction = divmod(bits, 2**fraction_bits)
        whole = fraction + 2**fraction_bits * (exponent > 0)
        return math.ldexp(whole, max(exponent, 1) - bias - fraction_bits)

    low, high = 0, limit
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if magnitude(middle) <= abs(value) else (low, middle)
    halfway = (magnitude(low) + magnitude(high)) / 2
    bits = high if abs(value) > halfway or (abs(value) == halfway and low % 2) else low
    return None if bits == limit else bits + (value < 0) * 2 ** (exponent_bits + fraction_bits)


@on_fake_driver
def test_narrow_floats_round_to_nearest_even(fake):
    stream, config = ready()
    formats = {
        "__half": (5, 10, 0x7C00),
        "__nv_bfloat16": (8, 7, 0x7F80),
        "__nv_fp8_e4m3": (4, 3, 0x7F),
        "__nv_fp8_e5m2": (5, 2, 0x7C),
    }
    generator = random.Random(12)
    for cpp, kernel in taking(formats, HEADERS).items():
        exponent_bits, fraction_bits, _ = formats[cpp]
        reach = 2 ** (exponent_bits - 1) + fraction_bits + 4
        for _ in range(1500):  # Two more bits than fit make many ties.
            digits = generator.randrange(1, 2 ** (fraction_bits + 3)) * generator.choice([1, -1])
            value = math.ldexp(digits, generator.randrange(-reach, reach) - fraction_bits)
            if (expected := nearest(value, *formats[cpp])) is None:
                with pytest.raises(OverflowError):
                    launch(stream, config, kernel, value)
                continue
            launch(stream, config, kernel, value)
            (found,) = fake.last_launch().arguments
            assert int.from_bytes(found, "little") == expected, (cpp, value)
            assert cpp != "__half" or found == struct.pack("e", value)


@on_fake_driver
def test_a_buffer_passes_for_a_64_bit_integer_but_an_array_does_not(fake):
    stream, config = ready()
    kernel = taking(["unsigned long long"])["unsigned long long"]
    buffer = Device().allocate(8, stream=stream)
    for value in buffer, raw(buffer):
        launch(stream, config, kernel, value)
        assert fake.last_launch().arguments == [pack("Q", int(buffer.handle))]
    with pytest.raises(TypeError, match=r"cuda\.core\.raw"):
        launch(stream, config, kernel, pinned([1]))


SCALE = "namespace image { template <class T> __global__ void scale(T* x, T factor) {} }"
INSTANCE = SCALE + "template __global__ void image::scale<float>(float*, float);"


@on_emulator
def test_a_kernel_shows_its_cpp_name_and_types():
    stream, config = ready()
    kernel = compiled(INSTANCE).get_kernel("_ZN5image5scaleIfEEvPT_S1_")
    assert kernel.name == "image::scale<float>"
    assert [str(each.type) for each in kernel.signature.parameters] == ["float*", "float"]
    assert "image::scale<float>(float*" in repr(kernel)
    with pytest.raises(TypeError, match=r"^kernel 'image::scale<float>' takes 2 .*\(float\*"):
        launch(stream, config, kernel)


@on_fake_driver
def test_from_handle_finds_the_types(fake):
    stream, config = ready()
    image = compiled(f'{INSTANCE} extern "C" __global__ void plain(float* x, float a) {{}}').code
    ours = ObjectCode.from_cubin(image)
    foreign = driver.cuLibraryLoadData(image, [], [], 0, [], [], 0)[1]
    for library, symbol in (ours.handle, b"plain"), (foreign, b"_ZN5image5scaleIfEEvPT_S1_"):
        if library is not foreign and not hasattr(driver, "cuKernelGetLibrary"):
            continue
        kernel = Kernel.from_handle(int(driver.cuLibraryGetKernel(library, symbol)[1]))
        launch(stream, config, kernel, None, 2)
        assert fake.last_launch().arguments == [bytes(8), pack("f", 2)]


@on_fake_driver(version=12030)
def test_an_old_driver_checks_by_the_signature(fake):
    stream, config = ready()
    kernel = taking(["float"])["float"]
    launch(stream, config, kernel, 2)
    assert fake.last_launch().arguments == [pack("f", 2)]
    with pytest.raises(TypeError, match="takes 1 argument"):
        launch(stream, config, kernel)
