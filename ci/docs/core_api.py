"""The public names of the installed cuda.core, with their declarations and docstrings.

A compiled module has its types in a stub and its docstrings in the binary, so both are read.
"""

from __future__ import annotations

import ast
import copy
import enum
import functools
import importlib
import inspect
import pkgutil
import re
import typing
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType

PACKAGE = "cuda.core"


@dataclass
class Entry:
    name: str
    value: object
    module: str  # where it is defined
    declaration: ast.stmt | None
    docstring: str
    is_exported: bool = True
    members: list[Entry] = field(default_factory=list)


@functools.cache
def _trees() -> dict[str, ast.Module]:
    root = Path(importlib.import_module(PACKAGE).__path__[0])
    trees = {}
    for path in [*sorted(root.rglob("*.py")), *sorted(root.rglob("*.pyi"))]:
        parts = path.relative_to(root).with_suffix("").parts
        trees[".".join([PACKAGE, *parts]).removesuffix(".__init__")] = ast.parse(path.read_bytes())
    _spell_out_aliases(trees)
    return trees


def _spell_out_aliases(trees: dict[str, ast.Module]) -> None:
    """A reader cannot look up a type alias that is not exported."""
    exported = importlib.import_module(f"{PACKAGE}.typing").__all__
    aliases = {
        name: node.value
        for tree in trees.values()
        for name, node in _declarations(tree.body).items()
        if isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) == "TypeAlias"
        if node.value and name not in exported
    }

    class Speller(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            is_use = node.id in aliases and isinstance(node.ctx, ast.Load)
            return self.visit(copy.deepcopy(aliases[node.id])) if is_use else node

    for tree in trees.values():
        Speller().visit(tree)


def _declarations(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    """Of a name's declarations the first counts: a getter, or what type checkers see."""
    found: dict[str, ast.stmt] = {}
    for node in reversed(body):
        match node:
            case ast.If():
                found |= _declarations(node.body + node.orelse)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = node
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                found[name] = node
    return dict(reversed(found.items()))


@functools.cache
def _declared_in(module: str) -> dict[str, ast.stmt]:
    return _declarations(_trees()[module].body) if module in _trees() else {}


def _home(name: str, value: object) -> str:
    """The module that declares a name. `__module__` is missing, or the one that exports it."""
    stated = str(getattr(value, "__module__", ""))
    for node in _trees()[stated].body if stated in _trees() else []:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            stated = str(node.module)
    return next((each for each in [stated, *_trees()] if name in _declared_in(each)), stated)


@functools.cache
def declared_members(cls: type) -> dict[str, ast.stmt]:
    node = _declared_in(_home(cls.__name__, cls)).get(cls.__name__)
    return _declarations(node.body) if isinstance(node, ast.ClassDef) else {}


def _is_ours(value: object) -> bool:
    return str(getattr(value, "__module__", "")).startswith(PACKAGE)


def _docstring(value: object) -> str:
    if not (callable(value) or inspect.isroutine(value) or inspect.isdatadescriptor(value)):
        return ""
    text = value.__doc__ or ""
    if text == type(value).__doc__ and not _is_ours(type(value)):
        return ""
    is_made_up = re.fullmatch(r"\w+\(.*\)|Alias for field .*", text)  # by dataclass or namedtuple
    return "" if is_made_up else inspect.cleandoc(text).strip()


def _members(cls: type, public: set[type]) -> Iterator[Entry]:
    """A class's own members, and those of its private bases."""
    bases = [base for base in cls.__mro__ if _is_ours(base)]
    listed_elsewhere = {c for base in bases[1:] if base in public for c in base.__mro__}
    seen = set()
    for base in bases:
        for name in [] if base in listed_elsewhere else [*declared_members(base), *vars(base)]:
            if name.startswith("_") or name in seen:
                continue
            seen.add(name)
            # An override may rely on the docstring of what it overrides.
            texts = (_docstring(vars(each).get(name)) for each in bases)
            text = "" if issubclass(cls, enum.Enum) else next(filter(None, texts), "")
            node = next(filter(None, (declared_members(each).get(name) for each in bases)), None)
            yield Entry(name, vars(base).get(name), _home(base.__name__, base), node, text)


def _entry(name: str, value: object) -> Entry:
    home = _home(name, value)
    return Entry(name, value, home, _declared_in(home).get(name), _docstring(value))


def _public_modules(module: ModuleType) -> Iterator[ModuleType]:
    yield module
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            yield from _public_modules(importlib.import_module(f"{module.__name__}.{child.name}"))


def _returned_classes(entry: Entry) -> Iterator[type]:
    """The classes of cuda.core that an entry's result type names, exported or not."""
    result = getattr(entry.declaration, "returns", getattr(entry.declaration, "annotation", None))
    for name in re.findall(r"\b[A-Z]\w+", ast.unparse(result) if result else ""):
        for home in [entry.module, *([] if hasattr(typing, name) else _trees())]:
            if isinstance(_declared_in(home).get(name), ast.ClassDef):
                if isinstance(cls := getattr(importlib.import_module(home), name, None), type):
                    yield cls
                break


@functools.cache
def public_api() -> dict[str, list[Entry]]:
    """Each public module's exports, then the unexported classes that those return."""
    api: dict[str, list[Entry]] = {}
    modules = list(_public_modules(importlib.import_module(PACKAGE)))
    for module in modules:
        api[module.__name__] = [_entry(n, getattr(module, n)) for n in module.__all__]
    public = {e.value for entries in api.values() for e in entries if isinstance(e.value, type)}
    for module in modules:
        entries = api[module.__name__]
        for entry in entries:  # grows as it is read
            if isinstance(entry.value, type):
                entry.members = list(_members(entry.value, public))
            for each in entry, *entry.members:
                for cls in _returned_classes(each):
                    if cls not in public:
                        public.add(cls)
                        entries.append(replace(_entry(cls.__name__, cls), is_exported=False))
    return api
