"""What reaches the driver, and what is refused, where only PTX or the driver describes a kernel."""

import ctypes
import enum
import inspect
import random
import struct

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import (
    Device,
    Kernel,
    LaunchConfig,
    ObjectCode,
    Program,
    launch,
)
from cuda.core._formats import notes
from cuda.core.graph import GraphDefinition
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready
from support.memory import start


class Pair(ctypes.Structure):
    _fields_ = (("a", ctypes.c_int), ("b", ctypes.c_float), ("c", ctypes.c_int))


class Colour(enum.IntEnum):
    RED = 3


class Index:
    def __index__(self):
        return 9


PAIR = struct.pack("ifi", 1, 2.0, 3)
RECORDS = np.array([(1, 2.0, 3)], "i4,f4,i4")

ACCEPTED = [
    ("f32", struct.pack("f", 2), [2.0, 2, np.float64(2), np.float32(2), np.float16(2), np.int8(2)]),
    ("f32", struct.pack("f", 2), [ctypes.c_float(2), ctypes.c_double(2), ctypes.c_int(2)]),
    ("f32", struct.pack("f", float("-inf")), [float("-inf")]),
    ("f64", struct.pack("d", -3), [-3, -3.0, np.float32(-3), np.int64(-3)]),
    ("f64", struct.pack("d", 2.0**70), [2**70]),
    ("u8", b"\1", [True, np.bool_(True), ctypes.c_bool(True), 1, np.uint64(1)]),
    ("u8", b"\xff", [255, -1, np.int64(-1)]),
    ("u16", b"\0\x80", [-32768, 32768]),
    ("u32", struct.pack("i", 3), [3, Colour.RED, np.int64(3), ctypes.c_uint8(3)]),
    ("u32", struct.pack("i", 9), [Index()]),
    ("u64", b"\xff" * 8, [-1, 2**64 - 1, np.int8(-1), ctypes.c_int(-1), np.uint64(2**64 - 1)]),
    ("u64", struct.pack("q", 255), [np.uint8(255), np.timedelta64(255, "s")]),
    ("u64", struct.pack("q", 9), [ctypes.c_void_p(9), driver.CUdeviceptr(9), Index()]),
    ("u64", struct.pack("q", 64), [ctypes.cast(64, ctypes.POINTER(ctypes.c_int))]),
    (12, PAIR, [Pair(1, 2.0, 3), PAIR, bytearray(PAIR), RECORDS, RECORDS[0]]),
    (12, struct.pack("3i", 1, 2, 3), [(ctypes.c_int * 3)(1, 2, 3)]),
    (2, struct.pack("e", 1.5), [np.float16(1.5)]),
    ("f16", struct.pack("e", 2), [2, 2.0, np.int16(2), ctypes.c_uint16(0x4000)]),
    (8, struct.pack("2f", 1, 2), [1 + 2j, np.complex64(1 + 2j), np.complex128(1 + 2j)]),
    (16, struct.pack("2d", 1, 2), [1 + 2j, np.complex64(1 + 2j)]),
    (16, bytes(16), [driver.CUuuid()]),
    (4, struct.pack("i", 7), [np.int32(7)]),
    ("u64", bytes(8), [None]),
]

REFUSED = [
    ("u32", TypeError, "32 bits", [2.5, 2.0, np.float32(2), ctypes.c_float(2), "2", None, 1j, [2]]),
    ("u32", TypeError, "32 bits", [ctypes.c_void_p(2), np.zeros(1, "i4"), b"abcd"]),
    ("u32", OverflowError, "32 bits", [2**32, -(2**31) - 1, np.int64(2**40), 10**5000]),
    ("u8", OverflowError, "8 bits", [256, -129, np.uint64(2**63), ctypes.c_int(300)]),
    ("u64", OverflowError, "64-bit integer", [2**64, -(2**63) - 1]),
    ("u64", TypeError, "pointer", [0.5, "text", np.str_("ab"), object(), (1,)]),
    ("f32", OverflowError, "32-bit float", [1e39, 10**39, 10**400]),
    ("f64", TypeError, "64-bit float", [1j, ctypes.c_void_p(8), driver.CUdeviceptr(8), "1"]),
    (16, TypeError, "struct of 16 bytes", [Pair(), PAIR, RECORDS, RECORDS[0], 1, 1.0]),
    (2, TypeError, "struct of 2 bytes", [1.5, 1, np.float32(1.5)]),
    (8, OverflowError, "struct of 8 bytes", [1e39j]),
]


@on_fake_driver
def test_values_are_converted_to_the_declared_type(fake):
    stream, config = ready()
    for kind, expected, values in ACCEPTED:
        kernel = declared("u8", kind, "u8")
        for value in [value for value in values for _ in range(2)]:  # a type met before is quicker
            launch(stream, config, kernel, 1, value, 2)
            assert fake.last_launch().arguments == [b"\1", expected, b"\2"], (kind, value)


@on_emulator
def test_a_value_is_checked_though_one_of_its_type_has_passed():
    stream, config = ready()
    for kind, fitting, unfitting in [
        ("u32", np.int64(1), np.int64(2**40)),
        ("f32", np.float64(1), np.float64(1e39)),
        ("u64 .ptr .align 1", np.int64(0), np.int64(-1)),
    ]:
        kernel = declared(kind)
        launch(stream, config, kernel, fitting)
        with pytest.raises(OverflowError):
            launch(stream, config, kernel, unfitting)


@on_fake_driver
def test_refusals_name_the_kernel_the_position_and_the_type(fake):
    stream, config = ready()
    for kind, error, expected, values in REFUSED:
        kernel = declared("u8", kind, "u8")
        for value in values:
            with pytest.raises(error, match=f"'probe': argument 2 of 3 must be .*{expected}"):
                launch(stream, config, kernel, 1, value, 2)
    assert fake.log() == []


@on_emulator
def test_wrong_counts():
    stream, config = ready()
    for values in (), (1,), (1, 2, 3):
        with pytest.raises(TypeError, match=f"'probe' takes 2 arguments .*, got {len(values)}"):
            launch(stream, config, declared("u32", "f32"), *values)


def foreign(*types):
    """A kernel of which only the driver knows."""
    image = declared(*types)._owner.code
    library = driver.cuLibraryLoadData(image + b"\0", [], [], 0, [], [], 0)[1]
    return Kernel.from_handle(int(driver.cuLibraryGetKernel(library, b"probe")[1]))


@on_fake_driver
def test_with_sizes_alone(fake):
    stream, config = ready()
    kernel = foreign("f16", "f32", "f64", "u32", "u32")
    launch(stream, config, kernel, np.float16(1.5), 1.5, 1.5, 7, np.float32(1.5))
    expected = [struct.pack(*pair) for pair in zip("efdif", [1.5, 1.5, 1.5, 7, 1.5], strict=True)]
    assert fake.last_launch().arguments == expected
    with pytest.raises(OverflowError, match="argument 4 of 5 must be a value of 4 bytes"):
        launch(stream, config, kernel, np.float16(1.5), 1.5, 1.5, 2**32, 0)


@on_fake_driver(version=12030)
def test_an_old_driver_launches_unchecked(fake):
    stream, config = ready()
    kernel = foreign("u32", "f32", "f64", 12)
    launch(stream, config, kernel, 7, np.float32(2), np.float64(3), Pair(1, 2.0, 3))
    assert b"".join(fake.last_launch().arguments) == struct.pack("ifd", 7, 2, 3) + PAIR
    with pytest.raises(TypeError, match=r"argument 2 of 4 is a Python float.*float32 or float64"):
        launch(stream, config, kernel, 7, 2.0, np.float64(3), Pair(1, 2.0, 3))
    with pytest.raises(NotImplementedError, match=r"12\.4.*12\.3"):
        kernel.num_arguments  # noqa: B018


@on_fake_driver(version=12030)
def test_on_an_old_driver_the_cubin_tells_the_sizes(fake):
    stream, config = ready()
    source = 'extern "C" __global__ void k(int, float, double) {}'
    cubin = Program(source, "c++", {"arch": "sm_80"}).compile("cubin")
    kernel = ObjectCode.from_cubin(cubin.code.partition(notes.MARKER)[0]).get_kernel("k")
    launch(stream, config, kernel, 7, 2.0, 3.0)
    assert b"".join(fake.last_launch().arguments) == struct.pack("ifd", 7, 2, 3)
    with pytest.raises(TypeError, match="takes 3 arguments"):
        launch(stream, config, kernel, 7)


@on_fake_driver
def test_random_parameter_lists_up_to_beyond_the_inline_storage(fake):
    stream, config = ready()
    generator = random.Random(4)
    codes = {"u8": "b", "u16": "h", "u32": "i", "u64": "q", "f32": "f", "f64": "d"}
    for count in 1, 17, 255, 256, 257, 900:
        kinds = generator.choices(list(codes), k=count)
        values = [generator.randrange(-128, 128) for _ in kinds]
        launch(stream, config, declared(*kinds), *values)
        expected = [struct.pack(codes[k], v) for k, v in zip(kinds, values, strict=True)]
        assert fake.last_launch().arguments == expected
    large = generator.randbytes(20_000)
    launch(stream, config, declared("u8", len(large)), 1, large)
    assert fake.last_launch().arguments == [b"\1", large]


@on_fake_driver
def test_buffers(fake):
    stream, config = ready()
    buffer = Device().allocate(16, stream=stream)
    launch(stream, config, declared("u64"), buffer)
    assert fake.last_launch().arguments == [struct.pack("Q", int(buffer.handle))]
    for kind in "f64", "u32":
        with pytest.raises(TypeError, match="got Buffer"):
            launch(stream, config, declared(kind), buffer)
    buffer.close()
    with pytest.raises(ValueError, match=r"argument 1 of 1 .* closed"):
        launch(stream, config, declared("u64"), buffer)


@on_fake_driver
def test_the_first_three_arguments(fake):
    stream, config = ready()
    kernel = declared()
    launch(stream, kernel=kernel, config=config)
    assert fake.log() == [f"launch probe on stream {int(stream.handle)}"]
    for name, arguments in [
        ("stream", (None, config, kernel)),
        ("stream", (0, config, kernel)),
        ("config", (stream, kernel, config)),
        ("kernel", (stream, config, None)),
        ("kernel", (stream, config)),
    ]:
        with pytest.raises(TypeError, match=name):
            launch(*arguments)
    with pytest.raises(TypeError, match="stream"):
        launch(stream, config, kernel, stream=stream)
    assert str(inspect.signature(launch)) == "(stream, config, kernel, *kernel_args)"


@on_emulator
def test_graph_nodes_pack_the_same_way():
    ready()
    kernel = declared("f32", "u16")
    config = LaunchConfig(grid=1, block=1)
    node = GraphDefinition().launch(config, kernel, 2, 5)
    stored = driver.cuGraphKernelNodeGetParams(node.handle)[1].kernelParams
    first, second = (ctypes.c_void_p * 2).from_address(int(stored))
    assert ctypes.string_at(first, 4) + ctypes.string_at(second, 2) == struct.pack("fh", 2, 5)
    with pytest.raises(TypeError, match="argument 2 of 2"):
        node.graph.launch(config, kernel, 2, 0.5)


@on_fake_driver
def test_a_launch_holds_each_of_any_number_of_buffers(fake):
    """A later argument closes them, as another thread might."""
    device, stream = start()
    fake.library.fake_check_pointers()
    for count in 1, 300:
        buffers = [device.allocate(8, stream=stream) for _ in range(count)]
        addresses = [struct.pack("Q", buffer.handle) for buffer in buffers]

        class Closing:
            def __index__(self, buffers=buffers):
                return len([buffer.close() for buffer in buffers])

        kernel = declared(*["u64"] * count, "u32")
        launch(stream, LaunchConfig(grid=1, block=1), kernel, *buffers, Closing())
        assert fake.last_launch().arguments[:-1] == addresses
        stream.sync()
        assert fake.bad_handles() == fake.live("pool memory") == 0
