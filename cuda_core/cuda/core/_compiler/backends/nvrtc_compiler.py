"""Compiles C++ with NVRTC."""

from __future__ import annotations

import os
import sys
import warnings

from cuda.bindings import nvrtc
from cuda.core._base.exceptions import NVRTCError
from cuda.core._compiler import toolkit
from cuda.core._compiler.backends import nvrtc_files
from cuda.core._compiler.object_code import ObjectCode
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.signatures import discovery, probe
from cuda.core._compiler.signatures.outline import Outline
from cuda.core._compiler.text import c_string, clean_source, decode, decode_log
from cuda.core._formats import ptx
from cuda.core._utils.cuda_utils import checked_call, handle_return

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.backends.debug_source import DebugSource
    from cuda.core._compiler.options.program_options import ProgramOptions

_PCH_STATUSES = {
    "NVRTC_SUCCESS": "created",
    "NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED": "not_attempted",
}


def _refuse_empty_output(options: ProgramOptions, target: str) -> None:
    if options.link_time_optimization and target != "ltoir":
        raise ValueError(
            f"With link_time_optimization=True there is no {target}: "
            "compile to 'ltoir' and link that, or drop the option"
        )
    if target == "ltoir" and not options.link_time_optimization:
        raise ValueError("Compiling to 'ltoir' needs ProgramOptions(link_time_optimization=True)")
    if target == "cubin" and str(options.arch).startswith("compute_"):
        real = str(options.arch).replace("compute_", "sm_")
        raise ValueError(f"arch={options.arch!r} gives only PTX: a cubin needs arch={real!r}")


class NvrtcCompiler:
    """One C++ source. NVRTC is not touched until it is needed, so a cache hit makes no program."""

    backend = "NVRTC"
    targets = ("ptx", "cubin", "ltoir")

    def __init__(self, code: object, options: ProgramOptions) -> None:
        self._program: nvrtc.nvrtcProgram | None = None
        self._debug_source: DebugSource | None = None
        self._compiled = self._has_expressions = False
        self._made_from = (b"", b"")
        self._appendix = b""
        self._options = options
        self.log = ""
        self.pch_status: str | None = None
        program_flags.refuse_extra_sources(options, "NVRTC")
        self.source = clean_source(code, "code")

    def handle(self) -> nvrtc.nvrtcProgram:
        if self._program is None:
            self._made_from = self._source_and_name()
            self._program = checked_call(nvrtc.nvrtcCreateProgram, *self._made_from, 0, [], [])
        return self._program

    @staticmethod
    def null_handle() -> nvrtc.nvrtcProgram:
        return nvrtc.nvrtcProgram()

    def _source_and_name(self) -> tuple[bytes, bytes]:
        options, name = self._options, nvrtc_files.file_name(self._options)
        if (options.debug or options.lineinfo) and options.name == program_flags.DEFAULT_NAME:
            from cuda.core._compiler.backends.debug_source import DebugSource

            self._debug_source = self._debug_source or DebugSource(self.source)
            return self._debug_source.line_directive + self.source + self._appendix, name
        return self.source + self._appendix, name

    def compile(self, target: str, expressions: list[str | bytes]) -> ObjectCode:
        options = self._options
        flags = program_flags.for_nvrtc(options)
        folders = nvrtc_files.default_header_folders(options)
        flags += [b"--include-path=" + os.fsencode(folder) for folder in folders]
        program_flags.refuse_extra_sources(options, "NVRTC")
        _refuse_empty_output(options, target)
        outline, self._expressions = Outline(self.source), expressions
        given = [decode(c_string(expression, "a name")) for expression in expressions]
        questions: probe.Probe | None = probe.Probe(outline, given, lists_kernels=target == "ltoir")
        if options.std == "c++03" or (self._program is not None and not self._compiled):
            questions = None
        while True:
            self._appendix = questions.text if questions else b""
            asked = [*expressions, *(questions.expressions if questions else ())]
            status = self._run(flags, asked)
            if (options.pch or options.create_pch) and self._grow_pch_heap():
                status = self._run(flags, asked)
            log = self._output("ProgramLog")
            if len(asked) == len(expressions) or not (
                b"__nv_name_map" in log or probe.NAME.encode() in log
            ):
                break
            questions = None
        try:
            handle_return((status,), self._program)
        except NVRTCError as error:
            from cuda.core._compiler.backends import nvrtc_advice

            causes = nvrtc_files.badly_saved_headers(self.source, options, failed=True)
            advice = "\n".join(causes) or nvrtc_advice.for_failure(str(error), options.arch)
            error.args = (f"{error}\n{advice}".rstrip(),)
            raise
        # Not an error, because an #if may have kept the compiler from reading it.
        for cause in nvrtc_files.badly_saved_headers(self.source, options, failed=False):
            warnings.warn(cause, RuntimeWarning, stacklevel=3)
        self.log = decode_log(self._output("ProgramLog"))
        if options.pch or options.create_pch:
            status = nvrtc.nvrtcGetPCHCreateStatus(self._program)[0]
            self.pch_status = _PCH_STATUSES.get(status.name, "failed")
        return self._result(target, expressions, outline, questions)

    def _run(self, flags: list[bytes], expressions: list[str | bytes]) -> nvrtc.nvrtcResult:
        # A program takes no new name expressions once compiled, and never forgets one.
        stale = self._has_expressions or (self._compiled and expressions)
        if stale or self._made_from != self._source_and_name():
            self._destroy()
        program = self.handle()
        self._compiled, self._has_expressions = True, bool(expressions)
        for expression in expressions:
            checked_call(nvrtc.nvrtcAddNameExpression, program, c_string(expression, "a name"))
        return nvrtc.nvrtcCompileProgram(program, len(flags), flags)[0]

    def _grow_pch_heap(self) -> bool:
        """Makes room for a precompiled header that did not fit, and says whether it had to."""
        if toolkit.nvrtc_version() < (12, 8) or not hasattr(nvrtc, "nvrtcGetPCHCreateStatus"):
            raise RuntimeError("pch and create_pch need CUDA 12.8 or newer")
        status = nvrtc.nvrtcGetPCHCreateStatus(self._program)[0]
        if status.name != "NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED":
            return False
        needed = checked_call(nvrtc.nvrtcGetPCHHeapSizeRequired, self._program)
        checked_call(nvrtc.nvrtcSetPCHHeapSize, needed)
        self._destroy()
        return True

    def _output(self, kind: str) -> bytes:
        size = checked_call(getattr(nvrtc, f"nvrtcGet{kind}Size"), self._program)
        if size <= 1:
            return b""
        output = bytearray(size)
        checked_call(getattr(nvrtc, f"nvrtcGet{kind}"), self._program, output)
        return bytes(output)

    def _result(
        self,
        target: str,
        expressions: list[str | bytes],
        outline: Outline,
        questions: probe.Probe | None,
    ) -> ObjectCode:
        options = self._options
        code = self._output(target.upper())
        if not code and not options.fdevice_syntax_only:
            raise ValueError(f"NVRTC makes no {target} with {options!r}")
        symbols = {
            name: checked_call(nvrtc.nvrtcGetLoweredName, self._program, c_string(name, "a name"))
            for name in expressions
        }
        lowered = {
            question: decode(
                checked_call(nvrtc.nvrtcGetLoweredName, self._program, question.encode())
            )
            for question in (questions.expressions if questions else ())
        }
        answers = questions.answers(lowered) if questions else probe.Answers()
        if target == "ltoir":
            listed = questions.symbols(lowered) if questions else None
            kernels = dict.fromkeys([*(listed or ()), *map(decode, symbols.values())])
        else:
            # NVRTC keeps the PTX that it assembled, so this takes no second compile.
            listed, kernels = [], ptx.kernels(self._output("PTX"))
        signatures = (
            discovery.discover(
                kernels, outline, answers, self._debug_compile, may_be_more=listed is None
            )
            if code
            else {}
        )
        name = (self._debug_source and self._debug_source.path) or options.name or ""
        return ObjectCode._with_signatures(code, target, name, symbols, signatures, kernels)

    def _debug_compile(self, appendix: bytes, optimized: bool) -> bytes | None:
        options = program_flags.for_debug_information(self._options, optimized=optimized)
        options.name = (
            options.name if options.name != program_flags.DEFAULT_NAME else "./default_program"
        )
        other = NvrtcCompiler(self.source + appendix, options)
        flags = program_flags.for_nvrtc(options)
        flags += [b"-I" + os.fsencode(f) for f in nvrtc_files.default_header_folders(options)]
        return None if other._run(flags, self._expressions) else other._output("PTX")

    def _destroy(self) -> None:
        program, self._program = self._program, None
        self._compiled = self._has_expressions = False
        if program is not None:
            checked_call(nvrtc.nvrtcDestroyProgram, program)

    def close(self) -> None:
        if self._debug_source is not None:
            self._debug_source.remove()
        self._destroy()

    def __del__(self, is_finalizing=sys.is_finalizing) -> None:  # type: ignore[no-untyped-def]
        if not is_finalizing():
            self._destroy()
