"""Assembles PTX source, which is a link with one input."""

from __future__ import annotations

from cuda.core._compiler.diagnostics import warn
from cuda.core._compiler.linker import Linker
from cuda.core._compiler.object_code import ObjectCode
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.options.option_kinds import items
from cuda.core._compiler.text import clean_ptx

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.bindings import driver
    from cuda.core._compiler.options.program_options import ProgramOptions


class PtxCompiler:
    """One PTX source."""

    targets = ("cubin",)
    pch_status = None
    handle_is_out = False

    def __init__(self, code: object, options: ProgramOptions) -> None:
        program_flags.refuse_extra_sources(options, "PTX")
        self.source = clean_ptx(code, "code")
        self.backend = str(Linker.which_backend())
        self.log = ""
        self._options = options
        self._linker: Linker | None = None
        self._compiled = False
        # Not an error, because programs pass the options that made the PTX on to this step.
        if too_late := program_flags.too_late_for_ptx(options):
            message = f"These options cannot change source that is PTX: {', '.join(too_late)}"
            warn(message)

    def _new_linker(self) -> Linker:
        ptx = ObjectCode.from_ptx(self.source, name=self._options.name or "")
        options = program_flags.for_linker(self._options)
        # nvJitLink's own flag acts only on LTO IR. The driver's linker warns that it has none.
        if options.fma is not None and not options.fma and self.backend == "nvJitLink":
            given = () if options.ptxas_options is None else options.ptxas_options
            options.ptxas_options = ["--fmad=false", *items(given)]
        return Linker(ptx, options=options)

    def handle(self) -> int | driver.CUlinkState:
        self._linker, self.handle_is_out = self._linker or self._new_linker(), True
        return self._linker.handle

    @staticmethod
    def null_handle() -> int:
        return 0

    def compile(self, target: str, expressions: list[str | bytes]) -> ObjectCode:
        if self._compiled:  # A link cannot be tried twice.
            self.close()
            self._linker = None
        self._compiled = True
        # A live linker holds a thread, so one is kept only if its handle was asked for.
        linker = self._linker or self._new_linker()
        try:
            code = linker.link(target)
            self.log = linker.get_info_log()
        finally:
            if linker is not self._linker:
                linker.close()
        return code

    def close(self) -> None:
        if self._linker is not None:
            self._linker.close()
