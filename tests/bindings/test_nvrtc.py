"""The NVRTC bindings, on the real compiler."""

import subprocess
import sys

import pytest

from cuda.bindings import __version__, checked, nvrtc
from support.nvrtc_programs import SCALE, compile_to, compiled
from support.system import A_LOCALE, build_library


def test_the_library_has_the_builds_major():
    status, major, _ = nvrtc.nvrtcVersion()
    assert (status, major) == (0, int(__version__.partition(".")[0]))
    assert 80 in nvrtc.nvrtcGetSupportedArchs()[1]


def test_the_usual_idiom():
    source = b'#include "n.h"\ntemplate <int I> __global__ void fill(int* x) { *x = I * N; }'
    _, program = nvrtc.nvrtcCreateProgram(source, b"a.cu", 1, [b"#define N 617"], [b"n.h"])
    nvrtc.nvrtcAddNameExpression(program, b"fill<2>")
    assert nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=compute_80"]) == (0,)
    ptx = b" " * nvrtc.nvrtcGetPTXSize(program)[1]
    assert nvrtc.nvrtcGetPTX(program, ptx) == (0,)
    assert b"1234" in ptx
    assert nvrtc.nvrtcGetLoweredName(program, b"fill<2>")[1] == b"_Z4fillILi2EEvPi"
    assert nvrtc.nvrtcDestroyProgram(program) == (0,)


@pytest.mark.parametrize("kind", ["PTX", "CUBIN"])
def test_a_short_output_buffer_is_refused(kind):
    with pytest.raises(ValueError, match="holds 8 bytes"):
        getattr(nvrtc, f"nvrtcGet{kind}")(compiled(), bytearray(8))


def test_an_empty_log_leaves_the_shared_byte_alone():
    program = compiled()
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    assert nvrtc.nvrtcGetProgramLog(program, log) == (0,)
    assert list(log) == [32]


def test_dead_and_mistaken_programs_are_refused():
    program = compiled()
    alias = nvrtc.nvrtcProgram(int(program))
    nvrtc.nvrtcDestroyProgram(program)
    assert int(program) == 0
    assert nvrtc.nvrtcDestroyProgram(program) == (nvrtc.nvrtcResult.NVRTC_ERROR_INVALID_PROGRAM,)
    for handle in alias, int(alias), 12345:
        for function in nvrtc.nvrtcDestroyProgram, nvrtc.nvrtcGetPTXSize:
            with pytest.raises(ValueError, match="not a live nvrtcProgram"):
                function(handle)
    assert nvrtc.nvrtcGetPTXSize(None) == (nvrtc.nvrtcResult.NVRTC_ERROR_INVALID_PROGRAM, None)


@pytest.mark.parametrize("source", [SCALE.decode().encode("utf-16"), b"int a;\0" + SCALE])
def test_source_with_an_inner_nul_is_refused(source):
    with pytest.raises(ValueError, match=r"'src' has a NUL.*UTF-16"):
        compiled(source)


@pytest.mark.parametrize(
    "source",
    [SCALE + b"\0\0", b"\xef\xbb\xbf" + SCALE, b"// caf\xe9\r\n" + SCALE + b"\r\n", SCALE.decode()],
)
def test_source_as_people_save_it(source):
    assert compile_to("CUBIN", source) == compile_to("CUBIN")


def test_options_are_a_list_of_the_stated_length():
    _, program = nvrtc.nvrtcCreateProgram(SCALE, b"a.cu", 0, [], [])
    with pytest.raises(TypeError, match="'options' must be a list"):
        nvrtc.nvrtcCompileProgram(program, 1, b"-G")
    with pytest.raises(ValueError, match="has 1 items, but 6"):
        nvrtc.nvrtcCompileProgram(program, 6, [b"-G"])
    with pytest.raises(ValueError, match="not -1"):
        nvrtc.nvrtcCompileProgram(program, -1, [])


def test_a_checked_compile_error_carries_the_log():
    with pytest.raises(checked.CudaError, match=r"(?s)NVRTC_ERROR_COMPILATION.*nonsense") as caught:
        compiled(b"nonsense caf\xe9")
    assert "\0" not in str(caught.value)


@pytest.mark.parametrize(
    "change",
    [
        b'setlocale(LC_ALL, "C")',
        pytest.param(
            b'uselocale(newlocale(LC_ALL_MASK, "C", 0))', marks=pytest.mark.linux("uselocale")
        ),
    ],
)
def test_a_compile_leaves_the_locale_alone(tmp_path, change):
    """Against a stand-in, since only some releases of NVRTC change it."""
    source = b"#include <locale.h>\nint nvrtcCompileProgram() { return !%s; }" % change
    library = tmp_path / "nvrtc.so"
    build_library(library, source=source)
    script = f"""
import locale, os
os.environ["CUDA_PYTHON_NVRTC_LIBRARY"] = {str(library)!r}
from cuda.bindings import nvrtc
locale.setlocale(locale.LC_ALL, {A_LOCALE!r})
before = locale.getencoding()
print(int(nvrtc.nvrtcCompileProgram(None, 0, [])[0]), locale.setlocale(locale.LC_ALL), locale.getencoding() == before)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == f"0 {A_LOCALE} True\n"
    )
