import os
import pickle
import re
from itertools import takewhile

import pytest

from cuda.bindings import Error, driver, nvjitlink, nvrtc
from cuda.bindings.checked import nvrtc as checked_nvrtc
from cuda.core import (
    CUDAError,
    CUDAOutOfMemoryError,
    CUDAWarning,
    Device,
    LaunchConfig,
    NVRTCError,
)
from cuda.core._base.driver_calls import call
from cuda.core._base.exceptions import add_explanation
from cuda.core._utils.cuda_utils import handle_return
from support.core_calls import CALLS
from support.core_samples import Samples
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver, run_script
from support.kernels import ready, run_python
from support.memory import start
from support.system import any_is_loaded

Status = driver.CUresult


def test_handle_return_unpacks():
    assert handle_return((Status.CUDA_SUCCESS,)) is None
    assert handle_return((Status.CUDA_SUCCESS, 0)) == 0
    assert handle_return((Status.CUDA_SUCCESS, 1, 2)) == (1, 2)
    with pytest.raises(RuntimeError, match="status first"):
        handle_return((0, 1))


def test_every_librarys_error_is_of_one_family():
    program = call(nvrtc.nvrtcCreateProgram, b"nonsense", b"a.cu", 0, [], [])
    linker = nvjitlink.create(1, ["-arch=sm_80"])
    for attempt, function in (
        (lambda: call(nvrtc.nvrtcCompileProgram, program, 0, []), "nvrtcCompileProgram"),
        (lambda: checked_nvrtc.nvrtcCompileProgram(program, 0, []), "nvrtcCompileProgram"),
        (lambda: nvjitlink.get_linked_cubin_size(linker), "nvJitLinkGetLinkedCubinSize"),
    ):
        with pytest.raises(Error) as caught:
            attempt()
        error = pickle.loads(pickle.dumps(caught.value))
        assert error.status == caught.value.status != 0 and error.function == function
    call(nvrtc.nvrtcDestroyProgram, program)
    nvjitlink.destroy(linker)


def test_handle_return_adds_the_compilers_log():
    program = handle_return(nvrtc.nvrtcCreateProgram(b"int x = undeclared;", b"a.cu", 0, [], []))
    with pytest.raises(NVRTCError, match=r"(?s)NVRTC_ERROR_COMPILATION.*undeclared") as caught:
        handle_return(nvrtc.nvrtcCompileProgram(program, 0, []), program)
    assert "\0" not in str(caught.value)
    handle_return(nvrtc.nvrtcDestroyProgram(program))


@on_fake_driver
def test_errors_name_the_call_and_say_whether_the_context_survives(fake):
    stream, _ = ready()
    fake.fail_next("cuStreamSynchronize", Status.CUDA_ERROR_ILLEGAL_ADDRESS)
    with pytest.raises(CUDAError, match=r"ILLEGAL_ADDRESS.*cuStreamSynchronize.*no longer be used"):
        stream.sync()
    fake.fail_next("cuEventCreate", Status.CUDA_ERROR_OUT_OF_MEMORY)
    with pytest.raises(CUDAOutOfMemoryError, match=r"cuEventCreate.*still usable") as caught:
        stream.record()
    assert isinstance(caught.value, MemoryError)
    with pytest.raises(CUDAError, match=r"INVALID_DEVICE.*cuDeviceGet"):
        call(driver.cuDeviceGet, 7)


@on_fake_driver
def test_errors_keep_their_status_and_function_through_explanations_and_pickles(fake):
    stream, _ = ready()
    fake.fail_next("cuStreamSynchronize", 987)
    for attempt, status, function in (
        (stream.sync, 987, "cuStreamSynchronize"),
        (lambda: call(driver.cuDeviceGet, 7), Status.CUDA_ERROR_INVALID_DEVICE, "cuDeviceGet"),
        (lambda: handle_return(driver.cuDeviceGet(7)), Status.CUDA_ERROR_INVALID_DEVICE, None),
    ):
        with pytest.raises(CUDAError) as caught:
            attempt()
        add_explanation(caught.value, "Because.")
        error = pickle.loads(pickle.dumps(caught.value))
        assert (type(error.status), error.status, error.function) == (Status, status, function)
        assert str(error).endswith(". Because.")


@on_emulator
def test_call_starts_the_driver_when_a_function_needs_it():
    assert call(driver.cuDriverGetVersion) > 0
    assert driver.cuDeviceGetCount()[0] == Status.CUDA_ERROR_NOT_INITIALIZED
    assert call(driver.cuDeviceGetCount) > 0


def test_call_serves_nvrtc_without_the_driver():
    result = run_python(
        "from cuda.bindings import nvrtc\n"
        "from cuda.core import NVRTCError\n"
        "from cuda.core._base.driver_calls import call\n"
        "program = call(nvrtc.nvrtcCreateProgram, b'int x = undeclared;', b'a.cu', 0, [], [])\n"
        "try:\n"
        "    call(nvrtc.nvrtcCompileProgram, program, 0, [])\n"
        "except NVRTCError as error:\n"
        "    print(error.status.name, error.function, 'undeclared' in str(error))\n"
        f"print({any_is_loaded('driver')})"
    )
    expected = ["NVRTC_ERROR_COMPILATION", "nvrtcCompileProgram", "True", "False"]
    assert result.stdout.split() == expected, result.stderr


@on_fake_driver
def test_a_status_newer_than_the_build_keeps_its_number(fake):
    stream, _ = ready()
    fake.fail_next("cuStreamSynchronize", 987)
    with pytest.raises(CUDAError, match="987"):
        stream.sync()


@on_fake_driver
def test_close_raises_where_a_destructor_warns(fake):
    stream, _ = ready()
    fake.fail_next("cuStreamDestroy", Status.CUDA_ERROR_UNKNOWN)
    with pytest.raises(CUDAError, match="cuStreamDestroy"):
        stream.close()
    fake.fail_next("cuStreamDestroy", Status.CUDA_ERROR_UNKNOWN)
    with pytest.warns(CUDAWarning, match="cuStreamDestroy"):
        Device().create_stream()


@pytest.mark.linux("fork")
def test_a_forked_child_is_told_to_spawn_and_frees_nothing():
    result = run_script("""
        import os, sys
        from cuda.core import CUDAError, Device
        Device().set_current()
        stream = Device().create_stream()
        event = stream.record()
        if os.fork() == 0:
            for attempt in Device, stream.sync:
                try:
                    attempt()
                except CUDAError as error:
                    print("spawn" in str(error))
            del attempt, stream, event
            sys.exit()
        print(os.wait()[1])
    """)
    assert (result.stdout.split(), result.stderr) == (["True", "True", "0"], "")


def test_importing_is_lazy():
    result = run_python(
        "import sys\n"
        "before = set(sys.modules)\n"
        "from cuda.core import Device, Event, Kernel, LaunchConfig, Stream, StreamOptions, launch\n"
        "from cuda.core import Buffer, ObjectCode, Program, ProgramOptions\n"
        "LaunchConfig(grid=1, block=1), StreamOptions()\n"
        "slow = {'numpy', 'ctypes', 'dataclasses', 'enum', 'typing', 're', 'cuda.bindings.driver'}\n"
        "print(slow & (set(sys.modules) - before))\n"
        f"print({any_is_loaded('driver')})"
    )
    assert result.stdout.split() == ["set()", "False"], result.stderr


def test_other_bindings_are_refused_at_import():
    result = run_python("import cuda.bindings as b; b.__version__ = '13.2.0'; import cuda.core")
    assert "ImportError" in result.stderr and "13.2.0 has replaced it" in result.stderr


@pytest.mark.gpu
@pytest.mark.real_gpu("a fault that ends the context")
@pytest.mark.faults_gpu
def test_a_real_fault_says_that_the_context_is_lost():
    result = run_python(
        "from cuda.core import launch\n"
        "from support.kernels import compiled, ready\n"
        "stream, config = ready()\n"
        "code = compiled('extern \"C\" __global__ void store(int* p) { *p = 1; }')\n"
        "launch(stream, config, code.get_kernel('store'), None)\n"
        "stream.sync()"
    )
    assert result.returncode == 1
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in result.stderr.splitlines()[-1]
    assert "no longer be used" in result.stderr.splitlines()[-1]


@pytest.mark.gpu
def test_the_context_survives_running_out_of_memory():
    stream, _ = ready()
    with pytest.raises(CUDAOutOfMemoryError, match="still usable"):
        call(driver.cuMemAlloc, 1 << 45)
    stream.sync()
    assert stream.record() is not None


@on_fake_driver(version=12000)
def test_what_an_old_driver_lacks_is_refused_with_both_versions(fake, tmp_path):
    os.chdir(tmp_path)
    refused = 0
    for source in takewhile(lambda call: not call.startswith(("Process(", "system.")), CALLS):
        try:
            Samples().prepare(source)()
        except (RuntimeError, CUDAError) as error:
            assert len(set(re.findall(r"\b1[23]\.\d\b", str(error)))) == 2, (source, error)
            assert "12.0" in str(error)
            refused += 1
    assert refused > 10


@on_fake_driver
def test_a_stub_driver_is_called_one(fake):
    fake.fail_next("cuInit", 34)
    with pytest.raises(CUDAError, match="link stub"):
        start()


def test_values_need_no_driver():
    result = run_python(
        "from cuda.core import *\n"
        "from cuda.core import graph, texture, utils\n"
        "stream, buffer = Stream.from_handle(64), Buffer.from_handle(64, 8)\n"
        "view = utils.StridedMemoryView.from_buffer(buffer, (8,), itemsize=1)\n"
        "repr([stream, buffer, view, Host(), Kernel.from_handle(64), LaunchConfig(1, block=1)])\n"
        f"print({any_is_loaded('driver')})"
    )
    assert result.stdout.split() == ["False"], result.stderr


@on_emulator
def test_common_slips_get_a_hint():
    device, stream = start()
    for slip, hint in [
        (lambda: device.create_stream({"priority": -1}), "options="),
        (lambda: stream.record({"timing_enabled": True}), "options="),
        (lambda: LaunchConfig(1, 256), "block="),
    ]:
        with pytest.raises((TypeError, ValueError), match=hint):
            slip()
