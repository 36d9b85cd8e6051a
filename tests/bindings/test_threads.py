"""Sixteen threads at once. `ci/pixi run test-threads` runs these without a GIL too."""

import ctypes
import enum
import gc
import importlib
import itertools
import locale
import operator
import os
import pkgutil
import sys
import sysconfig
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest

from cuda.bindings import driver, nvfatbin, nvjitlink, nvml, nvrtc, nvvm, runtime
from support.child import in_a_child
from support.compilers import fetch, image
from support.emulator import on_emulator
from support.fake_nvml import on_fake_nvml
from support.raising_fakes import Sample, on_each_fake
from support.recorder import recorded
from support.system import A_LOCALE, CUFILE, build_library
from support.threads import THREADS, together

pytestmark = pytest.mark.threads


def race(work):
    sys.setswitchinterval(1e-6)
    return together(work)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
@in_a_child
def test_every_module_leaves_the_gil_off():
    import cuda.bindings

    names = [
        found.name for found in pkgutil.walk_packages(cuda.bindings.__path__, "cuda.bindings.")
    ]
    assert {"cuda.bindings._cudart", "cuda.bindings._support.threads.callbacks"} <= {*names}
    for name in names:
        importlib.import_module(name)
        assert not sys._is_gil_enabled(), name


@on_fake_nvml
def test_the_first_call_of_each_library(fake):
    for first_call, expected in [
        (lambda: driver.cuInit(0), (0,)),
        (lambda: runtime.cudaGetErrorName(2)[0], 0),
        (lambda: nvrtc.nvrtcVersion()[:2], (0, driver.CUDA_VERSION // 1000)),
        (lambda: nvjitlink.version()[0], driver.CUDA_VERSION // 1000),
        (lambda: nvfatbin.version()[0], driver.CUDA_VERSION // 1000),
        (nvvm.version, (2, 0)),
        (nvml.init_v2, None),
        *[(lambda: import_module("cuda.bindings.cufile").get_version() > 1000, True)] * len(CUFILE),
    ]:
        assert race(lambda _, call=first_call: call()) == [expected] * THREADS


@in_a_child
def test_every_class_is_made_once():
    for module in nvrtc, nvjitlink, nvml, *(import_module(f"cuda.bindings.{n}") for n in CUFILE):
        names = [name for name in dir(module) if name not in vars(module)]
        results = race(lambda _, m=module, names=names: [getattr(m, name) for name in names])
        for name, *values in zip(names, *results, strict=True):
            assert all(value is values[0] for value in values), name


@in_a_child
def test_threads_that_each_build_an_enum_all_use_the_same_one():
    def mro(cls):
        all_are_building.wait(20)
        return type.mro(cls)

    all_are_building = threading.Barrier(THREADS)
    enum.EnumType.mro = mro
    classes = race(lambda _: type(nvrtc.nvrtcGetErrorString(0)[0]))
    del enum.EnumType.mro
    assert set(classes) == {nvrtc.nvrtcResult}


@on_each_fake(["nvjitlink", "nvvm", "nvfatbin"])
def test_threads_take_turns_on_one_handle(module, fake):
    size_of = next(call for call in fake.model.calls.values() if call.name.endswith("Size"))
    sample, inside, crowds = Sample(module, fake, size_of), [], []

    @fake.during
    def linger(seen):
        inside.append(seen)
        time.sleep(0.002)
        crowds.append(len(inside))
        inside.pop()

    race(lambda _: sample.function(**sample.inputs))
    assert crowds == [1] * THREADS


@in_a_child
def test_a_compiler_handle_is_destroyed_once_and_never_under_a_user():
    def create_program():
        return int(nvrtc.nvrtcCreateProgram("", None, 0, [], [])[1])

    for create, use, destroy in [
        (create_program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcDestroyProgram),
        (
            lambda: nvjitlink.create(1, ["-arch=sm_80"]),
            nvjitlink.get_error_log_size,
            nvjitlink.destroy,
        ),
        (nvvm.create_program, nvvm.get_program_log_size, nvvm.destroy_program),
        (lambda: nvfatbin.create([], 0), nvfatbin.size, nvfatbin.destroy),
    ]:
        handles = [create() for _ in range(50)]

        def use_and_destroy(_, handles=handles, use=use, destroy=destroy):
            destroyed = 0
            for handle in handles:
                try:
                    use(handle)
                    destroy(handle)
                    destroyed += 1
                except ValueError as error:
                    assert "is not a live" in str(error)
            return destroyed

        assert sum(race(use_and_destroy)) == len(handles)


@pytest.mark.parametrize("other_linkers", [0, 200])
@in_a_child
def test_a_linker_may_move_between_threads(other_linkers):
    for _ in range(other_linkers):
        nvjitlink.create(1, ["-arch=sm_80"])

    def link(kind, run):
        options, data = ["-arch=sm_80", *["-lto"] * (kind == "LTOIR")], image(kind)
        linker = run[0](nvjitlink.create, len(options), options)
        run[1](nvjitlink.add_data, linker, nvjitlink.InputType[kind], data, len(data), "input")
        run[1](nvjitlink.complete, linker)
        cubin = fetch(linker, nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin)
        run[2](nvjitlink.destroy, linker)
        return cubin

    def elsewhere(*call):
        return pool.submit(*call).result()

    with ThreadPoolExecutor(1) as pool:
        for kind in "PTX", "CUBIN", "LTOIR":
            placements = itertools.product([operator.call, elsewhere], repeat=3)
            assert len({link(kind, run) for run in placements}) == 1
    assert len({*race(lambda _: link("CUBIN", [operator.call] * 3))}) == 1


@in_a_child
def test_linkers_that_share_a_thread_take_turns():
    linkers = [nvjitlink.create(1, ["-arch=sm_80"]) for _ in range(128 * 4)]
    cubin = image("CUBIN")

    def link(number):
        results = set()
        for linker in linkers[32 * number : 32 * (number + 1)]:
            nvjitlink.add_data(linker, nvjitlink.InputType.CUBIN, cubin, len(cubin), "input")
            nvjitlink.complete(linker)
            results.add(fetch(linker, nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin))
            nvjitlink.destroy(linker)
        return results

    (linked,) = set.union(*race(link))
    assert b".text.scale" in linked


@recorded("driver")
def test_each_launch_has_its_own_arguments(module, fake):
    kinds = [ctypes.c_int, ctypes.c_short, ctypes.c_ulonglong, ctypes.c_ubyte]
    wrong = []

    def receive(symbol, addresses):
        shared_bytes, _, parameters = (ctypes.c_void_p * 10).from_address(addresses)[7:]
        number = ctypes.c_uint.from_address(shared_bytes).value
        first = ctypes.c_void_p.from_address(ctypes.c_void_p.from_address(parameters).value).value
        if kinds[number % 4].from_address(first).value != number:
            wrong.append(number)
        return 0

    hook = type(fake._hook)(receive)
    ctypes.c_void_p.in_dll(fake.library, "hook").value = ctypes.cast(hook, ctypes.c_void_p).value

    def launch(number):
        parameters = ((number,), (kinds[number % 4],))
        arguments = (1, 1, 1, 1, 1, 1, 1, number, 0, parameters, 0)
        return {module.cuLaunchKernel(*arguments) for _ in range(200)}

    assert race(launch) == [{(0,)}] * THREADS
    assert wrong == []


@in_a_child
def test_a_pointer_that_threads_set_together_is_kept_by_its_buffer():
    for _ in range(5):
        copy, buffers = driver.CUDA_MEMCPY3D(), []

        def assign(_, copy=copy, buffers=buffers):
            for _ in range(200):
                array = np.zeros(1)
                buffers.append(weakref.ref(array))
                copy.srcHost = array

        race(assign)
        gc.collect()
        assert [alive().ctypes.data for alive in buffers if alive() is not None] == [copy.srcHost]


@on_emulator
def test_host_callbacks_run_while_other_threads_call():
    driver.cuInit(0)
    _, context = driver.cuDevicePrimaryCtxRetain(0)
    ran = []
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(ran.append)

    def work(number):
        driver.cuCtxSetCurrent(context)
        for _ in range(20):
            assert driver.cuLaunchHostFunc(0, callback, number + 1) == (0,)
            assert driver.cuCtxGetDevice()[0] == driver.cuStreamSynchronize(0)[0] == 0

    race(work)
    assert sorted(ran) == sorted([*range(1, THREADS + 1)] * 20)


@recorded("driver")
def test_a_getter_may_wait_for_a_callback(module, fake):
    """As if the driver held a lock while a callback ran. A getter that kept the GIL would wait for ever."""
    module.cuDeviceGetCount()
    holds_gil = ctypes.cast(ctypes.pythonapi.PyGILState_Check, ctypes.c_void_p).value
    ctypes.c_void_p.in_dll(fake.library, "hook").value = holds_gil
    assert module.cuDeviceGetCount()[0] == 1
    module.CUDA_HOST_NODE_PARAMS().fn = 4096
    assert module.cuDeviceGetCount()[0] == 0


@in_a_child
def test_compiles_that_overlap_leave_the_locale_alone(tmp_path):
    """The second starts after the first has changed the locale, and ends after it."""
    source = b"""#include <locale.h>
        void (*pause_here)(void);
        int nvrtcCompileProgram() { setlocale(LC_ALL, "C"); pause_here(); return 0; }"""
    library = tmp_path / "nvrtc.so"
    build_library(library, source=source)
    os.environ["CUDA_PYTHON_NVRTC_LIBRARY"] = str(library)
    before = locale.setlocale(locale.LC_ALL, A_LOCALE)
    first = threading.Thread(target=nvrtc.nvrtcCompileProgram, args=(None, 0, []))
    first_is_inside, second_is_inside = threading.Event(), threading.Event()

    @ctypes.CFUNCTYPE(None)
    def pause_here():
        if first_is_inside.is_set():
            second_is_inside.set()
            first.join()
        else:
            first_is_inside.set()
            second_is_inside.wait()

    slot = ctypes.c_void_p.in_dll(ctypes.CDLL(str(library)), "pause_here")
    slot.value = ctypes.cast(pause_here, ctypes.c_void_p).value
    first.start()
    first_is_inside.wait()
    assert nvrtc.nvrtcCompileProgram(None, 0, []) == (0,)
    assert locale.setlocale(locale.LC_ALL) == before
