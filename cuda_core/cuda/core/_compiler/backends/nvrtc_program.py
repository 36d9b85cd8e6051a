"""NvrtcProgram."""

from __future__ import annotations

import sys

from cuda.bindings import nvrtc
from cuda.bindings._support.for_core import for_c_library
from cuda.core._base import platform
from cuda.core._base.driver_calls import call
from cuda.core._compiler.text import c_string, decode_log, line_directive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from cuda.core._base.driver_calls import DriverFunction

_PATH_FLAGS = (
    *(b"--include-path", b"--pre-include", b"--create-pch", b"--use-pch", b"--pch-dir"),
    *(b"--use-bundled-headers", b"--fdevice-time-trace"),
)


def _plain(name: bytes) -> bytes:
    if platform.is_plain_path(name):
        return name
    return b"".join(b"%c" % byte if byte < 128 else b"~%02X" % byte for byte in name)


def _with_plain_names(name: bytes, text: bytes, odd_names: list[bytes]) -> bytes:
    """The text of a file, for NVRTC to know by another name. Messages keep the real one."""
    for other in odd_names:
        text = text.replace(b'"%s"' % other, b'"%s"' % _plain(other))
    return text if platform.is_plain_path(name) else line_directive(name) + text


class NvrtcProgram:
    """Owns an nvrtcProgram. `headers` are texts by the names that includes give."""

    def __init__(self, source: bytes, name: bytes, headers: Mapping[bytes, bytes]) -> None:
        self.handle = nvrtc.nvrtcProgram()
        self.made_from = source, name, headers
        self.status: nvrtc.nvrtcResult | None = None
        self.log = ""
        odd = [each for each in headers if not platform.is_plain_path(each)]
        source = _with_plain_names(name, source, odd)
        texts = [_with_plain_names(*header, odd) for header in headers.items()]
        names = [*map(_plain, headers)]
        self.handle = call(nvrtc.nvrtcCreateProgram, source, _plain(name), len(names), texts, names)

    def _flag(self, flag: bytes) -> bytes:
        option, _, path = flag.partition(b"=")
        if option not in _PATH_FLAGS:
            return flag
        is_in_memory = path in self.made_from[2]
        return b"%s=%s" % (option, _plain(path) if is_in_memory else for_c_library(path))

    def compile(self, flags: list[bytes], expressions: Sequence[str | bytes]) -> bool:
        """Says whether it succeeded."""
        for expression in expressions:
            call(nvrtc.nvrtcAddNameExpression, self.handle, c_string(expression, "a name"))
        flags = [flag if flag.isascii() else self._flag(flag) for flag in flags]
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
