"""Compiles NVVM IR with libNVVM."""

from __future__ import annotations

import sys

from cuda.bindings import nvvm
from cuda.bindings._support.for_core import extents
from cuda.core._compiler import toolkit
from cuda.core._compiler.object_code import ObjectCode
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.options.inherited import stated_math
from cuda.core._compiler.options.option_kinds import items, text
from cuda.core._compiler.text import clean_source, decode, decode_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.options.program_options import ProgramOptions

_BITCODE_MAGIC = b"BC\xc0\xde"


def _module(code: object, what: str) -> bytes:
    """Bitcode as it is, or textual IR cleaned like other source."""
    data = bytes(code) if isinstance(code, (bytes, bytearray, memoryview)) else b""
    if data.startswith((extents.WRAPPED_BITCODE_MAGIC, extents.LTOIR_MAGIC)):
        if damage := extents.damage(data):
            raise ValueError(f"{what} is {damage}")
    elif not data.startswith(_BITCODE_MAGIC):
        data = clean_source(code, what)
    if not data:
        raise ValueError(f"{what} cannot be empty")
    return data


def extra_sources(options: ProgramOptions) -> list[tuple[str, object]]:
    """The names and contents in `extra_sources`. What bytes hold is looked at only in a compile."""
    sources = []
    for index, pair in enumerate(
        items(() if options.extra_sources is None else options.extra_sources)
    ):
        what = f"extra_sources[{index}]"
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise TypeError(f"{what} must be a (name, source) pair, not {type(pair).__name__}")
        name, source = pair
        if not (isinstance(source, (bytes, bytearray, memoryview)) and source):
            source = _module(source, f"the IR of {what}")
        sources.append((text(f"the name of {what}", name), source))
    return sources


def extra_modules(options: ProgramOptions) -> list[tuple[str, bytes]]:
    return [
        (name, _module(source, f"the IR of extra_sources[{index}]"))
        for index, (name, source) in enumerate(extra_sources(options))
    ]


class NvvmCompiler:
    """One module of NVVM IR, with those in `extra_sources`."""

    backend = "NVVM"
    targets = ("ptx", "ltoir")
    pch_status = None
    handle_is_out = False

    def __init__(self, code: object, options: ProgramOptions) -> None:
        self._program = 0
        self._compiled = False
        self._options = options
        self.log = ""
        self.source = _module(code, "code")

    def handle(self) -> int:
        self.handle_is_out = True
        return self._open()

    def _open(self) -> int:
        if not self._program:
            name = program_flags.name_of(self._options)
            modules = [(name, self.source), *extra_modules(self._options)]
            self._program = nvvm.create_program()
            for name, module in modules:
                nvvm.add_module_to_program(self._program, module, len(module), name)
        return self._program

    @staticmethod
    def null_handle() -> int:
        return 0

    def compile(self, target: str, expressions: list[str | bytes]) -> ObjectCode:
        flags = [decode(flag) for flag in program_flags.for_nvvm(self._options, target)]
        if self._compiled:  # Or libdevice would be added twice.
            self.close()
        program = self._open()
        self._compiled = True
        try:
            nvvm.verify_program(program, len(flags), flags)
            if self._options.use_libdevice:
                libdevice = toolkit.read_libdevice()
                nvvm.lazy_add_module_to_program(program, libdevice, len(libdevice), "libdevice")
            nvvm.compile_program(program, len(flags), flags)
        except nvvm.nvvmError as error:
            error.args = (f"{error}\nNVVM program log: {self._read_log()}",)
            raise error from None  # Its cause is the same log.
        self.log = self._read_log()
        code = bytearray(nvvm.get_compiled_result_size(program))
        nvvm.get_compiled_result(program, code)
        result = ObjectCode._create(code, target, self._options.name or "")
        if target == "ltoir":
            result._record["math"] = stated_math(self._options)
        return result

    def _read_log(self) -> str:
        log = bytearray(nvvm.get_program_log_size(self._program) + 1)
        nvvm.get_program_log(self._program, log)
        return decode_log(log)

    def close(self) -> None:
        program, self._program = self._program, 0
        if program:
            nvvm.destroy_program(program)

    def __del__(self, is_finalizing=sys.is_finalizing) -> None:  # type: ignore[no-untyped-def]
        if not is_finalizing():
            self.close()
