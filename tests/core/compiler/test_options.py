import dataclasses
from pathlib import Path

import numpy as np
import pytest

from cuda.core import CUDAError, LinkerOptions, ProgramOptions
from cuda.core._compiler import toolkit
from support.programs import SCALE, compiled, program
from support.system import CACHE_HOME

# Field, value, flag: as cuda-core 1.3.1's as_bytes gives them.
NVRTC = [
    ("relocatable_device_code", False, "--relocatable-device-code=false"),
    ("extensible_whole_program", True, "--extensible-whole-program"),
    ("debug", True, "--device-debug"),
    ("lineinfo", True, "--generate-line-info"),
    ("device_code_optimize", True, "--dopt=on"),
    ("ptxas_options", "-v", "--ptxas-options=-v"),
    ("max_register_count", 32, "--maxrregcount=32"),
    ("ftz", True, "--ftz=true"),
    ("prec_sqrt", False, "--prec-sqrt=false"),
    ("prec_div", False, "--prec-div=false"),
    ("fma", False, "--fmad=false"),
    ("use_fast_math", True, "--use_fast_math"),
    ("extra_device_vectorization", True, "--extra-device-vectorization"),
    ("link_time_optimization", True, "--dlink-time-opt"),
    ("gen_opt_lto", True, "--gen-opt-lto"),
    ("define_macro", ("A", "1"), "--define-macro=A=1"),
    ("undefine_macro", "A", "--undefine-macro=A"),
    ("include_path", "a b", "--include-path=a b"),
    ("pre_include", "a.h", "--pre-include=a.h"),
    ("no_source_include", True, "--no-source-include"),
    ("std", "c++20", "--std=c++20"),
    ("builtin_move_forward", False, "--builtin-move-forward=false"),
    ("builtin_initializer_list", True, "--builtin-initializer-list=true"),
    ("disable_warnings", True, "--disable-warnings"),
    ("restrict", True, "--restrict"),
    ("device_as_default_execution_space", True, "--device-as-default-execution-space"),
    ("device_int128", True, "--device-int128"),
    ("device_float128", True, "--device-float128"),
    ("optimization_info", "inline", "--optimization-info=inline"),
    ("no_display_error_number", True, "--no-display-error-number"),
    ("diag_error", 177, "--diag-error=177"),
    ("diag_suppress", [550], "--diag-suppress=550"),
    ("diag_warn", (68,), "--diag-warn=68"),
    ("brief_diagnostics", False, "--brief-diagnostics=false"),
    ("time", "t.csv", "--time=t.csv"),
    ("split_compile", 0, "--split-compile=0"),
    ("fdevice_syntax_only", True, "--fdevice-syntax-only"),
    ("minimal", True, "--minimal"),
    ("no_cache", True, "--no-cache"),
    ("fdevice_time_trace", "t", "--fdevice-time-trace=t"),
    ("frandom_seed", "7", "--frandom-seed=7"),
    ("ofast_compile", "max", "--Ofast-compile=max"),
    ("pch", True, "--pch"),
    ("create_pch", "a.pch", "--create-pch=a.pch"),
    ("use_pch", "a.pch", "--use-pch=a.pch"),
    ("pch_dir", "a", "--pch-dir=a"),
    ("pch_verbose", False, "--pch-verbose=false"),
    ("pch_messages", True, "--pch-messages=true"),
    ("instantiate_templates_in_pch", False, "--instantiate-templates-in-pch=false"),
    ("numba_debug", True, "--numba-debug"),
]
NVJITLINK = [
    ("max_register_count", 32, "-maxrregcount=32"),
    ("time", True, "-time"),
    ("verbose", True, "-verbose"),
    ("link_time_optimization", True, "-lto"),
    ("ptx", True, "-ptx"),
    ("optimization_level", 0, "-O0"),
    ("debug", True, "-g"),
    ("lineinfo", True, "-lineinfo"),
    ("ftz", True, "-ftz=1"),
    ("prec_div", False, "-prec-div=0"),
    ("prec_sqrt", False, "-prec-sqrt=0"),
    ("fma", True, "-fma=1"),
    ("kernels_used", "k", "-kernels-used=k"),
    ("variables_used", ["v"], "-variables-used=v"),
    ("optimize_unused_variables", True, "-optimize-unused-variables"),
    ("ptxas_options", "-v", "-Xptxas=-v"),
    ("split_compile", 0, "-split-compile=0"),
    ("split_compile_extended", 2, "-split-compile-extended=2"),
    ("no_cache", True, "-no-cache"),
    ("incremental", True, "-r"),
]


def flags(cls=ProgramOptions, **options):
    arch, *rest = cls(arch="sm_80", **options).as_bytes(
        "nvrtc" if cls is ProgramOptions else "nvjitlink"
    )
    assert arch == b"-arch=sm_80"
    return [flag.decode() for flag in rest]


@pytest.mark.parametrize(
    ("cls", "table", "tested_elsewhere"),
    [
        (
            ProgramOptions,
            NVRTC,
            {"compiler", "use_bundled_headers", "extra_sources", "use_libdevice"},
        ),
        (LinkerOptions, NVJITLINK, {"numba_debug"}),
    ],
)
def test_every_field_gives_its_flag(cls, table, tested_elsewhere):
    assert flags(cls, **{field: value for field, value, _ in table}) == [row[2] for row in table]
    untested = {field.name for field in dataclasses.fields(cls)} - {row[0] for row in table}
    assert untested == {"name", "arch", *tested_elsewhere}


def test_false_never_turns_a_switch_on():
    for cls, table in (ProgramOptions, NVRTC), (LinkerOptions, NVJITLINK):
        for field, value, flag in table:
            if value is True:
                assert flag not in flags(cls, **{field: False})


@pytest.mark.parametrize(
    "given", [["a", "b"], ("a", "b"), [Path("a"), b"b"], iter("ab"), {"a": 0, "b": 0}.keys()]
)
def test_any_iterable_of_strings_or_paths_is_taken_every_time(given):
    options = ProgramOptions(arch="sm_80", include_path=given)
    for _ in range(2):
        assert options.as_bytes("nvrtc")[1:] == [b"--include-path=a", b"--include-path=b"]


def test_values_that_are_easily_dropped():
    assert flags(include_path=Path("ab")) == ["--include-path=ab"]
    assert flags(LinkerOptions, kernels_used=("a", "b")) == ["-kernels-used=a", "-kernels-used=b"]
    assert flags(max_register_count=np.int64(9), ftz=np.True_) == ["--maxrregcount=9", "--ftz=true"]
    assert flags(device_code_optimize=False) == ["--ptxas-options=-O0"]


@pytest.mark.parametrize(
    ("given", "macros"),
    [
        ("A", ["A"]),
        (("A", -1), ["A=-1"]),
        (["A", "B"], ["A", "B"]),
        (("A", ("B", "2")), ["A", "B=2"]),
        ({"A": "x", "B": True}, ["A=x", "B=1"]),
    ],
)
def test_macros(given, macros):
    assert flags(define_macro=given) == [f"--define-macro={macro}" for macro in macros]


@pytest.mark.parametrize(
    ("field", "value", "error"),
    [
        ("ftz", "false", TypeError),
        ("debug", 2.5, TypeError),
        ("max_register_count", 32.5, TypeError),
        ("max_register_count", True, TypeError),
        ("max_register_count", -1, ValueError),
        ("include_path", [None], TypeError),
        ("include_path", "a\0b", ValueError),
        ("std", 17, TypeError),
        ("define_macro", [("A", "1", "2")], ValueError),
        ("extra_sources", "ir", TypeError),
        ("extra_sources", [("a", "")], ValueError),
    ],
)
def test_a_bad_value_is_refused_by_name(field, value, error):
    with pytest.raises(error, match=field):
        flags(**{field: value})


def test_options_change_the_code():
    assert b"mul.ftz.f32" in compiled(target="ptx", ftz=True).code
    assert b".entry other" in program(define_macro=("scale", "other")).compile("ptx").code
    assert compiled(device_code_optimize=False).code != compiled().code
    assert b"ftz" not in compiled(SCALE, "ptx", ftz=False).code


def test_nvvm_flags():
    options = ProgramOptions(arch="sm_90a", debug=True, device_code_optimize=False, ftz=True)
    options.use_fast_math = False
    expected = [b"-arch=compute_90a", b"-g", b"-opt=0", b"-ftz=1"]
    assert options.as_bytes("nvvm") == expected
    assert options.as_bytes("NVVM", "ltoir") == [*expected, b"-gen-lto"]
    with pytest.raises(CUDAError, match="leave them out: max_register_count, std"):
        ProgramOptions(arch="sm_80", std="c++17", max_register_count=0).as_bytes("nvvm")


def test_bundled_headers_need_nvrtc_13_3(monkeypatch, tmp_path):
    monkeypatch.setenv(CACHE_HOME, str(tmp_path))
    monkeypatch.setattr(toolkit, "nvrtc_version", lambda: (13, 3))
    folder = tmp_path / "cuda-python" / "nvrtc-bundled-headers"
    assert flags(use_bundled_headers=True) == [f"--use-bundled-headers={folder}"]
    monkeypatch.setattr(toolkit, "nvrtc_version", lambda: (13, 2))
    with pytest.raises(RuntimeError, match=r"13\.3 or newer, but found 13\.2"):
        flags(use_bundled_headers=True)


def test_numba_debug_is_not_for_the_linker():
    with pytest.warns(DeprecationWarning, match="ProgramOptions"):
        assert flags(LinkerOptions, numba_debug=True) == []


@pytest.mark.parametrize(
    ("macros", "expected"),
    [
        ({"N": 16, "EPS": 1e-3, "ON": True, "BARE": None}, ["N=16", "EPS=0.001", "ON=1", "BARE"]),
        ({"N": np.int64(4), "A": np.float32(0.5), "B": np.True_}, ["N=4", "A=0.5f", "B=1"]),
        (("A=1", "B=2"), ["A=1", "B=2"]),
        (("A", "B=2"), ["A=B=2"]),
        (("A", 2.0), ["A=2.0"]),
    ],
)
def test_macros_take_numbers(macros, expected):
    assert flags(define_macro=macros) == [f"--define-macro={macro}" for macro in expected]


@pytest.mark.parametrize(
    ("macros", "message"),
    [
        ({"A": float("inf")}, "no literal for inf"),
        ({"A": [1]}, "must be a str, int or float, not list"),
        ({"A=1": 2}, "a name or a .name, value. pair"),
    ],
)
def test_macros_that_are_refused(macros, message):
    with pytest.raises((TypeError, ValueError), match=message):
        flags(define_macro=macros)
