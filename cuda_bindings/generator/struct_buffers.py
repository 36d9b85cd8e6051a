"""Turns an entry of `struct_buffers` into C: how many bytes a struct says are behind one of its pointers."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .model import GeneratorError

_PATH = re.compile(r"[A-Za-z_][\w.]*")


@dataclass
class SizedPointer:
    path: str  # of the field, within the struct
    is_written: bool
    needed: str  # a C expression, in which `s` points to the struct


def sized_pointer(owner: str, path: str, description: dict[str, str]) -> SizedPointer:
    action = "writes" if "writes" in description else "reads"
    if action not in description or description.keys() - {action, "from", "pitches", "when"}:
        raise GeneratorError(
            f"{owner}.{path} takes `reads` or `writes`, and perhaps `from`, `pitches` and `when`"
        )

    def numbers(key: str, count: int, default: str) -> str:
        words = [_PATH.sub(r"s->\g<0>", word) for word in description.get(key, "").split()]
        return f"(size_t[]){{{', '.join(words + [default] * (count - len(words)))}}}"

    box = numbers(action, 3, "1"), numbers("from", 3, "0"), numbers("pitches", 2, "0")
    needed = f"box_end({', '.join(box)})"
    if "when" in description:
        key, _, enumerator = description["when"].partition(" ")
        needed = f"s->{key} == {enumerator} ? {needed} : 0"
    return SizedPointer(path, action == "writes", needed)
