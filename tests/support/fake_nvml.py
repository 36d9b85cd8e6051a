"""Runs tests against the fake NVML of tests/fakes/nvml, in a child process that has the fake driver too.

    @on_fake_nvml
    def test_fans(fake): ...

Setters may be called only here: on real NVML they change the machine.
"""

import ctypes
import functools
import hashlib
import os
from unittest import mock

from cuda.bindings._support.loading.libraries import LIBRARIES
from support.fake_driver import TESTS, on_fake_driver, run_script, toolkit_include
from support.system import build_once

SOURCES = TESTS / "fakes" / "nvml"
VARIABLE = "CUDA_PYTHON_NVML_LIBRARY"


@functools.cache
def fake_nvml_path():
    """Builds the library, or finds it built from the same sources."""
    include, sources = toolkit_include(), sorted(SOURCES.glob("*.c"))
    digest = hashlib.sha256(b"".join([bytes(include), *(s.read_bytes() for s in sources)]))
    folder = TESTS.parent / "build" / "fake-nvml" / digest.hexdigest()[:16]
    return build_once(folder / LIBRARIES["nvml"].file, "-Wall", "-I", include, *sources)


def controls():
    """The fake library itself, for its `fake_` functions."""
    return ctypes.CDLL(os.environ[VARIABLE])


def on_fake_nvml(test):
    in_child = on_fake_driver(test)

    @functools.wraps(in_child)
    def run(**arguments):
        with mock.patch.dict(os.environ, {VARIABLE: str(fake_nvml_path())}):
            in_child(**arguments)

    return run


def run_with_nvml(code):
    """`run_script`, with the fake NVML too."""
    return run_script(code, **{VARIABLE: str(fake_nvml_path())})
