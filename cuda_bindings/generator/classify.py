"""Gives each parameter a role: from the annotations, or by a rule where the type leaves no doubt."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass

from .model import Api, CType, Function, GeneratorError, Variable

_RENAMED = {
    "len": "length",
    "type": "typename",
    "format": "pformat",
    "bytes": "numbytes",
    "input": "input_",
}
_COUNT = re.compile(r"^(p?[Nn]um|nb|n[A-Z])|[Cc]ount$|Rank$|^len$")
_BYTE_COUNT = re.compile(r"(?i)size|bytes|count|len|width")


class Unclassified(GeneratorError):
    """A pointer whose meaning neither a rule nor an annotation gives."""


@dataclass(frozen=True)
class Argument:
    name: str
    type: CType
    role: str
    details: tuple[str, ...] = ()  # the words after the role: other parameters, numbers and options
    renamed: str = ""

    @property
    def python_name(self) -> str:
        return self.renamed or _RENAMED.get(
            self.name, self.name + "_" if keyword.iskeyword(self.name) else self.name
        )


def classify(api: Api, function: Function, roles: dict[str, str]) -> list[Argument]:
    if function.variadic:
        raise Unclassified(f"{function.name} takes a variable number of arguments")
    arguments = []
    for parameter in function.parameters:
        role, *details = (roles.get(parameter.name) or _by_rule(api, function, parameter)).split()
        arguments.append(Argument(parameter.name, parameter.type, role, tuple(details)))
    return arguments


def is_opaque(api: Api, ctype: CType) -> bool:
    """A pointer that is passed along and never looked through."""
    target = ctype.resolved.inner.resolved
    is_undefined = target.kind == "record" and api.records[target.name].fields is None
    return (
        is_undefined
        or target.kind == "function"
        or (ctype.kind == "typedef" and target.kind == "void")
    )


def _by_rule(api: Api, function: Function, parameter: Variable) -> str:
    if parameter.type.resolved.kind != "pointer" or is_opaque(api, parameter.type):
        return "value"
    target = parameter.type.resolved.inner
    others = [p for p in function.parameters if p is not parameter]

    def refuse(reason: str) -> Unclassified:
        return Unclassified(
            f"{function.name}: the pointer {parameter.name!r} needs an annotation, as {reason}"
        )

    if target.resolved.kind == "void":
        if beside := [
            p.name for p in others if _is_integer(p, _BYTE_COUNT) or p.type.resolved.kind == "enum"
        ]:
            raise refuse(f"{beside[0]!r} may give its size or its type")
        return "address"
    if target.is_char:
        if not target.is_const:
            raise refuse("its length is not known")
        return "string"
    if beside := [p.name for p in others if _is_integer(p, _COUNT)]:
        raise refuse(f"{beside[0]!r} may be its length")
    if parameter.type.count:
        raise refuse("it is declared as an array")
    if not target.is_const:
        return "out"
    if target.resolved.kind == "record":
        return "in"
    raise refuse("it may be one value or several")


def _is_integer(parameter: Variable, name_pattern: re.Pattern[str]) -> bool:
    plain = parameter.type.resolved
    plain = plain.inner.resolved if plain.kind == "pointer" else plain
    return plain.kind == "int" and name_pattern.search(parameter.name) is not None
