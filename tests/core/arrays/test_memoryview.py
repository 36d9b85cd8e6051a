"""StridedMemoryView and DLPack, with host arrays and on the fake driver."""

import ctypes
import gc
import random
import types
import weakref

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import (
    Buffer,
    LegacyPinnedMemoryResource,
    MemoryResource,
    launch,
)
from cuda.core._arrays.layout import _StridedLayout
from cuda.core.utils import StridedMemoryView, args_viewable_as_strided_memory
from support import dlpack
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready
from support.memory import add, download, start, upload

BASE = np.arange(120, dtype=np.int32).reshape(4, 5, 6)


def view_of(array):
    return StridedMemoryView.from_dlpack(array, stream_ptr=-1)


def with_interface(name="__cuda_array_interface__", **fields):
    interface = {"shape": (4,), "typestr": "<i4", "data": (4096, False), "version": 3}
    return types.SimpleNamespace(**{name: interface | fields})


def random_key(rng, shape):
    key = [slice(None, None, rng.choice([1, 1, 2, -1, -2])) for _ in shape]
    if rng.random() < 0.4:
        axis = rng.randrange(len(shape))
        key[axis] = rng.randrange(shape[axis])
    return tuple(key)


@pytest.mark.parametrize("read", [view_of, StridedMemoryView.from_array_interface])
def test_arrays_come_back_unchanged(read):
    rng = random.Random(1)
    arrays = [BASE[random_key(rng, BASE.shape)].T for _ in range(100)]
    arrays += [np.array(2.5), np.zeros((0, 3)), np.ones(3, bool), np.ones(3, np.complex64)]
    for array in arrays:
        view = read(array)
        assert (view.shape, view.size, view.dtype) == (array.shape, array.size, array.dtype)
        assert (view.ptr, view.device_id) == (array.ctypes.data, -1)
        assert view._layout.is_contiguous_c == array.flags.c_contiguous
        assert view._layout.is_contiguous_f == array.flags.f_contiguous
        assert view.exporting_obj is array
        assert np.array_equal(np.from_dlpack(view), array)


def test_byte_offset_negative_strides_and_read_only_flag():
    producer = dlpack.Producer(BASE.ctypes.data, (3,), (-2,), byte_offset=40, flags=1)
    view = StridedMemoryView.from_dlpack(producer, stream_ptr=5)
    array = np.from_dlpack(view)
    assert array.tolist() == [10, 8, 6]
    assert view.readonly
    assert not array.flags.writeable
    assert producer.streams == [None]
    with pytest.raises(BufferError, match="read-only"):
        view.__dlpack__()
    del view
    gc.collect()
    assert producer.deleted == 0
    del array
    assert producer.deleted == 1


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"major": 2}, BufferError, "DLPack 2"),
        ({"ndim": 65}, BufferError, "65 dimensions"),
        ({"ndim": -1}, BufferError, "-1 dimensions"),
        ({"bits": 4}, BufferError, "4 bits"),
        ({"device_type": 10}, BufferError, "device type 10"),
        ({"data": None}, BufferError, "null"),
        ({"shape": (-1,)}, ValueError, "negative"),
        ({"shape": (2**40, 2**40)}, OverflowError, "addressed"),
    ],
)
def test_a_bad_tensor_is_refused_and_handed_back(fields, error, message):
    producer = dlpack.Producer(4096, **{"shape": (2,)} | fields)
    with pytest.raises(error, match=message):
        view_of(producer)
    gc.collect()
    assert producer.deleted == 1


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"strides": (6,)}, ValueError, "divisible"),
        ({"strides": (4, 4)}, ValueError, "length"),
        ({"shape": (2.5,)}, TypeError, "integer"),
        ({"typestr": "|O"}, BufferError, "typestr"),
        ({"mask": BASE}, BufferError, "mask"),
        ({"data": 4096}, BufferError, "pair"),
    ],
)
def test_a_bad_interface_is_refused(fields, error, message):
    with pytest.raises(error, match=message):
        StridedMemoryView.from_any_interface(with_interface(**fields), stream_ptr=-1)


def test_numpy_interface_with_other_dtypes_and_data():
    for dtype in "M8[s]", "U3", "V12", ">i2":
        view = StridedMemoryView.from_array_interface(np.zeros(6, dtype)[::2])
        assert (view.dtype, view.strides) == (dtype, (2,))
        with pytest.raises(BufferError, match="DLPack cannot"):
            view.__dlpack__()
    data = np.arange(5, dtype=np.int32).tobytes()
    inside, outside = (with_interface("__array_interface__", data=data, offset=n) for n in (4, 8))
    assert np.from_dlpack(StridedMemoryView.from_array_interface(inside)).tolist() == [1, 2, 3, 4]
    with pytest.raises(BufferError, match="outside"):
        StridedMemoryView.from_array_interface(outside)


def test_producers_from_before_dlpack_1_and_unused_capsules():
    class Old:
        def __init__(self, array):
            self.__dlpack__ = lambda stream=None: array.__dlpack__()
            self.__dlpack_device__ = array.__dlpack_device__

    array = np.arange(3)
    alive, view = weakref.ref(array), view_of(Old(array))
    capsules = view.__dlpack__(), view.__dlpack__(max_version=(1, 0))
    assert np.from_dlpack(Old(view)).tolist() == [0, 1, 2]
    del array, view
    assert alive() is not None
    del capsules
    assert alive() is None


def test_views_stay_within_their_memory():
    view = view_of(BASE)
    halves = view.view(view._layout.repacked(2), np.int16)
    assert np.array_equal(np.from_dlpack(halves), BASE.view(np.int16))
    assert view._layout.max_compatible_itemsize() == 8
    with pytest.raises(ValueError, match="has only"):
        view.view(_StridedLayout.dense((121,), 4))
    with pytest.raises(ValueError, match="items of"):
        view.view(dtype=np.int8)
    with pytest.raises(ValueError, match="do not allow"):
        view._layout[:, :2].reshaped((-1,))


def test_the_decorator_proxies_chosen_arguments():
    @args_viewable_as_strided_memory((1,))
    def describe(label, array):
        return label, array.view(-1).shape

    assert describe(BASE, BASE[0])[1] == (5, 6)
    with pytest.raises(BufferError, match="list offers neither"):
        describe("", [1])
    with pytest.raises(TypeError, match="by position"):
        describe("", array=BASE)


def test_our_exchange_table_exports_wraps_and_allocates():
    capsule = StridedMemoryView.__dlpack_c_exchange_api__
    table = dlpack.Table.from_address(dlpack.capsule_pointer(capsule, b"dlpack_exchange_api"))
    managed, wrapped = ctypes.POINTER(dlpack.Versioned)(), ctypes.py_object()
    assert table.export(view_of(BASE.T), managed) == table.wrap(managed, wrapped) == 0
    assert np.array_equal(np.from_dlpack(wrapped.value), BASE.T)

    errors = []
    report = dlpack.SetError(lambda _, kind, message: errors.append(kind))
    prototype = dlpack.Producer(None, (2, 3)).managed.tensor
    assert table.allocate(prototype, managed, None, report) == table.wrap(managed, wrapped) == 0
    wrapped.value.copy_from(view_of(BASE[0, :2, :3]), None)
    assert np.from_dlpack(wrapped.value).tolist() == [[0, 1, 2], [6, 7, 8]]
    prototype.device_type = 10
    assert table.allocate(prototype, managed, None, report) == -1
    assert errors == [b"ValueError"]


@on_fake_driver
def test_the_consumer_waits_for_the_producer(fake):
    device, stream = start()
    other, buffer = device.create_stream(), device.allocate(16, stream=stream)
    ours, theirs = int(stream.handle), int(other.handle)
    tabled = dlpack.table_producer(theirs)(buffer.handle, (4,), device_type=2)
    described = with_interface(data=(buffer.handle, False), stream=theirs)
    for array in tabled, described:
        for consumer in -1, theirs, stream.handle:
            view = StridedMemoryView.from_any_interface(array, consumer)
        assert fake.log() == [f"stream {ours} waits for stream {theirs}"]
        assert (view.device_id, view.is_device_accessible) == (0, True)
        with pytest.raises(BufferError, match="stream_ptr=None"):
            StridedMemoryView.from_any_interface(array)
    plain = dlpack.Producer(buffer.handle, (4,), device_type=2)
    for consumer in 0, stream, -1:
        StridedMemoryView.from_dlpack(plain, consumer)
    assert plain.streams == [1, ours, -1]


@on_fake_driver
def test_exporting_a_buffer_orders_the_consumer(fake):
    device, stream = start()
    other, buffer = device.create_stream(), device.allocate(16, stream=stream)
    ours, theirs = int(stream.handle), int(other.handle)
    for consumer in -1, ours, theirs:
        buffer.__dlpack__(stream=consumer)
    buffer.fill(0, stream=other)
    StridedMemoryView.from_buffer(buffer, (4,), dtype="f4").__dlpack__()
    assert fake.log() == [
        f"stream {theirs} waits for stream {ours}",
        f"stream 1 waits for stream {theirs}",
    ]
    for request in {"copy": True}, {"dl_device": (1, 0)}, {"max_version": 1}:
        with pytest.raises(BufferError):
            buffer.__dlpack__(**request)
    pinned = LegacyPinnedMemoryResource().allocate(4)
    assert np.from_dlpack(pinned, device="cpu").ctypes.data == pinned.handle


@on_fake_driver
def test_launching_with_a_view_counts_as_a_use_of_its_buffer(fake):
    device, stream = start()
    other, buffer = device.create_stream(), device.allocate(16, stream=stream)
    view = StridedMemoryView.from_buffer(buffer, (4,), dtype="i4")
    buffer.close()
    add(other, view, 4, 1)
    view.__dlpack__()
    assert fake.log()[-1] == f"stream 1 waits for stream {int(other.handle)}"


@on_emulator
def test_from_buffer_checks_the_layout():
    device, stream = start()
    buffer = device.allocate(24, stream=stream)
    view = StridedMemoryView.from_buffer(buffer, (2, 3), (1, 2), itemsize=4, is_readonly=True)
    assert (view.ptr, view.strides, view.dtype, view.readonly) == (buffer.handle, (1, 2), None, 1)
    for arguments, keywords, message in [
        (((2, 4),), {"dtype": "f4"}, "has only"),
        (((2,), (-1,)), {"dtype": "f4"}, "before"),
        (((2,),), {}, "dtype or"),
        (((2,),), {"dtype": "f4", "itemsize": 2}, "does not match"),
    ]:
        with pytest.raises(ValueError, match=message):
            StridedMemoryView.from_buffer(buffer, *arguments, **keywords)


@on_emulator
def test_strided_copies_agree_with_numpy():
    _, stream = start()
    rng = random.Random(3)
    for _ in range(60):
        buffer = upload(np.zeros_like(BASE), stream)
        whole = StridedMemoryView.from_buffer(buffer, BASE.shape, dtype=np.int32)
        key, expected = random_key(rng, BASE.shape), np.zeros_like(BASE)
        source = np.array(BASE[key][..., ::-1], order=rng.choice("CF"))[..., :: rng.choice([1, -1])]
        whole.view(whole._layout[key]).copy_from(view_of(source), stream)
        expected[key] = source
        whole.view(whole._layout[::-1]).copy_to(whole, stream)
        assert np.array_equal(download(buffer, stream), expected[::-1].ravel())
    for source, message in (BASE[0], "shape"), (BASE.view(np.float32), "dtype"):
        with pytest.raises(ValueError, match=message):
            whole.copy_from(view_of(source), stream)
    with pytest.raises(ValueError, match="read-only"):
        whole.copy_to(view_of(np.broadcast_to(BASE[0], BASE.shape)), stream)


@on_emulator
def test_a_view_of_freed_memory_is_refused_everywhere():
    class Immediate(MemoryResource):
        _is_borrowed = True  # as OpenGL's memory is
        is_device_accessible, is_host_accessible, device_id = True, False, 0

        def _hand_back(self, buffer, stream):
            driver.cuMemFree(view.ptr)

    stream, config = ready()
    buffer = Buffer.from_handle(driver.cuMemAlloc(64)[1], 64, Immediate())
    view = StridedMemoryView.from_buffer(buffer, (4, 4), dtype=np.int32)
    host = StridedMemoryView.from_dlpack(np.zeros((4, 4), np.int32))
    buffer.close()
    for use in (
        lambda: view.copy_to(host, stream),
        lambda: view.copy_from(host, stream),
        lambda: view.as_tensor_map((4, 4)),
        lambda: view.__dlpack__(),
        lambda: launch(stream, config, declared("u64"), view),
    ):
        with pytest.raises((RuntimeError, ValueError), match="has been closed"):
            use()
