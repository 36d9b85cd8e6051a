"""ProgramOptions."""

from __future__ import annotations

from cuda.core._base.light_dataclass import dataclass
from cuda.core._compiler.options import program_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import TypeAlias

    from cuda.core._base.enums import CompilerBackendType, ObjectCodeFormatType
    from cuda.core._compiler.options.option_kinds import Path

    Macro: TypeAlias = str | tuple[str, str | float]


@dataclass
class ProgramOptions:
    """How to compile a Program. A field left as None keeps the compiler's default.

    `arch` is "sm_90" or the like for machine code, or "compute_90" for PTX alone; it defaults to
    the current device's. `name` is the source's file name in messages, and its folder is searched
    for quoted includes. `extra_sources`, pairs of a name and IR, and `use_libdevice` are for NVVM.
    `compiler` is "nvrtc", the default, or "nvcc", which also takes C++ source with host code.
    The other fields stand for the compiler's flags, which `as_bytes` shows.
    """

    __module__ = "cuda.core"

    name: str | None = "default_program"
    arch: str | None = None
    relocatable_device_code: bool | None = None
    extensible_whole_program: bool | None = None
    debug: bool | None = None
    lineinfo: bool | None = None
    device_code_optimize: bool | None = None
    ptxas_options: str | Iterable[str] | None = None
    max_register_count: int | None = None
    ftz: bool | None = None
    prec_sqrt: bool | None = None
    prec_div: bool | None = None
    fma: bool | None = None
    use_fast_math: bool | None = None
    extra_device_vectorization: bool | None = None
    link_time_optimization: bool | None = None
    gen_opt_lto: bool | None = None
    define_macro: Macro | Iterable[Macro] | Mapping[str, str | float | None] | None = None
    undefine_macro: str | Iterable[str] | None = None
    include_path: Path | Iterable[Path] | None = None
    use_bundled_headers: bool | None = None
    pre_include: Path | Iterable[Path] | None = None
    no_source_include: bool | None = None
    std: str | None = None
    builtin_move_forward: bool | None = None
    builtin_initializer_list: bool | None = None
    disable_warnings: bool | None = None
    restrict: bool | None = None
    device_as_default_execution_space: bool | None = None
    device_int128: bool | None = None
    optimization_info: str | None = None
    no_display_error_number: bool | None = None
    diag_error: int | Iterable[int] | None = None
    diag_suppress: int | Iterable[int] | None = None
    diag_warn: int | Iterable[int] | None = None
    brief_diagnostics: bool | None = None
    time: Path | bool | None = None
    split_compile: int | None = None
    fdevice_syntax_only: bool | None = None
    minimal: bool | None = None
    no_cache: bool | None = None
    fdevice_time_trace: Path | None = None
    device_float128: bool | None = None
    frandom_seed: str | int | None = None
    ofast_compile: str | int | None = None
    pch: bool | None = None
    create_pch: Path | None = None
    use_pch: Path | None = None
    pch_dir: Path | None = None
    pch_verbose: bool | None = None
    pch_messages: bool | None = None
    instantiate_templates_in_pch: bool | None = None
    extra_sources: Iterable[tuple[str, str | bytes | bytearray]] | None = None
    use_libdevice: bool | None = None
    numba_debug: bool | None = None
    compiler: str | None = None

    def __post_init__(self) -> None:
        program_flags.fill_in(self)
        if self.extra_sources is not None:
            from cuda.core._compiler.backends.nvvm_compiler import extra_sources

            extra_sources(self)

    def as_bytes(
        self,
        backend: CompilerBackendType | str,
        target_type: ObjectCodeFormatType | str | None = None,
    ) -> list[bytes]:
        """Return the flags for `backend`, "nvrtc" or "nvvm". NVVM's depend on `target_type`."""
        if str(backend).lower() == "nvrtc":
            return program_flags.for_nvrtc(self)
        if str(backend).lower() == "nvvm":
            if (target := str(target_type).lower()) not in ("none", "ptx", "ltoir"):
                raise ValueError(f"Unsupported target_type={target_type!r}: use 'ptx' or 'ltoir'")
            return program_flags.for_nvvm(self, target)
        raise ValueError(f"Unknown backend {str(backend)!r}: use 'nvrtc' or 'nvvm'")

    def __repr__(self) -> str:
        stated = (f"{field}={value!r}" for field, value in vars(self).items() if value is not None)
        return f"ProgramOptions({', '.join(stated)})"
