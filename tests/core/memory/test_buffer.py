"""Buffers and their lifetimes, on the fake driver."""

import gc
import sys
import threading
import weakref

import numpy as np
import pytest

from cuda.core import (
    LEGACY_DEFAULT_STREAM,
    PER_THREAD_DEFAULT_STREAM,
    Buffer,
    CUDAError,
    CUDAOutOfMemoryError,
    CUDAWarning,
    LegacyPinnedMemoryResource,
    MemoryResource,
    Stream,
)
from cuda.core.utils import StridedMemoryView
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver, run_script
from support.kernels import run_python
from support.memory import download, start, upload, wrap

UNCACHED = 1 << 20  # too large for the free lists


class RecordingResource(MemoryResource):
    is_device_accessible, is_host_accessible, device_id = False, True, -1

    def __init__(self):
        self.freed, self.failure = [], None

    def allocate(self, size, *, stream):
        return Buffer.from_handle(4096, size, self, stream=stream)

    def deallocate(self, ptr, size, *, stream):
        self.freed.append((ptr, size, int(stream.handle)))
        if self.failure:
            raise self.failure


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((1.5, 8), TypeError, "ptr"),
        (("16", 8), TypeError, "ptr"),
        ((-1, 8), OverflowError, "ptr"),
        ((16, 2.5), TypeError, "size"),
        ((16, -1), OverflowError, "size"),
        ((16, 2**64), OverflowError, "size"),
        ((16, 8, object()), TypeError, "MemoryResource"),
        ((16, 8, MemoryResource(), object()), ValueError, "not both"),
    ],
)
def test_from_handle_refuses(arguments, error, message):
    with pytest.raises(error, match=message):
        Buffer.from_handle(*arguments)


def test_owner_lives_until_close():
    array = np.zeros(4)
    buffer, alive = wrap(array), weakref.ref(array)
    del array
    assert buffer.owner is alive() is not None
    buffer.close()
    assert alive() is None
    assert (buffer.is_closed, buffer.handle, buffer.size) == (True, 0, 0)


def test_equality_is_by_range_and_a_closed_buffer_stays_in_its_set():
    first, second = Buffer.from_handle(16, 8), Buffer.from_handle(np.int64(16), 8)
    assert first == second != Buffer.from_handle(16, 4)
    held = {first, second}
    first.close()
    assert len(held) == 1
    assert first in held
    assert first != second


def test_unimplemented_parts_of_a_resource_are_named():
    with pytest.raises(TypeError, match=r"does not implement MemoryResource\.device_id"):
        _ = MemoryResource().device_id


@on_emulator
def test_values_survive_copies_and_fills():
    _, stream = start()
    buffer = upload(np.arange(8, dtype=np.int32), stream)
    assert download(buffer.copy_to(stream=stream), stream).tolist() == list(range(8))
    for value, expected in (3, 0x03030303), (np.int16(5), 0x50005), (b"\1\0\0\2", 0x2000001):
        buffer.fill(value, stream=stream)
        assert download(buffer, stream).tolist() == [expected] * 8


@on_fake_driver
def test_mistakes_raise(fake):
    device, stream = start()
    buffer, closed = device.allocate(6, stream=stream), device.allocate(6, stream=stream)
    closed.close()
    for mistake, error, message in [
        (lambda: buffer.copy_from(wrap(np.zeros(1)), stream=stream), ValueError, "mismatch"),
        (lambda: buffer.copy_from(np.zeros(6), stream=stream), ValueError, "6 bytes"),
        (lambda: buffer.copy_to(closed, stream=stream), RuntimeError, "closed"),
        (lambda: buffer.copy_to(stream=None), TypeError, "stream"),
        (lambda: buffer.fill(256, stream=stream), OverflowError, "255"),
        (lambda: buffer.fill(1.0, stream=stream), TypeError, "float"),
        (lambda: buffer.fill(b"abc", stream=stream), ValueError, "1, 2, or 4"),
        (lambda: buffer.fill(b"abcd", stream=stream), ValueError, "divisible"),
        (lambda: closed.device_id, RuntimeError, "closed"),
        (lambda: closed.__dlpack__(), RuntimeError, "closed"),
        (lambda: np.asarray(buffer), BufferError, "CPU"),
        (lambda: buffer.ipc_descriptor, RuntimeError, "ipc_enabled"),
        (lambda: device.allocate(1.5, stream=stream), TypeError, "size"),
        (lambda: device.allocate(2**40, stream=stream), CUDAOutOfMemoryError, "MEMORY"),
        (Buffer, RuntimeError, "from_handle"),
    ]:
        with pytest.raises(error, match=message):
            mistake()
    assert fake.live("pool memory") == 1
    assert fake.bad_handles() == 0


@on_fake_driver
def test_memory_is_freed_once_on_the_chosen_stream(fake):
    device, stream = start()
    other = device.create_stream()
    dropped, closed, moved = (device.allocate(UNCACHED, stream=stream) for _ in range(3))
    moved.set_deallocation_stream(other)
    closed.close(other)
    closed.close()
    del dropped, moved
    first, second = int(stream.handle), int(other.handle)
    on_other = [f"stream {second} waits for stream {first}", f"free on stream {second}"]
    assert fake.log() == [*on_other, f"free on stream {first}", *on_other]


@on_fake_driver
def test_freeing_waits_for_the_last_stream_to_use_the_buffer(fake):
    device, stream = start()
    other = device.create_stream()
    first, second = int(stream.handle), int(other.handle)
    buffer = device.allocate(8, stream=stream)
    buffer.fill(0, stream=other)
    fake.log()
    other.close()
    stream.close()
    assert fake.live("stream") == 2
    buffer.close()
    assert fake.log() == [f"stream {first} waits for stream {second}", f"free on stream {first}"]
    assert fake.live("stream") == fake.live("event") == fake.bad_handles() == 0


@on_fake_driver
def test_a_bare_stream_handle_is_not_used_after_its_call(fake):
    device, stream = start()
    other = device.create_stream()
    buffer = device.allocate(8, stream=stream)
    buffer.fill(0, stream=Stream.from_handle(other.handle))
    other.close()
    buffer.close()
    assert fake.bad_handles() == 0


@pytest.mark.threads
@on_fake_driver
def test_a_thread_without_a_context_can_drop_buffers(fake):
    device, stream = start()
    buffers = [
        device.allocate(8, stream=PER_THREAD_DEFAULT_STREAM),
        device.allocate(UNCACHED, stream=LEGACY_DEFAULT_STREAM),
        LegacyPinnedMemoryResource().allocate(8, stream=stream),
    ]
    # Free-threaded Python may hand a dropped object back to the thread that made it.
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    release = buffers.clear if has_gil else lambda: [buffer.close() for buffer in buffers]
    thread = threading.Thread(target=release)
    thread.start()
    thread.join()
    assert fake.log().count("free on stream 1") == 2
    assert fake.live("pool memory") == fake.live("pinned memory") == 0


@pytest.mark.threads
@on_fake_driver
def test_racing_closes_and_copies_free_once(fake):
    device, stream = start()
    source = device.allocate(8, stream=stream)
    buffers = [device.allocate(8, stream=stream) for _ in range(300)]
    failures = []

    def work():
        for buffer in buffers:
            try:
                buffer.copy_from(source, stream=stream)
                buffer.close()
            except Exception as error:
                failures.append(str(error))

    threads = [threading.Thread(target=work) for _ in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert set(failures) <= {"this Buffer has been closed: make another"}
    assert (fake.live("pool memory"), fake.bad_handles()) == (1, 0)


@on_fake_driver
def test_close_raises_and_a_destructor_warns(fake):
    device, stream = start()
    fake.fail_next("cuMemFreeAsync", 1)
    with pytest.raises(CUDAError, match="cuMemFreeAsync"):
        device.allocate(UNCACHED, stream=stream).close()
    fake.fail_next("cuMemFreeAsync", 1)
    with pytest.warns(CUDAWarning, match="cuMemFreeAsync"):
        device.allocate(UNCACHED, stream=stream)


@on_emulator
def test_user_resource_frees_at_close_and_in_cycles():
    device, stream = start()
    handle = int(stream.handle)
    device.memory_resource = resource = RecordingResource()
    buffer = device.allocate(8, stream=stream)
    exported = buffer.__dlpack__()
    cycle = [device.allocate(16, stream=stream)]
    cycle.append(cycle)
    buffer.close()
    stream.close()
    del cycle, exported
    gc.collect()
    assert resource.freed == [(4096, 8, handle), (4096, 16, handle)]
    resource.failure = KeyError("lost")
    with pytest.raises(KeyError):
        Buffer.from_handle(16, 8, resource).close()


@on_fake_driver
@pytest.mark.parametrize("export", [np.from_dlpack, memoryview])
def test_pinned_memory_outlives_close_while_viewed(fake, export):
    _, stream = start()
    buffer = LegacyPinnedMemoryResource().allocate(8)
    buffer.fill(5, stream=stream)
    view = export(buffer)
    buffer.close()
    assert list(view) == [5] * 8
    assert fake.live("pinned memory") == 1
    del view
    assert fake.live("pinned memory") == 0


@on_fake_driver
def test_a_viewed_buffer_in_a_reference_cycle_is_freed(fake):
    device, stream = start()
    cycle = [StridedMemoryView.from_buffer(device.allocate(8, stream=stream), (8,), itemsize=1)]
    cycle.append(cycle)
    del cycle
    gc.collect()
    assert fake.live("pool memory") == 0


@on_emulator
def test_wrapped_addresses_are_classified_by_the_driver():
    device, stream = start()
    on_device, pinned = device.allocate(8, stream=stream), LegacyPinnedMemoryResource().allocate(8)
    for buffer, expected in [
        (on_device, (True, False, (2, 0))),
        (pinned, (True, True, (3, 0))),
        (wrap(np.zeros(1)), (False, True, (1, 0))),
    ]:
        for b in buffer, Buffer.from_handle(buffer.handle, 8):
            assert (b.is_device_accessible, b.is_host_accessible, b.__dlpack_device__()) == expected


@on_fake_driver
def test_cycles_leave_nothing_behind(fake):
    import tracemalloc

    device, stream = start()
    other, pinned = device.create_stream(), LegacyPinnedMemoryResource()

    def cycle(count):
        for step in range(count):
            device.allocate(8, stream=stream).close()
            if step % 50 == 0:
                buffer = device.allocate(8, stream=stream)
                buffer.copy_from(pinned.allocate(8), stream=other)
                buffer.__dlpack__(max_version=(1, 0))

    cycle(100)
    tracemalloc.start()
    cycle(100_000)
    assert tracemalloc.get_traced_memory()[0] < 20_000
    stream.close()
    other.close()
    for kind in "pool memory", "pinned memory", "stream", "event":
        assert fake.live(kind) == 0


@pytest.mark.linux("fork")
def test_exit_and_fork_with_live_buffers_are_silent():
    result = run_script("""
        import os, sys, warnings
        from cuda.core import Device, DeviceMemoryResource
        from cuda.core import LegacyPinnedMemoryResource, VirtualMemoryResource
        warnings.simplefilter("ignore", DeprecationWarning)
        device = Device()
        device.set_current()
        stream = device.create_stream()
        pool = DeviceMemoryResource(device, {"ipc_enabled": True})
        resources = pool, LegacyPinnedMemoryResource(), VirtualMemoryResource(device)
        buffers = [resource.allocate(8, stream=stream) for resource in resources]
        capsules = [buffer.__dlpack__() for buffer in buffers]
        if not os.fork():
            del buffers, capsules, resources, pool
            sys.exit()
        print(os.wait()[1])
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "0\n", "")


@on_emulator
def test_a_null_or_endless_buffer_gives_the_cpu_nothing():
    start()
    host = np.zeros(10, np.int8)
    for buffer in Buffer.from_handle(None, 10), Buffer.from_handle(host.ctypes.data, 2**63):
        with pytest.raises(BufferError, match="does not describe memory"):
            np.asarray(buffer)
    null = StridedMemoryView.from_buffer(Buffer.from_handle(None, 10), (10,), dtype=np.int8)
    with pytest.raises(ValueError, match="null address"):
        StridedMemoryView.from_dlpack(host).copy_from(null, None)


@on_emulator
def test_numpy_does_not_wrap_a_device_buffer_as_an_object():
    device, stream = start()
    with pytest.raises(BufferError, match=r"get\(\)"):
        np.asarray(device.allocate(8, stream=stream))
    host = np.arange(4, dtype=np.uint8)
    assert np.asarray(Buffer.from_handle(host.ctypes.data, 4)).tolist() == [0, 1, 2, 3]


def test_wrong_copy_options_are_named_before_utils_is_imported():
    result = run_python(
        "from cuda.core import Buffer, Stream\n"
        "buffer = Buffer.from_handle(64, 8)\n"
        "buffer.copy_to(buffer, stream=Stream.from_handle(64), options={})"
    )
    assert result.stderr.splitlines()[-1].startswith("TypeError: options must be CopyOptions")


@pytest.mark.parametrize("kind", ["memoryview", "dlpack", "view"])
@on_fake_driver
def test_a_users_memory_is_freed_only_after_its_arrays(fake, kind):
    class OnHost(MemoryResource):
        is_device_accessible, is_host_accessible = False, True

        def deallocate(self, ptr, size, *, stream):
            freed.append(ptr)

    memory, freed = np.zeros(8, "u1"), []
    buffer = Buffer.from_handle(memory.ctypes.data, 8, OnHost())
    view = StridedMemoryView.from_buffer
    exports = {"memoryview": memoryview, "dlpack": np.from_dlpack}
    array = view(buffer, (8,), dtype="u1") if kind == "view" else exports[kind](buffer)
    buffer.close()
    assert buffer.is_closed and not freed
    del array
    assert freed == [memory.ctypes.data]
