"""cuda.bindings.nvvm on the real library."""

from pathlib import Path

import pytest

from cuda.bindings import nvjitlink, nvvm
from cuda.bindings._support.loading import loader
from support.compilers import NVVM_IR, fetch

CALLS_SINE = b"""
declare float @__nv_fast_sinf(float)
define float @sine(float %x) { %y = call float @__nv_fast_sinf(float %x) ret float %y }
"""


@pytest.fixture
def program():
    handle = nvvm.create_program()
    yield handle
    nvvm.destroy_program(handle)


def add(program, module=NVVM_IR, function=nvvm.add_module_to_program):
    function(program, module, len(module), "module.ll")


def result(program):
    return fetch(program, nvvm.get_compiled_result_size, nvvm.get_compiled_result)


def test_versions_and_error_strings():
    assert nvvm.version() == nvvm.ir_version()[:2] == (2, 0)
    assert len(nvvm.ir_version()) == 4
    assert nvvm.get_error_string(nvvm.Result.ERROR_INVALID_IR) == "NVVM_ERROR_INVALID_IR"


@pytest.mark.parametrize("function", [nvvm.add_module_to_program, nvvm.lazy_add_module_to_program])
def test_no_module_is_an_error(program, function):
    with pytest.raises(nvvm.nvvmError, match="ERROR_INVALID_INPUT"):
        function(program, None, 0, "module.ll")
    with pytest.raises(ValueError, match="'buffer' is None"):
        function(program, None, 3, "module.ll")


def test_compiles_to_ptx(program):
    add(program)
    nvvm.verify_program(program, 0, [])
    nvvm.compile_program(program, 1, ["-arch=compute_80"])
    assert b".target sm_80" in result(program)
    assert b".entry empty_kernel" in result(program)


def test_a_lazy_module_gives_only_what_is_used(program):
    root = Path(loader.load("nvvm").path).resolve().parents[1]
    if not (libdevice := next(root.glob("**/libdevice.10.bc"), None)):
        pytest.skip("no libdevice beside NVVM")
    add(program, NVVM_IR + CALLS_SINE)
    add(program, libdevice.read_bytes(), nvvm.lazy_add_module_to_program)
    nvvm.compile_program(program, 0, None)
    assert b"sin.approx" in result(program)
    assert b"cos.approx" not in result(program)


def test_only_the_stated_size_is_read(program):
    nvvm.add_module_to_program(program, NVVM_IR + b"nonsense", len(NVVM_IR), None)
    nvvm.compile_program(program, 0, [])
    assert b".entry empty_kernel" in result(program)


def test_a_failure_carries_the_log(program):
    add(program, b"nonsense \xff")
    with pytest.raises(nvvm.nvvmError, match=r"^ERROR_COMPILATION \(9\)$") as caught:
        nvvm.compile_program(program, 0, [])
    assert b"module.ll" in fetch(program, nvvm.get_program_log_size, nvvm.get_program_log)
    assert "module.ll" in caught.value.log
    assert "\0" not in caught.value.log


def test_an_empty_log_leaves_the_shared_byte_alone(program):
    nvvm.get_program_log(program, b" " * nvvm.get_program_log_size(program))
    assert b" "[0] == 32


def test_bad_input_is_refused(program):
    with pytest.raises(ValueError, match="save it as UTF-8"):
        add(program, NVVM_IR.decode().encode("utf-16"))
    with pytest.raises(ValueError, match="'buffer' holds 3 bytes, but 99"):
        nvvm.add_module_to_program(program, b"abc", 99, "module.ll")
    add(program, NVVM_IR + b"\0")
    with pytest.raises(ValueError, match="'options' has 1 items, but 2"):
        nvvm.compile_program(program, 2, ["-g"])
    nvvm.compile_program(program, 0, [])
    with pytest.raises(ValueError, match="'buffer' holds 8 bytes"):
        nvvm.get_compiled_result(program, bytearray(8))
    with pytest.raises(ValueError, match="'buffer' is a null address"):
        nvvm.get_compiled_result(program, 0)


def test_dead_and_foreign_handles_are_refused():
    program, linker = nvvm.create_program(), nvjitlink.create(1, ["-arch=sm_80"])
    nvvm.destroy_program(program)
    for handle in (program, linker):
        for function in (nvvm.destroy_program, nvvm.get_program_log_size):
            with pytest.raises(ValueError, match="not a live nvvmProgram"):
                function(handle)
    nvjitlink.destroy(linker)
