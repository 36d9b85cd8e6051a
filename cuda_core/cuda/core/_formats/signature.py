"""Signature."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from cuda.core._formats.cpp_types import CppType


class Parameter:
    """One parameter of a kernel. `name` is None if it has none, or if the code does not tell."""

    __slots__ = ("name", "type")

    def __init__(self, name: str | None, type: CppType) -> None:
        self.name, self.type = name, type

    @property
    def dtype(self) -> Any:
        """The NumPy dtype of the argument, or None if its size is not known."""
        return self.type.dtype

    def __str__(self) -> str:
        return self.type.declaring(self.name)

    def __repr__(self) -> str:
        return f"<Parameter {self}>"


class Signature:
    """A kernel's C++ name and parameters. `str()` of it reads like the declaration.

    Each parameter has a `name`, a `type` and a NumPy `dtype`, which for a struct is a record with
    the compiler's offsets. For a pointer, `type.element.dtype` is that of the items.
    """

    __module__ = "cuda.core"
    __slots__ = ("_name", "_parameters")

    def __init__(self, name: str, parameters: Iterable[Parameter]) -> None:
        self._name, self._parameters = name, tuple(parameters)

    @property
    def name(self) -> str:
        """The C++ name, with namespaces and template arguments."""
        return self._name

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters, in order."""
        return self._parameters

    @property
    def _types(self) -> tuple[CppType, ...]:
        return tuple(parameter.type for parameter in self._parameters)

    @property
    def _overload(self) -> str:
        """The name and types, which tell overloads apart."""
        return f"{self._name}({', '.join(map(str, self._types))})"

    def __str__(self) -> str:
        return f"void {self._name}({', '.join(map(str, self._parameters))})"

    def __repr__(self) -> str:
        return f"<Signature {self}>"

    def __eq__(self, other: object) -> bool:
        return (
            self.__reduce__() == other.__reduce__() if type(other) is Signature else NotImplemented
        )

    def __hash__(self) -> int:
        return hash(str(self))

    @staticmethod
    def _from_note(note: bytes) -> Signature:
        from cuda.core._formats import notes

        if not (signatures := notes.read(note)):
            raise ValueError("This Signature was pickled by a later release: upgrade cuda-core")
        return signatures[""]

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        from cuda.core._formats import notes

        return Signature._from_note, (notes.write({"": self}),)
