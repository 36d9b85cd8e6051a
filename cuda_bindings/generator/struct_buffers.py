"""Turns an entry of `struct_buffers` into C: how many bytes a struct says are behind one of its pointers."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .model import GeneratorError

_PATH = re.compile(r"[A-Za-z_][\w.]*")
_OPTIONAL = ("from", "pitches", "lengths", "array", "when")


@dataclass
class SizedPointer:
    path: str  # of the field, within the struct
    is_written: bool
    needed: str  # a C expression, in which `s` points to the struct and `unit` is a Unit
    array: str  # likewise: the CUDA array whose elements the sizes count, or NULL


def _only_when(condition: str, expression: str, otherwise: str) -> str:
    key, _, enumerator = condition.partition(" ")
    return f"s->{key} == {enumerator} ? {expression} : {otherwise}" if key else expression


def sized_pointer(owner: str, path: str, description: dict[str, str]) -> SizedPointer:
    action = "writes" if "writes" in description else "reads"
    if action not in description or description.keys() - {action, *_OPTIONAL}:
        raise GeneratorError(
            f"{owner}.{path} takes `reads` or `writes`, and perhaps {', '.join(_OPTIONAL)}"
        )

    def numbers(key: str, count: int, default: str, in_elements: bool = False) -> str:
        words = [_PATH.sub(r"s->\g<0>", word) for word in description.get(key, "").split()]
        words += [default] * (count - len(words))
        if in_elements:
            words[:2] = f"bytes_across({words[0]}, unit)", f"rows_down({words[1]}, unit)"
        return f"(size_t[]){{{', '.join(words)}}}"

    has_lengths = "lengths" in description
    box = (
        numbers(action, 3, "1", "array" in description),
        numbers("from", 3, "0"),
        numbers("lengths" if has_lengths else "pitches", 2, "0", has_lengths),
    )
    needed = _only_when(description.get("when", ""), f"box_end({', '.join(box)})", "0")
    field, _, condition = description.get("array", "").partition(" when ")
    array = _only_when(condition, f"s->{field}", "NULL") if field else "NULL"
    return SizedPointer(path, action == "writes", needed, array)
