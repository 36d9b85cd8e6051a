"""Instances of templates that are compiled when `get_kernel` asks for them.

Each is a module of its own, with its own copy of every variable. So it is refused if it would
share a variable that can change with the code that it belongs to.
"""

from __future__ import annotations

import io
import re

from cuda.core._base.exceptions import CUDAError
from cuda.core._compiler.origin import compile_again
from cuda.core._compiler.text import decode
from cuda.core._formats import mangling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.object_code import ObjectCode

_ANSWER = "cuda_core_is_const"
_IS_CONST = f"""

template <class T> struct {_ANSWER}_type {{ enum {{ value = 0 }}; }};
template <class T> struct {_ANSWER}_type<const T> {{ enum {{ value = 1 }}; }};
template <class T> struct {_ANSWER}_type<const volatile T> {{ enum {{ value = 0 }}; }};
template <int, int> __global__ void {_ANSWER}() {{}}
"""


def _constants(code: ObjectCode, symbols: dict[str, str]) -> set[str]:
    """The names that the compiler says are const."""
    # A function's static variable has no name outside it. The host can set any __constant__.
    names = [
        name
        for name, symbol in symbols.items()
        if not mangling.is_local(symbol) and not code._table().is_in_constant_memory(symbol)
    ]
    # An explicit instantiation may name a private member.
    questions = "".join(
        f"template __global__ void {_ANSWER}<{index}, "
        f"{_ANSWER}_type<decltype(::{mangling.as_written(name)}) >::value>();\n"
        for index, name in enumerate(names)
    )
    if not questions:
        return set()
    try:
        probed = compile_again(
            code, "An instance", appendix=_IS_CONST + questions, logs=io.StringIO()
        )
    except CUDAError:
        return set()
    answers = re.findall(rf"{_ANSWER}<(\d+), 1>", " ".join(probed.kernel_names))
    return {names[int(index)] for index in answers}


def _compile(code: ObjectCode, name: str) -> tuple[ObjectCode, str]:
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
    known = {variable for each in earlier for variable in each._table().variables_by_name}
    shared = {v: s for v, s in new._table().variables_by_name.items() if v in known}
    if state := sorted(shared.keys() - _constants(new, shared)):
        raise ValueError(
            f"{name} was not compiled, and compiled apart it would have its own copy of "
            f"{', '.join(state)}: give {name!r} in compile's name_expressions"
        )
    return new, symbol


def is_declared(code: ObjectCode, name: str) -> bool:
    """Whether the template in `name`, which a kernel in some namespace has, is also a global name."""
    from cuda.core._compiler.signatures.outline import Outline

    assert code._origin is not None
    source, headers = code._origin.source, code._origin.headers
    template, outline = name.partition("<")[0].strip("& "), Outline(source)
    namesakes = [k for k in outline.kernels if k.name == template.rpartition("::")[2].strip()]
    shows_all = outline.is_complete and not any(scan.has_kernels for scan in headers.values())
    if shows_all and len(namesakes) == 1:  # Which spares a compile that no cache would keep.
        return False
    question = f"\n\nnamespace cuda_core_question {{ using ::{template}; }}\n"
    try:
        compile_again(code, f"Finding {name}", appendix=question, logs=io.StringIO())
    except CUDAError:
        return False
    return True


def instance(code: ObjectCode, name: str, key: str) -> tuple[ObjectCode, str]:
    """The code that has the instance, and its symbol. `key` is the name in its plain spelling."""
    with code._lock:
        if key not in code._instances:
            home, symbol = _compile(code, name)
            # With itself in its table, the code would be unloaded only by the cycle collector.
            code._instances[key] = None if home is code else home, symbol
        found, symbol = code._instances[key]
        return found or code, symbol
