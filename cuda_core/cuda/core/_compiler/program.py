"""Program."""

from __future__ import annotations

import io
from _thread import RLock
from functools import partial

from cuda.core._base.options import options_or_default
from cuda.core._compiler.options import option_kinds, program_flags
from cuda.core._compiler.options.program_options import ProgramOptions
from cuda.core._compiler.text import c_string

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
    from cuda.core._compiler.backends.nvrtc_compiler import NvrtcCompiler
    from cuda.core._compiler.backends.nvvm_compiler import NvvmCompiler
    from cuda.core._compiler.backends.ptx_compiler import PtxCompiler
    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core.utils import ProgramCacheResource

    Compiler: TypeAlias = NvrtcCompiler | NvvmCompiler | PtxCompiler


def compiler_for(code: object, code_type: object, options: ProgramOptions) -> Compiler:
    language = str(code_type).lower()
    if language == "c++":
        from cuda.core._compiler.backends.nvrtc_compiler import NvrtcCompiler

        return NvrtcCompiler(code, options)
    if language == "nvvm":
        from cuda.core._compiler.backends.nvvm_compiler import NvvmCompiler

        return NvvmCompiler(code, options)
    if language == "ptx":
        from cuda.core._compiler.backends.ptx_compiler import PtxCompiler

        return PtxCompiler(code, options)
    raise RuntimeError(f"Unsupported code_type={code_type!r}: use 'c++', 'ptx' or 'nvvm'")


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
    if given and compiler.backend != "NVRTC":
        raise ValueError("name_expressions are for C++ source only")
    return [name if isinstance(name, str) else bytes(name) for name in given]


def _instance(
    source: bytes, options: ProgramOptions, target: str, cache: Any, expression: str
) -> ObjectCode:
    return Program(source, "c++", options).compile(target, [expression], cache=cache)


class Program:
    """Source code to compile. `code_type` is "c++", "ptx" or "nvvm".

    With `arch` in the options, compiling needs neither a GPU nor a driver.
    """

    __slots__ = ("__weakref__", "_closed", "_compiler", "_lock", "_options")

    def __init__(
        self,
        code: str | bytes | bytearray,
        code_type: SourceCodeType | str,
        options: ProgramOptions | dict[str, Any] | None = None,
    ) -> None:
        self._options = options_or_default(ProgramOptions, options)
        self._compiler = compiler_for(code, code_type, self._options)
        self._closed = False
        self._lock = RLock()

    def compile(
        self,
        target_type: ObjectCodeFormatType | str,
        name_expressions: str | Iterable[str | bytes] = (),
        logs: SupportsWrite[str] | None = None,
        *,
        cache: ProgramCacheResource | None = None,
    ) -> ObjectCode:
        """Compile to "cubin", "ptx" or "ltoir".

        `name_expressions` are C++ names such as "scale<float>", which `get_kernel` then finds.
        The compiler's warnings are written to `logs`. With a `cache`, an earlier result for the
        same source, headers, options and compiler is returned without compiling.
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
                raise RuntimeError("Program has been closed")
            compiler.log = ""
            if cache is None:
                code = compiler.compile(target, expressions)
            else:
                from cuda.core._compiler.cache.compiling import compile_through

                code = compile_through(cache, compiler, self._options, target, expressions)
            log = compiler.log
        if compiler.backend == "NVRTC" and target != "ltoir":
            options = program_flags.copy_of(self._options)
            code._instantiate = partial(_instance, compiler.source, options, target, cache)
        if logs is not None and log:
            logs.write(log)
        return code

    def close(self) -> None:
        """Free the compiler's memory now. Code that was compiled stays usable."""
        with self._lock:
            self._closed = True
            self._compiler.close()

    @property
    def is_closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    @property
    def backend(self) -> CompilerBackendType:
        """The library that compiles this program."""
        from cuda.core._base.enums import CompilerBackendType

        return CompilerBackendType(self._compiler.backend)

    @property
    def handle(self) -> Any:
        """The backend's handle, null once closed. A second `compile` may replace it."""
        with self._lock:
            return self._compiler.null_handle() if self._closed else self._compiler.handle()

    @property
    def pch_status(self) -> PCHStatusType | None:
        """What came of `pch` or `create_pch` in the last compile; None if neither was set."""
        from cuda.core._base.enums import PCHStatusType

        status = self._compiler.pch_status
        return None if status is None else PCHStatusType(status)

    def __reduce__(self) -> NoReturn:
        raise TypeError("A Program cannot be pickled or copied, but the ObjectCode it makes can")

    def __repr__(self) -> str:
        return f"<Program backend={self._compiler.backend!r}>"
