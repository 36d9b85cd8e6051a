"""Old spellings, private names that clients use, utils, and the runtime without a driver."""

import importlib.util
import inspect
import subprocess
import sys

import pytest

import cuda
from cuda.bindings import driver, nvml, runtime, utils


@pytest.mark.parametrize(
    ("old", "new"), [("cuda", "driver"), ("cudart", "runtime"), ("nvrtc", "nvrtc")]
)
def test_only_cuda_12_has_the_old_spellings_which_warn_and_work(old, new):
    if driver.CUDA_VERSION >= 13000:
        assert importlib.util.find_spec(f"cuda.{old}") is None
        return
    code = f"from cuda import {old} as old\nfrom cuda.{old} import *\nimport cuda.bindings.{new} as new\n"
    code += "assert old.sizeof is new.sizeof is sizeof and dir(old) == dir(new)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert f"<string>:1: DeprecationWarning: cuda.{old} is deprecated" in done.stderr


def test_names_and_values_follow_the_headers():
    assert not [name for name in dir(nvml.CoolerInfo_v1) if "ind_ex" in name]
    assert list(inspect.signature(nvml.device_get_handle_by_index_v2).parameters) == ["index"]
    assert max(nvml.FieldId) == nvml.FieldId.MAX
    if driver.CUDA_VERSION // 10 == 1209:
        assert driver.RESOURCE_ABI_EXTERNAL_BYTES == 48


def test_cuda_is_a_namespace_package():
    assert getattr(cuda, "__file__", None) is None


def test_private_names_that_clients_probe():
    from cuda.bindings._internal._fast_enum import FastEnum
    from cuda.bindings._internal.utils import NotSupportedError

    probes = importlib.import_module("cuda.bindings._internal.nvrtc")
    assert probes._inspect_function_pointer("__nvrtcVersion") > 0
    assert issubclass(NotSupportedError, RuntimeError)

    class Colour(FastEnum):
        RED = 1, "The first."

    assert (Colour(1), Colour.RED.__doc__) == (1, "The first.")


def test_native_handles():
    assert utils.get_cuda_native_handle(driver.CUstream(5)) == 5
    assert utils.get_cuda_native_handle(runtime.cudaEvent_t(6)) == 6
    with pytest.raises(TypeError, match="not int"):
        utils.get_cuda_native_handle(5)


def test_ptx_versions():
    assert utils.get_ptx_ver("// .version 1.0\n.version 8.6\n") == "8.6"
    assert utils.get_minimal_required_cuda_ver_from_ptx_ver("8.6") == 12070
    with pytest.raises(ValueError, match=r"no \.version"):
        utils.get_ptx_ver("int main;")
    with pytest.raises(ValueError, match=r"77\.0"):
        utils.get_minimal_required_cuda_ver_from_ptx_ver("77.0")


@pytest.mark.parametrize(("ptx", "cuda"), [("9.0", 13000), ("9.3", 13030), ("9.11", 13110)])
def test_ptx_newer_than_the_build_follows_the_rule_of_its_major(ptx, cuda):
    assert utils.get_minimal_required_cuda_ver_from_ptx_ver(ptx) == cuda


def test_a_driver_of_an_older_major_gives_one_warning():
    from support.fake_driver import run_script

    code = "from cuda.bindings.utils import warn_if_cuda_major_version_mismatch as warn\nwarn()\nwarn()"
    assert run_script(code, version=11080).stderr.count("the driver is for CUDA 11.8") == 1
    assert run_script(code, version=13000).stderr == ""


@pytest.mark.linux("runtime that answers without a driver")
def test_the_static_runtime_answers_without_a_driver():
    assert runtime.cudaGetErrorName(2) == (0, b"cudaErrorMemoryAllocation")
    assert runtime.getLocalRuntimeVersion()[1] // 1000 == runtime.CUDART_VERSION // 1000


def test_the_static_runtimes_symbols_are_hidden():
    import ctypes

    from cuda.bindings import _cudart

    assert not hasattr(ctypes.CDLL(_cudart.__file__), "cudaMalloc")
