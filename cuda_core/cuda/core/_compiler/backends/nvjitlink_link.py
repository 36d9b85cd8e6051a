"""One link by nvJitLink."""

from __future__ import annotations

import re
import sys

from cuda.bindings import nvjitlink
from cuda.core._base.exceptions import also
from cuda.core._compiler.diagnostics import with_cpp_names
from cuda.core._compiler.options.option_kinds import text
from cuda.core._compiler.text import decode, decode_log
from cuda.core._formats import cubin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core._compiler.options.linker_options import LinkerOptions

_LOGGED_ERROR = re.compile(rb"^(?:error|fatal) ++:", re.MULTILINE)
_FATAL_ARCH = re.compile(r"-arch=[a-z]+_\d[a-z]?")  # nvJitLink would end the process.
_ADVICE = {
    "Unsupported .version": "The PTX comes from a newer toolkit: upgrade libnvjitlink to match.",
    "without LTO": "Set link_time_optimization=True in LinkerOptions.",
    "ERROR_INVALID_INPUT": "Check that the input holds code for the arch in LinkerOptions.",
}


class NvJitLinkLink:
    backend = "nvJitLink"

    def __init__(self, options: LinkerOptions) -> None:
        self.handle = 0
        self.error_log = self.info_log = ""
        self._flags = [decode(flag) for flag in options.as_bytes()]
        if _FATAL_ARCH.fullmatch(self._flags[0]):
            raise ValueError(f"{options.arch!r} is no architecture: give one such as 'sm_80'")
        self._completed = False
        self._failure: str | None = None
        try:
            self.handle = nvjitlink.create(len(self._flags), self._flags)
        except nvjitlink.nvJitLinkError as error:
            found = "{}.{}".format(*nvjitlink.version())
            error.args = (f"{error}: nvJitLink {found} refuses {' '.join(self._flags)}",)
            raise

    def add(self, code: ObjectCode) -> None:
        image, kind = code._image(), getattr(nvjitlink.InputType, code.code_type.upper())
        if code.code_type == "cubin" and cubin.is_linked(image):
            # nvJitLink would leave it out without a word.
            raise ValueError(
                f"{code._description()} is linked already, so it cannot be an input: "
                "compile it with relocatable_device_code=True"
            )
        self._call(nvjitlink.add_data, kind, image, len(image), text("name", code.name))

    def finish(self, target: str) -> bytearray:
        self._refuse_absent_output(target)
        if self._failure is not None:
            raise RuntimeError(f"This link has failed already: {self._failure}")
        if not self._completed:
            self._call(self._complete)
            self._completed = True
        return self._read(f"linked_{target}")

    def _complete(self, handle: int) -> None:
        nvjitlink.complete(handle)
        # After a failure to assemble PTX, nvJitLink reports success for the next link that fails.
        if _LOGGED_ERROR.search(self._read("error_log")):
            raise nvjitlink.nvJitLinkError(nvjitlink.Result.ERROR_INTERNAL)

    def _refuse_absent_output(self, target: str) -> None:
        lto, ptx = "-lto" in self._flags, "-ptx" in self._flags
        refusal = also(ValueError, nvjitlink.nvJitLinkError)
        if target == "ptx" and not (lto and ptx):
            raise refusal("Linking to 'ptx' needs link_time_optimization=True and ptx=True")
        if target == "cubin" and ptx:
            raise refusal("With ptx=True there is no cubin: link to 'ptx', or drop the option")
        if target == "ltoir" and not lto:
            raise ValueError("Linking to 'ltoir' needs link_time_optimization=True")
        if target == "ltoir" and (
            tuple(nvjitlink.version()) < (13, 3) or not hasattr(nvjitlink, "get_linked_ltoir")
        ):
            raise RuntimeError("Linking to 'ltoir' needs nvJitLink and bindings of 13.3 or newer")

    def _read(self, output: str) -> bytearray:
        buffer = bytearray(getattr(nvjitlink, f"get_{output}_size")(self.handle))
        if buffer:
            getattr(nvjitlink, f"get_{output}")(self.handle, buffer)
        return buffer

    def _read_logs(self) -> None:
        self.error_log = decode_log(self._read("error_log"))
        self.info_log = decode_log(self._read("info_log"))

    def _call(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            function(self.handle, *arguments)
        except nvjitlink.nvJitLinkError as error:
            self._read_logs()
            failure = f"{error}\nnvJitLink error log: {with_cpp_names(self.error_log)}"
            advice = next((line for sign, line in _ADVICE.items() if sign in failure), "")
            self._failure = failure + advice
            error.args = (self._failure,)
            raise error from None  # Its cause is the same log.
        self._read_logs()

    def close(self) -> None:
        handle, self.handle = self.handle, 0
        if handle:
            nvjitlink.destroy(handle)

    def __del__(self, is_finalizing=sys.is_finalizing) -> None:  # type: ignore[no-untyped-def]
        if not is_finalizing():
            self.close()
