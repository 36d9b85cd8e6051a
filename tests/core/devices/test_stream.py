import multiprocessing
import os
import pickle
import threading
import types
import weakref

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import (
    LEGACY_DEFAULT_STREAM,
    PER_THREAD_DEFAULT_STREAM,
    Context,
    Device,
    Event,
    EventOptions,
    Kernel,
    Stream,
    StreamOptions,
    launch,
)
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver, run_script
from support.kernels import compiled, declared, ready

TIMED = EventOptions(timing_enabled=True)
SLEEP = """extern "C" __global__ void sleep(int milliseconds) {
    for (int i = 0; i < milliseconds * 10; i++) __nanosleep(100000);
}"""


class Foreign:
    def __init__(self, answer):
        self.answer = answer

    def __cuda_stream__(self):
        return self.answer


@pytest.mark.parametrize("cls", [Stream, Event, Context, Kernel])
def test_no_direct_construction(cls):
    with pytest.raises(RuntimeError, match="directly"):
        cls()


def test_default_streams_need_no_driver_and_cannot_be_closed():
    LEGACY_DEFAULT_STREAM.close()
    assert LEGACY_DEFAULT_STREAM.__cuda_stream__() == (0, 1)
    assert repr(PER_THREAD_DEFAULT_STREAM) == "<Stream handle=0x2>"
    assert {Stream.from_handle(driver.CUstream(1)), LEGACY_DEFAULT_STREAM} == {
        Stream.from_handle(1)
    }


@pytest.mark.parametrize(
    ("handle", "error"),
    [(-1, OverflowError), (1.0, TypeError), ("1", TypeError), (None, TypeError)],
)
def test_bad_handles(handle, error):
    with pytest.raises(error, match="handle"):
        Stream.from_handle(handle)


@on_emulator
def test_options():
    stream, _ = ready()
    assert (stream.is_nonblocking, stream.priority) == (True, 0)
    for options in StreamOptions(False, -2), {"nonblocking": False, "priority": -2}:
        stream = Device().create_stream(options=options)
        assert (stream.is_nonblocking, stream.priority) == (False, -2)
    with pytest.raises(ValueError, match=r"from -5, the highest, to 0, so it cannot be 1"):
        Device().create_stream(options={"priority": 1})
    with pytest.raises(TypeError, match="priority"):
        Device().create_stream(options={"priority": -0.5})
    with pytest.raises(TypeError, match="StreamOptions"):
        Device().create_stream(options=TIMED)


@on_emulator
def test_default_streams_follow_the_current_device():
    for device in Device.get_all_devices():
        device.set_current()
        assert LEGACY_DEFAULT_STREAM.device is device
        assert LEGACY_DEFAULT_STREAM.record().device is device
    assert Device().default_stream is LEGACY_DEFAULT_STREAM
    os.environ["CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"] = "1"
    assert Device().default_stream is PER_THREAD_DEFAULT_STREAM


@on_fake_driver
def test_foreign_streams_are_kept_alive_and_not_destroyed(fake):
    stream, _ = ready()
    foreign = Foreign(stream.__cuda_stream__())
    watch = weakref.ref(foreign)
    wrapper = Device().create_stream(foreign)
    del foreign
    assert watch() is not None and wrapper == stream and wrapper.device is Device()
    wrapper.close()
    assert watch() is None and fake.live("stream") == 1
    for answer in (1, 5), 5, (0,):
        with pytest.raises(RuntimeError, match=r"must return \(0, handle\)"):
            Device().create_stream(Foreign(answer))
    old_style = types.SimpleNamespace(__cuda_stream__=(0, 1))
    assert Device().create_stream(old_style) == LEGACY_DEFAULT_STREAM


@on_fake_driver
def test_waiting_across_devices(fake):
    first, _ = ready()
    Device(1).set_current()
    second = Device(1).create_stream()
    first.wait(second)
    second.wait(first.record())
    first.wait(Foreign((0, 1)))
    a, b = int(first.handle), int(second.handle)
    assert fake.log() == [f"stream {x} waits for stream {y}" for x, y in [(a, b), (b, a), (a, 1)]]
    with pytest.raises(ValueError, match="got int"):
        first.wait(0)


@on_fake_driver
def test_closed_objects_refuse_work(fake):
    stream, _ = ready()
    other = Device().create_stream()
    event = stream.record()
    for _ in range(2):
        event.close()
        stream.close()
    assert (fake.live("stream"), fake.live("event")) == (1, 0)
    assert stream.is_closed and event.is_closed and int(stream.handle) == int(event.handle) == 0
    uses = [stream.sync, stream.record, stream.__cuda_stream__, event.sync, lambda: event.is_done]
    uses += [lambda: other.wait(stream), lambda: other.wait(event), lambda: other.record(event)]
    for use in uses:
        with pytest.raises(RuntimeError, match="has been closed"):
            use()
    assert fake.bad_handles() == 0


@on_fake_driver
def test_event_timing(fake):
    stream, _ = ready()
    start, end = stream.record(options=TIMED), Device().create_event(TIMED)
    with pytest.raises(RuntimeError, match="first record both"):
        end - start
    fake.pause()
    assert stream.record(end) is end and not end.is_done
    with pytest.raises(RuntimeError, match="not happened yet"):
        end - start
    end.sync()
    assert end.is_done and end - start == 1.0
    with pytest.raises(RuntimeError, match="only timed events"):
        stream.record() - start


@on_fake_driver
def test_events_are_reused_only_once_dropped(fake):
    stream, _ = ready()
    kept = stream.record()
    for _ in range(10):
        assert stream.record() != kept
    assert fake.calls("cuEventCreate") == 2
    assert stream.record(options=TIMED).is_timing_enabled


@on_fake_driver
def test_nothing_leaks(fake):
    Device().set_current()
    for _ in range(100_000):
        Device().create_stream().record()
    assert (fake.live("stream"), fake.live("event"), fake.bad_handles()) == (0, 0, 0)


@pytest.mark.threads
@on_fake_driver
def test_threads_can_share_a_device(fake):
    device = Device(1)
    seen = set()

    def work():
        for _ in range(200):
            device.set_current()
            seen.add(device.create_stream().device.device_id)

    threads = [threading.Thread(target=work) for _ in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (seen, fake.live("stream")) == ({1}, 0)


@on_fake_driver
def test_only_ipc_events_pickle(fake):
    stream, _ = ready()
    event = stream.record(options={"ipc_enabled": True, "blocking_sync": True})
    data = pickle.dumps(event)
    driver.cuCtxSetCurrent(0)
    twin = pickle.loads(data)
    assert twin.is_ipc_enabled and twin.is_blocking_sync
    assert twin.ipc_descriptor == event.ipc_descriptor
    with pytest.raises(TypeError, match="ipc_enabled"):
        pickle.dumps(stream.record())
    with pytest.raises(TypeError, match="timing"):
        stream.record(options={"ipc_enabled": True, "timing_enabled": True})


@pytest.mark.threads
@on_fake_driver
def test_close_racing_with_use_never_gives_the_driver_a_dead_handle(fake):
    _, config = ready()
    kernel = declared("u32")
    streams = [Device().create_stream() for _ in range(200)]
    barrier = threading.Barrier(16)
    errors = set()

    def work(number):
        barrier.wait()
        for stream in streams:
            try:
                launch(stream, config, kernel, number)
                stream.record().sync()
                stream.close()
            except Exception as error:
                errors.add(repr(error))

    threads = [threading.Thread(target=work, args=(number,)) for number in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert errors == {"RuntimeError('this Stream has been closed: make another')"}
    assert (fake.bad_handles(), fake.live("stream"), fake.live("event")) == (0, 1, 0)


def test_exit_with_live_objects_is_silent():
    result = run_script("""
        from cuda.core import Device
        Device().set_current()
        cycle = [stream := Device().create_stream(), stream.record(), stream.context]
        cycle.append(cycle)
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.gpu
def test_real_events_time_a_kernel_and_order_streams():
    stream, config = ready()
    other = Device().create_stream(options={"priority": -1})
    sleep = compiled(SLEEP).get_kernel("sleep")
    start = stream.record(options=TIMED)
    launch(stream, config, sleep, 100)
    other.wait(stream)
    end = other.record(options=TIMED)
    end.sync()
    assert end - start > 20
    assert other.priority == -1
    assert Stream.from_handle(int(other.handle)).context == Device().context


@pytest.mark.gpu
@pytest.mark.real_gpu("sharing between processes")
def test_a_real_event_crosses_processes():
    stream, _ = ready()
    event = stream.record(options={"ipc_enabled": True})
    child = multiprocessing.get_context("spawn").Process(target=Event.sync, args=(event,))
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    "mistake", [driver.CUevent(64), np.float32(64.5), (driver.CUresult(0), driver.CUstream(64))]
)
def test_only_an_integer_or_a_streams_handle_is_taken_for_one(mistake):
    assert int(Stream.from_handle(driver.CUstream(64)).handle) == 64
    with pytest.raises(TypeError, match="handle must be an integer"):
        Stream.from_handle(mistake)
