"""Precompiled headers save time, and never give other code than a plain compile."""

import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cuda.bindings import nvrtc
from cuda.core import NVRTCError
from cuda.core._base import platform
from cuda.core._compiler import toolkit
from cuda.core._compiler.backends import precompiled
from cuda.core._compiler.headers import toolkit_files
from support.child import in_a_child
from support.programs import SCALE, program
from support.system import WINDOWS

pytestmark = pytest.mark.skipif(toolkit.nvrtc_version() < (12, 8), reason="needs NVRTC 12.8")
SOURCE = '#include "config.h"\n' + SCALE


@pytest.fixture(autouse=True)
def afresh(tmp_path, monkeypatch):
    for name, value in {
        "_kept": {},
        "_seen": {},
        "_created": {},
        "_unused": 0,
        "MIN_FREE_BYTES": 0,
    }.items():
        monkeypatch.setattr(precompiled, name, value)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def every_header_is_slow(monkeypatch):
    monkeypatch.setattr(toolkit_files, "are_slow_to_compile", lambda names: True)
    monkeypatch.setattr(platform, "PRECOMPILES_BY_DEFAULT", True)
    Path("config.h").write_text("struct A {};\n")


def steps(passes):
    words = [b" ".join(flags) for flags in passes]
    return [
        "use" if b"--use-pch" in w else "create" if b"--create-pch" in w else "plain" for w in words
    ]


def name_of(source=SOURCE, **options):
    (name,) = program(source, **options).compile("ptx").kernel_names
    return name


@pytest.mark.linux("precompiling by default")
def test_an_edited_cub_kernel_uses_them_and_is_the_same_code(passes):
    source = """#include <cub/block/block_reduce.cuh>

    #define FACTOR %d
    extern "C" __global__ void k(float* x) {
        __shared__ cub::BlockReduce<float, 64>::TempStorage storage;
        *x = cub::BlockReduce<float, 64>(storage).Sum(x[threadIdx.x] * FACTOR + __LINE__);
    }"""
    logs, heap = io.StringIO(), nvrtc.nvrtcGetPCHHeapSize()
    program(source % 2, pch_messages=True).compile("cubin")
    if nvrtc.nvrtcGetPCHHeapSize() != heap:  # The newest CUB needs more than NVRTC starts with.
        program(source % 3, pch_messages=True).compile("cubin")
    edited = program(source % 4, pch_messages=True).compile("cubin", logs=logs)
    assert edited.code == program(source % 4, pch=False).compile("cubin").code
    assert "using precompiled header" in logs.getvalue()
    assert steps(passes)[-3:] == ["create", "use", "plain"]
    assert not list(Path("temporary").iterdir())


@pytest.mark.linux("heap that can be mapped again, under wine")
def test_a_heap_that_is_too_small_is_grown_without_a_word(passes, every_header_is_slow):
    usual, logs = nvrtc.nvrtcGetPCHHeapSize()[1], io.StringIO()
    nvrtc.nvrtcSetPCHHeapSize(4096)
    try:
        for edit in range(3):
            program(f"{SOURCE}\nenum {{ edit = {edit} }};").compile("ptx", logs=logs)
    finally:
        nvrtc.nvrtcSetPCHHeapSize(usual)
    assert (steps(passes), logs.getvalue()) == (["create", "create", "use"], "")


def test_on_windows_they_must_be_asked_for(passes, monkeypatch):
    monkeypatch.setattr(toolkit_files, "are_slow_to_compile", lambda names: True)
    Path("config.h").write_text("struct A {};\n")
    name_of(), name_of(SOURCE + "// edited", pch=True)
    assert steps(passes) == (["plain", "create"] if WINDOWS else ["create", "use"])


def test_light_headers_are_not_worth_it(passes):
    name_of("#include <cuda_fp16.h>\n#include <stdint.h>\n" + SCALE)
    assert steps(passes) == ["plain"]


@pytest.mark.parametrize("options", [{}, {"pch": True}])
@pytest.mark.usefixtures("every_header_is_slow")
def test_an_edited_header_is_never_stale(passes, options):
    for name in "first", "other":
        Path("config.h").write_text(f"#define scale {name}\n")
        assert name_of(**options) == name_of(SOURCE + "// edited", **options) == name
    assert [step for step in steps(passes) if step != "plain"].count("use") >= 2


def test_another_folders_header_is_not_taken():
    for folder in "pq":
        Path(folder).mkdir()
        Path(folder, "config.h").write_text(f"#define scale {folder}\n")
    assert [name_of(pch=True, name=f"{folder}/k.cu") for folder in "pq"] == ["p", "q"]


@pytest.mark.usefixtures("every_header_is_slow")
def test_errors_keep_their_lines_and_the_log_stays_clean():
    logs = io.StringIO()
    program('#include "config.h"\n\n' + SCALE).compile("ptx", logs=logs)
    with pytest.raises(NVRTCError, match=r"default_program\(4\): error"):
        program('#include "config.h"\n\n' + SCALE + "oops;").compile("ptx")
    assert logs.getvalue() == ""


@pytest.mark.usefixtures("every_header_is_slow")
def test_a_search_through_macros_stops_making_them(passes):
    for value in 1, 2, 3, 4, 4, 4:
        program(SOURCE, define_macro={"TILE": value}).compile("ptx", cache=False)
    assert steps(passes) == ["create", "create", "plain", "plain", "create", "use"]
    assert len(precompiled._kept) <= precompiled.MAX_KEPT


@pytest.mark.usefixtures("every_header_is_slow")
def test_nowhere_to_write_only_makes_it_slower(passes):
    Path("temporary").rmdir()
    assert (name_of(), steps(passes)) == ("scale", ["plain"])


@pytest.mark.usefixtures("every_header_is_slow")
def test_status():
    first, second = program(SOURCE, pch=True), program(SOURCE + "//", pch=True)
    assert first.pch_status is None
    first.compile("ptx"), second.compile("ptx")
    assert (first.pch_status, second.pch_status) == ("created", "not_attempted")


@pytest.mark.threads
@pytest.mark.usefixtures("every_header_is_slow")
def test_threads_share_them():
    def work(index):
        source = SOURCE.replace("scale", f"k{index}")
        return name_of(source, pch=True, define_macro={"VARIANT": index % 4})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [f"k{index}" for index in range(16)]


@in_a_child  # Under wine, a heap that has grown for CUB cannot be mapped again.
def test_a_file_of_the_users_is_used_only_while_it_is_true():
    Path("config.h").write_text("#define scale first\n")
    maker, logs = program(SOURCE, create_pch="a.pch"), io.StringIO()
    usual = nvrtc.nvrtcGetPCHHeapSize()[1]
    nvrtc.nvrtcSetPCHHeapSize(4096)
    try:
        maker.compile("ptx")
        assert maker.pch_status == "created"
        program(SOURCE, use_pch="a.pch").compile("ptx", logs=logs)
        assert "using precompiled header" in logs.getvalue()
        Path("config.h").write_text("#define scale other\n")
        with pytest.warns(RuntimeWarning, match=r"a\.pch is not used") as caught:
            assert name_of(use_pch="a.pch") == "other"
        assert caught[0].filename == __file__
    finally:
        nvrtc.nvrtcSetPCHHeapSize(usual)


@pytest.mark.usefixtures("every_header_is_slow")
def test_warnings_about_a_header_are_given_by_each_compile(passes):
    Path("config.h").write_text(
        "__device__ inline void f() { int unused; }\n"
        "static __device__ void helper() {}\n"
        "template <class T> __device__ bool below(T x) { return x < 0; }\n"
    )
    for body in "below(1u);", "helper();", "below(1u);":
        source, said = f'#include "config.h"\n\n__global__ void k() {{ {body} }}', []
        for pch in None, False:
            program(source, pch=pch).compile("ptx", logs=(logs := io.StringIO()), cache=False)
            said.append(sorted(line for line in logs.getvalue().splitlines() if "): warn" in line))
        assert said[0] == said[1] and '"unused"' in "".join(said[0])
    assert steps(passes)[::2] == ["create", "use", "use"]
