"""What compiling C++ takes, with NVRTC and nvcc alike."""

from __future__ import annotations

from abc import ABC, abstractmethod

from cuda.core._compiler.options import program_flags
from cuda.core._compiler.text import clean_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.headers.inputs import Headers
    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core._compiler.options.program_options import ProgramOptions


def _may_include(text: bytes) -> bool:
    """The word can also be spelled over two lines."""
    return any(map(text.__contains__, (b"include", b"INCLUDE", b"\\\n", b"\\ ", b"\\\t", b"??/")))


class CompileFailed(Exception):
    """Carries the error to raise, and the log for which advice is sought."""

    def __init__(self, error: Exception, log: str) -> None:
        self.error, self.log = error, log


class CppCompiler(ABC):
    """One C++ source."""

    backend: str
    targets = ("ptx", "cubin", "ltoir")
    handle_is_out = False
    pch_status: str | None = None

    def __init__(self, code: object, options: ProgramOptions) -> None:
        self._options = options
        self._headers: Headers | None = None
        self.log = ""
        program_flags.refuse_extra_sources(options, self.backend)
        self.source = clean_source(code, "code")
        self._macros: bytes | None = b"" if options.define_macro is None else None

    @abstractmethod
    def toolkit_folders(self) -> list[bytes]:
        """The include folders that follow the user's."""

    @abstractmethod
    def _compile(
        self, target: str, expressions: list[str | bytes], options: ProgramOptions
    ) -> ObjectCode:
        """Raises CompileFailed if the compiler does not take the source."""

    def macros(self) -> bytes:
        """`define_macro` as source text."""
        if self._macros is None:
            self._macros = program_flags.macro_directives(self._options)
        return self._macros

    def forget_headers(self) -> None:
        self._headers = None

    def headers(self) -> Headers | None:
        """As they were when first asked for since `forget_headers`. None if there can be none."""
        source, options = self.source, self._options
        if self._headers is None and (
            options.pre_include is not None
            or _may_include(source)
            or (options.define_macro is not None and _may_include(self.macros()))
        ):
            from cuda.core._compiler.headers.inputs import Headers

            self._headers = Headers(source, options, self.toolkit_folders())
        return self._headers

    def compile(self, target: str, expressions: list[str | bytes]) -> ObjectCode:
        code = self._compile_or_explain(target, expressions)
        if target == "ltoir":
            from cuda.core._compiler.options.inherited import stated_math

            code._record["math"] = stated_math(self._options)
        return code

    def _compile_or_explain(self, target: str, expressions: list[str | bytes]) -> ObjectCode:
        options = self._options
        program_flags.for_nvrtc(options)  # Checks every value.
        options = program_flags.for_target(options, target)
        try:
            return self._compile(target, expressions, options)
        except CompileFailed as first:
            failure = first

        from cuda.core._base.exceptions import add_explanation
        from cuda.core._compiler.backends import advice
        from cuda.core._compiler.diagnostics import with_cpp_names

        if advice.needs_relocatable_code(failure.log) and options.relocatable_device_code is None:
            try:
                return self._with_nested_launches(target, expressions, options)
            except CompileFailed as second:
                failure = second
        error = failure.error
        error.args = (with_cpp_names(str(error)),)
        add_explanation(error, advice.for_failure(failure.log, self.source, options), "\n")
        try:
            raise error
        finally:
            del error, failure  # Or the traceback would hold them in a cycle.

    def _with_nested_launches(
        self, target: str, expressions: list[str | bytes], options: ProgramOptions
    ) -> ObjectCode:
        from cuda.core._compiler.linker import Linker

        options = program_flags.copy_of(options, relocatable_device_code=True)
        code = self._compile(target, expressions, options)
        if target != "cubin":
            return code
        wanted = {field: getattr(options, field) for field in ("arch", "debug", "lineinfo")}
        linker = Linker(code, options={"name": code.name, **wanted})
        try:
            linked = linker.link(target)
        finally:
            linker.close()
        linked._record = code._record
        return linked
