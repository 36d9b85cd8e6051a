"""Ctrl-C during a wait."""

import signal
import sys
import threading
import time

import pytest

from cuda.core import host_launch
from support.core_samples import Samples
from support.fake_driver import run_script
from support.fake_nvml import on_fake_nvml
from support.system import press_ctrl_c


def interrupt_the_wait(fake, times=1):
    """Ctrl-C arrives while the main thread is in the driver, and then the work ends."""

    def press():
        while not fake.library.fake_waiting():
            time.sleep(0.001)
        for _ in range(times):
            press_ctrl_c()
            time.sleep(0.02)
        fake.hang(False)

    fake.hang()
    thread = threading.Thread(target=press, daemon=True)
    thread.start()
    return thread


WAITS = [
    "stream.sync()",
    "event.sync()",
    "device.sync()",
    "view.copy_to(host_view, stream)",
    "pinned.close()",
    "virtual.close()",
    "box.clear() or nothing()",  # a destructor that waits
]


@on_fake_nvml
def test_ctrl_c_during_any_wait_is_raised(fake):
    from cuda.core._devices.ordering import Work

    class Payload:
        def __call__(self):
            pass

        def __del__(self):
            pass

    signal.signal(signal.SIGINT, signal.default_int_handler)
    unraisable = []
    sys.unraisablehook = unraisable.append
    for source in WAITS:
        samples = Samples()
        samples["box"] = [samples.new("pinned")]
        wait = samples.prepare(source)
        # Its destructor runs when the wait ends, and must not be the one to get the exception.
        fake.pause()
        with Work(samples["stream"]) as work:
            work.keep(Payload())
        presser = interrupt_the_wait(fake)
        with pytest.raises(KeyboardInterrupt):
            wait()
        presser.join()
        samples["stream"].sync()
        assert unraisable == [], source
    del samples, wait
    assert fake.live("pinned memory") == fake.library.fake_mapped_bytes() == 0


@on_fake_nvml
def test_ctrl_c_ends_a_wait_for_nvml_events(fake):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in "device_events", "system_events":
        events = Samples()[name]
        events.wait()
        threading.Timer(0.05, press_ctrl_c).start()
        with pytest.raises(KeyboardInterrupt):
            events.wait(timeout_ms=3_600_000)


@pytest.mark.parametrize("presses", [1, 3])
def test_a_second_ctrl_c_during_a_wait_says_how_to_get_out(presses):
    result = run_script(f"""
        import signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from support.fake_driver import FakeDriver
        from support.kernels import ready
        from support.system import press_ctrl_c

        def press():
            while not fake.library.fake_waiting():
                time.sleep(0.001)
            for _ in range({presses}):
                press_ctrl_c()
                time.sleep(0.05)
            fake.hang(False)

        fake, (stream, _) = FakeDriver(), ready()
        fake.hang()
        threading.Thread(target=press).start()
        for wait in stream.sync, lambda: signal.raise_signal(signal.SIGINT):
            try:
                wait()
            except KeyboardInterrupt:
                print("interrupted")
    """)
    assert result.stdout.split() == ["interrupted"] * 2
    assert result.stderr.count("waiting for the GPU") == result.stderr.count("kill") == presses // 2


@on_fake_nvml
def test_a_host_function_still_runs_after_ctrl_c(fake):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stream, calls = Samples()["stream"], []
    interrupt_the_wait(fake)
    with pytest.raises(KeyboardInterrupt):
        stream.sync()
    host_launch(stream, lambda: calls.append(1))
    assert calls == [1]
