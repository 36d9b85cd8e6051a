"""The emulator is used when it is asked for, and never otherwise."""

import subprocess
import sys

import pytest

from support.emulator import on_emulator, run_script

NAME = "from cuda.core import Device; print(Device().name)"


@pytest.mark.parametrize("value", ["", "gpu"])
def test_it_does_not_stand_in_for_a_missing_gpu(value):
    code = f"import cuda.emulator; {NAME}"
    result = run_script(code, CUDA_PYTHON_DEVICE=value, CUDA_VISIBLE_DEVICES="")
    assert (result.returncode, result.stdout) == (1, "")


def test_it_wins_over_the_other_variables():
    result = run_script(NAME, CUDA_VISIBLE_DEVICES="", CUDA_PYTHON_DRIVER_LIBRARY="/absent.so")
    assert result.stdout == "cuda-emulator (CPU)\n", result.stderr


def test_a_misspelt_choice_is_refused():
    result = run_script(NAME, CUDA_PYTHON_DEVICE="CPU")
    assert "CUDA_PYTHON_DEVICE is 'CPU'. Set it to cpu or gpu" in result.stderr


def test_a_missing_package_is_named():
    result = run_script(f"import sys; sys.modules['cuda.emulator'] = None; {NAME}")
    assert result.returncode == 1 and "Install cuda-emulator " in result.stderr


@pytest.mark.parametrize("start", [["-u", "-m", "cuda.emulator"], ["-um", "cuda.emulator"]])
def test_the_command_runs_a_script_as_python_would(tmp_path, start):
    script = tmp_path / "a script.py"
    script.write_text(
        f"import sys; {NAME}; print(__name__, sys.argv[1:], sys.stdout.write_through); sys.exit(3)"
    )
    command = [sys.executable, *start, script, "-h", "a b"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 3, result.stderr
    assert result.stdout == "cuda-emulator (CPU)\n__main__ ['-h', 'a b'] True\n"


def test_the_command_alone_gives_its_usage():
    result = subprocess.run([sys.executable, "-m", "cuda.emulator"], capture_output=True, text=True)
    assert result.returncode == 2 and result.stderr.startswith("usage: ")


@on_emulator
def test_what_is_not_emulated_is_refused_by_name():
    from cuda.bindings import cydriver, driver, runtime
    from cuda.core import Device

    Device().set_current()
    with pytest.raises(RuntimeError, match=r"emulated device .* does not have the runtime API"):
        runtime.cudaMalloc(8)
    status, _ = driver.cuArray3DCreate(driver.CUDA_ARRAY3D_DESCRIPTOR())
    assert status == driver.CUresult.CUDA_ERROR_NOT_SUPPORTED
    assert b"does not have cuArray3DCreate" in driver.cuGetErrorString(status)[1]
    assert [name for name, address in cydriver._addresses().items() if not address] == []


@pytest.mark.linux("cuFile, nor sharing by file descriptor")
@on_emulator
def test_files_and_shared_pools_are_refused_by_name():
    from cuda.bindings import cufile
    from cuda.core import CUDAError, Device, DeviceMemoryResource

    Device().set_current()
    with pytest.raises(RuntimeError, match=r"emulated device .* does not have cuFile"):
        cufile.driver_open()
    with pytest.raises(CUDAError, match="does not have pools that are shared between processes"):
        DeviceMemoryResource(0, {"ipc_enabled": True, "max_size": 1 << 21})


@pytest.mark.linux("fork")
def test_a_forked_child_is_told_to_spawn():
    result = run_script("""
        import os
        from cuda.core import CUDAError, Device
        array = Device().zeros(4)
        Device().sync()
        if os.fork() == 0:
            try:
                array.get()
            except CUDAError as error:
                print("spawn" in str(error))
        else:
            print(os.wait()[1], array.get().sum())
    """)
    assert result.stdout.split() == ["True", "0", "0.0"], result.stderr


@pytest.mark.parametrize("per_thread", ["0", "1"])
def test_the_null_stream_follows_the_variable(per_thread):
    code = """
        from cuda.bindings.checked import driver
        driver.cuInit(0)
        driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0))
        print(driver.cuStreamGetId(0) == driver.cuStreamGetId(2))
    """
    result = run_script(code, CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM=per_thread)
    assert result.stdout == f"{per_thread == '1'}\n", result.stderr
