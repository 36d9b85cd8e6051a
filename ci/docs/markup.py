"""Declarations and docstrings as Markdown."""

from __future__ import annotations

import ast
import re

_WIDTH = 84
_FIELD = re.compile(r"^(`\w+`(?:,\s+`\w+`)*):\s+(.*(?:\n +.*)*)", re.MULTILINE)


def fields_of(docstring: str) -> dict[str, str]:
    """The entries "`a`, `b`: text" of a docstring. Each starts a line, and goes on indented."""
    return {
        " ".join(names.split()): " ".join(text.split()) for names, text in _FIELD.findall(docstring)
    }


def with_field_list(docstring: str) -> str:
    entries = (f"{names}\n:   {prose(text)}" for names, text in fields_of(docstring).items())
    return "\n\n".join([prose(_FIELD.sub("", docstring).strip()), *entries])


def prose(docstring: str) -> str:
    """Only backticks are markup in a docstring."""
    parts = re.split(r"(`[^`]*`)", docstring)
    parts[::2] = [re.sub(r"([*_\[\\])", r"\\\1", part).replace("<", "&lt;") for part in parts[::2]]
    return "".join(parts)


def code(text: str) -> str:
    return f"```python\n{text}\n```"


def annotation(node: ast.expr) -> str:
    return re.sub(r"\bbuiltins\.", "", ast.unparse(node))


def _parameter(parameter: ast.arg, default: ast.expr | None = None) -> str:
    text = parameter.arg + (f": {annotation(parameter.annotation)}" if parameter.annotation else "")
    return f"{text} = {ast.unparse(default)}" if default else text


def _parameters(arguments: ast.arguments) -> list[str]:
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    found = list(map(_parameter, positional, defaults))
    if arguments.posonlyargs:
        found.insert(len(arguments.posonlyargs), "/")
    if arguments.vararg or arguments.kwonlyargs:
        found.append("*" + (_parameter(arguments.vararg) if arguments.vararg else ""))
    found += map(_parameter, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        found.append(f"**{_parameter(arguments.kwarg)}")
    return [text for text in found if text not in ("self", "cls")]


def call(name: str, parameters: list[str], result: str = "") -> str:
    """On one line if that fits, else with a line for each parameter."""
    line = f"{name}({', '.join(parameters)}){result}"
    if len(line) <= _WIDTH or not parameters:
        return line
    return "\n".join([f"{name}(", *(f"    {text}," for text in parameters), f"){result}"])


def signature(name: str, function: ast.FunctionDef) -> str:
    has_result = function.returns and function.name not in ("__init__", "__new__")
    result = f" -> {annotation(function.returns)}" if function.returns and has_result else ""
    return call(name, _parameters(function.args), result)
