"""The strided layout, against what NumPy does with the same array."""

import random

import numpy as np
import pytest

from cuda.core._arrays.layout import _StridedLayout
from cuda.core.utils import StridedMemoryView

# Each element is its own offset.
BASE = np.arange(120, dtype=np.int32).reshape(4, 5, 6)
WHOLE = _StridedLayout.dense(BASE.shape, 4)


def read(layout):
    return np.from_dlpack(StridedMemoryView.from_dlpack(BASE, stream_ptr=-1).view(layout))


def random_parts():
    rng = random.Random(2)
    for _ in range(300):
        key = [slice(None, None, rng.choice([1, 1, 2, -1, -2])) for _ in BASE.shape]
        if rng.random() < 0.4:
            axis = rng.randrange(BASE.ndim)
            key[axis] = rng.randrange(BASE.shape[axis])
        array, layout = BASE[tuple(key)], WHOLE[tuple(key)]
        order = rng.sample(range(array.ndim), array.ndim)
        yield array.transpose(order), layout.permuted(order)


def test_changes_of_shape_keep_the_elements():
    for array, layout in random_parts():
        assert np.array_equal(read(layout), array)
        assert np.array_equal(read(layout.flattened()), array.reshape(layout.flattened().shape))
        assert np.array_equal(read(layout.flattened().reshaped(array.shape)), array)
        assert np.array_equal(read(layout.squeezed()), array.squeeze())
        assert np.array_equal(read(layout.unsqueezed(0)), array[None])
        assert np.array_equal(read(layout.broadcast_to((2, *array.shape))), np.stack([array] * 2))


def test_sizes_and_offsets():
    for array, layout in random_parts():
        assert (layout.ndim, layout.volume) == (array.ndim, array.size)
        assert layout.strides_in_bytes == array.strides
        assert layout.slice_offset == array.flat[0]
        assert layout.slice_offset_in_bytes == array.ctypes.data - BASE.ctypes.data
        assert layout.offset_bounds == (array.min(), array.max())
        assert (layout.min_offset, layout.max_offset) == (array.min(), array.max())
        assert layout.required_size_in_bytes() == 4 * (array.max() + 1)
        assert layout.is_unique


def test_order_and_contiguity():
    for array, layout in random_parts():
        ordered = array.transpose(layout.stride_order)
        assert np.all(np.diff(np.abs(ordered.strides)) <= 0)
        assert layout.is_contiguous_any == ordered.flags.c_contiguous
        assert layout.is_dense == (ordered.flags.c_contiguous and array.flat[0] == 0)


@pytest.mark.parametrize("order", "CFK")
def test_a_dense_layout_is_that_of_a_copy(order):
    for array, layout in random_parts():
        dense = layout.to_dense(order)
        assert dense == _StridedLayout.dense_like(layout, order)
        assert (dense.strides_in_bytes, dense.slice_offset) == (array.copy(order).strides, 0)


@pytest.mark.parametrize(
    ("key", "mask", "shape"),
    [
        (np.s_[:], 0b110, (120,)),
        (np.s_[::2], 0b100, (2, 30)),
        (np.s_[:, :, :3], 0b010, (20, 3)),
        (np.s_[:, :2, :3], 0, (4, 2, 3)),
    ],
)
def test_the_mask_names_the_axes_that_merge(key, mask, shape):
    layout = WHOLE.sliced(key)
    assert layout.flattened_axis_mask() == mask
    assert layout.flattened().shape == shape
    assert np.array_equal(read(layout.flattened(mask=mask)), BASE[key].reshape(shape))


def test_a_layout_without_strides_or_elements():
    implied = _StridedLayout((2, 3), None, 4)
    assert (implied.strides_in_bytes, implied.stride_order) == (None, (0, 1))
    assert (WHOLE[:0].offset_bounds, WHOLE[:0].required_size_in_bytes()) == ((0, -1), 0)
    assert not WHOLE.broadcast_to((2, 4, 5, 6)).is_unique


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: _StridedLayout((3,), (-1,), 4).required_size_in_bytes(), "2 items before"),
        (lambda: _StridedLayout((3,), (6,), 4, divide_strides=True), "not divisible"),
        (lambda: WHOLE.to_dense("A"), "stride_order must be"),
        (lambda: WHOLE.to_dense((0, 0, 1)), "not a permutation"),
        (lambda: WHOLE.sliced((0, 0, 0, 0)), "too many"),
        (lambda: WHOLE.sliced(4), "out of range"),
        (lambda: WHOLE.repacked(16), "cannot be repacked"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


@pytest.mark.parametrize(
    "change",
    [
        lambda: WHOLE.reshaped((2**32, 2**32, 120)),
        lambda: WHOLE.reshaped((2**61 + 15, 8)),
        lambda: WHOLE.reshaped((-2, -60)),
        lambda: WHOLE.broadcast_to((2**62, 4, 5, 6)),
        lambda: WHOLE.unsqueezed(range(62)),
        lambda: WHOLE.reshaped((120, *[1] * 64)),
        lambda: _StridedLayout((3, 3), (2**62, 1), 4),
    ],
)
def test_sizes_that_do_not_fit_are_refused(change):
    with pytest.raises((ValueError, OverflowError)):
        change()
