"""The exceptions of the modules that raise on a failed status."""

from __future__ import annotations

import sys

from cuda.bindings import Error
from cuda.bindings._support.errors import NotSupportedError

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from typing import Any, ClassVar


class CompilerLog(Exception):
    """What the library wrote. It is the error's cause, as programs match the error's own text."""


class StatusError(Error):
    """`status` is the library's result, `function` the C function, `log` a compiler's messages."""

    # The names, in the module, of its status enum and of the function that describes a status.
    _statuses: ClassVar[str]
    _describer: ClassVar[str]
    _subclasses: ClassVar[dict[int, type[StatusError]]] = {}
    status: int
    function: str = ""
    log = ""

    def __init__(self, status: int) -> None:
        self.status = status
        super().__init__(self._message())

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuild, (type(self), self.args), vars(self)

    def _message(self) -> str:
        return _name_and_number(self._from_module(self._statuses), self.status)

    @classmethod
    def _from_module(cls, name: str) -> Any:
        home = next(base for base in cls.__mro__ if "_statuses" in vars(base))
        return getattr(sys.modules[home.__module__], name)

    @classmethod
    def _from_call(cls, function: str, log: bytes | None, *status: Any) -> StatusError:
        error = cls._subclasses.get(status[0], cls)(*status)
        error.function = function
        if text := (log or b"").rstrip(b"\0\n").decode(errors="replace"):
            error.log, error.__cause__ = text, CompilerLog(text)
        return error

    @classmethod
    def _add_subclasses(
        cls, namespace: dict[str, Any], names: dict[int, list[str]], statuses: dict[int, str]
    ) -> None:
        cls._subclasses = {}
        for status, (name, *aliases) in names.items():
            summary = f"A call returned {statuses[status]} ({status})."
            members = {"__module__": cls.__module__, "__doc__": summary}
            cls._subclasses[status] = type(name, (cls,), members)
            namespace.update(dict.fromkeys([name, *aliases], cls._subclasses[status]))


class DescribedError(StatusError):
    """Its message is the library's own description of the status."""

    def _message(self) -> str:
        try:
            return str(self._from_module(self._describer)(self.status))
        except NotSupportedError:
            return super()._message()


class StatusPairError(StatusError):
    """Beside the library's status, `cuda_error` is the driver's."""

    def __init__(self, status: int, cu_err: int | None = None) -> None:
        self.cuda_error = cu_err
        super().__init__(status)

    def _message(self) -> str:
        message = f"{super()._message()}: {self._from_module(self._describer)(self.status)}"
        if self.cuda_error is None:
            return message
        from cuda.bindings.driver import CUresult

        return f"{message}; CUDA status: {_name_and_number(CUresult, self.cuda_error)}"


def _name_and_number(statuses: Any, status: int) -> str:
    member = statuses._value2member_map_.get(status)
    return f"{f'UNKNOWN_{status}' if member is None else member.name} ({int(status)})"


def _rebuild(cls: type[StatusError], args: tuple[object, ...]) -> StatusError:
    return cls.__new__(cls, *args)
