"""What nvml and cufile return for a C array of numbers or handles."""

from __future__ import annotations

from array import array


class Numbers(array):  # type: ignore[type-arg]
    """An `array.array` that also has the attributes of a Cython array, such as `shape`."""

    __slots__ = ()

    @property
    def memview(self) -> memoryview:
        return memoryview(self)

    @property
    def size(self) -> int:
        return len(self)

    def copy(self) -> Numbers:
        return Numbers(self.typecode, self)

    def __getattr__(self, name: str) -> object:
        if name not in ("nbytes", "ndim", "shape", "strides"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.memview, name)
