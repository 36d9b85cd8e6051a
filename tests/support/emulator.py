"""Runs tests on the emulated device, whether or not there is a GPU.

A process has one driver for life, so each such test runs in a child process.
"""

import functools
import inspect
import os
import subprocess
import sys

from support.child import TIMEOUT, in_child


def _run(test, **arguments):
    os.environ["CUDA_PYTHON_DEVICE"] = "cpu"
    test(**arguments)
    from cuda.bindings import driver
    from cuda.bindings.checked import driver as checked

    # Work that the test left queued runs now, so that a fault in it fails the test.
    if int(driver.cuCtxGetCurrent()[1] or 0):
        checked.cuCtxSynchronize()


def on_emulator(test):
    return in_child(test, lambda **arguments: functools.partial(_run, **arguments), ())


def run_script(code, **variables):
    """Runs source in a new interpreter, for tests of start-up and exit."""
    environment = {**os.environ, "CUDA_PYTHON_DEVICE": "cpu", **variables}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    command = [sys.executable, "-c", inspect.cleandoc(code)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
