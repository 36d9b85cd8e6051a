"""What each field of ProgramOptions means to NVRTC, to NVVM and to the linker."""

from __future__ import annotations

import os

from cuda.core._base.arguments import as_flag
from cuda.core._base.exceptions import CUDAError, also
from cuda.core._compiler.options import option_kinds
from cuda.core._compiler.options.option_kinds import (
    Spelling,
    assembler_option,
    choice,
    current_arch,
    each,
    items,
    natural,
    one,
    stated,
    switch,
    text,
    thread_count,
    timing_file,
    word_or_natural,
)
from cuda.core._compiler.text import c_path, c_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

    from cuda.core._compiler.options.linker_options import LinkerOptions
    from cuda.core._compiler.options.option_kinds import Speller
    from cuda.core._compiler.options.program_options import ProgramOptions

DEFAULT_NAME = "default_program"
# A longer name is no path, and with line information a much longer one crashes nvJitLink.
MAX_NAME_LENGTH = 4096


def _macro_value(field: str, value: Any) -> str:
    if hasattr(value, "__index__") and not getattr(value, "ndim", 0):
        return str(int(value))
    if isinstance(value, (str, bytes, os.PathLike)):
        return text(field, value)
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if getattr(value, "ndim", 0) or not (isinstance(value, float) or kind in ("f", "b")):
        raise TypeError(
            f"a value of {field} must be a str, int or float, not {type(value).__name__}"
        )
    if kind == "b":
        return str(int(value))
    if (number := float(value)) - number:
        raise ValueError(f"C++ has no literal for {number}: give {field} 'INFINITY' or 'NAN'")
    return f"{number!r}{'f' if kind and value.dtype.itemsize <= 4 else ''}"


def _macro(field: str, macro: object) -> str:
    if not isinstance(macro, tuple):
        return text(field, macro)
    if len(macro) != 2 or "=" in (name := text(field, macro[0])):
        raise ValueError(f"each macro of {field} is a name or a (name, value) pair, not {macro!r}")
    return name if macro[1] is None else f"{name}={_macro_value(field, macro[1])}"


def _definitions(field: str, value: Any) -> list[str]:
    """Each is NAME or NAME=VALUE."""
    if hasattr(value, "items"):
        value = value.items()
    elif isinstance(value, tuple) and len(value) == 2 and tuple not in map(type, value):
        # ("A=1", "B=2") is two macros.
        value = value if isinstance(value[0], str) and "=" in value[0] else [value]
    try:
        return [_macro(field, macro) for macro in items(value)]
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise also(kind, RuntimeError)(*error.args) from None


def _macros(field: str, value: Any) -> list[str]:
    return [f"--define-macro={definition}" for definition in _definitions(field, value)]


def macro_directives(options: ProgramOptions) -> bytes:
    """`define_macro` and `undefine_macro` as source text."""
    lines = []
    for definition in _definitions("define_macro", _or_nothing(options.define_macro)):
        name, equals, value = definition.partition("=")
        lines.append(f"#define {name} {value if equals else 1}")
    lines += [
        f"#undef {text('undefine_macro', n)}" for n in items(_or_nothing(options.undefine_macro))
    ]
    # The empty line is for a value that ends in a backslash.
    return c_string("".join(" ".join(line.splitlines()) + "\n\n" for line in lines), "a macro")


def _or_nothing(value: Any) -> Any:
    return () if value is None else value


def paths(options: ProgramOptions, field: str) -> list[bytes]:
    """As NVRTC takes them: without white space at the end."""
    return [c_path(path, field).rstrip() for path in items(_or_nothing(getattr(options, field)))]


def file_name(options: ProgramOptions) -> bytes:
    name = c_string(name_of(options), "name")
    # NVRTC puts the name on its front end's command line, where a dash starts an option.
    return b"./" + name if name.startswith(b"-") else name


def _compiler(field: str, value: object) -> list[str]:
    if str(value).lower() not in ("nvrtc", "nvcc"):
        raise ValueError(f"{field} must be 'nvrtc' or 'nvcc', not {value!r}")
    return []


def uses_nvcc(options: ProgramOptions) -> bool:
    return str(options.compiler).lower() == "nvcc"


def _bundled_headers(field: str, value: object) -> list[str]:
    if not as_flag(value, field):
        return []
    from cuda.core._compiler import toolkit

    if (version := toolkit.nvrtc_version()) < (13, 3):
        raise RuntimeError(
            f"{field} needs NVRTC 13.3 or newer, but found {version[0]}.{version[1]}. "
            "Without it, the headers of the installed toolkit are used."
        )
    return [f"--use-bundled-headers={toolkit.user_cache_folder('nvrtc-bundled-headers')}"]


_NVRTC: dict[str, Speller] = {
    "arch": one("-arch="),
    "relocatable_device_code": choice("--relocatable-device-code="),
    "extensible_whole_program": switch("--extensible-whole-program"),
    "debug": switch("--device-debug"),
    "lineinfo": switch("--generate-line-info"),
    "device_code_optimize": switch("--dopt=on"),
    "ptxas_options": each("--ptxas-options=", assembler_option),
    "max_register_count": one("--maxrregcount=", natural),
    "ftz": choice("--ftz="),
    "prec_sqrt": choice("--prec-sqrt="),
    "prec_div": choice("--prec-div="),
    "fma": choice("--fmad="),
    "use_fast_math": switch("--use_fast_math"),
    "extra_device_vectorization": switch("--extra-device-vectorization"),
    "link_time_optimization": switch("--dlink-time-opt"),
    "gen_opt_lto": switch("--gen-opt-lto"),
    "define_macro": _macros,
    "undefine_macro": each("--undefine-macro="),
    "use_bundled_headers": _bundled_headers,
    "include_path": each("--include-path=", text),
    "pre_include": each("--pre-include="),
    "no_source_include": switch("--no-source-include"),
    "std": one("--std="),
    "builtin_move_forward": choice("--builtin-move-forward="),
    "builtin_initializer_list": choice("--builtin-initializer-list="),
    "disable_warnings": switch("--disable-warnings"),
    "restrict": switch("--restrict"),
    "device_as_default_execution_space": switch("--device-as-default-execution-space"),
    "device_int128": switch("--device-int128"),
    "device_float128": switch("--device-float128"),
    "optimization_info": one("--optimization-info="),
    "no_display_error_number": switch("--no-display-error-number"),
    "diag_error": each("--diag-error=", word_or_natural),
    "diag_suppress": each("--diag-suppress=", word_or_natural),
    "diag_warn": each("--diag-warn=", word_or_natural),
    "brief_diagnostics": choice("--brief-diagnostics="),
    "time": timing_file,
    "split_compile": one("--split-compile=", thread_count),
    "fdevice_syntax_only": switch("--fdevice-syntax-only"),
    "minimal": switch("--minimal"),
    "no_cache": switch("--no-cache"),
    "fdevice_time_trace": one("--fdevice-time-trace="),
    "frandom_seed": one("--frandom-seed=", word_or_natural),
    "ofast_compile": one("--Ofast-compile=", word_or_natural),
    "pch": switch("--pch"),
    "create_pch": one("--create-pch="),
    "use_pch": one("--use-pch="),
    "pch_dir": one("--pch-dir="),
    "pch_verbose": choice("--pch-verbose="),
    "pch_messages": choice("--pch-messages="),
    "instantiate_templates_in_pch": choice("--instantiate-templates-in-pch="),
    "numba_debug": switch("--numba-debug"),
    "compiler": _compiler,
}

_NVVM: dict[str, Speller] = {
    "arch": lambda field, value: [f"-arch={text(field, value).replace('sm_', 'compute_', 1)}"],
    "debug": switch("-g"),
    "numba_debug": switch("-numba-debug"),
    "device_code_optimize": choice("-opt=", "3", "0"),
    "ftz": choice("-ftz=", "1", "0"),
    "prec_sqrt": choice("-prec-sqrt=", "1", "0"),
    "prec_div": choice("-prec-div=", "1", "0"),
    "fma": choice("-fma=", "1", "0"),
}
_FOR_NVRTC, _FOR_NVVM = Spelling(_NVRTC), Spelling(_NVVM)
_UNDERSTOOD_BY_NVVM = {*_NVVM, "name", "link_time_optimization", "extra_sources", "use_libdevice"}

# The fields that LinkerOptions has too, with the same meaning.
_LINKER = (
    *("name", "arch", "max_register_count", "link_time_optimization", "debug", "lineinfo"),
    *("ftz", "prec_div", "prec_sqrt", "fma", "ptxas_options", "split_compile", "no_cache"),
)
_OUTPUT_ONLY = (
    *("lineinfo", "ptxas_options", "max_register_count", "link_time_optimization", "gen_opt_lto"),
    *("optimization_info", "diag_error", "time", "split_compile", "fdevice_time_trace"),
    *("ofast_compile", "numba_debug", "create_pch", "use_pch", "pch_verbose", "pch_messages"),
)


def spelled_alike(*names: str) -> dict[str, Speller]:
    """NVRTC's spellers, for a compiler with the same flags."""
    return {field: _NVRTC[field] for field in names}


def copy_of(options: ProgramOptions, **changes: object) -> ProgramOptions:
    fill_in(options)
    copy = option_kinds.copy_of(options)
    if changes:
        vars(copy).update(changes)
    return copy


def fill_in(options: ProgramOptions) -> None:
    """Called again at each use, since fields can be assigned until a Program takes its copy."""
    if options.name is None:
        options.name = DEFAULT_NAME
    if options.arch is None:
        options.arch = current_arch()


def name_of(options: ProgramOptions) -> str:
    name = ("" if options.name is None else text("name", options.name)) or DEFAULT_NAME
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"name has {len(name)} characters, beyond the limit of {MAX_NAME_LENGTH}")
    if '"' in name and (options.debug or options.lineinfo):
        # The compilers write it into the PTX between quotes, where the rest would be read as code.
        raise ValueError(f"With debug or lineinfo, name cannot have a double quote: {name!r}")
    return name


def _checked_flags(options: ProgramOptions) -> list[bytes]:
    fill_in(options)
    flags = _FOR_NVRTC.flags(options)
    name_of(options)
    if options.use_libdevice is not None:
        as_flag(options.use_libdevice, "use_libdevice")
    return flags


def for_target(options: ProgramOptions, target: str) -> ProgramOptions:
    """The compilers make LTO IR or else the other targets, so the target decides."""
    if bool(options.link_time_optimization) != (target == "ltoir"):
        options = copy_of(options, link_time_optimization=target == "ltoir")
    if target == "cubin" and str(options.arch).startswith("compute_"):
        real = str(options.arch).replace("compute_", "sm_")
        raise ValueError(f"arch={options.arch!r} gives only PTX: a cubin needs arch={real!r}")
    return options


def refuse_extra_sources(options: ProgramOptions, backend: str) -> None:
    if options.extra_sources is not None and items(options.extra_sources):
        raise ValueError(f"extra_sources is for NVVM IR: leave it out for {backend}")


def stated_beyond(options: ProgramOptions, understood: Container[str]) -> list[str]:
    """The fields outside `understood` that ask for something."""
    return [
        field
        for field, value in stated(options)
        if field not in understood
        and field in options.__match_args__
        and (_NVRTC[field](field, value) if field in _NVRTC else value)
    ]


def is_unoptimized(options: ProgramOptions) -> bool:
    return options.device_code_optimize is not None and not options.device_code_optimize


def for_nvrtc(options: ProgramOptions) -> list[bytes]:
    flags = _checked_flags(options)
    if is_unoptimized(options) and not options.debug:
        # NVRTC has no --dopt=off: short of a debug build, only the assembler can be told.
        flags.append(b"--ptxas-options=-O0")
    return flags


def for_debug_information(options: ProgramOptions, *, optimized: bool) -> ProgramOptions:
    """The options for the same source, compiled to PTX only for what it tells of types."""
    changed = copy_of(options, **dict.fromkeys(_OUTPUT_ONLY))
    changed.arch = str(options.arch).replace("sm_", "compute_").replace("lto_", "compute_")
    changed.debug = changed.disable_warnings = True
    changed.device_code_optimize = optimized or None
    if not options.debug:  # The source must not see a difference.
        changed.undefine_macro = [*items(_or_nothing(options.undefine_macro)), "__CUDACC_DEBUG__"]
    if options.link_time_optimization:
        changed.relocatable_device_code = True
    return changed


def for_nvvm(options: ProgramOptions, target_type: str | None) -> list[bytes]:
    _checked_flags(options)  # Also the values that give NVVM no flag.
    if refused := stated_beyond(options, _UNDERSTOOD_BY_NVVM):
        raise CUDAError(
            f"NVVM has no flag for these options, so leave them out: {', '.join(refused)}"
        )
    flags = _FOR_NVVM.flags(options)
    return [*flags, b"-gen-lto"] if target_type == "ltoir" else flags


def for_linker(options: ProgramOptions) -> LinkerOptions:
    """The options for assembling PTX source."""
    from cuda.core._compiler.options.linker_options import LinkerOptions

    fill_in(options)
    stated(options)
    return LinkerOptions(
        **{field: getattr(options, field) for field in _LINKER},
        time=True if options.time else None,
        optimization_level=0 if is_unoptimized(options) else None,
    )


def too_late_for_ptx(options: ProgramOptions) -> list[str]:
    """The stated fields that act on C++, and so cannot change source that is PTX already."""
    _checked_flags(options)
    # The linker logs its times, but writes no file.
    timed = ["time"] if options.time is True else []
    return stated_beyond(options, {*_LINKER, *timed, "device_code_optimize"})
