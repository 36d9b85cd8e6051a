"""A page for each public module of cuda.core."""

from __future__ import annotations

import ast
import dataclasses
import enum
import importlib
import inspect
from collections.abc import Iterator

from .core_api import PACKAGE, Entry, declared_members, public_api
from .markup import annotation, call, code, prose, signature, with_field_list

_PROTOCOLS = {
    "__enter__": "`with`",
    "__iter__": "iteration",
    "__getitem__": "indexing",
    "__sub__": "subtraction",
    "__dlpack__": "DLPack",
    "__buffer__": "the buffer protocol",
    "__cuda_stream__": "`__cuda_stream__`",
}


def _link(cls: type) -> str:
    for module, entries in public_api().items():
        for entry in entries:
            if entry.value is cls:
                return f"[`{entry.name}`]({module}.md#{entry.name})"
    return "" if cls.__module__.startswith(PACKAGE) or cls is object else f"`{cls.__name__}`"


def _constructor(entry: Entry, cls: type) -> str:
    if dataclasses.is_dataclass(cls):
        fields = [declared_members(cls)[field.name] for field in dataclasses.fields(cls)]
        return call(entry.name, [ast.unparse(field) for field in fields])
    for base in cls.__mro__:
        for name in "__init__", "__new__":
            if isinstance(node := declared_members(base).get(name), ast.FunctionDef):
                refuses = any(isinstance(statement, ast.Raise) for statement in node.body)
                return "" if refuses else signature(entry.name, node)
    return ""


def _attribute(member: Entry) -> str:
    node = member.declaration
    kind = getattr(node, "returns", getattr(node, "annotation", None))
    declared = f"**`{member.name}`**" + (f": `{annotation(kind)}`" if kind else "")
    settable = " It can be set." if getattr(member.value, "fset", None) else ""
    return f"{declared}\n:   {prose(' '.join(member.docstring.split()))}{settable}"


def _is_method(member: Entry) -> bool:
    if not isinstance(node := member.declaration, ast.FunctionDef):
        return False
    return not any("property" in ast.unparse(decorator) for decorator in node.decorator_list)


def _class(entry: Entry, cls: type) -> Iterator[str]:
    if constructor := _constructor(entry, cls) if entry.is_exported else "":
        yield code(constructor)
    yield with_field_list(entry.docstring)
    if issubclass(cls, enum.Enum):
        yield ", ".join(f"`{name} = {item.value!r}`" for name, item in cls.__members__.items())
        return
    notes = [] if entry.is_exported else ["It is not exported: other objects return it."]
    if base := next(filter(None, map(_link, cls.__mro__[1:])), ""):
        notes.append(f"Derives from {base}.")
    declared = {name for each in cls.__mro__ for name in declared_members(each)}
    if protocols := [text for name, text in _PROTOCOLS.items() if name in declared]:
        notes.append(f"Supports {', '.join(protocols)}.")
    yield " ".join(notes)
    attributes = [member for member in entry.members if not _is_method(member)]
    yield from (_attribute(member) for member in attributes if member.docstring)
    fields = getattr(cls, "__dataclass_fields__", ()) if constructor else ()
    if plain := [f"`{m.name}`" for m in attributes if not m.docstring and m.name not in fields]:
        yield f"Attributes: {', '.join(plain)}."
    for member in filter(_is_method, entry.members):
        assert isinstance(member.declaration, ast.FunctionDef)
        decorators = {ast.unparse(node) for node in member.declaration.decorator_list}
        name = f"{entry.name}.{member.name}"
        yield f"### `{name}` {{#{name} data-toc-label='{member.name}'}}"
        on_class = decorators & {"classmethod", "staticmethod"}
        yield code(signature(name if on_class else member.name, member.declaration))
        yield prose(member.docstring)


def _section(entry: Entry) -> Iterator[str]:
    yield f"## `{entry.name}` {{#{entry.name}}}"
    if inspect.isclass(entry.value):
        yield from _class(entry, entry.value)
    elif isinstance(entry.declaration, ast.FunctionDef):
        yield code(signature(entry.name, entry.declaration))
        yield prose(entry.docstring)
    elif entry.declaration:
        yield code(ast.unparse(entry.declaration))


def pages() -> dict[str, str]:
    found = {}
    for module, entries in public_api().items():
        parts = [f"# {module}", prose(inspect.getdoc(importlib.import_module(module)) or "")]
        for entry in sorted(entries, key=lambda entry: (not entry.is_exported, entry.name.lower())):
            parts += _section(entry)
        found[module] = "\n\n".join(filter(None, parts)) + "\n"
    return found
