"""Exit, fork, Ctrl-C and a context that has been lost."""

import os
import signal
import sys
import threading
import time
import warnings

import pytest

from cuda.core import CUDAError, CUDAWarning, host_launch
from support.core_calls import CALLS
from support.core_samples import OWNERS, Samples, closer
from support.fake_driver import run_script
from support.fake_nvml import on_fake_nvml, run_with_nvml
from support.kernels import run_python

ILLEGAL_ADDRESS = 700


def test_exit_with_everything_alive_is_silent():
    result = run_with_nvml("""
        import atexit, threading
        atexit.register(lambda: host_launch(stream, lambda: print("late")))
        from cuda.core import host_launch
        from support.core_samples import OWNERS, Samples

        def everything():
            samples = Samples()
            return [samples, *map(samples.new, OWNERS)]

        def work(started):
            samples = Samples()
            uses = ["launch(stream, config, kernel, buffer)", "host_launch(stream, nothing)", "stream.record()"]
            uses = [samples.prepare(use) for use in uses]
            started.set()
            while True:
                for use in uses:
                    use()

        kept, cycle = everything(), everything()
        cycle.append(cycle)
        del cycle
        stream = kept[0]["stream"]
        started = threading.Event()
        threading.Thread(target=work, args=[started], daemon=True).start()
        started.wait()
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "late\n", "")


def test_a_forked_child_frees_nothing_and_is_told_to_spawn():
    result = run_with_nvml("""
        import gc, os, sys, warnings
        from cuda.core import CUDAError
        from support.core_calls import CALLS
        from support.core_samples import OWNERS, Samples, closer
        from support.fake_driver import FakeDriver

        warnings.simplefilter("ignore", DeprecationWarning)
        fake, samples = FakeDriver(), Samples()
        dropped = [Samples().new(name) for name in OWNERS]
        closed = [Samples().new(name) for name in OWNERS if name != "kernel_node"]
        calls = [Samples().prepare(source) for source in CALLS if "dot_print" not in source]
        if os.fork() == 0:
            del dropped
            gc.collect()
            for close in filter(None, map(closer, closed)):
                close()
            told = 0
            for call in calls:
                try:
                    call()
                except CUDAError as error:
                    assert "'spawn'" in str(error), error
                    told += 1
            print(fake.library.fake_calls_after_fork(), told > 100)
            sys.exit()
        print(os.wait()[1])
        samples["stream"].sync()
    """)
    assert result.stderr == ""
    assert result.stdout.split() == ["0", "True", "0"]


@pytest.mark.parametrize("imports_first", [True, False])
def test_a_child_is_told_of_the_fork_when_another_library_started_the_driver(imports_first):
    result = run_script(f"""
        import os
        from support.fake_driver import FakeDriver
        if {imports_first}:
            from cuda.core import Stream
        FakeDriver().library.cuInit(0)
        if not os.fork():
            from cuda.core import CUDAError, Device, Stream
            try:
                Stream.from_handle(64).sync() if {imports_first} else Device()
            except CUDAError as error:
                print("forked" in str(error), error.status.name, flush=True)
            os._exit(0)
        os.wait()
    """)
    assert (result.stdout, result.stderr) == ("True CUDA_ERROR_NOT_INITIALIZED\n", "")


def interrupt_the_wait(fake, times=1):
    """Ctrl-C arrives while the main thread is in the driver, and then the work ends."""

    def press():
        while not fake.library.fake_waiting():
            time.sleep(0.001)
        for _ in range(times):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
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
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            events.wait(timeout_ms=3_600_000)


@pytest.mark.parametrize("presses", [1, 3])
def test_a_second_ctrl_c_during_a_wait_says_how_to_get_out(presses):
    result = run_script(f"""
        import signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from support.fake_driver import FakeDriver
        from support.kernels import ready

        def press():
            while not fake.library.fake_waiting():
                time.sleep(0.001)
            for _ in range({presses}):
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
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


EXIT_WHILE_CAPTURING = """
from cuda.core import Device
Device().set_current()
builder = Device().create_graph_builder().begin_building()
branch = builder.if_then(builder.create_condition(1)).begin_building()
"""


def test_exit_destroys_no_stream_that_is_capturing(monkeypatch):
    """With a branch open, the driver would crash or hang."""
    monkeypatch.setenv("FAKE_DRIVER_COUNT_AT_EXIT", "cuStreamDestroy")
    for last_line, destroyed in ("", "0\n"), ("branch.close(); builder.close()", "2\n"):
        result = run_script(EXIT_WHILE_CAPTURING + last_line)
        assert (result.returncode, result.stdout, result.stderr) == (0, destroyed, "")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "last_line", ["", "import cuda.core; cuda.core.graph.GraphDefinition().callback(print)"]
)
def test_exit_in_the_middle_of_a_branch_is_silent(last_line):
    result = run_python(EXIT_WHILE_CAPTURING + last_line)
    assert (result.returncode, result.stderr) == (0, "")


def test_ctrl_c_ends_the_wait_at_exit_for_a_stuck_host_function():
    result = run_script("""
        import atexit, os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from cuda.core import Device, host_launch
        Device().set_current()
        stream, started, exiting = Device().create_stream(), threading.Event(), threading.Event()

        def stuck():
            started.set()
            exiting.wait()
            threading.Event().wait(0.2)
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()

        threading.Thread(target=host_launch, args=(stream, stuck), daemon=True).start()
        started.wait()
        atexit.register(exiting.set)
    """)
    assert result.returncode == 0
    assert "KeyboardInterrupt" in result.stderr
    assert "still queued do not run" in result.stderr


QUEUED = """
import atexit, threading
from cuda.core import host_launch
from support.fake_driver import FakeDriver
from support.kernels import ready
fake, (stream, _) = FakeDriver(), ready()
fake.library.fake_delay_host_functions()
host_launch(stream, lambda: print("ran"))
"""


def test_exit_waits_for_a_host_function_however_long_and_says_why():
    result = run_script(f"""{QUEUED}
import sys
class Listener:
    def write(self, text):
        sys.stdout.write(text)
        fake.hang(False)
    def flush(self):
        pass
sys.stderr = Listener()
fake.hang()
""")
    waiting, ran = result.stdout.replace("ran", "\nran").split("\n", 1)
    assert "waiting at exit" in waiting and "Ctrl-C" in waiting
    assert (result.returncode, ran.strip()) == (0, "ran")


def test_exit_says_when_a_fault_keeps_a_host_function_from_running():
    result = run_script(f"{QUEUED}fake.fail_always({ILLEGAL_ADDRESS})")
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.count("can never run: the GPU has failed with status 700") == 1


def test_a_host_function_is_waited_for_when_an_exit_handler_first_imports_the_module():
    result = run_script(f"import atexit\natexit.register(exec, {QUEUED!r}, {{}})")
    assert (result.returncode, result.stdout, result.stderr) == (0, "ran\n", "")


def test_a_destructor_at_shutdown_cannot_queue_a_host_function():
    result = run_script(f"""{QUEUED}
import os, sys
class Late:
    def __del__(self, host_launch=host_launch, stream=stream, write=os.write):
        try:
            host_launch(stream, write)
        except RuntimeError as error:
            write(2, str(error).encode())
sys.late = Late()
""")
    assert "Python is shutting down, so a host function could never run" in result.stderr


@on_fake_nvml
def test_after_a_kernel_fault_every_error_says_that_the_context_is_lost(fake, tmp_path):
    os.chdir(tmp_path)
    warnings.simplefilter("ignore", CUDAWarning)
    told = 0
    for source in CALLS:
        call = Samples().prepare(source)
        fake.fail_always(ILLEGAL_ADDRESS)
        try:
            call()
        except CUDAError as error:
            assert "no longer be used: restart the process" in str(error), source
            told += 1
        fake.fail_always(0)
    assert told > 100


@on_fake_nvml
def test_after_a_kernel_fault_objects_close_once_or_warn(fake):
    unraisable = []
    sys.unraisablehook = unraisable.append
    warnings.simplefilter("ignore", CUDAWarning)
    for name in sorted(OWNERS.keys() - {"kernel_node"}):
        samples = Samples()
        closed, dropped = samples.new(name), samples.new(name)
        fake.fail_always(ILLEGAL_ADDRESS)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            del dropped
            if close := closer(closed):
                try:
                    close()
                except CUDAError as error:
                    assert "no longer be used" in str(error)
                assert closed.is_closed, name
                close()
        assert all("no longer be used" in str(warning.message) for warning in caught), name
        assert [failure.exc_value for failure in unraisable] == [], name
        fake.fail_always(0)


@on_fake_nvml
def test_a_host_function_still_runs_after_ctrl_c(fake):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stream, calls = Samples()["stream"], []
    interrupt_the_wait(fake)
    with pytest.raises(KeyboardInterrupt):
        stream.sync()
    host_launch(stream, lambda: calls.append(1))
    assert calls == [1]


ON_GPU = """
import gc, os, signal, sys, threading, time, warnings
from cuda.core import *
from support.memory import fill_late, start
device, stream = start()
buffer = device.allocate(4, stream=stream)
"""


@pytest.mark.gpu
def test_a_real_fork():
    result = run_python(f"""{ON_GPU}
warnings.simplefilter("ignore", DeprecationWarning)
event, pinned = stream.record(), LegacyPinnedMemoryResource().allocate(4)
if os.fork() == 0:
    for use in Device, lambda: device.allocate(8, stream=stream), stream.sync:
        try:
            use()
        except CUDAError as error:
            print("spawn" in str(error), flush=True)
    del event, pinned
    buffer.close(), stream.close()
    os._exit(0)
print(os.wait()[1])
buffer.fill(7, stream=stream)
buffer.copy_to(pinned, stream=stream)
stream.sync()
print(bytes(pinned).hex())
""")
    assert (result.stdout.split(), result.stderr) == (["True"] * 3 + ["0", "07070707"], "")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "queue",
    [
        "host_launch(stream, ran)",
        "definition.callback(ran); executable = definition.instantiate(); executable.launch(stream)",
    ],
)
def test_exit_waits_for_real_host_functions(queue):
    result = run_python(f"""{ON_GPU}
from cuda.core.graph import GraphDefinition
from support.kernels import compiled
definition, ran = GraphDefinition(), lambda: print("ran")
source = 'extern "C" __global__ void nap() {{ for (int i = 0; i < 5000; i++) __nanosleep(500000); }}'
launch(stream, LaunchConfig(grid=1, block=1), compiled(source).get_kernel("nap"))
{queue}
""")
    assert (result.returncode, result.stdout) == (0, "ran\n"), result.stderr


@pytest.mark.gpu
@pytest.mark.real_gpu("a fault that ends the context")
@pytest.mark.faults_gpu
def test_exit_ends_when_a_real_fault_keeps_a_host_function_from_running():
    result = run_python(f"""{ON_GPU}
from support.kernels import compiled
source = 'extern "C" __global__ void fail(volatile char* go) {{ while (!*go); __trap(); }}'
flag = LegacyPinnedMemoryResource().allocate(1)
go = memoryview(flag)
go[0] = 0
host_launch(stream, lambda: None)  # The first one starts a thread, which may wait for the GPU.
kernel = compiled(source).get_kernel("fail")  # Unloading it would wait for the GPU.
launch(stream, LaunchConfig(grid=1, block=1), kernel, flag.handle)
host_launch(stream, lambda: print("ran"))
go[0] = 1
""")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert "can never run" in result.stderr


@pytest.mark.gpu
@pytest.mark.real_gpu("a wait that Ctrl-C cannot end")
def test_ctrl_c_during_a_real_wait():
    result = run_python(f"""import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
{ON_GPU}
def press():
    for _ in range(2):
        time.sleep(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
fill_late(stream, buffer, 1, 5)
host_launch(stream, lambda: time.sleep(1))  # under a debugger, the kernel may be over already
threading.Thread(target=press).start()
try:
    stream.sync()
except KeyboardInterrupt:
    print("interrupted")
from support.memory import download
print(download(buffer, stream)[0])
""")
    assert result.stdout.split() == ["interrupted", "5"], result.stderr
    assert "waiting for the GPU" in result.stderr


@pytest.mark.gpu
@pytest.mark.threads
def test_real_host_functions_deadlock_with_nothing():
    result = run_python(f"""{ON_GPU}
import faulthandler
faulthandler.dump_traceback_later(60, exit=True)
sys.setswitchinterval(1e-5)
def owners():
    own = device.create_stream()
    pinned = LegacyPinnedMemoryResource().allocate(4, stream=stream)
    pool = DeviceMemoryResource(0, {{"max_size": 1 << 21}})
    return [own, own.record(), pinned, device.allocate(4, stream=own), pool]
def callback(box):
    time.sleep(0.001)
    box.clear()
    calls.append(None)
def work():
    Device().set_current()
    for _ in range(10):
        host_launch(stream, lambda box=owners(): callback(box))
        Device(), owners(), device.properties.warp_size
calls, threads = [], [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
stream.sync()
print(len(calls))
""")
    assert (result.stdout, result.stderr) == ("40\n", "")


@pytest.mark.gpu
def test_a_real_pool_that_runs_out_leaves_the_context_usable():
    result = run_python(f"""{ON_GPU}
try:
    device.allocate(1 << 42, stream=stream)
except CUDAOutOfMemoryError as error:
    print("still usable" in str(error))
from support.memory import download
buffer.fill(1, stream=stream)
print(hex(download(buffer, stream)[0]))
""")
    assert (result.stdout.split(), result.stderr) == (["True", "0x1010101"], "")
