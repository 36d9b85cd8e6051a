"""Program."""

from __future__ import annotations

import io
import os
from functools import cache
from threading import RLock

from cuda.core._base.arguments import as_optional_flag, options_or_default
from cuda.core._base.quick_classes import stored_property
from cuda.core._compiler.object_code import Origin
from cuda.core._compiler.options import option_kinds, program_flags
from cuda.core._compiler.options.program_options import ProgramOptions
from cuda.core._compiler.text import c_string, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, NoReturn, TypeAlias

    from _typeshed import SupportsWrite

    from cuda.core._base.enums import (
        CompilerBackendType,
        ObjectCodeFormatType,
        PCHStatusType,
        SourceCodeType,
    )
    from cuda.core._compiler.backends.nvcc_compiler import NvccCompiler
    from cuda.core._compiler.backends.nvrtc_compiler import NvrtcCompiler
    from cuda.core._compiler.backends.nvvm_compiler import NvvmCompiler
    from cuda.core._compiler.backends.ptx_compiler import PtxCompiler
    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core.utils import ProgramCacheResource

    Compiler: TypeAlias = NvrtcCompiler | NvccCompiler | NvvmCompiler | PtxCompiler

_CPP_BACKENDS = ("NVRTC", "nvcc")
_LANGUAGES = {".ptx": "ptx", ".ll": "nvvm", ".bc": "nvvm"}


def _absolute(path: str) -> str:
    """abspath alone would drop "link/..", which leads to the parent of the link's target."""
    folder, name = os.path.split(path)
    return os.path.abspath(os.path.join(os.path.realpath(folder), name) if ".." in folder else path)


def working_folder() -> bytes:
    """Empty if it has been deleted."""
    try:
        return os.getcwdb()
    except OSError:
        return b""


def compiler_for(code: object, code_type: object, given: object) -> tuple[Compiler, ProgramOptions]:
    """The compiler has its own copy of the options, and of a file's content."""
    options = program_flags.copy_of(options_or_default(ProgramOptions, given))
    language = "c++" if code_type is None else str(code_type).lower()
    if type(code) is not str and isinstance(code, os.PathLike):
        path = _absolute(os.fsdecode(code))
        with open(path, "rb") as file:
            code = file.read()
        if code_type is None:
            language = _LANGUAGES.get(os.path.splitext(path)[1].lower(), language)
        home = os.path.dirname(_absolute(program_flags.name_of(options)))
        if options.name == program_flags.DEFAULT_NAME:
            options.name = path
        elif language == "c++" and not options.no_source_include and home != os.path.dirname(path):
            others = map(decode, program_flags.paths(options, "include_path"))
            options.include_path = [os.path.dirname(path), *others]
    return _backend(language, program_flags.uses_nvcc(options))(code, options), options


@cache
def _backend(language: str, uses_nvcc: bool) -> type[Compiler]:
    if language == "c++" and uses_nvcc:
        from cuda.core._compiler.backends.nvcc_compiler import NvccCompiler

        return NvccCompiler
    if language == "c++":
        from cuda.core._compiler.backends.nvrtc_compiler import NvrtcCompiler

        return NvrtcCompiler
    if language == "nvvm":
        from cuda.core._compiler.backends.nvvm_compiler import NvvmCompiler

        return NvvmCompiler
    if language == "ptx":
        from cuda.core._compiler.backends.ptx_compiler import PtxCompiler

        return PtxCompiler
    raise RuntimeError(f"Unsupported code_type={language!r}: use 'c++', 'ptx' or 'nvvm'")


@cache
def _backend_member(name: str) -> CompilerBackendType:
    from cuda.core._base.enums import CompilerBackendType

    return CompilerBackendType(name)


def checked_target(compiler: Compiler, target_type: object) -> str:
    if (target := str(target_type).lower()) not in compiler.targets:
        raise ValueError(
            f'Unsupported target_type="{target_type}" for {compiler.backend}: '
            f"use {' or '.join(map(repr, compiler.targets))}"
        )
    return target


def checked_expressions(compiler: Compiler, name_expressions: object) -> list[str | bytes]:
    given = [] if name_expressions is None else option_kinds.items(name_expressions)
    for expression in given:
        c_string(expression, "each of name_expressions")
    if compiler.backend not in _CPP_BACKENDS:  # Their names are not mangled.
        return []
    return [name if isinstance(name, str) else bytes(name) for name in given]


class Program:
    """Source code to compile: text, or the `pathlib.Path` of a file, which is read at once.

    `code_type` is "c++", "ptx" or "nvvm". It defaults to what a path's suffix says, or else "c++".
    The program keeps a copy of `options`, so later changes to them do not affect it.
    With `arch` in the options, compiling needs neither a GPU nor a driver.
    """

    __module__ = "cuda.core"
    __slots__ = ("__weakref__", "_closed", "_compiler", "_last_hit", "_lock", "_options")

    def __init__(
        self,
        code: str | bytes | bytearray | os.PathLike[str],
        code_type: SourceCodeType | str | None = None,
        options: ProgramOptions | dict[str, Any] | None = None,
    ) -> None:
        self._compiler, self._options = compiler_for(code, code_type, options)
        self._last_hit: tuple[str, list[str | bytes]] | None = None
        self._closed = False
        self._lock = RLock()

    def compile(
        self,
        target_type: ObjectCodeFormatType | str,
        name_expressions: str | Iterable[str | bytes] = (),
        logs: SupportsWrite[str] | None = None,
        *,
        cache: ProgramCacheResource | bool | None = None,
    ) -> ObjectCode:
        """Compile to "cubin", "ptx" or "ltoir".

        `name_expressions` are C++ names such as "scale<float>", which `get_kernel` then finds.
        The compiler's log is written to `logs`; without them, its warnings are a `CompilerWarning`.

        An earlier result for the same source, headers, options and compiler comes from the user's
        disk cache, or from `cache` if that is a `ProgramCacheResource`. `cache=False` always compiles.
        """
        compiler = self._compiler
        target = checked_target(compiler, target_type)
        expressions = checked_expressions(compiler, name_expressions)
        if logs is not None and (
            not hasattr(logs, "write") or isinstance(logs, (io.BufferedIOBase, io.RawIOBase))
        ):
            raise TypeError(f"logs must be a stream that takes text, not {type(logs).__name__}")
        with self._lock:
            if self._closed:
                raise RuntimeError("this Program has been closed: make another")
            code = self._compile(target, expressions, cache)
            log = compiler.log
            if compiler.backend in _CPP_BACKENDS and target != "ltoir":
                headers = getattr(compiler, "_headers", None)
                folder, files = (working_folder(), headers.files) if headers else (b"", {})
                code._origin = Origin(compiler.source, self._options, cache, folder, files)
        if log and logs is not None:
            logs.write(log)
        elif log:
            from cuda.core._compiler import diagnostics

            diagnostics.warn_of(log, self._toolkit_folders())
        return code

    def _toolkit_folders(self) -> tuple[str, ...]:
        folders: list[bytes] = getattr(self._compiler, "toolkit_folders", list)()
        return tuple(os.path.join(decode(folder), "") for folder in folders)

    def _default_cache(self, *, is_asked_for: bool) -> ProgramCacheResource | None:
        from cuda.core._compiler.cache import default

        is_declined = as_optional_flag(self._options.no_cache, "no_cache")
        if not is_asked_for and (is_declined or default.is_switched_off()):
            return None
        # Such code names a file that will be gone.
        return None if getattr(self._compiler, "copies_source", False) else default.default_cache()

    def _compile(self, target: str, expressions: list[str | bytes], cache: Any) -> ObjectCode:
        compiler = self._compiler
        compiler.log, self._last_hit = "", None
        if hasattr(compiler, "forget_headers"):
            compiler.forget_headers()
        if is_default := cache is None or cache is True:
            cache = self._default_cache(is_asked_for=cache is True)
        if cache is None or cache is False:
            return compiler.compile(target, expressions)

        from cuda.core._compiler.cache.compiling import compile_through

        code, was_hit = compile_through(
            cache, compiler, self._options, target, expressions, is_default=is_default
        )
        if was_hit:
            self._last_hit = target, expressions
        return code

    def close(self) -> None:
        """Free the compiler's memory now. Code that was compiled stays usable."""
        with self._lock:
            self._closed = True
            self._compiler.close()

    @stored_property
    def is_closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    @property
    def backend(self) -> CompilerBackendType:
        """The library that compiles this program."""
        return _backend_member(self._compiler.backend)

    @property
    def handle(self) -> Any:
        """The backend's handle, null once closed. A second `compile` may replace it.

        Once it has been asked for, the program no longer uses a cache.
        """
        with self._lock:
            if self._last_hit is not None and not self._closed:
                # The caller will want the compiler's outputs, which a hit has not made.
                self._compile(*self._last_hit, cache=False)
            return self._compiler.null_handle() if self._closed else self._compiler.handle()

    @property
    def pch_status(self) -> PCHStatusType | None:
        """What came of `pch` or `create_pch` in the last compile; None if neither was set."""
        status = self._compiler.pch_status
        if self._last_hit is not None and self._options.pch:
            status = "not_attempted"
        if status is None:
            return None
        from cuda.core._base.enums import PCHStatusType

        return PCHStatusType(status)

    def __reduce__(self) -> NoReturn:
        raise TypeError("A Program cannot be pickled or copied, but the ObjectCode it makes can")

    def __repr__(self) -> str:
        return f"<Program backend={self._compiler.backend!r}>"
