"""The base class of every generated enum."""

from enum import IntEnum


class CudaEnum(IntEnum):
    def __str__(self) -> str:
        return repr(self)

    @classmethod
    def _unlisted(cls, value: int) -> "CudaEnum":
        """A member for a value that these headers lack, as a newer library may return."""
        member = int.__new__(cls, value)
        member._name_ = f"UNKNOWN_{value}"
        member._value_ = value
        return member

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        cls = type(self)
        return (cls if self._name_ in cls.__members__ else cls._unlisted), (self._value_,)


# Each generated enum starts as a copy of this one.
Empty = CudaEnum("Empty", [])  # type: ignore[call-arg, arg-type, unused-ignore]
Empty.__doc__ = "A C enum, or a family of macros, as an IntEnum."
