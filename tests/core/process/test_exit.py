"""Leaving the process with live objects, captures and queued host functions."""

import pytest

from support.fake_driver import run_script
from support.fake_nvml import run_with_nvml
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
        import atexit, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from cuda.core import Device, host_launch
        Device().set_current()
        stream, started, exiting = Device().create_stream(), threading.Event(), threading.Event()

        def stuck():
            started.set()
            exiting.wait()
            threading.Event().wait(0.2)
            signal.raise_signal(signal.SIGINT)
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
