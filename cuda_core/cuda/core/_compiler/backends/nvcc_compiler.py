"""Compiles the device code of C++ source with nvcc, which also accepts host code."""

from __future__ import annotations

import os
import re

from cuda.core._base.exceptions import CUDAError
from cuda.core._base.platform import refuse_on_windows
from cuda.core._compiler.backends.cpp_compiler import CompileFailed, CppCompiler
from cuda.core._compiler.object_code import ObjectCode
from cuda.core._compiler.options import nvcc_flags, program_flags
from cuda.core._compiler.signatures import discovery, probe
from cuda.core._compiler.signatures.outline import Outline
from cuda.core._compiler.text import c_string, decode
from cuda.core._formats import cubin, mangling, ptx

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.backends.nvcc_run import NvccRun
    from cuda.core._compiler.options.program_options import ProgramOptions

_ADDRESS = re.compile(rf"{probe.NAME}_(\d+) = (?:generic\()?([\w$]+)".encode())


def _addresses(expressions: list[str | bytes], qualifiers: str) -> bytes:
    """Variables that hold the expressions, which makes nvcc instantiate them."""
    names = [decode(c_string(expression, "a name")) for expression in expressions]
    return c_string(
        "".join(
            f'\n\n#line 1 "name_expressions"\n{qualifiers} const void* {probe.NAME}_{index} = (const void*)({name});\n'
            for index, name in enumerate(names)
        ),
        "a name",
    )


def _failure(run: NvccRun) -> CompileFailed:
    return CompileFailed(CUDAError(f"nvcc failed:\n{run.log}".rstrip(), function="nvcc"), run.log)


def state_of(path: str | bytes) -> list[int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]


class NvccCompiler(CppCompiler):
    backend = "nvcc"

    def __init__(self, code: object, options: ProgramOptions) -> None:
        refuse_on_windows("compiler='nvcc'", "Use NVRTC, or load nvcc's output as an ObjectCode.")
        super().__init__(code, options)
        nvcc_flags.for_nvcc(options, "ptx")

    def toolkit_folders(self) -> list[bytes]:
        """None: nvcc knows its own, and lists what it has read from them."""
        return []

    @staticmethod
    def handle() -> int:
        return 0

    null_handle = handle

    def _compile(
        self, target: str, expressions: list[str | bytes], options: ProgramOptions
    ) -> ObjectCode:
        from tempfile import TemporaryDirectory

        from cuda.core._compiler.backends.nvcc_run import NvccRun

        headers, instances = self.headers(), _addresses(expressions, "")
        with TemporaryDirectory(prefix="cuda_core_") as folder:
            run = NvccRun(folder, self.source, options, headers)

            def debug_compile(appendix: bytes, optimized: bool) -> bytes | None:
                changed = program_flags.for_debug_information(options, optimized=optimized)
                return run.compile(changed, "ptx", instances + appendix)

            if (code := run.compile(options, target, instances)) is None:
                raise _failure(run)
            self.log = run.log
            # The key has the content of the user's own.
            files = [path for path in run.files_read() if not headers or path not in headers.files]
            states = {os.fsdecode(path): state_of(path) for path in files}
            kernels = ptx.kernels(code) if target == "ptx" else dict.fromkeys(cubin.kernels(code))
            symbols = self._symbols(run, expressions, options, list(kernels))
            signatures = discovery.discover(
                kernels,
                Outline(self.source, headers),
                probe.Answers(),
                debug_compile,
                may_be_more=target == "ltoir",
            )
        result = ObjectCode._with_signatures(
            code, target, options.name or "", symbols, signatures, kernels
        )
        result._record["files"] = states
        return result

    @staticmethod
    def _symbols(
        run: NvccRun, expressions: list[str | bytes], options: ProgramOptions, kernels: list[str]
    ) -> dict[str | bytes, bytes]:
        """nvcc has no name expressions, but PTX shows what a variable is initialized with."""
        if not expressions:
            return {}
        virtual = program_flags.for_debug_information(options, optimized=False)
        virtual.debug = options.debug
        if (code := run.compile(virtual, "ptx", _addresses(expressions, "__device__"))) is None:
            raise _failure(run)
        lasting = {mangling.lasting_name(symbol): symbol for symbol in kernels}
        found = {int(index): decode(symbol) for index, symbol in _ADDRESS.findall(code)}
        if missing := [name for index, name in enumerate(expressions) if index not in found]:
            raise ValueError(f"{missing[0]!r} is not a kernel, or the address of a device variable")
        return {
            expressions[index]: lasting.get(mangling.lasting_name(symbol), symbol).encode()
            for index, symbol in found.items()
        }

    def close(self) -> None:
        """Nothing stays open between compiles."""
