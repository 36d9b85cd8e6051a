"""LinkerOptions."""

from __future__ import annotations

import warnings

from cuda.core._base.arguments import as_flag
from cuda.core._base.light_dataclass import dataclass
from cuda.core._compiler.options.option_kinds import (
    Spelling,
    assembler_option,
    choice,
    current_arch,
    each,
    natural,
    one,
    stated,
    switch,
    text,
    thread_count,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_NVJITLINK = {
    "arch": one("-arch=", text),
    "max_register_count": one("-maxrregcount=", natural),
    "time": switch("-time"),
    "verbose": switch("-verbose"),
    "link_time_optimization": switch("-lto"),
    "ptx": switch("-ptx"),
    "optimization_level": one("-O", natural),
    "debug": switch("-g"),
    "lineinfo": switch("-lineinfo"),
    "ftz": choice("-ftz=", "1", "0"),
    "prec_div": choice("-prec-div=", "1", "0"),
    "prec_sqrt": choice("-prec-sqrt=", "1", "0"),
    "fma": choice("-fma=", "1", "0"),
    "kernels_used": each("-kernels-used="),
    "variables_used": each("-variables-used="),
    "optimize_unused_variables": switch("-optimize-unused-variables"),
    "ptxas_options": each("-Xptxas=", assembler_option),
    "split_compile": one("-split-compile=", thread_count),
    "split_compile_extended": one("-split-compile-extended=", thread_count),
    "no_cache": switch("-no-cache"),
    "incremental": switch("-r"),
}
_FOR_NVJITLINK = Spelling(_NVJITLINK)


@dataclass
class LinkerOptions:
    """How to link.

    A field left as None keeps the linker's default. `as_bytes` shows the flags that they become.

    `name`: The name of the result.
    `arch`: The GPU to link for, such as "sm_90". The default is the current device's.
    `link_time_optimization`: Optimize across the inputs. Inputs in LTO IR need it.
    `ptx`: With link-time optimization, stop at PTX. `link("ptx")` needs it.
    `incremental`: Leave missing symbols open, so that the result can be linked again.
    `optimization_level`: From 0, for none, to 3.
    `max_register_count`: The most registers that a thread may use.
    `ptxas_options`: Flags for the assembler, such as "-v".
    `ftz`, `prec_div`, `prec_sqrt`, `fma`: As in ProgramOptions, for link-time optimization.
        The default is what the inputs were compiled with.
    `kernels_used`, `variables_used`: C++ names, or parts of symbols, to keep under link-time
        optimization, which may then drop all others.
    `optimize_unused_variables`: Let link-time optimization drop variables that no device code uses.
    `split_compile`: How many threads may optimize at once. True or 0 is one for each core.
    `split_compile_extended`: The same for a bolder split, which may give slower code.
    `debug`: Add full debug information.
    `lineinfo`: Record source lines for profilers and `compute-sanitizer`.
    `verbose`, `time`: Put details of each step, or its time, in `get_info_log()`.
    `no_cache`: Do not use the driver's cache.
    `numba_debug`: Has no effect, and warns. Set it in ProgramOptions.
    """

    __module__ = "cuda.core"

    name: str | None = "<default linker>"
    arch: str | None = None
    max_register_count: int | None = None
    time: bool | None = None
    verbose: bool | None = None
    link_time_optimization: bool | None = None
    ptx: bool | None = None
    optimization_level: int | None = None
    debug: bool | None = None
    lineinfo: bool | None = None
    ftz: bool | None = None
    prec_div: bool | None = None
    prec_sqrt: bool | None = None
    fma: bool | None = None
    kernels_used: str | Iterable[str] | None = None
    variables_used: str | Iterable[str] | None = None
    optimize_unused_variables: bool | None = None
    ptxas_options: str | Iterable[str] | None = None
    split_compile: int | None = None
    split_compile_extended: int | None = None
    no_cache: bool | None = None
    numba_debug: bool | None = None
    incremental: bool | None = None

    def __post_init__(self) -> None:
        stated(self)
        if self.numba_debug is not None:
            as_flag(self.numba_debug, "numba_debug")
            message = "No linker has numba_debug: set it in ProgramOptions instead."
            warnings.warn(message, DeprecationWarning, stacklevel=2)

    def as_bytes(self, backend: str = "nvjitlink") -> list[bytes]:
        """Return the flags for nvJitLink, the only linker that takes its options as text."""
        if str(backend).lower() != "nvjitlink":
            raise ValueError(f"as_bytes() only supports 'nvjitlink', not {str(backend)!r}")
        flags = _FOR_NVJITLINK.flags(self)
        return flags if self.arch is not None else [f"-arch={current_arch()}".encode(), *flags]
