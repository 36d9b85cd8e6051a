"""LinkerOptions."""

from __future__ import annotations

import warnings

from cuda.core._base.flags import as_flag
from cuda.core._base.light_dataclass import dataclass
from cuda.core._compiler.options import option_kinds
from cuda.core._compiler.options.fields import settle_iterators, spell
from cuda.core._compiler.options.option_kinds import (
    assembler_option,
    choice,
    each,
    natural,
    one,
    switch,
    thread_count,
)
from cuda.core._compiler.text import c_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_NVJITLINK = {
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


@dataclass
class LinkerOptions:
    """How to link. A field left as None keeps the linker's default.

    `arch` defaults to the current device's, and `name` becomes the name of the result. The other
    fields stand for nvJitLink's flags, which `as_bytes` shows.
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
        settle_iterators(self)
        if self.numba_debug is not None:
            as_flag(self.numba_debug, "numba_debug")
            message = "No linker has numba_debug: set it in ProgramOptions instead."
            warnings.warn(message, DeprecationWarning, stacklevel=3)

    def as_bytes(self, backend: str = "nvjitlink") -> list[bytes]:
        """Return the flags for nvJitLink, the only linker that takes its options as text."""
        if str(backend).lower() != "nvjitlink":
            raise ValueError(f"as_bytes() only supports 'nvjitlink', not {str(backend)!r}")
        arch = option_kinds.current_arch() if self.arch is None else self.arch
        return [b"-arch=" + c_string(arch, "arch"), *spell(self, _NVJITLINK)]
