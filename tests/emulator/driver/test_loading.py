"""Which compiled code the emulator can run."""

import os

import numpy as np
import pytest

from cuda.bindings import nvfatbin
from cuda.bindings.checked import driver
from cuda.core import CUDAError, Device, ObjectCode, Program
from support.emulator import on_emulator

SOURCE = 'extern "C" __global__ void seven(int* x) { *x = 7; }'


def made_elsewhere(target, **options):
    chosen = os.environ.pop("CUDA_PYTHON_DEVICE")
    try:
        return Program(SOURCE, "c++", {"arch": "sm_80", **options}).compile(target)
    finally:
        os.environ["CUDA_PYTHON_DEVICE"] = chosen


def result_of(code):
    out = Device().zeros(1, np.int32)
    code.get_kernel("seven")[1, 1](out)
    return out.get()[0]


def fatbin_of(ptx, *options):
    handle = nvfatbin.create(list(options), len(options))
    nvfatbin.add_ptx(handle, ptx, len(ptx), "80", "seven", "")
    image = bytearray(nvfatbin.size(handle))
    nvfatbin.get(handle, image)
    nvfatbin.destroy(handle)
    return ObjectCode.from_fatbin(image)


@on_emulator
def test_a_foreign_cubin_runs_only_if_it_keeps_its_ptx():
    with pytest.raises(CUDAError, match=r"holds only machine code.*-lineinfo"):
        result_of(made_elsewhere("cubin"))
    assert result_of(made_elsewhere("cubin", lineinfo=True)) == 7
    assert result_of(made_elsewhere("ptx")) == 7


@on_emulator
def test_the_cache_keeps_the_emulators_code_apart():
    plain = made_elsewhere("cubin").code
    for _ in range(2):
        assert result_of(Program(SOURCE, "c++", {"arch": "sm_80"}).compile("cubin")) == 7
    assert made_elsewhere("cubin").code == plain and b".version" not in plain


@pytest.mark.parametrize("options", [{"debug": True}, {"lineinfo": True}, {"lineinfo": False}])
@on_emulator
def test_any_choice_of_debugging_options_runs_without_a_warning(options, tmp_path):
    with open(tmp_path / "log", "w+") as log:
        assert result_of(Program(SOURCE, "c++", options).compile("cubin", logs=log)) == 7
        assert log.tell() == 0


@pytest.mark.parametrize("target", ["ptx", "cubin"])
@on_emulator
def test_code_for_a_newer_gpu_is_refused(target):
    with pytest.raises(CUDAError, match="is for sm_90, and the emulated device is sm_80"):
        result_of(Program(SOURCE, "c++", {"arch": "sm_90"}).compile(target))


@on_emulator
def test_a_fatbin_runs_unless_it_is_compressed():
    ptx = made_elsewhere("ptx").code
    assert result_of(fatbin_of(ptx, "-compress=false")) == 7
    with pytest.raises(CUDAError, match="no uncompressed PTX"):
        result_of(fatbin_of(ptx, "-compress-all"))


@on_emulator
def test_files_load_by_path(tmp_path):
    Device().set_current()
    path = tmp_path / "seven.cubin"
    path.write_bytes(Program(SOURCE, "c++").compile("cubin").code)
    assert driver.cuModuleGetFunctionCount(driver.cuModuleLoad(os.fsencode(path))) == 1
    with pytest.raises(RuntimeError, match=r"absent\.cubin: No such file"):
        driver.cuModuleLoad(os.fsencode(tmp_path / "absent.cubin"))
