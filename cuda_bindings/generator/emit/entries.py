"""Makes Cython's C functions into a module's Python functions, through marshalling/entries.h."""

from __future__ import annotations

import json
from dataclasses import dataclass


@dataclass
class Function:
    name: str
    parameters: list[str]
    required: int  # The other parameters default to 0.
    doc: str
    body: list[str]


def emit(functions: list[Function]) -> str:
    c_lines = [
        '#include "cuda/bindings/_support/marshalling/entries.h"',
        *(line for function in functions for line in _entry(function)),
        "static PyMethodDef METHODS[] = {",
        *(f"    METHOD({function.name}, {_c_doc(function)})," for function in functions),
        "    {NULL},",
        "};",
        "#define add_methods(module) PyModule_AddFunctions(module, METHODS)",
    ]
    lines = [
        "cdef extern from *:",
        *(f"    {line}" for line in ['r"""', *c_lines, '"""']),
        "    int add_methods(module) except -1",
        "    object PyImport_ImportModule(const char* name)",
        "",
        "add_methods(PyImport_ImportModule(__name__.encode()))",
    ]
    for function in functions:
        parameters = ", ".join(f"object {name}" for name in function.parameters)
        lines += ["", f'cdef object {function.name} "wrap_{function.name}"({parameters}):']
        lines += [f"    {line}" for line in function.body]
    return "\n".join(lines)


def _entry(function: Function) -> list[str]:
    name, count = function.name, len(function.parameters)
    types = ", ".join(["PyObject *"] * count) or "void"
    names = "".join(f"{parameter} " for parameter in function.parameters)
    arguments = ", ".join(f"given[{position}]" for position in range(count))
    return [
        f"static PyObject *wrap_{name}({types});",
        f'ENTRY({name}, {count}, {function.required}, "{names}", wrap_{name}({arguments}))',
    ]


def _c_doc(function: Function) -> str:
    """The first line is where `inspect` finds a builtin's signature."""
    optional = (f"{name}=0" for name in function.parameters[function.required :])
    parameters = ", ".join([*function.parameters[: function.required], *optional])
    return json.dumps(f"{function.name}({parameters})\n--\n\n{function.doc}")
