"""Runs tests against the fake driver of tests/fakes/driver.

A process has one driver for life, so each such test runs in a child process:

    @on_fake_driver                   # or @on_fake_driver(version=12030)
    def test_streams_are_destroyed(fake):
        ...
        assert fake.live("stream") == 0

Other parameters (from `parametrize`, or `tmp_path`) work if they can be pickled.
"""

import ast
import ctypes
import functools
import hashlib
import inspect
import json
import multiprocessing
import os
import subprocess
import sys
import traceback
import types
import warnings
from pathlib import Path

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

TESTS = Path(__file__).resolve().parents[1]
SOURCES = TESTS / "fakes" / "driver"
TIMEOUT = 120


def toolkit_include():
    roots = [
        sys.prefix,
        os.environ.get("CUDA_PATH"),
        os.environ.get("CUDA_HOME"),
        "/usr/local/cuda",
    ]
    for root in filter(None, roots):
        for header in [*Path(root).glob("targets/*/include/cuda.h"), Path(root, "include/cuda.h")]:
            if header.exists():
                return header.parent
    raise FileNotFoundError("the fake driver needs cuda.h: set CUDA_PATH")


@functools.cache
def fake_driver_path():
    """Builds the library, or finds it built from the same sources."""
    include = toolkit_include()
    digest = hashlib.sha256(bytes(include))
    for source in sorted(SOURCES.iterdir()):
        digest.update(source.read_bytes())
    library = TESTS.parent / "build" / "fake-driver" / digest.hexdigest()[:16] / "libcuda.so.1"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        partial = library.with_name(f"partial-{os.getpid()}")
        flags = [
            "-shared",
            "-fPIC",
            "-pthread",
            "-g",
            "-Wall",
            "-fvisibility=hidden",
            "-Wl,-z,defs",
        ]
        compiler = os.environ.get("CC", "gcc").split()
        sources = sorted(SOURCES.glob("*.c"))
        subprocess.run([*compiler, *flags, "-I", include, *sources, "-o", partial], check=True)
        partial.replace(library)
    return library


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

    def live(self, kind):
        """How many handles of a kind ("stream", "event", "library"...) exist."""
        return self.library.fake_live(kind.encode())

    def bad_handles(self):
        """How often the driver was given a dead or mistaken handle."""
        return self.library.fake_bad_handles()

    def calls(self, function):
        return self.library.fake_calls(function.encode())

    def fail_next(self, function, status):
        self.library.fake_fail_next(function.encode(), int(status))

    def set_attribute(self, attribute, value):
        self.library.fake_set_attribute(int(attribute), value)

    def pause(self):
        """Work queued from now on stays unfinished until `finish` or a synchronisation."""
        self.library.fake_pause()

    def finish(self):
        self.library.fake_finish()

    def log(self):
        """The launches, waits and synchronisations since the last call."""
        return self.library.fake_take_log().decode().splitlines()

    def last_launch(self):
        launch = types.SimpleNamespace(**json.loads(self.library.fake_last_launch()))
        launch.arguments = [bytes.fromhex(argument) for argument in launch.arguments]
        return launch


def _run_child(path, name, arguments, environment, report):
    os.environ.clear()
    os.environ.update(environment)
    try:
        source = Path(path).read_bytes()
        tree = ast.parse(source, path)
        rewrite_asserts(tree, source)
        module = sys.modules["fake_driver_test"] = types.ModuleType("fake_driver_test")
        module.__file__ = path
        exec(compile(tree, path, "exec"), vars(module))
        warnings.filterwarnings("error", category=RuntimeWarning)
        inspect.unwrap(getattr(module, name))(fake=FakeDriver(), **arguments)
    except pytest.skip.Exception as skipped:
        report.send(("skip", str(skipped)))
    except BaseException:
        report.send(("fail", traceback.format_exc()))
    else:
        report.send(("pass", ""))


def on_fake_driver(test=None, *, version=13020):
    """Runs `test(fake, ...)` in a child process whose driver claims to be `version`."""
    if test is None:
        return functools.partial(on_fake_driver, version=version)

    @functools.wraps(test)
    def run(**arguments):
        # A fork server has loaded no driver, and spares each child the slow imports.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["pytest", "numpy"])
        receiver, sender = context.Pipe(duplex=False)
        environment = {**os.environ, **fake_driver_environment(version)}
        target = (test.__code__.co_filename, test.__name__, arguments, environment, sender)
        child = context.Process(target=_run_child, args=target)
        child.start()
        sender.close()
        try:
            outcome, text = receiver.recv() if receiver.poll(TIMEOUT) else ("fail", "timed out")
        except EOFError:
            child.join()
            outcome, text = "fail", f"the process died with status {child.exitcode}"
        finally:
            child.kill()
            child.join()
            receiver.close()
        if outcome == "skip":
            pytest.skip(text)
        if outcome == "fail":
            pytest.fail(text, pytrace=False)

    parameters = [p for p in inspect.signature(test).parameters.values() if p.name != "fake"]
    run.__signature__ = inspect.Signature(parameters)
    return run


def run_script(code, *, version=13020):
    """Runs source in a new interpreter on the fake driver, for tests of start-up and exit."""
    environment = {**os.environ, **fake_driver_environment(version)}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    command = [sys.executable, "-c", inspect.cleandoc(code)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
