"""Launch packing against `struct`, and strided views against NumPy."""

import math
import struct

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cuda.core import Buffer, launch
from cuda.core.utils import StridedMemoryView
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready

QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)
BITS = {"u8": 8, "u16": 16, "u32": 32, "u64": 64}
FLOATS = {"f32": "f", "f64": "d"}

EDGES = [
    (kind, edge + step)
    for kind, bits in BITS.items()
    for edge in (-(2 ** (bits - 1)), 2**bits)
    for step in (-1, 0)
]

near_limits = st.builds(
    lambda sign, bits, step: sign * 2**bits + step,
    st.sampled_from([1, -1]),
    st.sampled_from([7, 8, 15, 16, 31, 32, 63, 64]),
    st.integers(-1, 1),
)
numbers = st.one_of(
    near_limits,
    st.integers(-128, 127),
    st.floats(allow_nan=False),
    st.integers(-(2**63), 2**63 - 1).map(np.int64),
    st.integers(0, 255).map(np.uint8),
    st.floats(width=32, allow_nan=False).map(np.float32),
)


def expected_bytes(kind, value):
    """The bytes that the kernel must get, or the class of the refusal."""
    if kind in BITS:
        if isinstance(value, (float, np.floating)):
            return TypeError
        if not -(2 ** (BITS[kind] - 1)) <= int(value) < 2 ** BITS[kind]:
            return OverflowError
        return (int(value) % 2 ** BITS[kind]).to_bytes(BITS[kind] // 8, "little")
    try:
        return struct.pack(f"<{FLOATS[kind]}", float(value))
    except OverflowError:
        return OverflowError


@on_fake_driver
def test_each_number_arrives_exactly_or_is_refused(fake):
    stream, config = ready()
    outcomes = set()

    @QUICK
    @example(EDGES)
    @given(st.lists(st.tuples(st.sampled_from([*BITS, *FLOATS]), numbers), min_size=1, max_size=8))
    def check(arguments):
        fitting = []
        for kind, value in arguments:
            expected = expected_bytes(kind, value)
            outcomes.add(bytes if isinstance(expected, bytes) else expected)
            if isinstance(expected, bytes):
                fitting.append((kind, value, expected))
                continue
            with pytest.raises(expected, match="argument 1 of 1"):
                launch(stream, config, declared(kind), value)
        if fitting:
            kinds, values, expected = zip(*fitting, strict=True)
            launch(stream, config, declared(*kinds), *values)
            assert fake.last_launch().arguments == list(expected)

    check()
    assert outcomes == {bytes, TypeError, OverflowError}


axes = st.lists(st.tuples(st.integers(0, 4), st.integers(-9, 9)), max_size=4)


def offsets_of(shape, strides):
    return [sum(i * step for i, step in zip(at, strides, strict=True)) for at in np.ndindex(*shape)]


@on_emulator
def test_a_view_is_accepted_exactly_if_it_fits_its_buffer():
    @QUICK
    @given(axes, st.integers(1, 40))
    def check(layout, count):
        shape, strides = tuple(n for n, _ in layout), tuple(step for _, step in layout)
        memory = np.arange(count, dtype=np.int32)
        buffer = Buffer.from_handle(memory.ctypes.data, memory.nbytes, owner=memory)
        offsets = offsets_of(shape, strides)
        if all(0 <= offset < count for offset in offsets):
            view = StridedMemoryView.from_buffer(buffer, shape, strides, dtype=np.int32)
            assert np.from_dlpack(view).ravel().tolist() == offsets
        else:
            with pytest.raises(ValueError, match=r"has only|before its memory"):
                StridedMemoryView.from_buffer(buffer, shape, strides, dtype=np.int32)

    check()


@on_fake_driver
def test_any_layout_survives_a_round_trip_and_launches_only_if_contiguous(fake):
    from cuda.bindings.driver import CUdevice_attribute

    stream, config = ready()
    fake.set_attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 1)
    kernel, memory = declared("u64"), np.arange(400, dtype=np.int16)

    @QUICK
    @given(axes, st.booleans())
    def check(layout, writeable):
        shape, strides = tuple(n for n, _ in layout), tuple(step for _, step in layout)
        in_bytes = [2 * step for step in strides]
        array = np.lib.stride_tricks.as_strided(memory[200:], shape, in_bytes, writeable=writeable)
        for view in (
            StridedMemoryView.from_dlpack(array),
            StridedMemoryView.from_array_interface(array),
        ):
            back = np.from_dlpack(view)
            assert np.array_equal(back, array) and (
                back.flags.writeable == writeable or not back.size
            )
        if offsets_of(shape, strides) == list(range(math.prod(shape))):
            launch(stream, config, kernel, array)
            address = array.ctypes.data if array.size else 0
            assert fake.last_launch().arguments == [struct.pack("Q", address)]
        else:
            with pytest.raises(ValueError, match="not C-contiguous"):
                launch(stream, config, kernel, array)

    check()
