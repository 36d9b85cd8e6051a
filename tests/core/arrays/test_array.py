import gc
import pickle
import threading

import numpy as np
import pytest

from cuda.core import Array, CUDAError, Device, pinned_empty
from cuda.core.utils import StridedMemoryView
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver, run_script
from support.kernels import compiled
from support.memory import start, wrap

SOURCE = 'extern "C" __global__ void take(float* x) {}'
LARGE = np.arange(3 << 20, dtype="i4")


def address_given(fake):
    return int.from_bytes(fake.last_launch().arguments[0], "little")


@on_fake_driver
def test_an_array_describes_itself(fake):
    array = Device().zeros((2, 3), "f4")
    assert isinstance(array, Array) and isinstance(array, StridedMemoryView)
    assert (len(array), array.ndim, array.size, array.nbytes, array.itemsize) == (2, 2, 6, 24, 4)
    assert array.strides == (3, 1)
    assert repr(array) == "<Array shape=(2, 3) dtype=float32 on device 0>"
    assert repr(array.T) == "<Array shape=(3, 2) dtype=float32 strides=(1, 3) on device 0>"
    assert repr(pinned_empty(2, "u1")) == "<Array shape=(2,) dtype=uint8 in pinned memory>"
    assert Device(1).empty(1).device_id == 1 and Device().device_id == 0
    assert [row.ptr - array.ptr for row in array] == [0, 12]
    assert array.copy().ptr != array.ptr


@on_fake_driver
def test_asarray_converts_what_is_on_the_host_and_shares_what_is_on_the_device(fake):
    device, stream = start()
    packed = np.array([(1, 2.5), (3, 4.5)], "u1,f8")
    for source, dtype, expected in [
        ([[1, 2]], None, np.array([[1, 2]])),
        (2.5, "f4", np.float32(2.5)),
        (np.arange(3.0), "i2", np.arange(3, dtype="i2")),
        (np.arange(3, dtype=">i4"), None, np.arange(3, dtype="i4")),
        (packed["f1"], None, np.array([2.5, 4.5])),
        (b"ab", None, np.array([97, 98], "u1")),
    ]:
        found = device.asarray(source, dtype).get()
        assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())
    array, buffer = device.empty(4), device.allocate(8, stream=stream)
    assert device.asarray(array) is array and device.asarray(buffer).ptr == buffer.handle
    assert Array.from_buffer(buffer, (2,), dtype="f4")[1:].ptr == buffer.handle + 4
    assert Device(1).asarray(array).device_id == 1


MISTAKES = [
    ("np.asarray(array)", TypeError, r"get\(\)"),
    ("np.asarray(array.exporting_obj)", BufferError, r"get\(\)"),
    ("bool(array)", TypeError, r"get\(\)"),
    ("pickle.dumps(array)", TypeError, r"get\(\)"),
    ("array[2]", IndexError, "out of range for axis 0"),
    ("array[0, 0, 0]", IndexError, "too many"),
    ("array[[0, 1]]", IndexError, "not list"),
    ("array[True]", IndexError, "not bool"),
    ("array[np.arange(1)]", IndexError, "not ndarray"),
    ("array[::0]", ValueError, "zero"),
    ("array.reshape(4, -1)", ValueError, "cannot reshape 6"),
    ("array.T.reshape(-1)", ValueError, r"copy\(\)"),
    ("array.view('i8')", ValueError, "12 bytes"),
    ("array.T.view('u1')", ValueError, "without gaps"),
    ("array.transpose(0, 0)", ValueError, "permutation"),
    ("array.fill(1.5)", ValueError, "exactly"),
    ("array.fill(np.int64(1 << 40))", (ValueError, OverflowError), "int32"),
    ("array[0, 0] == 1", TypeError, r"get\(\)"),
    ("array != array.copy()", TypeError, r"get\(\)"),
    ("array.set([None, 2, 3])", TypeError, "NoneType"),
    ("array.view('f4').set(['1', '2', '3'])", TypeError, "'1'"),
    ("array.view('f4').fill(1e300)", OverflowError, "1e"),
    ("array.fill(1j)", TypeError, "complex"),
    ("array.fill([1, 2, 3])", ValueError, r"set\(\)"),
    ("array.set(np.zeros((2, 3)))", ValueError, "float64 into dtype int32"),
    ("array.set(np.zeros((3, 2), 'i4'))", ValueError, "shape"),
    ("array.set(np.ma.zeros((2, 3), 'i4'))", BufferError, "mask"),
    ("array.get(np.zeros((2, 2, 3), 'i4'))", ValueError, "shape"),
    ("array.get(np.broadcast_to(np.int32(0), (2, 3)))", ValueError, "read-only"),
    ("array.get(blocking=False)", ValueError, "needs out"),
    ("Device().asarray(array, 'f4')", TypeError, "cannot convert"),
    ("Device().asarray([[1], None])", (TypeError, ValueError), "inhomogeneous|objects"),
    ("Device().asarray(np.ma.zeros(3), 'f4')", BufferError, "mask"),
    ("Device().empty(-1)", ValueError, "negative"),
    ("Device().empty(2, object)", TypeError, "objects"),
    ("Device(1).empty(2, stream=stream)", ValueError, "on device 0"),
]


@on_fake_driver
def test_mistakes_raise_and_change_nothing(fake):
    device, stream = start()
    array = device.asarray([[1, 2, 3], [4, 5, 6]], "i4")
    names = {"array": array, "stream": stream, "np": np, "pickle": pickle, "Device": Device}
    for statement, error, message in MISTAKES:
        with pytest.raises(error, match=message):
            eval(statement, names)
    assert array.get().tolist() == [[1, 2, 3], [4, 5, 6]]


@on_fake_driver
def test_a_slice_keeps_the_memory_and_shares_the_order(fake):
    device, stream = start()
    other = device.create_stream()
    part = device.zeros(8, "i4", stream=stream)[2:]
    assert fake.live("pool memory") == 1
    fake.log()
    part[1:].fill(1, stream=other)
    assert fake.log() == [f"stream {int(other.handle)} waits for stream {int(stream.handle)}"]
    del part
    assert fake.live("pool memory") == 0


@on_fake_driver
def test_a_familiar_array_is_still_checked(fake):
    device, stream = start()
    take, array = (
        compiled(SOURCE).get_kernel("take")[1, 1, stream],
        device.empty(8, "f4", stream=stream),
    )
    take(array)
    fake.log()
    take(array[3:])
    assert address_given(fake) == array.ptr + 12 and len(fake.log()) == 1
    for wrong, message in [
        (array.view("i4"), "int32"),
        (array[::2], "not C-contiguous"),
        (array.view("u1")[1:5].view("f4"), "not a multiple of 4"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            take(wrong)


@on_emulator
def test_copies_take_arrays_and_buffers_alike():
    device, stream = start()
    values, found = np.arange(6.0).reshape(2, 3), np.zeros((3, 2))
    buffer, array = device.allocate(48, stream=stream), device.empty((3, 2))
    buffer.copy_from(values.T, stream=stream)
    array.copy_from(buffer)
    array[::-1].copy_to(buffer)
    assert buffer.copy_to(found, stream=stream) is found
    assert np.array_equal(found, values.T[::-1])
    with pytest.raises(ValueError, match="48 bytes, and the array 24"):
        buffer.copy_from(values[0], stream=stream)


@on_fake_driver
def test_numpy_gets_pinned_memory_after_its_uses(fake):
    device, stream = start()
    pinned = pinned_empty((2, 2), "i4")
    fake.pause()
    device.asarray([[1, 2], [3, 4]], "i4", stream=stream).get(pinned, blocking=False)
    waits = fake.calls("cuEventSynchronize")
    values = np.asarray(pinned.T)
    assert fake.calls("cuEventSynchronize") == waits + 1
    assert values.ctypes.data == pinned.ptr
    del pinned
    assert values.tolist() == [[1, 3], [2, 4]] and fake.live("pinned memory") == 1


@pytest.mark.parametrize("kind", ["array", "buffer"])
@on_fake_driver
def test_a_consumer_of_the_interface_is_waited_for(fake, kind):
    device, stream = start()
    exporter = (
        device.empty(8, "i1", stream=stream)
        if kind == "array"
        else device.allocate(8, stream=stream)
    )
    interface = exporter.__cuda_array_interface__
    assert (interface["shape"], interface["typestr"], interface["strides"]) == ((8,), "|i1", None)
    waiting = f"stream {int(stream.handle)} waits for stream 1"
    fake.log()
    exporter.fill(1, stream=stream)
    assert waiting in fake.log()
    if kind == "buffer":
        exporter.close()
    assert fake.live("pool memory") == 1
    del exporter
    assert fake.log()[-2:] == [waiting, f"free on stream {int(stream.handle)}"]
    for on_host in StridedMemoryView.from_dlpack(np.zeros(1)), pinned_empty(1):
        assert not hasattr(on_host, "__cuda_array_interface__")


@on_fake_driver
def test_large_copies_go_through_a_bounded_ring_that_trim_frees(fake):
    device, stream = start()
    array = device.asarray(LARGE)
    assert fake.calls("cuMemcpyAsync") > 4
    assert np.array_equal(array.get(), LARGE)
    before, found = fake.calls("cuMemcpyAsync"), np.zeros_like(LARGE)
    array.exporting_obj.copy_to(wrap(found), stream=stream)
    assert fake.calls("cuMemcpyAsync") > before + 4 and np.array_equal(found, LARGE)
    assert (fake.calls("cuMemHostAlloc"), fake.calls("cuMemFreeHost")) == (1, 0)
    device.memory_resource.trim()
    assert fake.calls("cuMemFreeHost") == 1


@on_fake_driver
def test_small_copies_are_one_call_and_no_pinned_memory(fake):
    assert Device().asarray(LARGE[:1000]).get()[-1] == 999
    assert (fake.calls("cuMemcpyAsync"), fake.calls("cuMemHostAlloc")) == (2, 0)


@pytest.mark.parametrize("function", ["cuMemHostAlloc", "cuMemcpyAsync", "cuEventSynchronize"])
@on_fake_driver
def test_a_failure_leaves_the_next_large_copy_whole(fake, function):
    array = Device().empty(LARGE.shape, "i4")
    fake.fail_next(function, 2)
    if function == "cuMemHostAlloc":
        array.set(LARGE)
    else:
        with pytest.raises(CUDAError, match=function):
            array.set(LARGE)
        array.set(LARGE)
    assert np.array_equal(array.get(), LARGE) and fake.live("event") == 0


@on_emulator
def test_threads_copy_at_once():
    results = []

    def round_trip(step):
        results.append(np.array_equal(Device().asarray(LARGE[::step]).get(), LARGE[::step]))

    threads = [threading.Thread(target=round_trip, args=[step]) for step in (1, 1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [True] * 4


@pytest.mark.linux("fork")
def test_the_crew_hinders_neither_fork_nor_exit():
    result = run_script("""
        import os, numpy as np
        from cuda.core import CUDAError, Device
        array = Device().asarray(np.zeros(1 << 20))
        Device().empty(8)
        if os.fork() == 0:
            for attempt in array.get, lambda: Device().empty(8):
                try:
                    attempt()
                except CUDAError as error:
                    print("forked" in str(error))
        else:
            print(os.wait()[1])
    """)
    assert (result.returncode, result.stdout.split()) == (0, ["True", "True", "0"]), result.stderr


@on_fake_driver
def test_a_block_captures_calls_without_a_stream_and_may_allocate(fake):
    device, stream = start()
    take = compiled(SOURCE).get_kernel("take")[1, 1]
    with device.create_graph_builder() as builder:
        array = device.empty((20, 20), "f4").T.copy()
        take(array)
        node = builder.last_node
        with pytest.raises(RuntimeError, match="cannot block"):
            array.get()
    assert not [line for line in fake.log() if line.startswith("launch")]
    assert len(builder.graph_definition.nodes()) == 2 and node.kernel.name == "take"
    graph = builder.complete()
    take(array)
    assert fake.last_launch().stream == 1
    del array, builder, node
    gc.collect()
    assert fake.live("pool memory") == 2
    graph.close()
    stream.sync()
    assert fake.live("pool memory") == 0
