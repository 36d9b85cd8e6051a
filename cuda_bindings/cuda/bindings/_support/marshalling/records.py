"""The base classes of the structs of nvml and cufile. NumPy is imported when an array is needed."""

from __future__ import annotations

import operator

from cuda.bindings._support.marshalling import marshal

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, ClassVar, Self, SupportsIndex

    import numpy
    from numpy.typing import NDArray
    from typing_extensions import Buffer

_WANTS_FORMAT = 4  # PyBUF_FORMAT


class _Structs(marshal.Struct):
    __slots__ = ()
    _known_dtype: ClassVar[numpy.dtype[Any] | None] = None

    @property
    def ptr(self) -> int:
        """The address of the first byte."""
        return self.getPtr()

    @classmethod
    def from_buffer(cls, buffer: Buffer) -> Self:
        """A view of a buffer's memory, which keeps the buffer alive."""
        return marshal.records_in_buffer(cls, buffer)

    @classmethod
    def from_data(cls, data: NDArray[Any]) -> Self:
        """A view of a NumPy array that has this struct's dtype."""
        import numpy

        if not isinstance(data, numpy.ndarray):
            raise TypeError(f"data must be a NumPy array, not {type(data).__name__}")
        if data.dtype != cls._dtype():
            raise ValueError(f"data must have the dtype of {cls.__name__}, not {data.dtype}")
        if data.ndim > 1 or not data.flags.c_contiguous:
            raise ValueError("data must have one dimension and be contiguous")
        return cls.from_buffer(data.reshape(-1).view(numpy.ndarray).view(numpy.uint8).data)

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, str) and self._dtype()[key].kind in "iu":
            setattr(self, key, value)  # NumPy would round a fraction
        else:
            self._data[key] = value._data if isinstance(value, _Structs) else value

    def __delitem__(self, key: Any) -> None:
        raise TypeError(f"{type(self).__name__} has a fixed length")

    def __copy__(self) -> Self:
        return marshal.copy_of_records(self)

    @classmethod
    def _dtype(cls) -> numpy.dtype[Any]:
        import numpy

        if cls._known_dtype is None:
            cls._known_dtype = numpy.dtype(marshal.record_layout(cls))
        return cls._known_dtype

    @property
    def _data(self) -> numpy.recarray[Any, Any]:
        import numpy

        return numbers_in(marshal.record_bytes(self), self._dtype()).view(numpy.recarray)


class Record(_Structs):
    """One C struct. Its `version` field, where NVML wants one, starts with the right value."""

    __slots__ = ()

    def __init__(self) -> None:
        pass

    @classmethod
    def from_ptr(cls, ptr: int, readonly: bool = False, owner: object = None) -> Self:
        """The struct at an address: a view that keeps `owner` alive, or a copy if there is none."""
        view = marshal.records_at_address(cls, ptr, 1, readonly, owner)
        return marshal.copy_of_records(view, readonly) if owner is None else view

    def __int__(self) -> int:
        return self.ptr


class RecordArray(_Structs):
    """`size` C structs in a row. A field is a NumPy column, or a plain number if there is one struct."""

    __slots__ = ()

    def __new__(cls, size: int = 1) -> Self:
        return marshal.allocate_records(cls, size)

    def __init__(self, size: int = 1) -> None:
        pass

    @classmethod
    def from_ptr(
        cls, ptr: int, size: int = 1, readonly: bool = False, owner: object = None
    ) -> Self:
        """A view of the structs at an address, which keeps `owner` alive."""
        return marshal.records_at_address(cls, ptr, size, readonly, owner)

    def __int__(self) -> int:
        if len(self) > 1:
            raise TypeError("int() takes one struct; for the address of an array, use .ptr")
        return self.ptr

    def __len__(self) -> int:
        return marshal.record_count(self)

    def __iter__(self) -> Iterator[Self]:
        return (marshal.records_between(self, i, i + 1) for i in range(len(self)))

    def __getitem__(self, key: SupportsIndex | slice | str | NDArray[Any]) -> Any:
        if isinstance(key, slice) and key.step in (None, 1):
            start, stop, _ = key.indices(len(self))
            return marshal.records_between(self, start, max(start, stop))
        try:
            position = operator.index(key)  # type: ignore[arg-type]
        except TypeError:
            found = self._data[key]
            return self.from_data(found.copy()) if found.dtype == self._dtype() else found
        if not -len(self) <= position < len(self):
            raise IndexError("index is out of bounds")
        return marshal.records_between(self, position % len(self), position % len(self) + 1)

    def __buffer__(self, flags: int, /) -> memoryview:
        if flags & _WANTS_FORMAT:
            try:
                return self._data.data
            except (ImportError, ValueError):  # a format cannot describe a union
                pass
        return memoryview(marshal.record_bytes(self))

    def __repr__(self) -> str:
        if len(self) == 1:
            return super().__repr__()
        return f"<{len(self)} {type(self).__name__} at {self.ptr:#x}>"


class Column:
    """One field of every struct in a RecordArray."""

    def __init__(self, field: marshal.Field[Any, Any], is_number: bool) -> None:
        self._field, self._is_number = field, is_number

    def __get__(self, instance: RecordArray | None, owner: type) -> Any:
        if instance is None:
            return self
        if self._is_number and len(instance) == 1:
            return self._field.__get__(instance, owner)
        return instance._data[self._field.name]

    def __set__(self, instance: RecordArray, value: Any) -> None:
        is_one = not hasattr(value, "__len__") or isinstance(value, str | bytes | bytearray)
        is_scalar = self._is_number and len(instance) == 1
        if is_scalar and hasattr(self._field.__get__(instance, type), "__len__"):
            self._field.__set__(instance, value)  # a pointer to a list
        elif is_one or self._is_number:
            # Item by item, as NumPy would round fractions and wrap numbers that do not fit.
            self._set_each(instance, [value] * len(instance) if is_one else list(value))
        else:
            instance[self._field.name] = value

    def _set_each(self, instance: RecordArray, values: list[Any]) -> None:
        if len(values) == 1:  # as NumPy broadcasts
            values *= len(instance)
        if len(values) != len(instance):
            raise ValueError(f"{self._field.name} takes {len(instance)} values, not {len(values)}")
        scratch = type(instance)()
        for value in values:  # a refused value leaves every struct as it was
            self._field.__set__(scratch, value)
        for item, value in zip(instance, values, strict=True):
            self._field.__set__(item, value)


class ListColumn(Column):
    """A counted list of structs in every struct of a RecordArray. Each has its own length."""

    def __get__(self, instance: RecordArray | None, owner: type) -> Any:
        if instance is None:
            return self
        lists = tuple(self._field.__get__(item, owner) for item in instance)
        return lists[0] if len(lists) == 1 else lists

    def __set__(self, instance: RecordArray, value: Any) -> None:
        values = [value] * len(instance) if isinstance(value, _Structs) else list(value)
        if len(values) != len(instance):
            raise ValueError(f"{self._field.name} takes {len(instance)} lists, not {len(values)}")
        for item, items in zip(instance, values, strict=True):
            self._field.__set__(item, items)


def make_class(
    name: str, namespace: dict[str, Any], is_array: bool, numbers: set[str], lists: set[str]
) -> type:
    for key, field in list(namespace.items()):
        if is_array and not key.startswith("_"):
            namespace[key] = (ListColumn if key in lists else Column)(field, key in numbers)
    return type(name, (RecordArray if is_array else Record,), namespace)


def numbers_in(memory: Buffer, dtype: Any) -> NDArray[Any]:
    import numpy

    return numpy.frombuffer(memory, dtype)
