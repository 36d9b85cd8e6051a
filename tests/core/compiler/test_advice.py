"""What is said after a failed compile names the cause, and following it works."""

import pytest

from cuda.bindings.nvjitlink import nvJitLinkError
from cuda.core import Linker, NVRTCError
from support.programs import CALLER, SCALE, compiled, program
from support.system import WINDOWS

pytestmark = pytest.mark.usefixtures("no_preload")
NESTED = "__global__ void inner() {}\n__global__ void outer() { inner<<<1, 1>>>(); }"
WGMMA = '__global__ void k() { asm("wgmma.fence.sync.aligned;"); }'


@pytest.mark.parametrize(
    ("source", "options", "advice", "remedy"),
    [
        (SCALE, {"arch": "90"}, "arch='90' is not one of this NVRTC's: .*sm_90", {"arch": "sm_90"}),
        (
            "#include <string>\n",
            {},
            "no <string>, which is for host code.*compiler='nvcc'",
            {"compiler": "nvcc"},
        ),
        ("int main() {}", {}, r"ProgramOptions\(compiler='nvcc'\)", {"compiler": "nvcc"}),
        (
            "float f() { return 1; }",
            {},
            "device_as_default_execution_space=True",
            {"device_as_default_execution_space": True},
        ),
        (WGMMA, {"arch": "sm_90"}, "arch='sm_90a'", {"arch": "sm_90a"}),
        (
            NESTED,
            {"relocatable_device_code": False},
            "relocatable_device_code=True",
            {"relocatable_device_code": True},
        ),
        (
            CALLER,
            {},
            "relocatable_device_code=True and give them to a Linker",
            {"relocatable_device_code": True},
        ),
    ],
    ids=range(7),
)
def test_following_the_advice_works(source, options, advice, remedy):
    if WINDOWS and "compiler" in remedy:
        pytest.skip("Windows has no compiler='nvcc'")
    with pytest.raises(NVRTCError, match=advice):
        program(source, **options).compile("cubin")
    assert program(source, **options | remedy).compile("cubin").code.startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("source", "options", "advice"),
    [
        ("#include <cutlass/absent.h>", {}, "conda's cutlass"),
        ("#include <curand_absent.h>", {}, "conda's libcurand-dev"),
        ('#include "mine.cuh"', {}, "the folder that has mine.cuh to include_path"),
        ("__global__ void k(T*) {}", {"define_macro": {"T": "float", "TILE": 4}}, "define_macro sets T, which"),
        ("#include <cuda/std/absent>", {}, "a newer cuda-cccl"),
        ("kernels/scale.cu", {}, "pathlib.Path"),
    ],
    ids=range(6),
)  # fmt: skip
def test_the_cause_is_named(source, options, advice):
    with pytest.raises(NVRTCError, match=advice):
        program(source, **options).compile("cubin")


def test_ptx_given_as_cpp():
    with pytest.raises(NVRTCError, match="code_type='ptx'"):
        program(compiled(target="ptx").code).compile("cubin")


def test_a_plain_error_gets_no_advice():
    with pytest.raises(NVRTCError, match=r'compilation of "default_program"\.$'):
        program("__global__ void k() { oops; }").compile("cubin")


def test_a_missing_function_is_given_its_cpp_name():
    with pytest.raises(NVRTCError, match=r"'twice\(float\)'"):
        program(CALLER).compile("cubin")
    with pytest.raises(nvJitLinkError, match=r"'twice\(float\)' in"):
        Linker(compiled(CALLER, relocatable_device_code=True), options={"arch": "sm_80"}).link(
            "cubin"
        )
