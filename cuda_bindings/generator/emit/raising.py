"""<library>.pyx in the exceptions convention: each function returns its outputs, or raises."""

from __future__ import annotations

from ..annotations import matches
from ..library import Call, Library
from . import docstrings, errors
from .plain_roles import PlainRoles
from .spelling import declare
from .wrappers import FAILURE, Wrapper, handle_of, invoke, module_text, retain

# Cython would read one of these, alone in a parameter list, as a type.
_TYPE_NAMES = {"object", "type", "set"}
_REQUIRE_DRIVER = """
cdef bint has_driver = False

cdef int require_driver() except -1:
    global has_driver
    if not has_driver:
        from cuda.bindings._support.loading import loader
        loader.load("driver")
        has_driver = True
    return 0
"""


class RaisingWrapper(Wrapper):
    @property
    def output_hints(self) -> list[str]:
        hints = [passage.gives for passage in self.passages if passage.result]
        return [self.library.types[self.call.function.result].gives] if self.has_value else hints

    @property
    def has_value(self) -> bool:
        function = self.call.function
        return function.result.kind != "void" and not self.library.returns_status(function)

    @property
    def result_hint(self) -> str:
        hints = ", ".join(self.output_hints)
        return f"tuple[{hints}]" if ", " in hints else hints or "None"


def plan(library: Library) -> list[Wrapper]:
    return [
        RaisingWrapper(
            library, call, [PlainRoles(library, call, a, FAILURE).passage() for a in call.arguments]
        )
        for call in library.calls.values()
    ]


def emit(library: Library, wrappers: list[Wrapper]) -> str:
    error = library.annotations.error["name"]
    summary = f"CUDA's {library.name} API. Each function returns its outputs, or raises {error}."
    functions = "\n\n".join(_function(w) for w in wrappers if isinstance(w, RaisingWrapper))
    helpers = _logs(library) + _REQUIRE_DRIVER * bool(library.annotations.needs_driver)
    definitions = f"{errors.emit(library)}\n{helpers}\n{functions}\n"
    return module_text(library, summary, f"from libc.string cimport memcpy\n{definitions}")


def _logs(library: Library) -> str:
    """For each kind of handle that keeps a log, a function that reads it."""
    text = ""
    for handle, functions in library.annotations.tracked.items():
        if "log" in functions:
            reader = library.calls[functions["log"]]
            text += f"""cdef bytes log_of_{handle}(cy.{handle} handle):
    cdef size_t size = 0
    if not handle or cy.{reader.arguments[-1].details[0]}(handle, &size) or not size:
        return b""
    cdef bytearray log = bytearray(size + 1)
    cy.{reader.name}(handle, log)
    return bytes(log)
"""
    return text


def _function(wrapper: RaisingWrapper) -> str:
    library, call, passages = wrapper.library, wrapper.call, wrapper.passages
    parameters = ", ".join(
        p.with_default(f"object {name}" if name in _TYPE_NAMES else name)
        for name, p in wrapper.inputs
    )
    invocation = f"cy.{call.name}({', '.join(p.passed for p in passages)})"
    outcome = "_value" if wrapper.has_value else "_status"
    body = [line for passage in sorted(passages, key=lambda p: p.stage) for line in passage.prepare]
    if (destroyed := library.tracked_by(call, "destroy")) and destroyed.role != "field":
        body.append(f"forget_handle(<void*>c_{destroyed.name}, _scope)")
    if matches(library.annotations.needs_driver, call.name):
        body.append("require_driver()")
    if call.function.result.kind != "void":
        body.insert(0, f"cdef {declare(library.api, call.function.result, outcome, 'cy.')}")
        invocation = f"{outcome} = {invocation}"
    body += _attempts(wrapper, invoke(library, call, invocation))
    body += retain(library, call)
    if library.returns_status(call.function):
        failed = "".join(f".{field.name}" for field in library.status_fields[:1])
        body += [f"if _status{failed}:", *(f"    {line}" for line in _failure(library, call))]
    body += [line for passage in passages for line in passage.afterwards]
    if results := _results(wrapper):
        body.append(f"return {', '.join(results)}")
    if any("_scope" in line for line in body):
        body.insert(0, "cdef Scope _scope = Scope.__new__(Scope)")
    name = call.python_name
    doc = docstrings.literal(
        docstrings.summary(call.name), wrapper.hinted_signature, f"Calls {call.name}."
    )
    failure = f'fail(_status, "{call.name}", None)'
    lines = (f"    {line}".replace(FAILURE, failure) for line in [doc, *body])
    return f"def {name}({parameters}):\n" + "\n".join(lines)


def _attempts(wrapper: Wrapper, invocation: list[str]) -> list[str]:
    passages = sorted(wrapper.passages, key=lambda p: p.stage)
    lines = [*(line for passage in passages for line in passage.each_attempt), *invocation]
    shortage = next((passage.shortage for passage in passages if passage.shortage), None)
    if not shortage:
        return lines
    lines += [f"if not needs_more(&_status, {', '.join(shortage)}):", "    break"]
    return ["while True:", *(f"    {line}" for line in lines)]


def _results(wrapper: RaisingWrapper) -> list[str]:
    if not wrapper.has_value:
        return [passage.result for passage in wrapper.passages if passage.result]
    if matches(wrapper.library.annotations.counts_bytes, wrapper.call.name):
        return [f'byte_count(_value, "{wrapper.call.name}")']
    entry = wrapper.library.types[wrapper.call.function.result]
    return ["decoded(_value)" if entry.kind == "STRING" else "_value"]


def _failure(library: Library, call: Call) -> list[str]:
    found = handle_of(library, call)
    if not found or "log" not in library.annotations.tracked[found[1]]:
        return [FAILURE]
    handle, kind = found
    lines = [f"_log = log_of_{kind}(c_{handle.name})"]
    if handle.role == "out":  # a failed creation may still hand out an object, for its log
        destroy = library.annotations.tracked[kind]["destroy"]
        lines += [f"if c_{handle.name}:", f"    cy.{destroy}(&c_{handle.name})"]
    return [*lines, f'fail(_status, "{call.name}", _log)']
