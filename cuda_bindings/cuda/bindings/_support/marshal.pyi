import os
from _ctypes import CFuncPtr
from collections.abc import Iterable
from typing import Any, Generic, Self, SupportsInt, TypeAlias, TypeVar, overload, type_check_only

from typing_extensions import Buffer, disjoint_base

_Gives = TypeVar("_Gives")
_Takes = TypeVar("_Takes")

@disjoint_base
class Handle:
    def __init__(self, init_value: SupportsInt | None = 0, _ptr: int = 0) -> None: ...
    def getPtr(self) -> int: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...

class StreamHandle(Handle):
    def __cuda_stream__(self) -> tuple[int, int]: ...

@disjoint_base
class Struct:
    def __init__(self, _ptr: int = 0) -> None: ...
    def getPtr(self) -> int: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

@type_check_only
class Field(Generic[_Gives, _Takes]):
    name: str
    offset: int
    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: Struct, owner: type) -> _Gives: ...
    def __set__(self, instance: Struct, value: _Takes) -> None: ...

Address: TypeAlias = SupportsInt | Buffer | None
CallbackLike: TypeAlias = SupportsInt | CFuncPtr | None
Items: TypeAlias = Iterable[_Takes] | Handle | Struct | None
KernelParams: TypeAlias = Address | tuple[Iterable[Any], Iterable[Any]]
Text: TypeAlias = bytes | bytearray | str | os.PathLike[str]
