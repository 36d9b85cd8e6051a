"""Compiles C++ with NVRTC."""

from __future__ import annotations

import os

from cuda.bindings import nvrtc
from cuda.bindings._support.for_core import loader
from cuda.core._base import platform
from cuda.core._base.arguments import as_optional_flag
from cuda.core._compiler import toolkit
from cuda.core._compiler.backends.cpp_compiler import CompileFailed, CppCompiler
from cuda.core._compiler.object_code import ObjectCode
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.text import c_string, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cuda.core._compiler.backends.debug_source import DebugSource
    from cuda.core._compiler.backends.nvrtc_program import NvrtcProgram
    from cuda.core._compiler.options.program_options import ProgramOptions
    from cuda.core._compiler.signatures.outline import Outline
    from cuda.core._compiler.signatures.probe import Probe

_STANDARD_FOLDER = os.path.join(
    os.path.dirname(os.path.abspath(toolkit.__file__)), "headers", "standard"
)
_PCH_FIELDS = ("pch", "pch_dir", "use_pch")


class NvrtcCompiler(CppCompiler):
    """NVRTC is not touched until it is needed, so a cache hit makes no program."""

    backend = "NVRTC"

    def __init__(self, code: object, options: ProgramOptions) -> None:
        self._program: NvrtcProgram | None = None
        self._debug_source: DebugSource | None = None
        super().__init__(code, options)

    def toolkit_folders(self) -> list[bytes]:
        found = [] if self._options.use_bundled_headers else toolkit.header_folders()
        return [os.fsencode(folder) for folder in (_STANDARD_FOLDER, *found)]

    def handle(self) -> nvrtc.nvrtcProgram:
        self.handle_is_out = True
        if self._program is None:
            from cuda.core._compiler.backends.nvrtc_program import NvrtcProgram

            self.forget_headers()
            source, headers, _ = self._texts()
            self._program = NvrtcProgram(source, program_flags.file_name(self._options), headers)
        return self._program.handle

    @staticmethod
    def null_handle() -> nvrtc.nvrtcProgram:
        return nvrtc.nvrtcProgram()

    @property
    def copies_source(self) -> bool:
        """Whether the code will name a temporary file, for debuggers to show."""
        options = self._options
        has_lines = any(as_optional_flag(getattr(options, f), f) for f in ("debug", "lineinfo"))
        return has_lines and options.name == program_flags.DEFAULT_NAME

    def _texts(self) -> tuple[bytes, dict[bytes, bytes], dict[str, object]]:
        """The source, the headers that NVRTC cannot read from disk, and the options for those."""
        source, texts, changes = self.source, {}, dict[str, object]()
        if (headers := self.headers()) is not None:
            if headers.need_cleaning:
                texts = headers.cleaned(bytes)
                for name, path in headers.named_by_macros().items():
                    texts.setdefault(name, b'#include "%s"\n' % path)
                source = headers.redirected(source, bytes)
                changes["pre_include"] = headers.pre_included()
            if cuda_h := headers.toolkits_cuda_h():
                texts[b"cuda.h"] = cuda_h
        if self.copies_source:
            from cuda.core._compiler.backends.debug_source import DebugSource

            self._debug_source = self._debug_source or DebugSource(self.source)
            source = self._debug_source.line_directive + source
        return source, texts, changes

    def _run(
        self,
        options: ProgramOptions,
        appendix: bytes,
        expressions: Sequence[str | bytes],
        unused: NvrtcProgram | None = None,
    ) -> tuple[NvrtcProgram, str | None]:
        """One compile, in `unused` if that has the same texts; and what came of precompiling."""
        from cuda.core._compiler.backends.nvrtc_program import NvrtcProgram

        source, texts, changes = self._texts()
        name, headers = program_flags.file_name(options), self.headers()
        changes |= {field: None for field in _PCH_FIELDS if getattr(options, field) is not None}
        plain = program_flags.copy_of(options, **changes) if changes else options
        flags = program_flags.for_nvrtc(plain)
        flags += [b"--include-path=" + folder for folder in self.toolkit_folders()]

        def attempt(text: bytes, more_flags: list[bytes]) -> NvrtcProgram:
            made_from = text + appendix, name, texts
            fits = unused is not None and unused.status is None and unused.made_from == made_from
            program = unused if unused and fits else NvrtcProgram(*made_from)
            program.compile(flags + more_flags, expressions)
            return program

        is_asked_for = options.pch or options.create_pch or options.use_pch
        # Precompiling changes the text, and the user may have added to the unused program.
        is_allowed = options.pch is None and not unused and platform.PRECOMPILES_BY_DEFAULT
        is_worthwhile = is_allowed and headers and headers.are_slow
        if not (is_asked_for or is_worthwhile):
            return attempt(source, []), None

        from cuda.core._compiler.backends import precompiled

        return precompiled.compile(attempt, source, flags, options, headers, self.toolkit_folders())

    def _compile(
        self, target: str, expressions: list[str | bytes], options: ProgramOptions
    ) -> ObjectCode:
        from cuda.core._compiler.signatures import probe
        from cuda.core._compiler.signatures.outline import Outline

        outline = Outline(self.source, self.headers())
        unused = self._program if self._program and self._program.status is None else None
        questions = None
        if unused is None and options.std != "c++03":
            given = [decode(c_string(expression, "a name")) for expression in expressions]
            questions = probe.Probe(outline, given, lists_kernels=target == "ltoir")
            asked = [*expressions, *questions.expressions]
            program, self.pch_status = self._run(options, questions.text, asked)
            if questions.expressions and probe.may_have_interfered(program.log, options):
                questions = None
        if questions is None:
            program, self.pch_status = self._run(options, b"", expressions, unused)
        self._program = program
        if program.status:
            from cuda.core._base.error_messages import error_for

            error = error_for(program.status, "nvrtcCompileProgram", program.handle)
            raise CompileFailed(error, program.log)
        self.log = program.log
        return self._result(program, target, expressions, options, outline, questions)

    def _result(
        self,
        program: NvrtcProgram,
        target: str,
        expressions: list[str | bytes],
        options: ProgramOptions,
        outline: Outline,
        questions: Probe | None,
    ) -> ObjectCode:
        from cuda.core._compiler.signatures import discovery, probe
        from cuda.core._formats import cubin, ptx

        def debug_compile(appendix: bytes, optimized: bool) -> bytes | None:
            changed = program_flags.for_debug_information(options, optimized=optimized)
            other = self._run(changed, appendix, expressions)[0]
            return None if other.status else other.output("ptx")

        name = (self._debug_source and self._debug_source.path) or options.name or ""
        symbols = {expression: program.symbol(expression) for expression in expressions}
        if not (code := program.output(target)):
            if not options.fdevice_syntax_only:
                raise ValueError(f"NVRTC makes no {target} with {options!r}")
            return ObjectCode._create(code, target, name, symbols)
        if target == "cubin" and loader.is_emulated():
            code = cubin.with_whole_ptx(code, program.output("ptx"))
        lowered = {
            q: decode(program.symbol(q)) for q in (questions.expressions if questions else ())
        }
        answers = questions.answers(lowered) if questions else probe.Answers()
        kernels: dict[str, str | None]
        if target == "ltoir":
            listed = questions.symbols(lowered) if questions else None
            named = [decode(symbols[e]) for e in expressions]
            kernels = dict.fromkeys([*(listed or ()), *filter(discovery.may_be_kernel, named)])
        else:
            # NVRTC keeps the PTX that it assembled, so this takes no second compile.
            listed, kernels = [], ptx.kernels(program.output("ptx"))
        signatures = discovery.discover(
            kernels, outline, answers, debug_compile, may_be_more=listed is None
        )
        return ObjectCode._with_signatures(code, target, name, symbols, signatures, kernels)

    def close(self) -> None:
        if self._debug_source is not None:
            self._debug_source.remove()
        program, self._program = self._program, None
        if program is not None:
            program.close()
