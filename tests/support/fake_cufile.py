"""Runs a test in a child process that has the fake cuFile of tests/fakes/cufile."""

import functools
import hashlib
import os
import subprocess

from support.child import in_child
from support.fake_driver import TESTS, fake_driver_environment, toolkit_include

SOURCE = TESTS / "fakes" / "cufile" / "cufile.c"


@functools.cache
def _library():
    digest = hashlib.sha256(bytes(toolkit_include()) + SOURCE.read_bytes()).hexdigest()[:16]
    library = TESTS.parent / "build" / "fake-cufile" / digest / "libcufile.so.0"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        partial = library.with_name(f"partial-{os.getpid()}")
        command = [*os.environ.get("CC", "gcc").split(), "-shared", "-fPIC", "-Wall", SOURCE]
        subprocess.run([*command, "-I", toolkit_include(), "-o", partial], check=True)
        partial.replace(library)
    return library


def _run(test, library, **arguments):
    os.environ["CUDA_PYTHON_CUFILE_LIBRARY"] = str(library)
    os.environ.update(fake_driver_environment())
    test(**arguments)


def on_fake_cufile(test):
    return in_child(test, lambda **given: functools.partial(_run, library=_library(), **given), ())
