"""_<library>_types.h: the type table, with every size, offset and value left to the C compiler."""

from __future__ import annotations

from ..library import Library
from ..type_table import Entry
from .spelling import HEADING

# These libraries' calls take microseconds, so their wrappers are better small and quick to build.
_FAVOUR_SIZE = """#if defined(__OPTIMIZE__) && !defined(__clang__)
#pragma GCC optimize("Os", "no-strict-aliasing", "wrapv")
#endif
"""


def emit(library: Library) -> str:
    annotations, entries = library.annotations, library.types.entries
    lines = [
        f"/* {HEADING} */",
        '#pragma GCC diagnostic ignored "-Wdeprecated-declarations"',
        '#include "cuda/bindings/_support/marshalling/tables.h"',
        *(
            f'#include "{header}"'
            for header in [*annotations.headers, *annotations.graphics_headers]
        ),
        *dict.fromkeys(library.types.unnamed_types),
    ]
    for index, entry in enumerate(entries):
        if entry.items:
            lines.append(f"static const ItemSpec items_{index}[] = {{")
            lines += [
                f'    {{"{i.name}", {i.value}, {i.type}, {i.sibling}, {int(i.overlaps)}, {i.key}}},'
                for i in entry.items
            ]
            lines.append("};")
        if entry.buffers:
            lines += _buffers(index, entry)
    lines += [
        "static const TypeSpec SPECS[] = {",
        *(_row(i, entry) for i, entry in enumerate(entries)),
        "};",
        _FAVOUR_SIZE if annotations.raises else "",
    ]
    return "\n".join(lines)


def _buffers(index: int, entry: Entry) -> list[str]:
    functions, rows = [], []
    for position, pointer in enumerate(entry.buffers):
        needed, array = f"needed_{index}_{position}", f"array_{index}_{position}"
        start = f"const {entry.c_type} *s = holder; (void)s;"
        functions += [
            f"static size_t {needed}(const void *holder, Unit unit) {{ {start} return {pointer.needed}; }}",
            f"static const void *{array}(const void *holder) {{ {start} return {pointer.array}; }}",
        ]
        name, offset = f"{entry.name}.{pointer.path}", f"offsetof({entry.c_type}, {pointer.path})"
        rows.append(f'    {{"{name}", {offset}, {int(pointer.is_written)}, {needed}, {array}}},')
    return [
        *functions,
        f"static const BufferSpec buffers_{index}[] = {{",
        *rows,
        "    {NULL},",
        "};",
    ]


def _size_and_alignment(c_type: str) -> str:
    if not c_type:
        return "0, 0"
    if c_type == "void":  # Only GCC gives it a size, or has arrays of none.
        return "1, 1"
    if c_type.endswith("[0]"):
        return f"0, _Alignof({c_type.removesuffix('[0]')})"
    return f"sizeof({c_type}), _Alignof({c_type})"


def _row(index: int, entry: Entry) -> str:
    columns = [
        f'"{entry.name}"',
        f"KIND_{entry.kind}",
        " | ".join(entry.flags) or "0",
        _size_and_alignment(entry.c_type),
        entry.value,
        str(entry.element),
        str(len(entry.items) or entry.count),
        f"items_{index}" if entry.items else "NULL",
        f'"{entry.base}"' if entry.base else "NULL",
        f"buffers_{index}" if entry.buffers else "NULL",
    ]
    return f"    {{{', '.join(columns)}}},"
