import ctypes
import sys
import threading
import weakref

import numpy as np
import pytest

from cuda.core import (
    HOST_COPY_FN,
    CUDAError,
    LegacyPinnedMemoryResource,
    host_launch,
    launch,
    pack_host_copy_args,
)
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import compiled, ready, run_python

HostFunction = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


@on_emulator
def test_a_callable_runs_on_the_drivers_thread_and_is_dropped_on_ours():
    stream, _ = ready()
    threads = []

    class Callback:
        def __call__(self):
            threads.append(threading.get_ident())

        __del__ = __call__

    host_launch(stream, Callback())
    stream.sync()
    assert [thread == threading.get_ident() for thread in threads] == [False, True]


@on_emulator
def test_an_exception_goes_to_the_unraisable_hook():
    stream, _ = ready()
    seen = []
    sys.unraisablehook = lambda report: seen.append(report.exc_type)
    host_launch(stream, lambda: 1 / 0)
    stream.sync()
    assert seen == [ZeroDivisionError]


@on_fake_driver
def test_a_failed_launch_lets_go_of_the_callable(fake):
    stream, _ = ready()
    callback = HostFunction(print)
    watch = weakref.ref(owner := lambda: callback)
    fake.fail_next("cuLaunchHostFunc", 1)
    with pytest.raises(CUDAError, match="cuLaunchHostFunc"):
        host_launch(stream, owner)
    del owner
    stream.sync()
    assert watch() is None


@on_emulator
def test_user_data():
    stream, _ = ready()
    seen = []
    host_launch(stream, HostFunction(seen.append), user_data=5)
    host_launch(stream, HostFunction(seen.append))
    host_launch(
        stream, HostFunction(lambda p: seen.append(ctypes.string_at(p, 2))), user_data=b"hi"
    )
    stream.sync()
    assert seen == [5, None, b"hi"]
    for error, function, data in [
        (TypeError, 3, None),
        (ValueError, print, b"x"),
        (TypeError, ctypes.CFUNCTYPE(ctypes.c_int)(int), None),
        (ValueError, HostFunction(), None),
        (TypeError, HostFunction(print), "text"),
        (OverflowError, HostFunction(print), -1),
        (ValueError, HOST_COPY_FN, None),
        (ValueError, HOST_COPY_FN, b"short"),
    ]:
        with pytest.raises(error):
            host_launch(stream, function, user_data=data)


@on_emulator
def test_host_copy():
    stream, _ = ready()
    target = bytearray(b"....")
    host_launch(stream, HOST_COPY_FN, user_data=pack_host_copy_args(target, b"abcd", 3))
    stream.sync()
    assert target == b"abc."


@pytest.mark.parametrize(
    ("error", "text", "arguments"),
    [
        (ValueError, "size of dst", (bytearray(2), b"abc", 3)),
        (ValueError, "size of src", (bytearray(4), b"abc", 4)),
        (BufferError, "not writable", (b"abc", b"xyz", 3)),
        (BufferError, "not contiguous", (bytearray(4), np.zeros(8)[::2], 3)),
        (ValueError, "overlap", (4096, 4098, 3)),
        (ValueError, "null", (0, 4096, 3)),
        (OverflowError, "nbytes", (4096, 8192, -1)),
        (TypeError, "dst", (None, 4096, 1)),
        (TypeError, "bool", (True, 4096, 1)),
    ],
)
def test_bad_copies(error, text, arguments):
    with pytest.raises(error, match=text):
        pack_host_copy_args(*arguments)


@pytest.mark.gpu
def test_host_functions_run_between_real_kernels():
    stream, config = ready()
    double = compiled('extern "C" __global__ void twice(int* x) { *x *= 2; }').get_kernel("twice")
    buffer = LegacyPinnedMemoryResource().allocate(4)
    value, copy = np.from_dlpack(buffer).view("i4"), np.zeros(1, "i4")
    value[0] = 3
    launch(stream, config, double, buffer)
    host_launch(stream, lambda: np.add(value, 1, out=value))
    launch(stream, config, double, buffer)
    host_launch(stream, HOST_COPY_FN, user_data=pack_host_copy_args(copy, buffer, 4))
    stream.sync()
    assert copy[0] == 14


@pytest.mark.gpu
def test_a_callback_that_is_still_queued_at_exit_runs():
    result = run_python(
        "import time\n"
        "from cuda.core import host_launch\n"
        "from support.kernels import ready\n"
        "stream, _ = ready()\n"
        "host_launch(stream, lambda: time.sleep(0.2))\n"
        "host_launch(stream, lambda: print('ran'))"
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "ran\n", "")


@on_fake_driver
def test_a_function_that_a_call_would_not_run_is_refused(fake):
    async def later():
        pass

    stream, _ = ready()
    for function in later, lambda: (yield):
        with pytest.raises(TypeError, match="plain function"):
            host_launch(stream, function)
