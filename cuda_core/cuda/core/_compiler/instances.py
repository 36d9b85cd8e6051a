"""Instances of templates that are compiled when `get_kernel` asks for them.

Each is a module of its own, with its own copy of every variable. So it is refused if it would
share a variable that can change with the code that it belongs to.
"""

from __future__ import annotations

import re

from cuda.core._base.exceptions import CUDAError
from cuda.core._compiler.backends.cpp_compiler import CppCompiler
from cuda.core._compiler.origin import compile_again
from cuda.core._compiler.program import Program
from cuda.core._compiler.text import decode
from cuda.core._formats import mangling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.object_code import ObjectCode

# The constants of the compiler and of CCCL.
_LIBRARIES = ("$", "__", ".", "cuda::", "cub::", "thrust::", "cooperative_groups::", "nv::")
_INITIALIZED = re.compile(rb"(\w++)\s*+(?:\[[^\[\];]*+\]\s*+)*+[={]")


def _variables(code: ObjectCode) -> set[str]:
    names = map(mangling.cpp_name, code._table().variables)
    return {name for name in names if not name.startswith(_LIBRARIES)}


def _constants(program: Program) -> set[str]:
    """The names that the source and the user's headers initialize only ever as constants."""
    assert isinstance(program._compiler, CppCompiler)
    headers = program._compiler.headers()
    constant, other = set(), set()
    for text in program._compiler.source, *(headers.texts() if headers else ()):
        for match in _INITIALIZED.finditer(text):
            before = re.split(rb"[;{}()\n]", text[max(match.start() - 200, 0) : match.start()])[-1]
            words = set(re.findall(rb"\w++", before.rpartition(b"*")[2]))
            if b"constexpr" in before or (b"const" in words and b"__constant__" not in before):
                constant.add(decode(match[1]))
            elif re.search(rb"__(?:device|constant|managed)__|static", before):
                other.add(decode(match[1]))
    return constant - other


def _compile(code: ObjectCode, name: str) -> tuple[ObjectCode, str]:
    assert code._origin is not None
    program = Program(code._origin[0], "c++", code._origin[1])
    try:
        new = compile_again(code, f"Compiling {name}", expressions=[name])
    except CUDAError as error:
        error.add_note(f"This happened in compiling {name!r}, which get_kernel was given.")
        raise
    symbol = decode(new.symbol_mapping[name])
    earlier = [code, *(instance for instance, _ in code._instances.values() if instance)]
    for candidate in earlier:  # The name may be another spelling, as through a typedef.
        if symbol in candidate._table().symbols:
            return candidate, symbol
    if shared := _variables(new) & set().union(*map(_variables, earlier)):
        constants = _constants(program)
        if state := [
            v for v in sorted(shared) if v.rpartition("::")[2].partition("<")[0] not in constants
        ]:
            raise ValueError(
                f"{name} was not compiled, and compiled apart it would have its own copy of "
                f"{', '.join(state)}: give {name!r} in compile's name_expressions"
            )
    return new, symbol


def instance(code: ObjectCode, name: str, key: str) -> tuple[ObjectCode, str]:
    """The code that has the instance, and its symbol. `key` is the name in its plain spelling."""
    with code._lock:
        if key not in code._instances:
            home, symbol = _compile(code, name)
            # With itself in its table, the code would be unloaded only by the cycle collector.
            code._instances[key] = None if home is code else home, symbol
        found, symbol = code._instances[key]
        return found or code, symbol
