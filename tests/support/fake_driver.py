"""Runs tests against the fake driver of tests/fakes/driver.

A process has one driver for life, so each such test runs in a child process:

    @on_fake_driver                   # or @on_fake_driver(version=12030)
    def test_streams_are_destroyed(fake):
        ...
        assert fake.live("stream") == 0

Other parameters (from `parametrize`, or `tmp_path`) work if they can be pickled.
"""

import ctypes
import functools
import hashlib
import inspect
import json
import os
import subprocess
import sys
import types
from pathlib import Path

from build_support.toolkit import usable_toolkits
from cuda.bindings._support.loading.libraries import LIBRARIES
from cuda.bindings._version import CUDA_MAJOR, CUDA_MINOR
from support.child import TIMEOUT, in_child
from support.system import WINDOWS, build_once

TESTS = Path(__file__).resolve().parents[1]
SOURCES = TESTS / "fakes" / "driver"


@functools.cache
def toolkit():
    """The one that cuda.bindings was built from, else any other."""
    found = sorted(usable_toolkits(), key=lambda each: each.version != (CUDA_MAJOR, CUDA_MINOR))
    if not found:
        raise FileNotFoundError("the fake driver needs cuda.h: set CUDA_PATH")
    return found[0]


def toolkit_include():
    return next(folder for folder in toolkit().include_dirs if (folder / "cuda.h").exists())


def stub_driver():
    folders = [folder.parent for each in usable_toolkits() for folder in each.include_dirs]
    return next((stub for folder in folders for stub in folder.glob("lib*/stubs/libcuda.so")), None)


@functools.cache
def fake_driver_path():
    """Builds the library, or finds it built from the same sources."""
    include = toolkit_include()
    digest = hashlib.sha256(bytes(include))
    for source in sorted(SOURCES.iterdir()):
        digest.update(source.read_bytes())
    folder = TESTS.parent / "build" / "fake-driver" / digest.hexdigest()[:16]
    flags = ["-g", "-Wall", "-fvisibility=hidden", *([] if WINDOWS else ["-Wl,-z,defs"])]
    sources = sorted(SOURCES.glob("*.c"))
    return build_once(folder / LIBRARIES["driver"].file, *flags, "-I", include, *sources)


def fake_driver_environment(version=13020):
    """The variables that make a new process use the fake driver."""
    return {
        "CUDA_PYTHON_DRIVER_LIBRARY": str(fake_driver_path()),
        "FAKE_DRIVER_VERSION": str(version),
    }


class FakeDriver:
    """The controls of the fake driver. `library` has those that other topics add."""

    def __init__(self):
        self.library = ctypes.CDLL(os.environ["CUDA_PYTHON_DRIVER_LIBRARY"])
        self.library.fake_take_log.restype = ctypes.c_char_p
        self.library.fake_last_launch.restype = ctypes.c_char_p
        self.library.fake_called_with_gil.restype = ctypes.c_char_p

    def live(self, kind=None):
        """How many handles of a kind ("stream", "event", "library"...), or of any, exist.

        What cuda.core keeps for reuse does not count.
        """
        if "cuda.core._memory.caches" in sys.modules:
            sys.modules["cuda.core._memory.caches"].release_caches()
        marks = sys.modules.get("cuda.core._devices.marks")
        spare = marks.spare_event_count() if marks and kind in (None, "event") else 0
        return self.library.fake_live(kind and kind.encode()) - spare

    def bad_handles(self):
        """How often the driver was given a dead or mistaken handle."""
        return self.library.fake_bad_handles()

    def calls(self, function):
        return self.library.fake_calls(function.encode())

    def fail_next(self, function, status):
        self.library.fake_fail_next(function.encode(), int(status))

    def fail_always(self, status):
        """As after a kernel has faulted; 0 puts an end to it."""
        self.library.fake_fail_always(int(status))

    def set_attribute(self, attribute, value):
        self.library.fake_set_attribute(int(attribute), value)

    def pause(self):
        """Work queued from now on stays unfinished until `finish` or a synchronisation."""
        self.library.fake_pause()

    def finish(self):
        self.library.fake_finish()

    def hang(self, hangs=True):
        """Synchronisations block until `hang(False)`."""
        self.library.fake_hang(hangs)

    def log(self):
        """The launches, waits and synchronisations since the last call."""
        return self.library.fake_take_log().decode().splitlines()

    def last_launch(self):
        launch = types.SimpleNamespace(**json.loads(self.library.fake_last_launch()))
        launch.arguments = [bytes.fromhex(argument) for argument in launch.arguments]
        return launch


def _run(test, version, **arguments):
    os.environ.update(fake_driver_environment(version))
    fake = FakeDriver()
    if Path(test.__code__.co_filename).is_relative_to(TESTS / "core"):
        fake.library.fake_watch_gil(ctypes.pythonapi.PyGILState_Check)
    test(fake=fake, **arguments)
    # A call that keeps the GIL deadlocks if the driver waits for a Python host function.
    if function := fake.library.fake_called_with_gil():
        raise AssertionError(f"{function.decode()} was called with the GIL held")


def on_fake_driver(test=None, *, version=13020):
    """Runs `test(fake, ...)` in a child process whose driver claims to be `version`."""
    if test is None:
        return functools.partial(on_fake_driver, version=version)

    def prepare(**arguments):
        return functools.partial(_run, version=version, **arguments)

    return in_child(test, prepare, provided={"fake"})


def run_script(code, *, version=13020, **variables):
    """Runs source in a new interpreter on the fake driver, for tests of start-up and exit."""
    environment = {**os.environ, **fake_driver_environment(version), **variables}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    command = [sys.executable, "-c", inspect.cleandoc(code)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
