"""Careless use of every function of the real compilers. A child process shows a signal as a failure."""

import codecs
import contextlib
import ctypes
import inspect
import itertools
import os
import random

import pytest

from cuda.bindings import nvfatbin, nvjitlink, nvml, nvrtc, nvvm, runtime
from cuda.bindings._support.errors import FunctionNotFoundError
from cuda.bindings._support.status_errors import StatusError
from support.child import in_a_child
from support.compilers import NVVM_IR, fetch, image
from support.nvrtc_programs import SCALE
from support.recorder import recorded

CARELESS = [2**64, -(2**63) - 1, 1.5, object(), len, [None, None], [2**70, 2**70], None, 0, -1]
CARELESS += ["x", "\0x", b"", bytearray(1), memoryview(b"xy"), [], (0, 0)]
HUGE = [99, 2**31 - 1, 2**32 - 1, 2**63, 2**64 - 1]
FAILURES = (TypeError, ValueError, OverflowError, StatusError, FunctionNotFoundError)


def new_program():
    return nvrtc.nvrtcCreateProgram(SCALE, None, 0, [], [])[1]


def new_linker():
    return nvjitlink.create(2, ["-arch=sm_80", "-lto"])


def new_fatbin():
    return nvfatbin.create([], 0)


def sweep(module, create, valid):
    """Spoils each argument of each function in turn, and counts the failures."""
    failures = 0
    for name in module.__all__:
        function = getattr(module, name)
        if not inspect.isbuiltin(function) or name == "sizeof":
            continue
        parameters = inspect.signature(function).parameters
        for parameter in parameters:
            is_number = isinstance(valid.get(parameter), int)
            for value in CARELESS + HUGE * is_number:
                inputs = {
                    p: create() if p in ("handle", "prog") else valid.get(p, "80")
                    for p in parameters
                }
                if "get" in name.lower():
                    inputs |= {p: bytearray(2**16) for p in [*parameters][1:] if "name" not in p}
                try:
                    result = function(**inputs | {parameter: value})
                    failures += module is nvrtc and result[0] != 0
                except FAILURES:
                    failures += 1
    return failures


@in_a_child
def test_careless_arguments(tmp_path):
    os.chdir(tmp_path)  # One of NVRTC's functions installs headers where it is told to.
    counts = dict.fromkeys(
        ["num_options", "options_count", "numOptions", "numHeaders", "result"], 1
    )
    for module, create, code in [
        (nvjitlink, new_linker, image("LTOIR")),
        (nvvm, nvvm.create_program, NVVM_IR),
        (nvfatbin, new_fatbin, image("CUBIN")),
        (nvrtc, new_program, SCALE),
    ]:
        valid = dict.fromkeys(["data", "code", "buffer", "src"], code) | counts
        valid |= {"size": len(code), "input_type": 3, "callback": None, "payload": None}
        valid |= dict.fromkeys(
            ["options", "headers", "includeNames"], ("-G" if module is nvrtc else "-g",)
        )
        assert sweep(module, create, valid) > 300


@in_a_child
def test_calls_in_any_order():
    output, cubin, order = bytearray(2**16), image("CUBIN"), random.Random(6)
    for create, destroy, steps in [
        (new_program, nvrtc.nvrtcDestroyProgram, [
            (nvrtc.nvrtcAddNameExpression, "scale"), (nvrtc.nvrtcGetLoweredName, "scale"),
            (nvrtc.nvrtcCompileProgram, 0, []), (nvrtc.nvrtcGetPTX, output),
        ]),
        (new_linker, nvjitlink.destroy, [
            (nvjitlink.add_data, 1, cubin, len(cubin), "a"), (nvjitlink.complete,),
            (nvjitlink.get_linked_cubin, output), (nvjitlink.get_linked_ptx, output),
        ]),
        (nvvm.create_program, nvvm.destroy_program, [
            (nvvm.add_module_to_program, NVVM_IR, len(NVVM_IR), "a"), (nvvm.verify_program, 0, []),
            (nvvm.compile_program, 0, []), (nvvm.get_compiled_result, output),
        ]),
        (new_fatbin, nvfatbin.destroy, [
            (nvfatbin.add_cubin, cubin, len(cubin), "80", "a"), (nvfatbin.size,), (nvfatbin.get, output),
        ]),
    ]:  # fmt: skip
        for _ in range(12):
            handle = int(create())
            for function, *arguments in order.choices(steps, k=5):
                with contextlib.suppress(StatusError):
                    function(handle, *arguments)
            destroy(handle)
            for function, *arguments in steps:
                with pytest.raises(ValueError, match="is not a live"):
                    function(handle, *arguments)


@in_a_child
def test_each_input_taken_for_each_other_kind():
    inputs = [image(kind) for kind in ("PTX", "CUBIN", "LTOIR", "FATBIN")]
    inputs += [whole[:size] for whole in inputs for size in (4, 24, 100)]
    inputs += [b"", b"\0", bytes(200), b"junk" * 40, b"BC\xc0\xde" + bytes(8), NVVM_IR]
    failures = 0
    for data, kind in itertools.product(inputs, nvjitlink.InputType):
        linker = new_linker()
        try:
            nvjitlink.add_data(linker, kind, data, len(data), "input")
            nvjitlink.complete(linker)
        except (ValueError, StatusError):
            failures += 1
        nvjitlink.destroy(linker)
    assert 0.75 < failures / (len(inputs) * len(nvjitlink.InputType)) < 1


def link(ptx):
    linker = nvjitlink.create(1, ["-arch=sm_80"])
    try:
        if isinstance(ptx, bytes):
            nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx, len(ptx), "input")
        else:
            nvjitlink.add_file(linker, nvjitlink.InputType.PTX, ptx)
        nvjitlink.complete(linker)
        return fetch(linker, nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin)
    finally:
        nvjitlink.destroy(linker)


def test_ptx_and_ir_with_a_bom(tmp_path):
    saved = codecs.BOM_UTF8 + image("PTX").replace(b"\n", b"\r\n")
    assert link(saved) == link(image("PTX"))
    (tmp_path / "a.ptx").write_bytes(saved)
    with pytest.raises(ValueError, match="UTF-8 BOM"):
        link(tmp_path / "a.ptx")
    program, saved = nvvm.create_program(), codecs.BOM_UTF8 + NVVM_IR
    nvvm.add_module_to_program(program, saved, len(saved), "a.ll")
    nvvm.compile_program(program, 0, [])
    assert b"empty_kernel" in fetch(
        program, nvvm.get_compiled_result_size, nvvm.get_compiled_result
    )
    nvvm.destroy_program(program)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_ptx_in_a_wide_encoding_is_named(tmp_path, encoding):
    (tmp_path / "a.ptx").write_bytes(image("PTX").decode().encode(encoding))
    for ptx in tmp_path / "a.ptx", (tmp_path / "a.ptx").read_bytes():
        with pytest.raises(ValueError, match="save it as UTF-8"):
            link(ptx)


@recorded("driver")
def test_the_driver_gets_the_callers_own_ptx(module, fake):
    """With CU_LIBRARY_BINARY_IS_PRESERVED it reads the image later, so a copy would not do."""
    ptx = image("PTX").rstrip(b"\0")
    for given, skipped in (ptx, 0), (ptx + b"\0   ", 0), (codecs.BOM_UTF8 + ptx, 3):
        module.cuLibraryLoadData(given, [], [], 0, [], [], 0)
        assert fake.last.number("code") == ctypes.cast(given, ctypes.c_void_p).value + skipped


@in_a_child
def test_a_small_number_is_no_address():
    program, module = new_program(), nvvm.create_program()
    nvrtc.nvrtcCompileProgram(program, 0, [])
    for slip in [
        lambda: runtime.dim3(256).x,
        lambda: int(nvrtc.nvrtcProgram(0, 8)),
        lambda: nvml.Memory_v2.from_ptr(8),
        lambda: nvml.device_set_clock_offsets(0, 100),
        lambda: nvrtc.nvrtcGetPTX(program, nvrtc.nvrtcGetPTXSize(program)[1]),
        lambda: nvjitlink.create(1, 1),
        lambda: nvjitlink.add_data(new_linker(), 1, 4000, 4000, "input"),
        lambda: nvvm.add_module_to_program(module, 400, 400, "input"),
    ]:
        with pytest.raises(ValueError, match="is taken as an address, and there is no memory at"):
            slip()


@in_a_child
def test_options_on_which_nvrtc_would_abort(tmp_path):
    (tmp_path / "folder.json").mkdir()
    blank = ["--ptxas-options=", "-Xptxas= ", " --dopt=", "-dopt=\t", "--Ofast-compile=", "-Ofc="]
    traces = [f"--fdevice-time-trace={tmp_path / name}" for name in ("absent/trace", "folder")]
    for option in blank + traces:
        with pytest.raises(ValueError, match=r"item 1 of .*(has no value|cannot be written)"):
            nvrtc.nvrtcCompileProgram(new_program(), 2, iter(["-arch=sm_80", option]))
    options = ["-arch=sm_80", "-Xptxas=-O1", "-DEMPTY=", f"--fdevice-time-trace={tmp_path}/trace"]
    assert nvrtc.nvrtcCompileProgram(new_program(), 4, options) == (0,)
    assert (tmp_path / "trace.json").stat().st_size > 0
