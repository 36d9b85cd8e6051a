"""raw, the way past the checks of a kernel's array arguments."""

from __future__ import annotations


class raw:
    """An array to be passed to a kernel as the address of its first element.

    Its type, its layout and its read-only flag are not checked, which suits a kernel that
    reinterprets memory or takes strides. The launch still orders the array and keeps it alive.
    """

    __module__ = "cuda.core"
    __slots__ = ("array",)

    def __init__(self, array: object) -> None:
        self.array: object = array.array if isinstance(array, raw) else array

    def __repr__(self) -> str:
        return f"raw({type(self.array).__name__})"
