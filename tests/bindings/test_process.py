"""Exit, fork and freezing."""

import ctypes
import modulefinder
import os
import pkgutil
import signal
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest

import cuda.bindings
from cuda.bindings import driver, nvjitlink, nvrtc, runtime
from cuda.bindings.checked import CudaError
from cuda.bindings.checked import driver as checked_driver
from support.child import in_a_child
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver, run_script
from support.kernels import run_python
from support.nvrtc_programs import SCALE, compile_to
from support.recorder import recorded
from support.system import build_library, copy_folder

FLOW_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
needs_flow_callbacks = pytest.mark.skipif(
    not hasattr(nvrtc, "nvrtcSetFlowCallback"), reason="needs CUDA 12.8"
)


def in_a_fork(work):
    """The exit status of a forked child, which is 0 if `work` gave something true in good time."""
    if not (child := os.fork()):
        signal.alarm(20)
        try:
            os._exit(not work())
        finally:
            os._exit(2)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_exit_with_live_objects_is_silent():
    done = run_script("""
        import ctypes, os, sys, threading
        from cuda.bindings import driver, nvfatbin, nvjitlink, nvml, nvrtc, nvvm
        driver.cuInit(0)
        driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0)[1])
        linker = nvjitlink.create(1, ["-arch=sm_80"])
        copy = driver.CUDA_MEMCPY3D()
        copy.srcHost = copy
        sys.kept = [driver.cuStreamCreate(0), copy.dstDevice, nvvm.create_program(), nvfatbin.create([], 0)]
        sys.kept += [nvml.ProcessInfo(2), driver.CUhostFn(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(print))]
        class Owner:
            def __del__(self, destroy=nvrtc.nvrtcDestroyProgram, write=os.write):
                write(1, b"%d\\n" % destroy(self.program)[0])
        sys.owner = Owner()
        sys.owner.program = nvrtc.nvrtcCreateProgram("", None, 0, [], [])[1]
        def keep_calling():
            while True:
                nvjitlink.get_error_log_size(linker)
        threading.Thread(target=keep_calling, daemon=True).start()
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "0\n", "")


@pytest.fixture(scope="module")
def late_caller(tmp_path_factory):
    """Runs a callback on another thread: now, or once Python has gone, as a driver that drains its streams."""
    source = b"""
        #include <pthread.h>
        #include <stdlib.h>
        static void *(*pending)(void *);
        static pthread_t thread;
        static void join(void) { pthread_join(thread, 0); }
        static void drain(void) { pthread_create(&thread, 0, pending, 0); join(); }
        void call_at_exit(void *callback) { pending = callback; atexit(drain); }
        void start(void *callback) { pthread_create(&thread, 0, callback, 0); atexit(join); }
    """
    path = tmp_path_factory.mktemp("late") / "late.so"
    build_library(path, source=source)
    return f"""
        import atexit, ctypes, threading, time
        from cuda.bindings import driver
        late = ctypes.CDLL({str(path)!r})
        def address(function):
            return ctypes.c_void_p(int(driver.CUhostFn(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(function))))"""


@pytest.mark.linux("exit handlers of libraries that run while stderr is open")
def test_a_callback_that_comes_after_python_has_gone_is_reported(late_caller):
    done = run_script(f"""{late_caller}
        late.call_at_exit(address(print))
    """)
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr == "CUDA: a callback was not run, because Python had shut down.\n"


@pytest.mark.parametrize("given", ["function", "ctypes.cast(function, ctypes.c_void_p).value"])
def test_exit_waits_for_a_queued_callback(given):
    done = run_script(f"""
        import ctypes
        from cuda.bindings.checked import driver
        from support.fake_driver import FakeDriver
        FakeDriver().library.fake_delay_host_functions()
        driver.cuInit(0)
        driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(1))
        function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(print)
        driver.cuLaunchHostFunc(driver.cuStreamCreate(0), {given}, 7)
        driver.cuCtxSetCurrent(0)
        print("last line")
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "last line\n7\n", "")


def test_a_callback_that_is_running_at_exit_ends_first(late_caller):
    done = run_script(f"""{late_caller}
        started = threading.Event()
        def slow(_):
            started.set()
            time.sleep(0.2)
            print("ended")
        atexit.register(lambda: (late.start(callback), started.wait(20)))  # runs after the bindings' handler
        callback = address(slow)
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "ended\n", "")


@recorded("driver")
def test_more_callbacks_than_there_are_gates(module, fake):
    signature, ran = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int), []
    for number in range(1100):
        function = signature(lambda size, number=number: size + number)
        module.cuOccupancyMaxPotentialBlockSize(1, function, 0, 0)
        ran.append(fake.last.number("blockSizeToDynamicSMemSize"))
    assert [signature(address)(-1) for address in ran[1:]] == list(range(1099))
    assert (
        int(module.CUhostFn(ctypes.pythonapi.Py_IsInitialized))
        == ctypes.cast(ctypes.pythonapi.Py_IsInitialized, ctypes.c_void_p).value
    )


@pytest.mark.linux("fork")
@on_emulator
def test_a_forked_child_is_told_to_spawn_and_can_still_compile():
    def refusal():
        with pytest.raises(CudaError, match="CUDA_ERROR_NOT_INITIALIZED") as caught:
            checked_driver.cuDeviceGetCount()
        return str(caught.value)

    assert "spawn" not in refusal()
    driver.cuInit(0)
    ptx = compile_to("PTX")
    assert in_a_fork(lambda: "'spawn'" in refusal() and compile_to("PTX") == ptx) == 0
    assert driver.cuDeviceGetCount()[0] == 0


@pytest.mark.linux("fork")
@on_fake_driver
def test_a_forked_child_never_reaches_the_driver(fake):
    driver.cuInit(0)
    driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0)[1])
    _, stream = driver.cuStreamCreate(0)
    assert runtime.cudaGetErrorName(3)[0] == 0

    def is_refused():
        refused = driver.CUresult.CUDA_ERROR_NOT_INITIALIZED
        assert driver.cuStreamCreate(0) == (refused, None)  # which the parent had called
        assert driver.cuStreamSynchronize(stream) == driver.cuInit(0) == (refused,)
        assert runtime.cudaMalloc(8) == (runtime.cudaError_t.cudaErrorInitializationError, None)
        assert driver.cuDriverGetVersion()[0] == runtime.cudaGetErrorName(3)[0] == 0
        return fake.library.fake_calls_after_fork() == 0

    assert in_a_fork(is_refused) == 0
    assert in_a_fork(lambda: in_a_fork(is_refused) == 0) == 0
    if not (child := ctypes.PyDLL(None).fork()):  # as a server written in C does
        os._exit(driver.cuStreamSynchronize(stream)[0])
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
    assert driver.cuStreamSynchronize(stream) == (0,)


@pytest.mark.linux("fork")
@on_fake_driver
def test_only_a_driver_that_had_started_is_refused_whoever_started_it(fake):
    def works():
        return driver.cuInit(0) == (0,) and driver.cuDeviceGetCount() == (0, 2)

    def is_refused():
        with pytest.raises(CudaError, match="This process was forked"):
            checked_driver.cuDeviceGetCount()
        return fake.library.fake_calls_after_fork() == 0

    assert in_a_fork(works) == 0
    assert driver.cuDeviceGetCount()[0] == driver.CUresult.CUDA_ERROR_NOT_INITIALIZED
    assert in_a_fork(works) == 0
    assert fake.library.cuInit(0) == 0
    assert in_a_fork(is_refused) == 0


@pytest.mark.linux("fork")
@pytest.mark.gpu
@pytest.mark.real_gpu("NVIDIA's libcuda")
@pytest.mark.parametrize(
    ("before", "status"), [("cuDriverGetVersion(byref(c_int()))", 0), ("cuInit(0)", 3)]
)
def test_a_real_driver_that_another_library_loaded_is_refused_only_once_started(before, status):
    done = run_python(
        "import os\n"
        "from ctypes import CDLL, byref, c_int\n"
        "from cuda.bindings import driver\n"
        "from cuda.bindings._support.for_core import driver_is_inherited\n"
        f"assert CDLL('libcuda.so.1').{before} == 0\n"
        "if not os.fork():\n"
        "    print(driver_is_inherited(), int(driver.cuInit(0)[0]), flush=True)\n"
        "    os._exit(0)\n"
        "os.wait()"
    )
    assert done.stdout.split() == [str(bool(status)), str(status)], done.stderr


@on_fake_driver
def test_a_checked_error_says_whether_the_context_can_be_used(fake):
    for status, verdict in (2, "is still usable"), (700, "can no longer be used"):
        fake.fail_next("cuCtxSynchronize", status)
        with pytest.raises(CudaError, match=f"The context {verdict}"):
            checked_driver.cuCtxSynchronize()


@pytest.mark.linux("fork")
@in_a_child
def test_the_threads_of_linkers_are_limited_and_reused_and_end_before_a_fork():
    def threads():
        return len(os.listdir("/proc/self/task"))

    nvjitlink.version()
    before = threads()
    linkers = [nvjitlink.create(1, ["-arch=sm_80"]) for _ in range(200)]
    assert threads() == before + 128
    for linker in reversed(linkers):
        nvjitlink.complete(linker)
        nvjitlink.destroy(linker)
    with pytest.raises(nvjitlink.nvJitLinkError):
        nvjitlink.create(0, [])
    nvjitlink.destroy(nvjitlink.create(1, ["-arch=sm_80"]))
    assert threads() == before + 128
    assert in_a_fork(lambda: True) == 0
    time.sleep(0.1)  # a joined thread stays listed for a moment
    assert threads() == before


@pytest.mark.beyond_qemu("start a thread after a fork of several")
@pytest.mark.linux("fork")
@in_a_child
def test_a_forked_child_may_drop_an_inherited_linker_and_make_its_own():
    inherited = nvjitlink.create(1, ["-arch=sm_80"])

    def in_the_child():
        with pytest.raises(nvjitlink.nvJitLinkError, match="ERROR_THREADPOOL"):
            nvjitlink.complete(inherited)
        nvjitlink.destroy(inherited)
        return nvjitlink.complete(nvjitlink.create(1, ["-arch=sm_80"])) is None

    assert in_a_fork(in_the_child) == 0
    nvjitlink.complete(inherited)


@pytest.mark.linux("fork")
@needs_flow_callbacks
@in_a_child
def test_a_program_that_was_busy_at_a_fork_is_refused_and_not_waited_for():
    idle, busy = (nvrtc.nvrtcCreateProgram(SCALE, None, 0, [], [])[1] for _ in range(2))
    is_inside, may_go_on = threading.Event(), threading.Event()

    def pause(*_):
        is_inside.set()
        return not may_go_on.wait()

    def use_both():
        with pytest.raises(ValueError, match="forked"):
            nvrtc.nvrtcDestroyProgram(busy)
        return nvrtc.nvrtcDestroyProgram(idle) == (0,)

    nvrtc.nvrtcSetFlowCallback(busy, FLOW_CALLBACK(pause), None)
    thread = threading.Thread(target=nvrtc.nvrtcCompileProgram, args=(busy, 0, []), daemon=True)
    thread.start()
    assert is_inside.wait(20)
    assert in_a_fork(use_both) == 0
    may_go_on.set()
    assert nvrtc.nvrtcGetPTXSize(busy)[1] > 1


@needs_flow_callbacks
@in_a_child
def test_a_flow_callback_keeps_its_payload_and_cannot_destroy_its_program():
    _, program = nvrtc.nvrtcCreateProgram(SCALE, None, 0, [], [])
    payload, refusals = np.zeros(1), set()

    def destroy(*_):
        try:
            nvrtc.nvrtcDestroyProgram(program)
        except ValueError as error:
            refusals.add(str(error).partition("' ")[2])
        return 0

    nvrtc.nvrtcSetFlowCallback(program, FLOW_CALLBACK(destroy), payload)
    payload = weakref.ref(payload)
    assert nvrtc.nvrtcCompileProgram(program, 0, []) == (0,)
    assert refusals == {"is in use by the call that ran this callback"}
    assert payload() is not None
    nvrtc.nvrtcDestroyProgram(program)
    assert payload() is None


def test_tools_that_freeze_applications_see_what_the_extensions_import(tmp_path):
    package = Path(cuda.bindings.__file__).parent
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/__init__.py").touch()  # modulefinder knows no namespace packages
    copy_folder(package, tmp_path / "cuda/bindings")
    finder = modulefinder.ModuleFinder([str(tmp_path)])
    finder.import_hook("cuda.bindings")
    installed = {found.name for found in pkgutil.walk_packages([str(package)], "cuda.bindings.")}
    assert installed - finder.modules.keys() == {"cuda.bindings.__main__"}
    assert "cuda.bindings._hidden_imports" in finder.badmodules["ctypes"]
