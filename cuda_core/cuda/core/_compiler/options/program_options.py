"""ProgramOptions."""

from __future__ import annotations

from cuda.core._base.light_dataclass import dataclass
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.options.option_kinds import stated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import TypeAlias

    from cuda.core._base.enums import CompilerBackendType, ObjectCodeFormatType
    from cuda.core._compiler.options.option_kinds import Path

    Macro: TypeAlias = str | tuple[str, str | float]


@dataclass
class ProgramOptions:
    """How to compile a Program.

    A field left as None keeps the compiler's default. `as_bytes` shows the flags that they become.

    `name`: The source's file name in messages. Its folder is searched for quoted includes.
    `arch`: The GPU to compile for, such as "sm_90", or "compute_90" for PTX alone. The default is
        the current device's.
    `compiler`: "nvrtc", the default, or "nvcc", which also takes source with host code.
    `std`: The C++ standard, such as "c++20".
    `define_macro`: Macros to define: a dict, or "NAME=VALUE" strings or pairs. A Python float
        becomes a `double`, and a `numpy.float32` a `float`.
    `undefine_macro`: Names of macros to remove before the source is read.
    `include_path`: Folders to search for headers, before the toolkit's.
    `pre_include`: Headers to read before the source's first line.
    `no_source_include`: Do not search the source's own folder for headers.
    `use_bundled_headers`: Use the headers that come inside NVRTC, not the installed ones. Needs
        CUDA 13.3.
    `device_as_default_execution_space`: Take a function with no `__host__` or `__device__` for a
        device function.
    `device_int128`, `device_float128`: Allow `__int128` or `__float128` in device code.
    `builtin_move_forward`, `builtin_initializer_list`: Whether `std::move` and `std::forward`, or
        `std::initializer_list`, exist without a header. They do by default.
    `minimal`: Leave out rarely used built-ins, such as the texture functions, to compile sooner.
    `use_fast_math`: Use the GPU's approximate math functions, with `ftz` and `fma` on and
        `prec_sqrt` and `prec_div` off.
    `ftz`: Treat subnormal `float` values as zero. Off by default.
    `prec_sqrt`, `prec_div`: Whether a `float` square root or division is correctly rounded, as by
        default. False is faster.
    `fma`: Whether a product and a sum may become one operation that rounds once, as by default.
    `max_register_count`: The most registers that a thread may use. Fewer can fit more threads on a
        multiprocessor, but spill values to memory.
    `restrict`: Promise that no two pointer parameters of a kernel reach the same memory, as
        `__restrict__` does. If they do, the result is undefined.
    `extra_device_vectorization`: Try harder to merge neighbouring loads and stores.
    `device_code_optimize`: True optimizes even with `debug`. False turns off the optimizer of NVVM
        or of the assembler.
    `ofast_compile`: Trade the code's speed for compile time: "0" (off), "min", "mid" or "max".
    `split_compile`: How many threads may optimize at once. True or 0 is one for each core.
    `ptxas_options`: Flags for the assembler, such as "-v", which logs each kernel's use of
        registers.
    `frandom_seed`: A fixed seed for the names that the compiler makes up, so that its output
        repeats.
    `relocatable_device_code`: Allow functions and variables that a `Linker` supplies later.
    `extensible_whole_program`: Compile as a whole program, but leave calls of the device runtime to
        the link.
    `link_time_optimization`: With PTX source, link with optimization. For C++ and NVVM IR the
        target decides: "ltoir" turns it on.
    `gen_opt_lto`: Optimize the code before it is written as LTO IR.
    `debug`: Add full debug information, and do not optimize.
    `lineinfo`: Record source lines for profilers and `compute-sanitizer`. The code is still
        optimized.
    `numba_debug`: Add the debug information that Numba uses. A compiler that lacks the flag raises.
    `disable_warnings`: Report no warnings.
    `diag_error`, `diag_warn`, `diag_suppress`: Numbers of diagnostics to report as errors, to
        report as warnings, or to hide.
    `no_display_error_number`: Leave those numbers out of messages.
    `brief_diagnostics`: Leave the quoted source line out of messages.
    `optimization_info`: "inline" logs which calls were inlined.
    `fdevice_syntax_only`: Only check the source. The output cannot be run.
    `time`: True logs how long each phase took. A path gets those times as CSV.
    `fdevice_time_trace`: A path for a JSON trace of where the compile spent its time.
    `no_cache`: Use neither the default program cache nor the driver's.
    `pch`: True precompiles the source's leading includes, and False never does. By default, only
        slow headers such as CUB are precompiled, and on Windows none.
    `pch_dir`: The folder for those precompiled headers.
    `create_pch`, `use_pch`: A path to write precompiled headers to, or to read them from. A file is
        used only if this process made it from unchanged headers; otherwise there is a warning.
    `pch_messages`, `pch_verbose`: Log when precompiled headers are made or used; log why one could
        not be used.
    `instantiate_templates_in_pch`: Whether templates are instantiated before the headers are saved,
        as by default.
    `extra_sources`: For NVVM IR: further modules, as pairs of a name and IR.
    `use_libdevice`: For NVVM IR: link the math library. C++ always has it.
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
        stated(self)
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
        return f"ProgramOptions({', '.join(f'{name}={value!r}' for name, value in stated(self))})"
