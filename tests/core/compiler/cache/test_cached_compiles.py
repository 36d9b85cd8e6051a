"""Cache keys, and Program.compile with a cache."""

import os
import subprocess
import sys

import numpy as np
import pytest

from cuda.bindings import nvrtc
from cuda.core import NVRTCError, ObjectCode, Program, ProgramOptions
from cuda.core._compiler import toolkit
from cuda.core._compiler.headers import includes, toolkit_files
from cuda.core.utils import (
    FileStreamProgramCache,
    InMemoryProgramCache,
    ProgramCacheResource,
    make_program_cache_key,
)
from support.programs import FILL, IR_CALLEE, SCALE, SCALE_PARAMETERS, compiled, program, types_of


class BytesOnlyCache(ProgramCacheResource):
    def __init__(self):
        self.entries = {}

    def __getitem__(self, key):
        return self.entries[key]

    def __setitem__(self, key, value):
        self.entries[key] = value.code if isinstance(value, ObjectCode) else bytes(value)

    def __delitem__(self, key):
        del self.entries[key]

    def __len__(self):
        return len(self.entries)

    def clear(self):
        self.entries.clear()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        (tmp_path / name).mkdir()
    return tmp_path


def key(code=SCALE, code_type="c++", target="ptx", names=(), extra=None, **options):
    return make_program_cache_key(
        code=code,
        code_type=code_type,
        options=ProgramOptions(**{"arch": "sm_80", **options}),
        target_type=target,
        name_expressions=names,
        extra_digest=extra,
    )


@pytest.mark.parametrize("kind", [InMemoryProgramCache, FileStreamProgramCache, BytesOnlyCache])
def test_a_hit_is_the_same_code_without_a_compile(kind, compiles, tmp_path):
    cache = kind(tmp_path) if kind is FileStreamProgramCache else kind()
    first, second = (
        program(SCALE + FILL, name="mine").compile("cubin", ["fill<int>"], cache=cache)
        for _ in range(2)
    )
    assert len(compiles) == 1
    assert (second.code, second.name, second.code_type) == (first.code, "mine", "cubin")
    assert second.symbol_mapping == {"fill<int>": b"_Z4fillIiEvPT_S0_"}
    assert types_of(second, "scale") == SCALE_PARAMETERS
    assert cache[key(SCALE + FILL, target="cubin", names=["fill<int>"], name="mine")] == first.code


def test_options_that_change_between_compiles_are_noticed():
    cache, options = InMemoryProgramCache(), ProgramOptions(arch="sm_80")

    def kernel():
        ptx = Program(SCALE, "c++", options).compile("ptx", cache=cache)
        return next(iter(ptx._table().symbols))

    assert kernel() == "scale"
    options.define_macro = "scale=first"
    assert kernel() == "first"
    options.define_macro = ["scale=second"]
    assert kernel() == "second"
    options.define_macro[0] = "scale=third"
    assert kernel() == "third"


def test_a_cubin_stored_without_its_parameters_is_compiled_again():
    cache = InMemoryProgramCache()
    cache[key(target="cubin")] = compiled().code
    assert types_of(program().compile("cubin", cache=cache), "scale") == SCALE_PARAMETERS


def test_ptx_and_nvvm_programs_are_cached():
    cache, text = InMemoryProgramCache(), compiled(target="ptx").code
    for _ in range(2):
        cubin = program(text, "ptx").compile("cubin", cache=cache)
        assert types_of(cubin, "scale") == SCALE_PARAMETERS
        assert b"square" in program(IR_CALLEE, "nvvm").compile("ptx", cache=cache).code
    assert len(cache) == 2


def test_every_input_changes_the_key(monkeypatch):
    text = compiled(target="ptx").code
    keys = [
        key(),
        key(SCALE + " "),
        key(target="cubin"),
        key(arch="sm_90"),
        key(ftz=True),
        key(name="other"),
        key(names=["a", "b"]),
        key(names=["ab"]),
        key(extra=b""),
        key(text, "ptx", "cubin"),
        key(text, "ptx", "cubin", max_register_count=32),
        key(IR_CALLEE, "nvvm"),
        key(IR_CALLEE, "nvvm", use_libdevice=True),
        key(IR_CALLEE, "nvvm", extra_sources=[("a", "; 1")]),
        key(IR_CALLEE, "nvvm", extra_sources=[("a", "; 2")]),
    ]
    for name, other in ("library_identity", "a patch release"), ("nvrtc_version", (99, 0)):
        monkeypatch.setattr(toolkit, name, lambda *_, other=other: other)
        monkeypatch.setattr("cuda.core._compiler.cache.keys._remembered", {})
        keys.append(key())
    assert len(set(keys)) == len(keys)


def test_the_same_compile_has_the_same_key_in_another_process():
    code = "#include <cuda_fp16.h>"
    script = f"""
from cuda.core.utils import make_program_cache_key as key
print(key(code={code!r}, code_type="c++", options={{"arch": "sm_80"}}, target_type="ptx",
          name_expressions=["a", "b", "c"]).hex())
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == key(code, names=["c", b"b", "a"]).hex()


@pytest.mark.parametrize(
    ("source", "options", "header"),
    [
        ('#include "h.h"', {}, "h.h"),
        ('#include "h.h"', {"name": "a/k.cu"}, "a/h.h"),
        ("# /**/ inc\\\nlude<h.h>", {"include_path": ["a", "b"]}, "b/h.h"),
        ('#include "a/outer.h"', {}, "a/h.h"),
        ('??=inc??/\nlude "h.h"', {"std": "c++14"}, "h.h"),
        ("", {"pre_include": "h.h", "name": "a/k.cu"}, "h.h"),
        ("", {"pre_include": "outer.h", "include_path": "a"}, "a/h.h"),
    ],
)
def test_an_edited_header_is_compiled_again(folder, compiles, source, options, header):
    (folder / "a/outer.h").write_text('#pragma once\n#include "../a/outer.h"\n#include "h.h"\n')
    cache = InMemoryProgramCache()
    for name in "first", "other", "first":
        (folder / header).write_text(f"#define scale {name}\n")
        os.utime(folder / header, (0, 0))
        ptx = program(f"{source}\n{SCALE}", **options).compile("ptx", cache=cache)
        assert f".entry {name}(".encode() in ptx.code
    assert len(compiles) == 2


def test_a_header_is_read_once_however_it_is_named(folder, monkeypatch):
    scanned, real = [], includes.Scan
    monkeypatch.setattr(includes, "Scan", lambda text: scanned.append(text) or real(text))
    (folder / "h.h").write_text("// header")
    key("".join(f'#include "{"./" * count}h.h"\n' for count in range(5)))
    assert scanned.count(b"// header") == 1


def test_a_remembered_header_is_read_again_when_it_changes(folder, monkeypatch):
    monkeypatch.setattr(includes, "_SETTLED_AFTER_NS", -(10**9))
    (folder / "h.h").write_text("1")
    before = key('#include "h.h"')
    (folder / "h.h").write_text("22")
    assert key('#include "h.h"') != before


@pytest.mark.parametrize(
    "source",
    [
        "#include <h.h>",
        "#if __has_include(<h.h>)\n#endif",
        "#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(<h.h>)\n#endif",
    ],
)
def test_a_header_that_appears_or_moves_changes_the_key(folder, source):
    keys = {key(source, include_path=["a", "b"])}
    (folder / "b/h.h").touch()
    keys.add(key(source, include_path=["a", "b"]))
    (folder / "b/h.h").rename(folder / "a/h.h")
    keys.add(key(source, include_path=["a", "b"]))
    (folder / "a/unrelated.h").touch()
    keys.add(key(source, include_path=["a", "b"]))
    assert len(keys) == 3


def test_the_toolkits_headers_are_in_the_key(folder, monkeypatch):
    assert key("#include <cub/block/block_reduce.cuh>\n#include <thrust/complex.h>") != key()
    monkeypatch.setattr(toolkit, "header_folders", lambda: [str(folder / "a")])
    keys = set()
    for version in "12":
        (folder / "a/cuda_fp16.h").write_text(f"#include CHOSEN\n// {version * int(version)}")
        keys.add(key("#include <cuda_fp16.h>"))
    assert len(keys) == 2


def test_the_toolkits_headers_are_not_read(folder, monkeypatch):
    scanned, real = [], includes.Scan
    monkeypatch.setattr(includes, "Scan", lambda text: scanned.append(text) or real(text))
    key(source := b"#include <cub/block/block_reduce.cuh>\n#include <stdint.h>")
    assert scanned == [source]


@pytest.mark.parametrize("header", ["cub/deep/inner.cuh", "crt/inner.h", "cuda_inner.hpp"])
def test_any_header_that_the_toolkit_may_include_is_in_the_key(folder, monkeypatch, header):
    monkeypatch.setattr(toolkit, "header_folders", lambda: [str(folder / "a")])
    (folder / "a/cub/deep").mkdir(parents=True)
    (folder / "a/crt").mkdir()
    (folder / "a/cub/outer.cuh").write_text(f"#include <{header}>")
    keys = set()
    for name in "first", "second":
        (folder / "a" / header).write_text(f"#define scale {name}")
        keys.add(key("#include <cub/outer.cuh>"))
    assert len(keys) == 2


def test_headers_that_are_not_keyed_by_cccl_do_not_read_it(folder):
    (folder / "a/cuda/std/detail").mkdir(parents=True)
    for name in "cuda/__cccl_config", "cuda/std/detail/__config":
        (folder / "a" / name).write_text("#error CCCL")
    homes = toolkit_files.STANDARD_FOLDER, *map(os.fsencode, toolkit.header_folders())
    names = {
        n for home in homes for n in os.listdir(home) if toolkit_files._SELF_CONTAINED.fullmatch(n)
    }
    assert {b"cuda_fp16.h", b"mma.h", b"cmath"} <= names
    source = b"".join(b"#include <%s>\n" % name for name in sorted(names))
    program(source, include_path="a").compile("ptx", cache=False)
    with pytest.raises(NVRTCError, match="#error directive: CCCL"):
        program(source + b"#include <stdint.h>", include_path="a").compile("ptx", cache=False)


def test_a_users_header_that_stands_in_for_one_of_the_toolkits_own(folder):
    keys = set()
    for version in "12":
        (folder / "a/cuda_fp16.hpp").write_text('#include "mine.h"')
        (folder / "a/mine.h").write_text(f"// {version}")
        keys.add(key("#include <cuda_fp16.h>", include_path="a"))
    assert len(keys) == 2


@pytest.mark.parametrize(
    ("source", "macro"), [('#define CONFIG "h.h"\n', None), ("", {"CONFIG": "<h.h>"})]
)
def test_a_header_that_only_a_macro_names_to_the_toolkit(folder, monkeypatch, source, macro):
    monkeypatch.setattr(toolkit, "header_folders", lambda: [str(folder / "a")])
    (folder / "a/cuda_hook.h").write_text("#include CONFIG\n")
    source += "#include <cuda_hook.h>\n" + SCALE
    for name in "first", "other":
        (folder / "b/h.h").write_text(f"#define scale {name}\n")
        code = program(source, include_path="b", define_macro=macro).compile("ptx")
        assert list(code.signatures) == [name]


def test_an_include_path_with_a_line_end_is_followed_as_nvrtc_follows_it(folder):
    for name in "first", "other":
        (folder / "a/h.h").write_text(f"#define scale {name}\n")
        code = program("#include <h.h>\n" + SCALE, include_path="a\n").compile("ptx")
        assert list(code.signatures) == [name]


def test_a_file_in_ptxas_options_is_read_by_each_compile(folder, compiles):
    (folder / "flags.txt").write_text("-O1")
    for _ in range(2):
        program(ptxas_options="--options-file=flags.txt").compile("cubin")
    assert len(compiles) == 2


@pytest.mark.parametrize(("now", "macro"), [("__TIME__", None), ("NOW", {"NOW": "__TIME__"})])
def test_the_time_of_day_is_not_cached(compiles, now, macro):
    for _ in range(2):
        program(f"__device__ char now[] = {now};", define_macro=macro).compile("ptx")
    assert len(compiles) == 2


def test_a_name_added_through_the_handle_is_never_lost_or_stored():
    assert not program(FILL).compile("ptx").signatures
    source = program(FILL)
    nvrtc.nvrtcAddNameExpression(source.handle, b"fill<int>")
    assert list(source.compile("ptx").signatures) == ["fill<int>"]
    assert not program(FILL).compile("ptx").signatures


def test_the_handle_has_the_outputs_even_after_a_hit(compiles):
    program(FILL).compile("ptx", "fill<int>")
    source = program(FILL)
    source.compile("ptx", "fill<int>")
    assert len(compiles) == 1
    assert nvrtc.nvrtcGetLoweredName(source.handle, b"fill<int>")[1] == b"_Z4fillIiEvPT_S0_"


def test_a_computed_include_is_never_cached(folder):
    source, cache = '#define HEADER "h.h"\n#include HEADER\n', InMemoryProgramCache()
    (folder / "h.h").write_text(SCALE)
    with pytest.warns(RuntimeWarning, match="without the cache: 'include HEADER'"):
        assert b".entry scale" in program(source).compile("ptx", cache=cache).code
    assert len(cache) == 0
    with pytest.raises(ValueError, match="extra_digest"):
        key(source)
    assert key(source, extra=b"1") != key(source, extra=b"2")
    assert key("// #include guards\n/* we include it */ int include_all;") != key()


@pytest.mark.parametrize(
    "source",
    [
        "# /* a */ include H",
        "#" + " " * 300 + "include H",
        "#if __has_include(H)",
        "#define FOUND(x) __has_include(x)",
        "#define FOUND __has_include",
        "#if MY_HAS_INCLUDE(H)",
    ],
    ids=range(6),
)
def test_every_way_to_compute_a_headers_name_is_noticed(source):
    with pytest.raises(ValueError, match="does not name its file"):
        key(source)
    assert key("#ifndef __has_include\n#define __has_include(x) 0\n#endif")


def test_a_remembered_key_never_lets_a_wrong_value_pass():
    cache = InMemoryProgramCache()
    program(lineinfo=True).compile("ptx", cache=cache)
    with pytest.raises(TypeError, match="lineinfo"):
        program(lineinfo=1.0).compile("ptx", cache=cache)
    for _ in range(2):
        program(diag_suppress=np.array([177, 550])).compile("ptx", cache=cache)
    assert len(cache) == 2


def test_a_header_edited_during_the_compile_is_not_cached(folder, monkeypatch):
    real = nvrtc.nvrtcCompileProgram

    def edit_then_compile(*arguments):
        (folder / "h.h").write_text(SCALE)
        return real(*arguments)

    monkeypatch.setattr(nvrtc, "nvrtcCompileProgram", edit_then_compile)
    (folder / "h.h").touch()
    cache = InMemoryProgramCache()
    program('#include "h.h"').compile("ptx", cache=cache)
    assert len(cache) == 0


@pytest.mark.linux("named pipes in folders")
def test_headers_beyond_the_limits_are_not_read(folder, monkeypatch):
    os.mkfifo(folder / "pipe.h")
    with pytest.raises(ValueError, match="not a plain file"):
        key('#include "pipe.h"')
    monkeypatch.setattr(includes, "MAX_HEADER_BYTES", 1)
    (folder / "h.h").write_text("12")
    with pytest.raises(ValueError, match="at most 1 bytes"):
        key('#include "h.h"')
    monkeypatch.setattr(includes, "MAX_HEADERS", 2)
    with pytest.raises(ValueError, match="more than 2 headers"):
        key("#include <a>\n#include <b>\n#include <c>")


@pytest.mark.parametrize("unit", ["include<", "include ", "\\ "])
def test_source_that_would_take_a_quadratic_scan_hours(unit):
    assert key(unit * 100_000) != key()


def test_a_cache_that_cannot_be_written_does_not_lose_the_compile(tmp_path):
    cache = FileStreamProgramCache(tmp_path / "cache")
    (tmp_path / "cache").rmdir()
    (tmp_path / "cache").touch()
    with pytest.warns(RuntimeWarning, match="not cached"):
        assert program().compile("cubin", cache=cache).code == compiled().code


def test_mistakes():
    with pytest.raises(TypeError, match="ProgramCacheResource, not dict"):
        program().compile("ptx", cache={})
    with pytest.raises(ValueError, match="time writes a file"):
        key(time="t.csv")
    with pytest.raises(ValueError, match="use_pch"):
        key(use_pch="a.pch")


@pytest.mark.parametrize("header", ["math_utils.h", "cuda/kernels.cuh", "cub/edited.cuh"])
def test_a_folder_with_a_copy_of_cub_is_still_the_users(folder, compiles, header):
    for name in "cub", "cuda":
        (folder / "a" / name).mkdir()
    (folder / "a/cub/version.cuh").write_text("#if 0\n#include CHOSEN\n#endif\n")
    (folder / "a" / header).write_text("#include <cub/version.cuh>\n#include <config.h>\n")
    for name in "first", "other", "first":
        (folder / "a/config.h").write_text(f"#define scale {name}\n")
        code = program(f"#include <{header}>\n{SCALE}", include_path="a").compile("ptx")
        assert code.kernel_names == [name]
    assert len(compiles) == 2


def test_the_toolkits_own_folders_are_not_read_in_include_path_either(monkeypatch):
    scanned, real = [], includes.Scan
    monkeypatch.setattr(includes, "Scan", lambda text: scanned.append(text) or real(text))
    source = b"#include <cub/block/block_reduce.cuh>\n#include <cuda_fp16.h>"
    key(source, include_path=[os.path.join(path, ".") for path in toolkit.header_folders()])
    assert scanned == [source]


@pytest.mark.parametrize(
    "values",
    [
        {np.int8(-1): "-1", np.uint8(255): "255"},
        {b"7": "7", np.uint8(ord("7")): "55"},
        {np.int32(0x3F800000): "1065353216", np.float32(1): "1.0f"},
    ],
    ids=["sign", "bytes", "float"],
)
def test_values_with_the_same_bytes_have_their_own_keys(values):
    for value, text in values.items():
        assert key(define_macro={"V": value}) == key(define_macro=f"V={text}")
