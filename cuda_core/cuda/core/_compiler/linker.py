"""Linker."""

from __future__ import annotations

import re
from threading import RLock

from cuda.bindings import nvjitlink
from cuda.bindings._support.for_core import FunctionNotFoundError, LibraryNotFoundError
from cuda.core._base.arguments import options_or_default
from cuda.core._base.enums import CompilerBackendType
from cuda.core._base.quick_classes import stored_property
from cuda.core._compiler import toolkit
from cuda.core._compiler.diagnostics import warn
from cuda.core._compiler.kernel_table import KernelTable
from cuda.core._compiler.object_code import ObjectCode
from cuda.core._compiler.options import inherited, option_kinds
from cuda.core._compiler.options.linker_options import LinkerOptions
from cuda.core._formats import notes
from cuda.core._formats.mangling import lasting_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, NoReturn

    from cuda.bindings import driver
    from cuda.core._base.enums import ObjectCodeFormatType
    from cuda.core._compiler.backends.driver_link import DriverLink
    from cuda.core._compiler.backends.nvjitlink_link import NvJitLinkLink
    from cuda.core._formats.signature import Signature

_OLDEST_NVJITLINK = (12, 3)
_LACKS_DEVICE_RUNTIME = re.compile(
    r"(?:Undefined reference to|Unresolved extern function) '(?:__)?cuda[A-Z]"
)


def _why_not_nvjitlink() -> str | None:
    try:
        if tuple(nvjitlink.version()) >= _OLDEST_NVJITLINK:
            return None
    except LibraryNotFoundError as error:
        return str(error)
    except FunctionNotFoundError:
        pass
    return "nvJitLink is older than {}.{}.".format(*_OLDEST_NVJITLINK)


def _open_link(options: LinkerOptions) -> NvJitLinkLink | DriverLink:
    if (reason := _why_not_nvjitlink()) is None:
        from cuda.core._compiler.backends.nvjitlink_link import NvJitLinkLink

        return NvJitLinkLink(options)
    from cuda.core._compiler.backends.driver_link import DriverLink

    warn(f"Using the driver's linker. {reason}")
    return DriverLink(options)


def _agreed_parameter_lists(inputs: Iterable[ObjectCode]) -> dict[str, str]:
    agreed: dict[str, str] = {}
    disputed = set()
    for code in inputs:
        for symbol, parameters in code._table().parameter_lists.items():
            if agreed.setdefault(symbol, parameters) != parameters:
                disputed.add(symbol)
    return {symbol: agreed[symbol] for symbol in agreed if symbol not in disputed}


def _linked_signatures(
    code: bytes, target: str, known: dict[str, Signature]
) -> dict[str, Signature]:
    """A link can drop a kernel, and rename a static one."""
    if target == "ltoir" or not known:
        return known
    symbols = KernelTable(code, target, b"", None).symbols
    if all(symbol in known for symbol in symbols):
        return {symbol: known[symbol] for symbol in symbols}
    renamed = notes.agreed({lasting_name(s): signature} for s, signature in known.items())
    return {
        symbol: signature
        for symbol in symbols
        if (signature := known.get(symbol) or renamed.get(lasting_name(symbol)))
    }


class Linker:
    """Links object codes into one, with nvJitLink or, failing that, with the driver's linker."""

    __module__ = "cuda.core"
    __slots__ = (
        "__weakref__",
        "_closed",
        "_inputs",
        "_kernels_used",
        "_link",
        "_lock",
        "_math",
        "_name",
        "_parameter_lists",
        "_signatures",
        "_symbols",
    )

    def __init__(
        self, *object_codes: ObjectCode, options: LinkerOptions | dict[str, Any] | None = None
    ) -> None:
        if not object_codes:
            raise ValueError("There is nothing to link: pass the Linker one ObjectCode or more")
        for code in object_codes:
            if not isinstance(code, ObjectCode):
                raise TypeError(f"Each input must be an ObjectCode, not {type(code).__name__}")
        settings = options_or_default(LinkerOptions, options)
        self._name = "" if settings.name is None else option_kinds.text("name", settings.name)
        self._kernels_used: dict[str, list[str]] = {}
        if settings.link_time_optimization:
            settings = inherited.with_inputs_math(settings, object_codes)
            if settings.kernels_used is not None or settings.variables_used is not None:
                from cuda.core._compiler.used_names import spell_out

                self._kernels_used = spell_out(settings, object_codes)
        self._math = inherited.stated_math(settings) if settings.link_time_optimization else {}
        self._closed = False
        self._lock = RLock()
        self._link = _open_link(settings)
        self._inputs: tuple[LinkerOptions, tuple[ObjectCode, ...]] | None
        self._inputs = option_kinds.copy_of(settings), object_codes
        self._symbols = {}
        for code in object_codes:
            self._link.add(code)
            self._symbols.update(code.symbol_mapping)
        self._parameter_lists = _agreed_parameter_lists(object_codes)
        self._signatures = notes.agreed(code._table().noted for code in object_codes)

    def link(self, target_type: ObjectCodeFormatType | str) -> ObjectCode:
        """Link to "cubin" or, with link-time optimization, to "ptx" or "ltoir"."""
        if (target := str(target_type).lower()) not in ("cubin", "ptx", "ltoir"):
            raise ValueError(f"A link's target is cubin, ptx or ltoir, not {target_type!r}")
        with self._lock:
            if self._closed:
                raise RuntimeError("this Linker has been closed: make another")
            code = self._finish(target)
        signatures = _linked_signatures(code, target, self._signatures)
        linked = ObjectCode._with_signatures(
            code, target, self._name, self._symbols, signatures, self._parameter_lists
        )
        if target == "ltoir":
            linked._record["math"] = self._math
        elif self._kernels_used:
            from cuda.core._compiler.used_names import warn_of_absent

            warn_of_absent(self._kernels_used, linked._table().symbols)
        return linked

    def _finish(self, target: str) -> bytes:
        """Adds the device runtime only if the link lacks it, which LTO IR does not show before."""
        try:
            return bytes(self._link.finish(target))
        except Exception:
            if self._inputs is None or not _LACKS_DEVICE_RUNTIME.search(self._link.error_log):
                raise
        (options, codes), self._inputs = self._inputs, None
        runtime = ObjectCode.from_library(toolkit.find_device_runtime())
        self._link.close()
        self._link = type(self._link)(options)
        for code in (*codes, runtime):
            self._link.add(code)
        return bytes(self._link.finish(target))

    def get_error_log(self) -> str:
        """Return the linker's errors so far. The log stays readable after `close`."""
        return self._link.error_log

    def get_info_log(self) -> str:
        """Return the linker's other messages so far. The log stays readable after `close`."""
        return self._link.info_log

    def close(self) -> None:
        """Free the linker's memory now. Code that was linked stays usable."""
        with self._lock:
            self._closed, self._inputs = True, None
            self._link.close()

    @classmethod
    def which_backend(cls) -> CompilerBackendType:
        """Return the linker that is used: NVJITLINK, or DRIVER if that is missing or too old."""
        return CompilerBackendType.DRIVER if _why_not_nvjitlink() else CompilerBackendType.NVJITLINK

    @stored_property
    def is_closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    @property
    def handle(self) -> int | driver.CUlinkState:
        """The backend's handle, null once closed."""
        return self._link.handle

    def __reduce__(self) -> NoReturn:
        raise TypeError("A Linker cannot be pickled or copied, but the ObjectCode it makes can")

    def __repr__(self) -> str:
        return f"<Linker backend={self._link.backend!r} name={self._name!r}>"
