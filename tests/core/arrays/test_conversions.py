"""Host values keep their meaning on the way into an Array, or are refused."""

import datetime
from fractions import Fraction

import numpy as np
import pytest

from cuda.core import Array, Device, pinned_empty

pytestmark = pytest.mark.gpu

BODY = np.dtype([("mass", "f4"), ("count", "u1"), ("place", "i2", 2)])


class Convertible:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


@pytest.mark.parametrize(
    ("source", "dtype", "expected"),
    [
        ([2**53 + 1, 1.0], "i8", np.array([2**53 + 1, 1], "i8")),
        ([2**64 - 59, 1], None, np.array([2**64 - 59, 1], "u8")),
        (range(2**63 - 1, 2**63 + 1), "u8", np.array([2**63 - 1, 2**63], "u8")),
        ([2**70], "f4", np.float32([2**70])),
        ([1e300, 1], None, np.array([1e300, 1.0])),
        ([Fraction(1, 2)], None, np.array([0.5])),
        (np.array([0.1, -np.inf, np.nan]), "f4", np.float32([0.1, -np.inf, np.nan])),
        ([True], "i4", np.int32([1])),
        ([], "i4", np.int32([])),
        ([(0.5, 2.0, (3, 4))], BODY, np.array([(0.5, 2, (3, 4))], BODY)),
        (np.array([(1, 2)], "i8,f8"), "u1,f4", np.array([(1, 2)], "u1,f4")),
        (np.ones(1, [("a", ">i4", 2)]), None, np.ones(1, [("a", "i4", 2)])),
        (np.ones(1, "f8,f8"), [("x", "f4"), ("y", "f4")], np.ones(1, [("x", "f4"), ("y", "f4")])),
        (list(np.ones(2, "M8[ns],i4")), "M8[ns],i4", np.ones(2, "M8[ns],i4")),
        (["ab"], "S3", np.array([b"ab"], "S3")),
        (np.array([2000, "NaT"], "m8[ms]"), "m8[s]", np.array([2, "NaT"], "m8[s]")),
        ([datetime.date(2020, 1, 2)], "M8[D]", np.array(["2020-01-02"], "M8[D]")),
        (Convertible(np.arange(2)), "i1", np.int8([0, 1])),
    ],
)
def test_values_are_kept(source, dtype, expected):
    found = Device().asarray(source, dtype).get()
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("source", "dtype", "error", "message"),
    [
        (np.array([1, 300]), "u1", OverflowError, "300"),
        (np.array([-1]), "u8", OverflowError, "-1"),
        ([2**64], "u8", OverflowError, "uint64"),
        ([2**63 + 1, -1], None, OverflowError, "uint64 cannot hold the value -1"),
        (np.array([1.5]), "i4", ValueError, "1.5 exactly"),
        (np.array([np.nan]), "i4", ValueError, "nan"),
        (np.array([np.inf, 7e4]), "f2", OverflowError, "70000"),
        (np.array([1j]), "f4", TypeError, "complex"),
        ([None, 2], "f4", TypeError, "NoneType"),
        (["1"], "f4", TypeError, "'1'"),
        ({1, 2}, None, TypeError, "set objects"),
        ([np.ma.zeros(3)], None, BufferError, "mask"),
        (np.ma.masked, "f4", BufferError, "mask"),
        (Convertible(np.ma.zeros(2)), None, BufferError, "mask"),
        ([(0.5, 2.7, (3, 4))], BODY, ValueError, "2.7"),
        (np.array([(300, 1)], "i8,f8"), "u1,f4", OverflowError, "300"),
        (np.zeros(1, [("y", "i4"), ("x", "i4")]), [("x", "i4"), ("y", "i4")], TypeError, "fields"),
        ([1.5], "m8[s]", ValueError, "1.5"),
        (["hello"], "S3", ValueError, "hello"),
        (b"abc", "S3", TypeError, "97"),
        (np.array([1500], "m8[ms]"), "m8[s]", ValueError, "exactly"),
    ],
)
def test_values_that_would_change_are_refused(source, dtype, error, message):
    with pytest.raises(error, match=message):
        Device().asarray(source, dtype)


@pytest.mark.parametrize(
    ("name", "fitting", "refused"),
    [
        ("int4", -8, 9),
        ("int4", 7, 1.5),
        ("float4_e2m1fn", 6, 100.0),
        ("float4_e2m1fn", 0.5, np.nan),
        ("float8_e4m3fn", 448, np.inf),
        ("float8_e5m2", np.inf, 1e6),
        ("bfloat16", 1.5, 1e39),
    ],
)
def test_the_types_of_ml_dtypes_neither_wrap_nor_saturate(name, fitting, refused):
    dtype = getattr(pytest.importorskip("ml_dtypes"), name)
    assert float(Device().asarray([fitting], dtype).get()[0]) == fitting
    with pytest.raises((ValueError, OverflowError), match="cannot hold"):
        Device().asarray([refused], dtype)


def test_a_mapped_file_is_read_as_a_loaded_one_is(tmp_path):
    np.save(tmp_path / "values.npy", np.arange(3, dtype=">i4"))
    found = Device().asarray(np.load(tmp_path / "values.npy", mmap_mode="r"))
    assert found.dtype == np.int32 and found.get().tolist() == [0, 1, 2]


@pytest.mark.parametrize("source", [Fraction(1, 2), Convertible(np.float32([0.5]))])
def test_set_takes_what_asarray_does(source):
    array = Device().zeros(1, "f4")
    array.set(source)
    assert array.get().tolist() == [0.5]


def test_numpy_does_not_take_device_arrays_for_unequal():
    with pytest.raises(TypeError, match=r"get\(\)"):
        np.array_equal(Device().asarray([1, 2]), [1, 2])
    pinned = pinned_empty(2)
    pinned.fill(3)
    assert np.array_equal(pinned, [3, 3]) and np.sum(pinned) == 6


def test_a_shape_or_axes_may_be_any_sequence():
    array = Device().zeros((1, 2))
    assert (
        array.transpose(np.array([1, 0])).shape == array.reshape(np.array([2, 1])).shape == (2, 1)
    )
    assert Array.from_buffer(array.exporting_obj, 2, dtype="f8").shape == (2,)
