"""Finds the signature of every kernel of a compile.

Symbols and the probe's answers suffice for most. The rest (kernels that macros make or headers
hold, and all but plain structs) take a second compile, to PTX with debug information.
"""

from __future__ import annotations

import re

from cuda.core._compiler.signatures import probe
from cuda.core._formats import cpp_types, mangling, ptx
from cuda.core._formats.mangling import lasting_name
from cuda.core._formats.signature import Parameter, Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import TypeAlias

    from cuda.core._compiler.signatures.outline import Outline
    from cuda.core._formats.cpp_types import CppType

    # Compiles the source, followed by this text, to PTX with debug information; optimized if the
    # flag is set. None stands for a failure.
    DebugCompile: TypeAlias = Callable[[bytes, bool], bytes | None]


def _base_name(name: str) -> str:
    return mangling.as_written(name).partition("<")[0]


def _parameter_names(outline: Outline) -> dict[tuple[str, int], tuple[str | None, ...] | None]:
    """By a kernel's name and their count; None where overloads differ."""
    table: dict[tuple[str, int], tuple[str | None, ...] | None] = {}
    for kernel in outline.kernels:
        if (names := kernel.names) is not None:
            key = kernel.name if kernel.is_extern_c else kernel.scope + kernel.name, len(names)
            table[key] = names if table.get(key, names) == names else None
    return table


def _ask(
    compile: DebugCompile, names: list[str], types: list[str], declarations: str = ""
) -> bytes | None:
    text = f"template <int, class> __global__ void {probe.NAME}() {{}} {declarations}"
    for index, type in enumerate(types):
        text += f"template __global__ void {probe.NAME}<{index}, {type}>(); "
    return compile(probe.without_macros(names) + probe.appendix(text), False)


def _replies(code: bytes) -> dict[int, list[CppType]]:
    return {
        int(match[1]): types
        for symbol in ptx.kernels(code)
        if (match := re.search(rf"{probe.NAME}ILi(\d+)E", symbol))
        and (types := mangling.listed_types(symbol)) is not None
    }


def _signs(compile: DebugCompile, enums: Iterable[str]) -> dict[str, bool | None]:
    """Debug information gives an enum's size, but not its sign."""
    spellings = {name: mangling.as_written(name) for name in sorted(enums)}
    names = [name for name, spelling in spellings.items() if "(" not in spelling]
    types = [f"void(__underlying_type(::{spellings[name]}))" for name in names]
    code = names and _ask(compile, [spellings[name].partition("<")[0] for name in names], types)
    return {
        names[index]: reply[0].signed if reply[0].kind == "integer" else False
        for index, reply in _replies(code or b"").items()
    }


def _merged(spelled: CppType, laid_out: CppType) -> CppType:
    """A symbol has the exact spelling, and debug information the layout."""
    inner = spelled
    while inner.kind in ("pointer", "array") and inner.element and laid_out.element:
        inner, laid_out = inner.element, laid_out.element
    if inner.kind != "unknown" or inner.suffix:
        return spelled
    name = inner.name.removeprefix("volatile ")
    # Otherwise the symbol has a member of a template's argument, such as T::value_type.
    if re.search(rf"\b{re.escape(_base_name(laid_out.name).split()[-1])}(<.*>)?$", name):
        laid_out = laid_out.replace(name=name)
    return cpp_types.with_innermost(spelled, laid_out)


def _from_debug_information(
    compile: DebugCompile, outline: Outline, answers: probe.Answers, symbols: Iterable[str]
) -> dict[str, Signature]:
    from cuda.core._formats.dwarf import DebugInformation

    scopes = {kernel.name: kernel.scope for kernel in outline.kernels if kernel.is_extern_c}
    unasked = [
        (scopes.get(symbol, ""), symbol)
        for symbol in symbols
        if not mangling.is_mangled(symbol) and symbol not in answers.kernels
    ]
    names = [scope + name for scope, name in unasked]
    types = [f"decltype(::{name})" for name in names]
    # Inline assembly may compile only once its operands have been folded.
    code = _ask(compile, names, types, probe.stand_ins(unasked)) if unasked else None
    if not (code := code or compile(b"", False) or compile(b"", True)):
        return {}
    for index, reply in _replies(code).items():
        answers.add_kernel(unasked[index][1], reply)
    kernels = {s: listed for s, listed in ptx.kernels(code).items() if probe.NAME not in s}
    information = DebugInformation(code)
    found, enums = information.signatures(kernels, answers.signs)
    if enums := enums - answers.signs.keys():
        found, _ = information.signatures(kernels, answers.signs | _signs(compile, enums))
    signatures = {}
    for symbol, signature in found.items():
        parameters = list(signature.parameters)
        spelled = answers.kernels.get(symbol) or mangling.signature_of(symbol)
        if spelled is not None and len(spelled.parameters) == len(parameters):
            parameters = [
                Parameter(parameter.name, _merged(type, parameter.type))
                for type, parameter in zip(spelled._types, parameters, strict=True)
            ]
        name = mangling.cpp_name(symbol)
        merged = Signature(signature.name if name == symbol else name, parameters)
        if ptx.can_have(kernels[symbol] or "", merged._types):
            signatures[symbol] = merged
    return signatures


def may_be_kernel(symbol: str) -> bool:
    """A name expression can name a variable too."""
    return mangling.signature_of(symbol) is not None


def discover(
    kernels: Mapping[str, str | None],
    outline: Outline,
    answers: probe.Answers,
    compile: DebugCompile,
    *,
    may_be_more: bool = False,
) -> dict[str, Signature]:
    """The signatures by symbol. `kernels` has each symbol's parameter list in PTX, if known."""
    signatures, unsettled, names = {}, [], _parameter_names(outline)
    # An #if may have left out the definition that is seen, for one that a macro makes.
    doubtful = {
        kernel.name if kernel.is_extern_c else kernel.scope + kernel.name
        for kernel in outline.kernels
        if kernel.is_conditional and outline.macros_make_kernels
    }
    for symbol in kernels:
        if (spelled := answers.kernels.get(symbol) or mangling.signature_of(symbol)) is None:
            unsettled.append(symbol)
            continue
        types = [answers.completed(type) for type in spelled._types]
        labels = names.get((_base_name(spelled.name), len(types))) or [None] * len(types)
        if _base_name(spelled.name) in doubtful or None in types:
            unsettled.append(symbol)
        signatures[symbol] = Signature(
            spelled.name,
            [
                Parameter(label, completed or type)
                for label, completed, type in zip(labels, types, spelled._types, strict=True)
            ],
        )
    if unsettled or may_be_more:
        found = _from_debug_information(compile, outline, answers, unsettled)
        if may_be_more:
            signatures |= found
        found = {lasting_name(symbol): signature for symbol, signature in found.items()}
        signatures |= {s: found[name] for s in unsettled if (name := lasting_name(s)) in found}
    return {
        symbol: signature
        for symbol, signature in signatures.items()
        if (listed := kernels.get(symbol)) is None or ptx.can_have(listed, signature._types)
    }
