"""Finds kernels by the names that their source gives them."""

from __future__ import annotations

import re

from cuda.core._formats import declarations, mangling
from cuda.core._formats.signature import Parameter, Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from cuda.core._formats.cpp_types import CppType

_TO_LIST = 20


def plain(name: str) -> str:
    """The same for all the ways to space a name."""
    name = mangling.as_written(name)
    return " ".join(re.findall(r"\w++|\S", name)).removeprefix("& ").removeprefix(": : ")


def labels(symbols: Iterable[str]) -> dict[str, str]:
    """The symbols by their C++ names. Those of overloads include the parameters' types."""
    by_name: dict[str, list[str]] = {}
    for symbol in symbols:
        by_name.setdefault(mangling.cpp_name(symbol), []).append(symbol)
    table = {}
    for name, namesakes in by_name.items():
        for symbol in namesakes:
            signature = mangling.signature_of(symbol) if len(namesakes) > 1 else None
            label = name if signature is None else signature._overload
            table[symbol if label in table else label] = symbol
    return table


def listing(symbols: Iterable[str]) -> str:
    names = sorted(labels(symbols))
    more = f" and {len(names) - _TO_LIST} more" if len(names) > _TO_LIST else ""
    return ("; ".join(names[:_TO_LIST]) or "none") + more


def spellings(symbols: Iterable[str]) -> list[dict[str, list[str]]]:
    """Tables from `plain` names to symbols: exact names first, then ever shorter ones."""
    exact: dict[str, list[str]] = {}
    unscoped: dict[str, list[str]] = {}
    templates: dict[str, list[str]] = {}
    for symbol in symbols:
        name = plain(mangling.cpp_name(symbol))
        exact.setdefault(name, []).append(symbol)
        if (signature := mangling.signature_of(symbol)) is not None:
            exact.setdefault(plain(signature._overload), []).append(symbol)
        base, bracket, arguments = name.partition(" <")
        scopes = base.split(" : : ")[-mangling.MAX_NESTING :]
        for start in range(len(scopes)):
            shorter = " : : ".join(scopes[start:])
            unscoped.setdefault(shorter + bracket + arguments, []).append(symbol)
            templates.setdefault(shorter, []).append(symbol)
    return [exact, unscoped, templates]


def matches(name: str, tables: list[dict[str, list[str]]]) -> list[str]:
    """The symbols in the first table that has any. After "::", no namespace can be left out."""
    wanted, is_whole = plain(name), name.lstrip("& ").startswith("::")
    for table in tables:
        found = table.get(wanted, [])
        if is_whole and table is not tables[0]:
            found = [s for s in found if plain(mangling.cpp_name(s)).startswith(f"{wanted} <")]
        if found:
            return found
    return []


def find(name: str, tables: list[dict[str, list[str]]]) -> str | None:
    """The symbol, if there is one. Raises ValueError if there are several."""
    if len(found := matches(name, tables)) > 1:
        raise ValueError(f"{name!r} names several kernels. Give one of: {listing(found)}")
    return found[0] if found else None


def _agree(known: CppType, declared: CppType) -> bool:
    """Whether `declared` says nothing that `known` contradicts. A const may be left out."""
    if None not in (known.size, declared.size) and known.size != declared.size:
        return False
    if "unknown" in (known.kind, declared.kind):
        return True
    if known.kind == "struct" and known.fields is None and declared.kind != "pointer":
        return True
    if (known.kind, known.size, known.signed) == (
        "integer",
        8,
        None,
    ) and declared.kind == "pointer":
        return True  # In PTX the two look alike.
    integers = ("integer", "enum", "bool")
    if known.kind in integers and declared.kind in integers:
        return None in (known.signed, declared.signed) or known.signed == declared.signed
    if (known.kind, known.format) != (declared.kind, declared.format):
        return False
    return not (known.element and declared.element) or _agree(known.element, declared.element)


def _named_types(types: Iterable[CppType]) -> Mapping[str, CppType]:
    from cuda.core._formats.cpp_types import innermost, unqualified

    inner = (unqualified(innermost(type)) for type in types)
    return {"".join(type.name.split()): type for type in inner}


def declared_signature(
    symbol: str, declaration: object, known: tuple[CppType, ...] | None
) -> Signature:
    name = mangling.cpp_name(symbol)
    if isinstance(declaration, Signature):
        parameters: list[Parameter] = list(declaration.parameters)
    elif isinstance(declaration, str):
        try:
            parameters = declarations.parameters_of(declaration, _named_types(known or ()))
        except ValueError as error:
            raise ValueError(f"The signature for {name} cannot be read: {error}") from None
    else:
        raise TypeError(
            f"signature must be a str such as 'float*, int', or a Signature, "
            f"not {type(declaration).__name__}"
        )
    signature = Signature(name, parameters)
    if known is not None and not (
        len(known) == len(parameters) and all(map(_agree, known, signature._types))
    ):
        raise ValueError(
            f"The signature {signature} contradicts the code, by which {name} takes "
            f"({', '.join(map(str, known))})"
        )
    return signature
