"""NvrtcProgram."""

from __future__ import annotations

import sys

from cuda.bindings import nvrtc
from cuda.core._base.driver_calls import call
from cuda.core._compiler.text import c_string, decode_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from cuda.core._base.driver_calls import DriverFunction


class NvrtcProgram:
    """Owns an nvrtcProgram. `headers` are texts by the names that includes give."""

    def __init__(self, source: bytes, name: bytes, headers: Mapping[bytes, bytes]) -> None:
        self.handle = nvrtc.nvrtcProgram()
        self.made_from = source, name, headers
        self.status: nvrtc.nvrtcResult | None = None
        self.log = ""
        self.handle = call(
            nvrtc.nvrtcCreateProgram, source, name, len(headers), [*headers.values()], [*headers]
        )

    def compile(self, flags: list[bytes], expressions: Sequence[str | bytes]) -> bool:
        """Says whether it succeeded."""
        for expression in expressions:
            call(nvrtc.nvrtcAddNameExpression, self.handle, c_string(expression, "a name"))
        self.status = nvrtc.nvrtcCompileProgram(self.handle, len(flags), flags)[0]
        self.log = decode_log(self._read(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog))
        return not self.status

    def _read(self, get_size: DriverFunction, get: DriverFunction) -> bytes:
        if (size := call(get_size, self.handle)) <= 1:
            return b""
        output = bytearray(size)
        call(get, self.handle, output)
        return bytes(output)

    def output(self, target: str) -> bytes:
        if target == "ptx":
            return self._read(nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
        if target == "cubin":
            return self._read(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
        return self._read(nvrtc.nvrtcGetLTOIRSize, nvrtc.nvrtcGetLTOIR)

    def symbol(self, expression: str | bytes) -> bytes:
        return call(nvrtc.nvrtcGetLoweredName, self.handle, c_string(expression, "a name"))

    def close(self) -> None:
        handle, self.handle = self.handle, nvrtc.nvrtcProgram()
        if int(handle):
            call(nvrtc.nvrtcDestroyProgram, handle)

    def __del__(self, is_finalizing=sys.is_finalizing) -> None:  # type: ignore[no-untyped-def]
        if not is_finalizing():
            self.close()
