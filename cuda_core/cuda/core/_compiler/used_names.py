"""`kernels_used` and `variables_used`, which nvJitLink seeks as parts of symbols, with * for any text."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from cuda.core._compiler import kernel_names
from cuda.core._compiler.diagnostics import warn
from cuda.core._compiler.exceptions import CompilerWarning
from cuda.core._compiler.options import option_kinds
from cuda.core._compiler.text import c_string, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core._compiler.options.linker_options import LinkerOptions


def _patterns(name: str, inputs: Sequence[ObjectCode]) -> list[str]:
    if re.fullmatch(r"[\w$*]+", name):
        return [name]
    found = [s for code in inputs for s in kernel_names.matches(name, code._table().spellings)]
    found += [
        decode(c_string(symbol, "a symbol"))
        for code in inputs
        for expression, symbol in code._symbols.items()
        if kernel_names.plain(decode(c_string(expression, "a name"))) == kernel_names.plain(name)
    ]
    if not found and re.fullmatch(r"\w+(?:::\w+)+", name):  # No table has the variables of LTO IR.
        return ["".join(f"{len(part)}{part}" for part in name.split("::"))]
    return found or [name]


def spell_out(options: LinkerOptions, inputs: Sequence[ObjectCode]) -> dict[str, list[str]]:
    """Replaces the C++ names in `options` with patterns. Returns those for each of `kernels_used`."""
    tables = {}
    for field in "kernels_used", "variables_used":
        given = [] if (value := getattr(options, field)) is None else option_kinds.items(value)
        names = [option_kinds.word(field, name) for name in given]
        tables[field] = {name: _patterns(name, inputs) for name in names}
        setattr(options, field, [pattern for found in tables[field].values() for pattern in found])
    return tables["kernels_used"]


def warn_of_absent(kernels_used: dict[str, list[str]], symbols: Collection[str]) -> None:
    def is_found(patterns: Iterable[str]) -> bool:
        return any(fnmatchcase(symbol, f"*{part}*") for part in patterns for symbol in symbols)

    if absent := [name for name, patterns in kernels_used.items() if not is_found(patterns)]:
        warn(
            f"kernels_used has {', '.join(map(repr, absent))}, but the inputs have no such kernel "
            f"(kept: {kernel_names.listing(symbols)})",
            CompilerWarning,
        )
