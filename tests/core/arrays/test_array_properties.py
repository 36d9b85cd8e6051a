"""Slicing, copies and fills against NumPy, over random shapes, strides and dtypes."""

import math
import random

import numpy as np
import pytest

from cuda.core import Device, pinned_empty
from support.child import in_a_child

DTYPES = ["u1", "?", "i2", "f2", "f4", "i8", "c8", "c16", "S3", "M8[s]", "i4,f8", "f4,f4,f4", "V40"]
EXTENTS = [0, 1, 1, 2, 2, 3, 3, 4, 5, 8, 16, 17, 33, 64, 65, 130]


def random_shape(rng, most):
    if rng.random() < 0.05:
        return (2,) * rng.randint(7, 10)
    while True:
        shape = tuple(rng.choice(EXTENTS) for _ in range(rng.choice([0, 1, 2, 2, 2, 3, 3, 4])))
        if math.prod(extent + 1 for extent in shape) <= most:
            return shape


def noise(rng, shape, dtype):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.frombuffer(bytearray(rng.randbytes(size)), dtype).reshape(shape)


def assert_same(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.tobytes() == expected.tobytes()


def placed(rng, place, values):
    if place == "pageable":
        return values.copy()
    if place == "device":
        return Device().asarray(values, stream=rng.choice(rng.streams))
    array = pinned_empty(values.shape, values.dtype)
    array.set(values)
    return array


def contents(array):
    return array if isinstance(array, np.ndarray) else array.get()


def window(rng, shape):
    """The shape of a larger array, and a function that takes from that a view of `shape`."""
    order = rng.sample(range(len(shape)), len(shape)) if rng.random() < 0.6 else range(len(shape))
    is_plain = rng.random() < 0.3 or len(shape) > 6
    outer, key = [], []
    for axis in order:
        step = rng.choice([1, 1, -1] if is_plain else [1, 1, 1, -1, 2, -2, 3])
        before, after = (0, 0) if is_plain else (rng.choice([0, 0, 1, 4]), rng.choice([0, 0, 3]))
        outer.append(before + shape[axis] * abs(step) + after)
        key.append((slice(before, outer[-1] - after), slice(None, None, step)))
    cuts, steps = (tuple(pair[n] for pair in key) for n in (0, 1))
    back = [list(order).index(axis) for axis in range(len(shape))]
    return tuple(outer), lambda array: array[*cuts, ...][*steps, ...].transpose(back)


def check_copy(rng, most):
    shape, dtype = random_shape(rng, most), rng.choice(DTYPES)
    places = rng.choices(["device", "pageable", "pinned"], [4, 2, 1], k=2)
    if places == ["pageable", "pageable"]:
        places[0] = "device"
    broadcasts = places[0] != "pageable" and rng.random() < 0.2
    narrowed = tuple(rng.choice([1, extent]) for extent in shape)[rng.randint(0, 1) :]
    dst_outer, dst_view = window(rng, shape)
    src_outer, src_view = window(rng, narrowed if broadcasts else shape)
    expected, values = noise(rng, dst_outer, dtype), noise(rng, src_outer, dtype)
    dst, src = placed(rng, places[0], expected), placed(rng, places[1], values)
    stream = rng.choice(rng.streams)
    if places[0] == "pageable":
        src_view(src).get(dst_view(dst), stream=stream)
    else:
        dst_view(dst).set(src_view(src), stream=stream, blocking=rng.choice([None, False]))
    as_bytes = f"V{expected.itemsize}"
    dst_view(expected.view(as_bytes))[...] = src_view(values.view(as_bytes))
    assert_same(contents(dst), expected)
    assert_same(contents(src), values)


def check_overlapping_copy(rng, most):
    expected = noise(rng, random_shape(rng, most), rng.choice(["u1", "i4", "i8"]))
    array = Device().asarray(expected)
    pairs = [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (np.s_[:], np.s_[::-1])]
    chosen = [rng.choice(pairs) for _ in expected.shape]
    dst, src = ((*(pair[n] for pair in chosen), ...) for n in (0, 1))
    array[dst], expected[dst] = array[src], expected[src].copy()
    assert_same(array.get(), expected)


def check_fill(rng, most):
    outer, view = window(rng, random_shape(rng, most))
    expected = noise(
        rng, outer, dtype := rng.choice(["u1", "i2", "i4", "u8", "c16", "S3", "i4,i8"])
    )
    value = rng.choice([noise(rng, (), dtype), np.zeros((), dtype), np.ones((), dtype)])[()]
    array = placed(rng, rng.choice(["device", "device", "pinned"]), expected)
    view(array).fill(value, stream=rng.choice(rng.streams))
    view(expected)[...] = value
    assert_same(array.get(), expected)


def random_key(rng, shape):
    def bound(extent):
        return rng.choice([None, rng.randint(-extent - 2, extent + 2)])

    key = [
        rng.randrange(-extent, extent)
        if extent and rng.random() < 0.2
        else slice(bound(extent), bound(extent), rng.choice([None, 1, -1, 2, -3]))
        for extent in shape
    ]
    start = rng.randint(0, len(key))
    key[start : rng.randint(start, len(key))] = [...]
    if rng.random() < 0.3:
        key.insert(rng.randint(0, len(key)), None)
    return tuple(key)


def check_views(rng, most):
    base = expected = noise(rng, random_shape(rng, most), rng.choice(DTYPES))
    array = Device().asarray(expected)
    for _ in range(rng.randint(1, 4)):
        step = rng.choice(["index", "index", "T", "reshape", "view"])
        if step == "index":
            key = random_key(rng, expected.shape)
            array, expected = array[key], expected[key]
        elif step == "T":
            array, expected = array.T, expected.T
        elif step == "reshape" and expected.size:
            shape = rng.choice([(-1,), (1, *expected.shape), (-1, math.gcd(expected.size, 4))])
            if np.shares_memory(expected.reshape(shape), base):
                array, expected = array.reshape(shape), expected.reshape(shape)
            else:
                with pytest.raises(ValueError, match=r"use copy\(\) first"):
                    array.reshape(shape)
        elif step == "view" and expected.ndim and expected.flags.c_contiguous:
            array, expected = array.view("u1"), expected.view("u1")
    assert (array.ndim, array.nbytes) == (expected.ndim, expected.nbytes)
    assert array.is_contiguous == expected.flags.c_contiguous
    assert_same(array.get(), expected)
    assert_same(array.copy().get(), expected)


CHECKS = [check_copy, check_overlapping_copy, check_fill, check_views]


def check_many(check, seeds, most, in_small_pieces):
    """In small pieces, small arrays take the paths of large ones."""
    from cuda.core._arrays.copying import limit_scratch
    from cuda.core._memory.staging import limits

    if in_small_pieces:
        limits.least_bytes, limits.least_chunk, limits.most_chunk = 64, 250, 250
        limits.ring_bytes, limits.leg_bytes = 1250, 20_000
        limit_scratch(5000)
    device = Device()
    device.set_current()
    streams = [None, device.create_stream(), device.create_stream()]
    for seed in seeds:
        rng = random.Random(seed)
        rng.streams = streams
        try:
            check(rng, most)
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise


CASES = pytest.mark.parametrize(
    ("check", "in_small_pieces"), [*((check, False) for check in CHECKS), (check_copy, True)]
)


@pytest.mark.gpu
@CASES
@in_a_child
def test_on_a_gpu(check, in_small_pieces):
    check_many(check, range(1000, 1600), 4000 if in_small_pieces else 40_000, in_small_pieces)


@pytest.mark.parametrize("kind", ["copy", "fill", "transpose"])
@pytest.mark.parametrize("word", [1, 4, 16])
def test_the_kernels_assemble(kind, word):
    from cuda.core import Linker, LinkerOptions, ObjectCode
    from cuda.core._arrays.copy_kernels import kernel_text

    code = ObjectCode.from_ptx(kernel_text(kind, word, 3))
    linked = Linker(code, options=LinkerOptions(arch="sm_90")).link("cubin")
    assert linked.kernel_names == [f"array_{kind}"]
