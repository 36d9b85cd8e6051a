"""What each field of ProgramOptions means to nvcc.

nvcc passes its arguments through a shell, and splits them at commas. So macros and included files
go into the source, and a value that must be an argument has to be a plain word.
"""

from __future__ import annotations

import re

from cuda.bindings._support.for_core import loader
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.options.option_kinds import (
    Spelling,
    each,
    items,
    one,
    word_or_natural,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.options.option_kinds import Speller
    from cuda.core._compiler.options.program_options import ProgramOptions

_WORD = re.compile(r"\w[\w.+]*", re.ASCII)
_ASSEMBLER_WORD = re.compile(r"[\w.=+-]+", re.ASCII)


def _word(field: str, value: object) -> str:
    if not _WORD.fullmatch(text := str(word_or_natural(field, value))):
        raise ValueError(f"{field}={value!r} is not a value that nvcc takes")
    return text


def _assembler_options(field: str, value: object) -> list[str]:
    words = [
        part
        for item in items(value)
        for part in str(word_or_natural(field, item)).replace(",", " ").split()
    ]
    if refused := [part for part in words if not _ASSEMBLER_WORD.fullmatch(part)]:
        raise ValueError(
            f"{field} for nvcc can hold only letters, digits and . = + -, not {refused[0]!r}"
        )
    return [f"--ptxas-options={part}" for part in words]


_NVCC: dict[str, Speller] = {
    "arch": one("-arch=", _word),
    **program_flags.spelled_alike(
        *("relocatable_device_code", "extensible_whole_program", "debug", "lineinfo"),
        *("device_code_optimize", "max_register_count", "ftz", "prec_sqrt", "prec_div", "fma"),
        *("use_fast_math", "extra_device_vectorization", "gen_opt_lto", "disable_warnings"),
        *("restrict", "no_display_error_number", "brief_diagnostics", "split_compile"),
    ),
    "ptxas_options": _assembler_options,
    "std": one("--std=", _word),
    "optimization_info": one("--optimization-info=", _word),
    "diag_error": each("--diag-error=", _word),
    "diag_suppress": each("--diag-suppress=", _word),
    "diag_warn": each("--diag-warn=", _word),
    "frandom_seed": one("--frandom-seed=", _word),
    "ofast_compile": one("--Ofast-compile=", _word),
}
# These take effect in another way, or ask for what nvcc always does.
_WITHOUT_FLAGS = (
    *("name", "compiler", "link_time_optimization", "define_macro", "undefine_macro"),
    *("include_path", "pre_include", "no_source_include", "no_cache"),
    *("device_int128", "device_float128", "builtin_move_forward", "builtin_initializer_list"),
)
_TARGETS = {
    "ptx": [b"--ptx"],
    "cubin": [b"--cubin"],
    "ltoir": [b"--ltoir", b"--dlink-time-opt", b"--relocatable-device-code=true"],
}
# NVRTC lets device code call constexpr functions and use lambdas without being asked.
_AS_NVRTC = [b"--expt-relaxed-constexpr", b"--extended-lambda", b"-Wno-deprecated-gpu-targets"]


def for_nvcc(options: ProgramOptions, target: str) -> list[bytes]:
    program_flags.for_nvrtc(options)  # Checks every value.
    if refused := program_flags.stated_beyond(options, {*_NVCC, *_WITHOUT_FLAGS}):
        raise ValueError(
            f"These options are for NVRTC, not for compiler='nvcc': {', '.join(refused)}"
        )
    flags = [*_TARGETS[target], *_AS_NVRTC, *Spelling(_NVCC).flags(options)]
    if loader.is_emulated() and not (options.debug or options.lineinfo):
        flags.append(b"-lineinfo")  # Which keeps the PTX in a cubin.
    if target == "ltoir":
        flags = [*dict.fromkeys(flags)]
    if program_flags.is_unoptimized(options) and not options.debug:
        flags.append(b"--ptxas-options=-O0")
    if b"#define NDEBUG " in program_flags.macro_directives(options):
        flags.append(b"-DNDEBUG")  # nvcc includes assert.h before the source.
    return flags
