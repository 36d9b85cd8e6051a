"""How long the ctypes functions that streams run are kept, and which the exit waits for."""

import ctypes
import gc
import weakref

import pytest

from cuda.bindings import driver as plain
from cuda.bindings.checked import driver
from support.emulator import on_emulator, run_script

HostFunction = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
StreamCallback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)


def new_stream():
    driver.cuInit(0)
    driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0))
    return driver.cuStreamCreate(0)


@pytest.mark.parametrize("takes_status", [False, True])
@on_emulator
def test_a_function_and_its_data_are_kept_until_it_has_run(takes_status):
    stream, seen, alive = new_stream(), [], weakref.WeakSet()
    for number in range(1200):

        def note(*arguments):
            seen.append(ctypes.string_at(arguments[-1], 2))

        alive.add(note)
        data = bytearray(number.to_bytes(2))
        if takes_status:
            driver.cuStreamAddCallback(stream, StreamCallback(note), data, 0)
        else:
            driver.cuLaunchHostFunc(stream, HostFunction(note), data)
        if number % 10 == 9:
            driver.cuStreamSynchronize(stream)
    gc.collect()
    assert seen == [number.to_bytes(2) for number in range(1200)]
    assert len(alive) < 30


@on_emulator
def test_a_captured_function_runs_at_every_launch():
    stream, seen = new_stream(), []
    driver.cuStreamBeginCapture(stream, plain.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL)
    driver.cuLaunchHostFunc(stream, HostFunction(seen.append), 7)
    graph = driver.cuGraphInstantiate(driver.cuStreamEndCapture(stream), 0)
    for _ in range(3):
        driver.cuGraphLaunch(graph, stream)
        driver.cuStreamSynchronize(stream)
        driver.cuLaunchHostFunc(stream, HostFunction(seen.append), 8)
        gc.collect()
    driver.cuStreamSynchronize(stream)
    assert seen == [7, 8] * 3


def test_exit_waits_for_the_contexts_that_the_program_made_and_has_not_destroyed():
    done = run_script("""
        import ctypes, threading, time
        from cuda.bindings.checked import driver
        driver.cuInit(0)
        has_ended = threading.Event()
        arguments = (0, 0) if driver.CUDA_VERSION < 13000 else (None, 0, 0)
        driver.cuCtxDestroy(driver.cuCtxCreate(*arguments))
        driver.cuCtxCreate(*arguments)
        def late(data):
            has_ended.wait(), time.sleep(0.2), print(data)
        function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(late)
        address = ctypes.cast(function, ctypes.c_void_p).value
        driver.cuLaunchHostFunc(driver.cuStreamCreate(0), address, 7)
        driver.cuCtxPopCurrent()
        print("last line")
        has_ended.set()
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "last line\n7\n", "")


def test_an_address_in_another_librarys_context_is_not_called_after_the_exit():
    done = run_script("""
        import atexit, ctypes, sys, threading, time
        has_ended = threading.Event()
        atexit.register(has_ended.set)
        from cuda.bindings.checked import driver

        def in_c(name, parameters):
            found = driver.cuGetProcAddress(name, driver.CUDA_VERSION, 0)[0]
            return ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * parameters)(found)

        driver.cuInit(0)
        assert in_c(b"cuCtxCreate", 4)(ctypes.byref(ctypes.c_void_p()), 0, 0, 0) == 0
        stream = driver.cuStreamCreate(0)

        class Late:
            def __del__(self, wait=in_c(b"cuStreamSynchronize", 1), stream=int(stream)):
                wait(stream)

        function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(print)
        address = ctypes.cast(function, ctypes.c_void_p).value
        driver.cuLaunchHostFunc(stream, address, 7)
        driver.cuStreamSynchronize(stream)
        delay = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: (has_ended.wait(), time.sleep(1)))
        driver.cuLaunchHostFunc(stream, delay, 0)
        driver.cuLaunchHostFunc(stream, address, 8)
        sys.late = Late()  # The callbacks keep this script's own names for good.
        driver.cuCtxPopCurrent()
    """)
    assert (done.returncode, done.stdout) == (0, "7\n")
    assert "a callback was not run" in done.stderr
