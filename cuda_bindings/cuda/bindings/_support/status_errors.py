"""The exceptions of the modules that raise on a failed status."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from typing import ClassVar


class CompilerLog(Exception):  # noqa: N818
    """What the library wrote. It is the error's cause, as programs match the error's own text."""


class StatusError(Exception):
    """`status` is the library's result, `function` the C function, `log` a compiler's messages."""

    _statuses: ClassVar[str]  # the name of the module's status enum
    function = ""
    log = ""

    def __init__(self, status: int) -> None:
        self.status = status
        super().__init__(self._message())

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuild, (type(self), self.args), vars(self)

    def _message(self) -> str:
        return name_and_number(self._from_module(self._statuses), self.status)

    @classmethod
    def _from_module(cls, name: str) -> object:
        home = next(base for base in cls.__mro__ if "_statuses" in vars(base))
        return getattr(sys.modules[home.__module__], name)

    @classmethod
    def _from_call(cls, status: int, function: str, log: bytes | None) -> StatusError:
        error = cls(status)
        error.function = function
        if text := (log or b"").rstrip(b"\0\n").decode(errors="replace"):
            error.log, error.__cause__ = text, CompilerLog(text)
        return error


def name_and_number(statuses: object, status: int) -> str:
    member = getattr(statuses, "_value2member_map_", {}).get(status)
    return f"{f'UNKNOWN_{status}' if member is None else member.name} ({int(status)})"


def _rebuild(cls: type[StatusError], args: tuple[object, ...]) -> StatusError:
    return cls.__new__(cls, *args)
