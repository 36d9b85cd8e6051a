"""Seeded properties of the converters, seen through struct fields and a recording driver."""

import ctypes
import math
import struct
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda.bindings import driver, nvml, runtime
from cuda.bindings._support.marshalling.marshal import Field, Struct
from support.recorder import recorded

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
INTEGERS = st.integers(-(2**65), 2**65) | st.builds(
    lambda bits, sign, step: sign * 2**bits + step,
    st.sampled_from([7, 8, 15, 16, 30, 31, 32, 63, 64]),
    st.sampled_from([1, -1]),
    st.integers(-1, 1),
)
INTEGER_TYPES = [ctypes.c_byte, ctypes.c_ubyte, ctypes.c_short, ctypes.c_ushort, ctypes.c_int]
INTEGER_TYPES += [ctypes.c_uint, ctypes.c_long, ctypes.c_ulong, ctypes.c_void_p]


@seeded
@given(st.floats() | st.fractions() | st.decimals(allow_nan=False, places=3) | INTEGERS.map(float))
def test_a_number_in_an_integer_field_is_exact_or_refused(number):
    copy = driver.CUDA_MEMCPY3D()
    try:
        copy.Height = number
    except (TypeError, OverflowError) as error:
        assert "CUDA_MEMCPY3D.Height" in str(error)
        assert not (0 <= number < 2**53 and number == int(number))
    else:
        assert copy.Height == number


@pytest.mark.parametrize(
    "number",
    [
        Fraction(2**53 + 1, 2),
        Decimal("3.00000000000000000001"),
        Fraction(10**400),
        Decimal("sNaN"),
        np.complex64(3 + 1j),
        3 + 0j,
    ],
    ids=lambda number: type(number).__name__,
)
def test_numbers_that_only_look_whole_as_floats(number):
    with pytest.raises((TypeError, OverflowError), match=r"CUDA_MEMCPY3D\.Height"):
        driver.CUDA_MEMCPY3D().Height = number


@seeded
@given(st.floats())
def test_a_float_field_rounds_as_c_does_or_refuses(number):
    window = driver.CUaccessPolicyWindow()
    with np.errstate(over="ignore"):
        rounded = float(np.float32(number))
    if math.isinf(rounded) and not math.isinf(number):
        with pytest.raises(OverflowError, match="hitRatio"):
            window.hitRatio = number
    else:
        window.hitRatio = number
        assert repr(window.hitRatio) == repr(rounded)
    with pytest.raises(TypeError, match="hitRatio must be a real number"):
        window.hitRatio = np.complex64(1j)


@seeded
@given(st.text(st.characters(exclude_categories=["Cs"]) | st.just("\0"), max_size=40))
def test_text_comes_back_whole_or_is_refused(text):
    information, wanted = nvml.PciInfo(), text.removeprefix("\ufeff").rstrip("\0")
    if "\0" in wanted or len(wanted.encode()) >= 32:
        with pytest.raises(ValueError, match="bus_id"):
            information.bus_id = text
        assert information == nvml.PciInfo()
    else:
        information.bus_id = text
        assert information.bus_id == wanted


@pytest.mark.parametrize("module", [driver, runtime], ids=["driver", "runtime"])
@settings(seeded, max_examples=5)
@given(st.integers(0, 2**32))
def test_copying_a_field_copies_its_bytes_and_no_others(module, seed):
    noise, copied = np.random.default_rng(seed), 0
    classes = {c for name in dir(module) if isinstance(c := getattr(module, name), type)}
    for cls in sorted((c for c in classes if issubclass(c, Struct)), key=lambda c: c.__name__):
        source, size = cls(), module.sizeof(cls)
        # No byte is 0 or has its top bit set: no float is a NaN, and no text ends.
        memoryview(source)[:] = noise.integers(1, 0x7F, size, np.uint8).tobytes()
        for field in [field for field in vars(cls).values() if isinstance(field, Field)]:
            target = cls()
            memoryview(target)[:] = bytes(size)
            try:
                setattr(target, field.name, getattr(source, field.name))
            except ValueError as error:  # a list that points nowhere, or text with no end
                assert field.name in str(error)
                continue
            written = bytes(target)[field.offset :].rstrip(b"\0")
            assert not any(bytes(target)[: field.offset]), field
            assert written, field
            assert bytes(source).startswith(written, field.offset), field
            assert getattr(target, field.name) == getattr(source, field.name), field
            copied += 1
    assert copied > 400


@recorded("driver")
def test_kernel_arguments_arrive_as_ctypes_would_pack_them(module, fake):
    @seeded
    @given(
        st.lists(
            st.tuples(st.sampled_from(INTEGER_TYPES), INTEGERS | st.integers(0, 127)), max_size=30
        )
    )
    def check(arguments):
        packed = [bytes(ctype(number)) for ctype, number in arguments]
        spans = [256 ** len(data) for data in packed]
        fits = [
            (0 if ctype is ctypes.c_void_p else -span // 2) <= number < span
            for span, (ctype, number) in zip(spans, arguments, strict=True)
        ]
        arrived = []
        fake.during(
            lambda seen: arrived.extend(
                map(ctypes.string_at, seen.items("kernelParams", len(packed)), map(len, packed))
            )
        )
        parameters = [number for _, number in arguments], [ctype for ctype, _ in arguments]
        if all(fits):
            module.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, 0, parameters, 0)
            assert arrived == packed
        else:
            with pytest.raises(OverflowError, match=f"item {fits.index(False)} of"):
                module.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, 0, parameters, 0)

    check()
    with pytest.raises(OverflowError, match="from 0 to 255"):
        module.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, 0, (["Ā"], [ctypes.c_char]), 0)


@recorded("runtime")
def test_a_copy_is_refused_exactly_if_a_byte_lies_outside(module, fake):
    small = st.integers(0, 4)
    triples = st.tuples(small, small, small)

    @seeded
    @given(triples, triples, small, small, st.integers(-1, 1))
    def check(size, start, spare_bytes, spare_rows, slack):
        pitch, rows = start[0] + size[0] + spare_bytes, start[1] + size[1] + spare_rows
        offsets = [
            x + pitch * (y + rows * z)
            for x, y, z in np.add([*np.ndindex(size)] or np.empty((0, 3)), start)
        ]
        needed = int(max(offsets, default=-1)) + 1
        copy, buffer = module.cudaMemcpy3DParms(), bytearray(max(0, needed + slack))
        copy.extent, copy.dstPos = module.make_cudaExtent(*size), module.make_cudaPos(*start)
        copy.dstPtr = module.make_cudaPitchedPtr(buffer, pitch, size[0], rows)
        if len(buffer) < needed:
            with pytest.raises(ValueError, match=f"but {needed} bytes"):
                module.cudaMemcpy3D(copy)
        else:
            assert module.cudaMemcpy3D(copy) == (0,)

    check()


@recorded("driver")
def test_a_list_reaches_c_whole_or_not_at_all(module, fake):
    @seeded
    @given(
        st.lists(st.integers(0, 2**64 - 1), max_size=70),
        st.integers(0, 70),
        st.sampled_from([list, tuple, iter]),
    )
    def check(nodes, count, container):
        arrived = []
        fake.during(
            lambda seen: arrived.append(ctypes.string_at(seen.number("dependencies"), 8 * count))
        )
        if count > len(nodes):
            with pytest.raises(ValueError, match=f"has {len(nodes)} items, but {count}"):
                module.cuGraphAddEmptyNode(1, container(nodes), count)
            assert arrived == []
        else:
            module.cuGraphAddEmptyNode(1, container(nodes), count)
            assert arrived == [struct.pack(f"{count}Q", *nodes[:count])]

    check()
