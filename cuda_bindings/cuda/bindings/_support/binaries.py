"""Reads parts of a binary whose offsets and counts cannot be trusted."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from struct import Struct
    from typing import Any

# Of an ELF file's sections, a fatbin's entries or an archive's members.
MAX_PARTS = 1_000_000


class Damaged(Exception):
    pass


def part(image: memoryview, start: int, size: int, what: str) -> memoryview:
    if start + size > len(image):
        raise Damaged(f"{what} ends at byte {start + size} of {len(image)}")
    return image[start : start + size]


def read(image: memoryview, start: int, layout: Struct, what: str) -> tuple[Any, ...]:
    return layout.unpack(part(image, start, layout.size, what))


def check_count(count: int, what: str) -> None:
    if count > MAX_PARTS:
        raise Damaged(f"{what} is beyond the limit of {MAX_PARTS} parts")


def table(
    image: memoryview, start: int, count: int, stride: int, layout: Struct, what: str
) -> list[tuple[int, ...]]:
    if not count:
        return []
    if stride != layout.size:
        raise Damaged(f"{what} has entries of {stride} bytes instead of {layout.size}")
    check_count(count, what)
    return list(layout.iter_unpack(part(image, start, count * stride, what)))
