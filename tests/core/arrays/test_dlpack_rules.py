"""What DLPack, and the libraries that speak it, expect of a consumer and a producer."""

import ctypes

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import (
    Buffer,
    Device,
    LegacyPinnedMemoryResource,
    ManagedMemoryResource,
    PinnedMemoryResource,
    launch,
)
from cuda.core.utils import StridedMemoryView
from support import dlpack
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready
from support.memory import start

ITEMS = np.arange(6, dtype=np.int32)
has_buffer_protocol = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object)(
    ("PyObject_CheckBuffer", ctypes.pythonapi)
)


def host_resources():
    managed = [ManagedMemoryResource()] if driver.CUDA_VERSION >= 13000 else []
    return [LegacyPinnedMemoryResource(), PinnedMemoryResource(), *managed]


def exchange_entry(name, *argument_types):
    capsule = StridedMemoryView.__dlpack_c_exchange_api__
    table = dlpack.capsule_pointer(capsule, b"dlpack_exchange_api")
    address = ctypes.c_void_p.from_address(table + getattr(dlpack.Table, name).offset).value
    return ctypes.PYFUNCTYPE(ctypes.c_int, *argument_types)(address)


def test_the_exchange_table_lends_a_tensor():
    borrow = exchange_entry("borrow", ctypes.py_object, ctypes.POINTER(dlpack.Tensor))
    for array in ITEMS.reshape(2, 3), ITEMS.reshape(2, 3).T:
        view, tensor = StridedMemoryView.from_array_interface(array), dlpack.Tensor()
        assert borrow(view, tensor) == 0
        assert (tensor.data, tensor.device_type, tensor.bits) == (array.ctypes.data, 1, 32)
        assert tuple(tensor.shape[:2]) == array.shape
        assert tuple(4 * stride for stride in tensor.strides[:2]) == array.strides
    with pytest.raises(TypeError):
        borrow(ITEMS, tensor)


@pytest.mark.parametrize("name", ["export", "wrap", "borrow"])
@pytest.mark.parametrize("null", [0, 1])
def test_the_exchange_table_refuses_null(name, null):
    view, room = StridedMemoryView.from_dlpack(ITEMS), dlpack.Versioned()
    arguments = [id(view), ctypes.addressof(room)]
    arguments[null] = None
    with pytest.raises(RuntimeError, match="null pointer"):
        exchange_entry(name, ctypes.c_void_p, ctypes.c_void_p)(*arguments)


def test_the_exchange_table_neither_allocates_nor_names_a_stream_into_null():
    assert exchange_entry("allocate", *[ctypes.c_void_p] * 4)(None, None, None, None) == -1
    with pytest.raises(RuntimeError, match="null pointer"):
        exchange_entry("stream", ctypes.c_int, ctypes.c_int, ctypes.c_void_p)(2, 0, None)


def test_a_subclass_with_its_own_dlpack_is_asked():
    class Inheriting(dlpack.table_producer(0)):
        pass

    class Reversing(Inheriting):
        def __dlpack__(self, **request):
            return ITEMS[::-1].__dlpack__(**request)

    inheriting = Inheriting(ITEMS.ctypes.data, (6,))
    assert StridedMemoryView.from_dlpack(inheriting).ptr == ITEMS.ctypes.data
    assert inheriting.streams == []
    assert StridedMemoryView.from_dlpack(Reversing(ITEMS.ctypes.data, (6,))).strides == (-1,)


def test_a_producer_is_told_not_to_copy_and_a_copy_is_read_only():
    requests = []

    class Asked(dlpack.Producer):
        def __dlpack__(self, **request):
            requests.append(request["copy"])
            return super().__dlpack__()

    assert not StridedMemoryView.from_dlpack(Asked(ITEMS.ctypes.data, (6,))).readonly
    assert StridedMemoryView.from_dlpack(Asked(ITEMS.ctypes.data, (6,), flags=2)).readonly
    assert requests == [False, False]


@pytest.mark.parametrize("size", [2, 4, 8, 16])
def test_cupys_stride_of_a_reversed_array_is_understood(size):
    stride = (2**64 - 3 * size) // size
    producer = dlpack.Producer(4096, (6,), (stride,), bits=8 * size)
    assert StridedMemoryView.from_dlpack(producer).strides == (-3,)


def test_a_scalar_that_states_strides_has_them():
    assert StridedMemoryView.from_dlpack(dlpack.Producer(4096, (), (1,))).strides == ()


@on_fake_driver
def test_a_device_that_does_not_exist_is_refused(fake):
    def on(device_id):
        producer = dlpack.Producer(4096, (6,), device_type=2, device_id=device_id)
        return StridedMemoryView.from_dlpack(producer, -1)

    assert on(1).device_id == 1
    for device_id in -1, 2:
        with pytest.raises(BufferError, match=f"device {device_id}, which does not exist"):
            on(device_id)


@on_fake_driver
def test_pinned_and_managed_memory_need_no_stream(fake):
    _, stream = start()
    for resource in host_resources():
        buffer = resource.allocate(8, stream=stream)
        for exporter in buffer, np.from_dlpack(buffer):
            assert StridedMemoryView.from_dlpack(exporter).ptr == buffer.handle


@on_fake_driver
def test_only_memory_of_the_host_has_the_buffer_protocol(fake):
    """PyTorch's `asarray` tries nothing else if the class has it."""
    device, stream = start()
    on_device = device.allocate(8, stream=stream)
    assert type(on_device) is Buffer and not has_buffer_protocol(on_device)
    assert not has_buffer_protocol(Buffer.from_handle(on_device.handle, 8))
    for resource in host_resources():
        assert memoryview(resource.allocate(8, stream=stream)).nbytes == 8
    assert bytes(Buffer.from_handle(ITEMS.ctypes.data, 24, owner=ITEMS)) == ITEMS.tobytes()
    assert np.asarray(Buffer.from_handle(ITEMS.ctypes.data, 24)).tobytes() == ITEMS.tobytes()


@on_fake_driver
def test_the_default_stream_of_an_export_is_that_of_the_buffers_device(fake):
    first, _ = start()
    second = Device(1)
    second.set_current()
    stream = second.create_stream()
    buffer = second.allocate(8, stream=stream)
    first.set_current()
    buffer.__dlpack__(stream=1)
    assert fake.log() == [f"stream 1 waits for stream {int(stream.handle)}"]
    assert fake.library.fake_last_wait_was_in(ctypes.c_void_p(int(second.context.handle)))


@on_fake_driver
@pytest.mark.parametrize("as_view", [False, True])
def test_a_launch_refuses_a_buffer_that_its_device_cannot_reach(fake, as_view):
    stream, config = ready()
    kernel, pool = declared("u64"), Device(1).memory_resource
    far = pool.allocate(8, stream=stream)
    argument = StridedMemoryView.from_buffer(far, (8,), dtype="u1") if as_view else far
    with pytest.raises(ValueError, match="on device 1, out of device 0's reach"):
        launch(stream, config, kernel, argument)
    pool.peer_accessible_by = [0]
    launch(stream, config, kernel, argument)
    assert fake.last_launch().arguments == [np.uint64(far.handle).tobytes()]
