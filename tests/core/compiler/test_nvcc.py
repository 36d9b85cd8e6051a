"""ProgramOptions(compiler="nvcc"). A run of nvcc takes a second, so each test checks much."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cuda.core import CUDAError, Linker, Program
from support.programs import SCALE, program

pytestmark = [pytest.mark.usefixtures("no_preload"), pytest.mark.linux("compiler='nvcc'")]
WITH_HOST_CODE = """
#include <vector>
namespace a { struct Pair { int n; float x; }; }
template <class T> __global__ void fill(T* x, T value) { *x = value; }
extern "C" __global__ void k(a::Pair pair) { int unused; }
__device__ int counter;
int main() { std::vector<int> host(1); fill<<<1, 1>>>(host.data(), 1); }
"""


def nvcc(source=SCALE, **options):
    return program(source, compiler="nvcc", **options)


@pytest.fixture
def runs(monkeypatch):
    calls, real = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append(a[0]) or real(*a, **k))
    return calls


def test_host_code_signatures_names_log_and_cache(runs):
    for turn in range(2):
        source, logs = nvcc(WITH_HOST_CODE, name="mine.cu"), io.StringIO()
        runs.clear()
        code = source.compile("cubin", ["fill< double >", "&counter"], logs)
        assert bool(runs) == (turn == 0)
        assert source.backend == "nvcc"
        assert code.symbol_mapping == {
            "fill< double >": b"_Z4fillIdEvPT_S0_",
            "&counter": b"counter",
        }
        assert sorted(map(str, code.signatures.values())) == [
            "void fill<double>(double* x, double value)",
            "void fill<int>(int* x, int value)",
            "void k(a::Pair pair)",
        ]
        assert code.signatures["k"].parameters[0].dtype == np.dtype([("n", "i4"), ("x", "f4")])
        assert 'mine.cu(5): warning #177-D: variable "unused"' in logs.getvalue()


def test_lto_ir_links():
    lto = {"arch": "sm_80", "link_time_optimization": True}
    cubin = Linker(nvcc(**lto).compile("ltoir"), options=lto).link("cubin")
    assert str(cubin.signatures["scale"]) == "void scale(float* x, float by, int n)"


def test_no_text_of_the_users_becomes_a_flag_or_a_shell_word(tmp_path, monkeypatch):
    odd = "-a b,'$(touch ran)`touch ran`;\""
    folder = tmp_path / odd
    (folder / "include").mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.chdir(tmp_path)
    (folder / "beside.h").write_text("#define NAME k\n")
    (folder / "include/far.h").write_text("typedef short far;\n")
    (tmp_path / "$(touch ran) first.h").write_text("typedef bool first;\n")
    text = "a,b $(touch ran) `touch ran` \\\\ '"
    (folder / f"{odd}.cu").write_text(
        '#include "beside.h"\n#include <far.h>\n'
        f"static_assert(sizeof(TEXT) == {len(text)});\n__global__ void NAME(far, first, PAIR) {{}}"
    )
    options = {
        "arch": "sm_80",
        "compiler": "nvcc",
        "include_path": f"{odd}/include",
        "pre_include": "$(touch ran) first.h",
        "define_macro": {"TEXT": f'"{text}"', "PAIR": "int, float"},
    }
    code = Program(folder / f"{odd}.cu", options=options).compile("ptx")
    assert str(code.signatures["k"]) == "void k(short, bool, int, float)"
    assert not list(tmp_path.rglob("ran"))
    assert sorted(path.name for path in folder.iterdir()) == [f"{odd}.cu", "beside.h", "include"]


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "sm_80 --run"},
        {"std": "c++17;id"},
        {"ptxas_options": "-v `id`"},
        {"diag_suppress": "1,--run"},
        {"frandom_seed": "$HOME"},
        {"minimal": True},
        {"pch": True},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_nvcc_cannot_take_is_refused(options, runs):
    with pytest.raises(ValueError, match=next(iter(options))):
        nvcc(**options).compile("cubin")
    assert not runs


def test_options_take_effect():
    source = "__global__ void k(float* x) { *x = x[1] / x[2]; assert(*x); }"
    options = {"use_fast_math": True, "lineinfo": True, "std": "c++20", "define_macro": "NDEBUG"}
    ptx = (
        nvcc(f"#include <cassert>\n{source}", arch="compute_90", name="k.cu", **options)
        .compile("ptx")
        .code
    )
    assert all(
        sign in ptx for sign in (b"div.approx", b'"%s/k.cu"' % bytes(Path.cwd()), b".target sm_90")
    )
    assert b"__assertfail" not in ptx


def test_a_header_that_only_nvcc_finds_is_never_stale(tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", str(tmp_path))
    for name in "first", "second":
        (tmp_path / "h.h").write_text(f"__global__ void {name}() {{}}")
        assert nvcc("#include <h.h>").compile("ptx").kernel_names == [name]


def test_an_error_has_the_log_under_the_users_name():
    with pytest.raises(
        CUDAError, match=r'(?s)mine\.cu\(2\): error: identifier "oops".*of "mine\.cu"'
    ):
        nvcc("\n__global__ void k() { oops; }", name="mine.cu").compile("ptx")


def test_without_nvcc_the_error_names_the_package(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(RuntimeError, match="conda's cuda-nvcc"):
        nvcc().compile("ptx")


def test_it_runs_in_an_environment_that_was_not_activated(monkeypatch):
    monkeypatch.delenv("NVCC_PREPEND_FLAGS", raising=False)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert nvcc("__global__ void k() {}").compile("cubin").kernel_names == ["k"]


def test_another_projects_code_is_not_a_hit(tmp_path, monkeypatch):
    for project in "first", "other":
        (tmp_path / project).mkdir()
        monkeypatch.chdir(tmp_path / project)
        Path("h.h").write_text("__global__ void k() { int unused; }")
        nvcc('#include "h.h"').compile("ptx", logs=(logs := io.StringIO()))
        assert f"{project}/h.h(1): warning" in logs.getvalue()


def test_a_nested_include_is_also_sought_beside_the_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("sub/outer.h").write_text('#include "config.h"')
    for name, path in ("first", "sub/far/config.h"), ("other", "config.h"):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(f"__global__ void {name}() {{}}")
        code = nvcc('#include "sub/outer.h"', include_path="sub/far").compile("ptx")
        assert code.kernel_names == [name]


def test_a_header_beside_a_copy_of_cub_is_never_stale(tmp_path):
    (tmp_path / "cub").mkdir()
    (tmp_path / "cub/version.cuh").touch()
    (tmp_path / "math_utils.h").write_text('#include "config.h"')
    for name in "first", "second":
        (tmp_path / "config.h").write_text(f"__global__ void {name}() {{}}")
        code = nvcc("#include <math_utils.h>", include_path=tmp_path).compile("ptx")
        assert code.kernel_names == [name]
