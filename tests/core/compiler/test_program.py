import gc
import io
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from cuda.bindings import nvjitlink
from cuda.bindings._support.loading import loader
from cuda.core import CompilerWarning, NVRTCError, Program, ProgramOptions
from cuda.core._compiler import toolkit
from support.programs import (
    FILL,
    IR_CALLEE,
    SCALE,
    SCALE_PARAMETERS,
    compiled,
    ir_calling,
    program,
    types_of,
)
from support.system import build_library


def test_each_target_gives_its_format():
    assert compiled().code.startswith(b"\x7fELF")
    assert b".entry scale(" in compiled(target="ptx").code
    assert compiled(target="ltoir", link_time_optimization=True).code.startswith(b"\xedCN\x7f")
    assert (compiled().name, compiled().code_type) == ("default_program", "cubin")


def test_compiling_linking_and_printing_load_no_driver():
    script = f"""
from cuda.core import Linker, Program
ptx = Program({SCALE!r}, "c++", {{"arch": "sm_80"}}).compile("ptx")
cubin = Linker(ptx, options={{"arch": "sm_80"}}).link("cubin")
print(cubin, cubin == ptx, hash(cubin) == hash(ptx))
"""
    environment = os.environ | {"CUDA_PYTHON_DRIVER_LIBRARY": "/absent/libcuda.so.1"}
    command = [sys.executable, "-W", "error", "-c", script]
    output = subprocess.check_output(command, env=environment, text=True)
    assert output.startswith("<ObjectCode code_type='cubin' name='<default linker>' size=")


@pytest.mark.parametrize("given", ["fill<int>", ["fill<int>"], iter(["fill<int>"])])
def test_name_expressions(given):
    assert program(FILL).compile("ptx", given).symbol_mapping == {"fill<int>": b"_Z4fillIiEvPT_S0_"}


def test_a_program_compiles_again_with_other_name_expressions():
    source = program(FILL)
    with pytest.raises(NVRTCError, match="absent"):
        source.compile("ptx", ["absent"])
    assert b"_Z4fillIiE" in source.compile("ptx", ["fill<int>"]).code
    assert b"_Z4fillIiE" not in source.compile("ptx", ["fill<float>"]).code


@pytest.mark.parametrize(
    ("target", "options", "remedy"),
    [
        ("cubin", {"arch": "compute_80"}, "arch='sm_80'"),
        ("fatbin", {}, "use 'ptx' or 'cubin' or 'ltoir'"),
    ],
)
def test_an_output_that_would_be_empty_is_refused(target, options, remedy):
    with pytest.raises(ValueError, match=remedy):
        program(**options).compile(target)


@pytest.mark.parametrize("target", ["ptx", "cubin", "ltoir"])
@pytest.mark.parametrize("stated", [None, False, True])
def test_the_target_decides_on_link_time_optimization(target, stated):
    expected = program(link_time_optimization=target == "ltoir").compile(target).code
    assert program(link_time_optimization=stated).compile(target).code == expected


def test_options_whose_meaning_is_clear_are_accepted():
    log = io.StringIO()
    clear = {"split_compile": True, "time": True, "max_register_count": "32", "lineinfo": 2}
    assert program(**clear).compile("cubin", logs=log).code.startswith(b"\x7fELF")
    assert "phase name" in log.getvalue()


def test_the_bytes_of_extra_sources_are_judged_when_they_are_compiled():
    options = ProgramOptions(arch="sm_80", extra_sources=[("data", b"ab\0\1\2b")])
    with pytest.raises(ValueError, match=r"extra_sources\[0\] has a NUL"):
        Program(IR_CALLEE, "nvvm", options).compile("ptx")


def test_an_error_carries_the_log_even_if_it_is_not_utf8():
    with pytest.raises(NVRTCError, match="NVRTC_ERROR_COMPILATION") as caught:
        program(b"oops // caf\xe9", name="mine.cu").compile("ptx")
    assert "mine.cu(1): error" in str(caught.value)
    assert "\0" not in str(caught.value)


def test_warnings_go_to_logs():
    logs = io.StringIO()
    program().compile("ptx", logs=logs)
    assert logs.getvalue() == ""
    program("__global__ void k() { int unused; }").compile("ptx", logs=logs)
    assert "never referenced" in logs.getvalue()
    assert "\0" not in logs.getvalue()


def test_the_toolkits_headers_need_no_options():
    source = """
    #include <cuda_fp16.h>
    #include <cuda/std/cstdint>
    extern "C" __global__ void k(__half h, cuda::std::int16_t s) {}
    """
    assert types_of(program(source).compile("cubin"), "k") == "__half, short"


def test_the_users_headers_come_before_the_toolkits(tmp_path):
    (tmp_path / "cuda_fp16.h").write_text(SCALE)
    ptx = program("#include <cuda_fp16.h>", include_path=tmp_path).compile("ptx")
    assert b".entry scale" in ptx.code


def test_without_the_toolkits_headers_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(toolkit, "header_folders", list)
    with pytest.raises(NVRTCError, match="cuda-cccl"):
        program("#include <cuda/std/cstdint>").compile("ptx")


def test_headers_that_the_wheels_lack_come_from_a_toolkit_of_the_same_major(tmp_path, monkeypatch):
    major = toolkit.nvrtc_version()[0]
    contents = {
        "wheel": (major, ["cuda_fp16.h"]),
        "other-major": (major - 1, ["nv/target"]),
        "toolkit": (major, ["cccl/nv/target", "crt/mma.h"]),
        "not-needed": (major, []),
    }
    for prefix, (version, headers) in contents.items():
        for header in "cuda.h", *headers:
            path = tmp_path / prefix / "include" / header
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"#define CUDA_VERSION  {version}010\n")
    found = [toolkit.installs.Install(name, str(tmp_path / name)) for name in contents]
    monkeypatch.setattr(toolkit, "_installs", lambda library: found)
    expected = ["wheel/include", "toolkit/include", "toolkit/include/cccl"]
    assert toolkit._find_header_folders() == [str(tmp_path / folder) for folder in expected]


def test_unnamed_source_gets_a_file_for_the_debugger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("here.h").write_text("")
    text = '#include "here.h"\n' + SCALE
    source = program(text, lineinfo=True)
    ptx = source.compile("ptx")
    assert Path(ptx.name).read_text() == text
    assert f'"{ptx.name}"'.encode() in ptx.code.replace(b"\\\\", b"\\")
    assert b".loc\t1 2 " in ptx.code
    source.close()
    assert not Path(ptx.name).exists()


def test_a_path_gives_the_source_its_name_its_folder_and_its_type(tmp_path):
    (tmp_path / "beside.h").write_text("#define scale renamed\n")
    (tmp_path / "k.cu").write_text('#include "beside.h"\n' + SCALE)
    source = Program(tmp_path / "k.cu", options={"arch": "sm_80"})
    named = Program(tmp_path / "k.cu", options={"arch": "sm_80", "name": "mine"})
    (tmp_path / "k.cu").unlink()
    ptx = source.compile("ptx")
    assert (ptx.name, list(ptx.signatures)) == (str(tmp_path / "k.cu"), ["renamed"])
    assert list(named.compile("ptx").signatures) == ["renamed"]
    (tmp_path / "k.PTX").write_bytes(ptx.code)
    cubin = Program(tmp_path / "k.PTX", options={"arch": "sm_80"}).compile("cubin")
    assert str(cubin.signatures["renamed"]) == "void renamed(float* x, float by, int n)"
    with pytest.raises(FileNotFoundError):
        Program(tmp_path / "k.cu", options={"arch": "sm_80"})


def test_without_logs_a_warning_reaches_the_user_even_on_a_hit():
    for _ in range(2):
        with pytest.warns(CompilerWarning, match='(?s)"unused" was declared.*int unused') as caught:
            program("__global__ void k() { int unused; }").compile("ptx")
        assert (caught[0].filename, "Remark" in str(caught[0].message)) == (__file__, False)


def test_only_warnings_about_the_users_files_are_passed_on(tmp_path, monkeypatch):
    monkeypatch.setattr(toolkit, "header_folders", lambda: [str(tmp_path)])
    (tmp_path / "cuda_noisy.h").write_text("__global__ void k() { int unused; }")
    with warnings.catch_warnings(action="error"):
        program("#include <cuda_noisy.h>", ptxas_options="-v").compile("cubin")


@pytest.mark.parametrize(
    ("code_type", "backend"), [("c++", "NVRTC"), ("nvvm", "NVVM"), ("ptx", "nvJitLink")]
)
def test_close(code_type, backend):
    text = {"c++": SCALE, "nvvm": IR_CALLEE, "ptx": compiled(target="ptx").code}[code_type]
    source = program(text, code_type)
    assert (source.backend, source.is_closed) == (backend, False)
    assert int(source.handle)
    source.close()
    source.close()
    assert (int(source.handle), source.is_closed) == (0, True)
    with pytest.raises(RuntimeError, match="closed"):
        source.compile("cubin" if code_type == "ptx" else "ptx")


@pytest.mark.linux("RTLD_NEXT")
def test_a_compile_leaves_the_locale_as_it_was(tmp_path):
    """Only some releases of NVRTC reset it, so this wraps the real one in one that does."""
    wrapper = b"""
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <locale.h>
    int nvrtcCompileProgram(void* program, int count, void* flags) {
        int (*real)(void*, int, void*) = dlsym(RTLD_NEXT, "nvrtcCompileProgram");
        setlocale(LC_ALL, "C");
        return real(program, count, flags);
    }
    """
    real, library = Path(loader.load("nvrtc").path), tmp_path / "nvrtc.so"
    build_library(
        library, "-Wl,--no-as-needed", real, "-ldl", f"-Wl,-rpath,{real.parent}", source=wrapper
    )
    script = f"""
import locale
from cuda.core import Program
locale.setlocale(locale.LC_ALL, "C.UTF-8")
ptx = Program({SCALE!r}, "c++", {{"arch": "sm_80"}}).compile("ptx")
print(b"scale" in ptx.code, locale.setlocale(locale.LC_ALL))
"""
    environment = os.environ | {"CUDA_PYTHON_NVRTC_LIBRARY": str(library)}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert output == b"True C.UTF-8\n"


@pytest.mark.linux("fork")
@pytest.mark.beyond_qemu("start a thread after a fork of several")
def test_a_fork_and_an_exit_with_live_objects_are_quiet():
    script = f"""
import os, sys, threading
from cuda.core import Linker, Program
source = Program({SCALE!r}, "c++", {{"arch": "sm_80", "lineinfo": True}})
ptx = source.compile("ptx")
links, made = [Linker(ptx, options={{"arch": "sm_80"}})], threading.Event()

def hold_a_link():
    links.append(Linker(ptx, options={{"arch": "sm_80"}}))
    made.set()
    threading.Event().wait()

threading.Thread(target=hold_a_link, daemon=True).start()
made.wait()
if not os.fork():
    source.close()
    links[0].close()
    sys.exit(b"scale" not in Linker(ptx, options={{"arch": "sm_80"}}).link("cubin").code)
print(os.wait()[1], os.path.exists(ptx.name))
"""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "0 True\n", "")


def test_mistaken_arguments():
    with pytest.raises(RuntimeError, match="code_type='cuda'"):
        program(code_type="cuda")
    with pytest.raises(TypeError, match="code must be text, as str or bytes, not int"):
        program(3)
    with pytest.raises(TypeError, match="options must be ProgramOptions"):
        Program(SCALE, "c++", "sm_80")
    with pytest.raises(TypeError, match="name_expressions"):
        program().compile("ptx", [3])
    with pytest.raises(TypeError, match="logs"):
        program().compile("ptx", logs="log.txt")


def test_ptx_source():
    text, logs = compiled(target="ptx").code.decode(), io.StringIO()
    saved = "\ufeff" + text.replace("\n", "\r\n")
    cubin = program(saved, "ptx", name="mine", ptxas_options="-v").compile("cubin", logs=logs)
    assert (cubin.name, cubin.code[:4]) == ("mine", b"\x7fELF")
    assert types_of(cubin, "scale") == SCALE_PARAMETERS
    assert "registers" in logs.getvalue()
    with pytest.warns(RuntimeWarning, match="use_fast_math"):
        program(text, "ptx", use_fast_math=True)


def test_a_program_of_ptx_keeps_no_linker_that_nobody_asked_for(monkeypatch):
    gc.collect()
    destroyed, real = [], nvjitlink.destroy
    monkeypatch.setattr(
        nvjitlink, "destroy", lambda handle: destroyed.append(handle) or real(handle)
    )
    source = program(compiled(target="ptx").code, "ptx")
    handle = source.handle
    source.compile("cubin")
    assert (source.handle, handle in destroyed) == (handle, False)
    destroyed.clear()
    source.compile("cubin")
    assert destroyed[0] == handle and len(destroyed) == 2


def test_nvvm_source_with_a_second_module():
    source = program(ir_calling("square"), "nvvm", extra_sources=[("callee", IR_CALLEE)])
    ptx = source.compile("ptx")
    assert b"mul.f32" in ptx.code
    assert types_of(ptx, "apply") == "64-bit integer, float"
    assert source.compile("ltoir").code.startswith(b"\xedCN\x7f")


def test_nvvm_source_with_libdevice():
    assert b".extern .func" in program(ir_calling("__nv_sqrtf"), "nvvm").compile("ptx").code
    source = program(ir_calling("__nv_sqrtf"), "nvvm", use_libdevice=True)
    for _ in range(2):
        assert b"sqrt.rn.f32" in source.compile("ptx").code


def test_an_nvvm_error_carries_the_log():
    from cuda.bindings.nvvm import nvvmError

    with pytest.raises(nvvmError, match="expected top-level entity"):
        program("oops", "nvvm").compile("ptx")
    with pytest.raises(ValueError, match="cut-off"):
        program(b"\xde\xc0\x17\x0b\0\0\0\0\x14\0\0\0\xff\0\0\0\0\0\0\0", "nvvm")


@pytest.mark.linux("'..' after a link")
def test_a_path_through_a_link_names_the_file_that_open_reads(tmp_path):
    (tmp_path / "real/build").mkdir(parents=True)
    (tmp_path / "build").symlink_to("real/build")
    (tmp_path / "real/k.cu").write_text('#include "h.h"')
    (tmp_path / "real/h.h").write_text("__global__ void right() {}")
    (tmp_path / "k.cu").write_text("__global__ void wrong() {}")
    assert program(tmp_path / "build/../k.cu").compile("ptx").kernel_names == ["right"]
