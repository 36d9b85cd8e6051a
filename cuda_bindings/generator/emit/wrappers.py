"""<library>.pyx in the tuple convention: each function returns its status first, then its outputs."""

from __future__ import annotations

from dataclasses import dataclass

from ..annotations import matches
from ..classify import Argument
from ..library import Call, Library
from ..model import GeneratorError
from . import docstrings, entries
from .roles import Passage, Roles
from .spelling import HEADING, STANDARD_TYPES, declare

FAILURE = "<failure>"  # stands for the line that returns, until the number of outputs is known
_SIZEOF = '''def sizeof(objType):
    """The size in bytes of the C type behind a struct, handle or enum class."""
    return TYPES.size_of(objType)
'''
_EAGER_CLASSES = "TYPES.publish(NAMESPACE)\n"
_LAZY_CLASSES = """def __getattr__(name):
    return TYPES.attribute(name, NAMESPACE)

def __dir__():
    return TYPES.names(NAMESPACE)
"""


@dataclass
class Wrapper:
    library: Library
    call: Call
    passages: list[Passage]

    @property
    def inputs(self) -> list[tuple[str, Passage]]:
        return [
            parameter
            for a, p in zip(self.call.arguments, self.passages, strict=True)
            for parameter in ([(a.python_name, p)] if p.takes else p.parameters)
        ]

    @property
    def output_hints(self) -> list[str]:
        function = self.call.function
        if self.library.returns_status(function):
            return [passage.gives for passage in self.passages if passage.result]
        return [self.library.types[function.result].gives]

    @property
    def is_bare(self) -> bool:
        """The headers' inline struct makers cannot fail, and return no status."""
        return self.call.function.inline

    @property
    def hinted_parameters(self) -> str:
        return ", ".join(p.with_default(f"{name}: {p.takes}", " = ") for name, p in self.inputs)

    @property
    def result_hint(self) -> str:
        hints = [self.library.annotations.status, *self.output_hints]
        return hints[1] if self.is_bare else f"tuple[{', '.join(hints)}]"

    @property
    def hinted_signature(self) -> str:
        return f"{self.call.python_name}({self.hinted_parameters}) -> {self.result_hint}"


def plan(library: Library) -> list[Wrapper]:
    return [
        Wrapper(
            library,
            call,
            [Roles(library, call, argument, FAILURE).passage() for argument in call.arguments],
        )
        for call in library.calls.values()
    ]


def emit(library: Library, wrappers: list[Wrapper]) -> str:
    flags = "".join(
        f"cdef bint has_worked_{wrapper.call.name} = False\n"
        for wrapper in wrappers
        if _keeps_gil(library, wrapper.call)
    )
    functions = flags + entries.emit([_function(wrapper) for wrapper in wrappers])
    summary = (
        f"CUDA's {library.name} API. Each function returns a tuple: its status, then its outputs,"
        " which are None on failure."
    )
    return module_text(library, summary, f"{_SIZEOF}\n{functions}\n")


def module_text(library: Library, summary: str, definitions: str) -> str:
    name, annotations = library.name, library.annotations
    status = (
        -1 if annotations.raises else library.types.index(library.types.named(annotations.status))
    )
    return f'''# cython: show_performance_hints=False
# {HEADING}
"""{summary}"""
{STANDARD_TYPES}
from cuda.bindings cimport cy{name} as cy
from cuda.bindings._support.marshalling.marshal cimport *

cdef extern from "cuda/bindings/_{name}_types.h":
    const TypeSpec SPECS[]

cdef TypeTable TYPES = new_table("cuda.bindings.{name}", SPECS, {len(library.types.entries)}, {status})
cdef dict NAMESPACE = globals()

{definitions}
{_EAGER_CLASSES if annotations.eager_classes else _LAZY_CLASSES}'''


def _function(wrapper: Wrapper) -> entries.Function:
    library, call, passages = wrapper.library, wrapper.call, wrapper.passages
    invocation = f"cy.{call.name}({', '.join(p.passed for p in passages)})"
    body = [line for passage in sorted(passages, key=lambda p: p.stage) for line in passage.prepare]
    if destroyed := library.tracked_by(call, "destroy"):
        body.append(f"forget_handle(<void*>c_{destroyed.name}, _scope)")
    outcome = "_status" if library.returns_status(call.function) else "_value"
    body += invoke(library, call, f"{outcome} = {invocation}")
    if destroyed and f"&c_{destroyed.name}" in invocation:  # C has set its copy to null.
        body += [f'if hasattr({destroyed.name}, "getPtr"):', f"    {destroyed.name}.__init__()"]
    body += _return_outputs(wrapper) if outcome == "_status" else _return_value(wrapper, body)
    failure = f"return TYPES.failure(_status, {len(wrapper.output_hints)})"
    body = [f"cdef {declare(library.api, call.function.result, outcome, 'cy.')}", *body]
    if any("_scope" in line for line in body):
        body.insert(0, "cdef Scope _scope = Scope.__new__(Scope)")
    return entries.Function(
        call.name,
        [name for name, _ in wrapper.inputs],
        _count_required(wrapper),
        _docstring(wrapper),
        [line.replace(FAILURE, failure) for line in body],
    )


def _count_required(wrapper: Wrapper) -> int:
    defaults = [passage.default for _, passage in wrapper.inputs]
    required = defaults.count("")
    if any(default != "0" for default in defaults[required:]):
        raise GeneratorError(f"{wrapper.call.name}: only the last parameters may default to zero")
    return required


def _docstring(wrapper: Wrapper) -> str:
    call = wrapper.call
    paragraphs = [docstrings.summary(call.name), wrapper.hinted_signature]
    if outputs := [
        a.name for a, p in zip(call.arguments, wrapper.passages, strict=True) if p.result
    ]:
        paragraphs.append(f"Outputs: {', '.join(outputs)}.")
    return "\n\n".join(paragraphs)


def _keeps_gil(library: Library, call: Call) -> bool:
    return matches(library.annotations.keeps_gil, call.name)


def invoke(library: Library, call: Call, statement: str) -> list[str]:
    released = ["with nogil:", f"    {statement}"]
    if not _keeps_gil(library, call):
        return released
    flag = f"has_worked_{call.name}"  # until then, the call may have to initialise CUDA
    first_time = [*released, f"{flag} = _status == 0"]
    return [
        f"global {flag}",
        f"if {flag} and not has_callbacks:",
        f"    {statement}",
        "else:",
        *(f"    {line}" for line in first_time),
    ]


def _return_outputs(wrapper: Wrapper) -> list[str]:
    results = [passage.result for passage in wrapper.passages if passage.result]
    lines = [line for passage in wrapper.passages for line in passage.afterwards]
    lines += retain(wrapper.library, wrapper.call) + _retain_options(wrapper)
    if not results:
        return [*lines, "return status_only(TYPES, _status)"]
    listed = ", ".join(results)
    success = f"success_of(TYPES), {listed}" if results[1:] else f"success_with(TYPES, {listed})"
    return [*lines, "if _status:", f"    {FAILURE}", f"return {success}"]


def handle_of(library: Library, call: Call) -> tuple[Argument, str] | None:
    """The tracked handle that a call works on or creates, and the name of its type."""
    for argument in call.arguments:
        ctype = argument.type.inner if argument.role == "out" else argument.type
        if ctype.name in library.annotations.tracked:
            return argument, ctype.name
    return None


def retain(library: Library, call: Call) -> list[str]:
    if not any("kept" in argument.details for argument in call.arguments):
        return []
    if not (found := handle_of(library, call)):
        raise GeneratorError(f"{call.name}: `kept` needs a tracked handle to keep it")
    local = f"c_{found[0].name}"
    return [f"if {local}:", f"    keep_until_destroyed(<void*>{local}, _scope.handed_over())"]


def _retain_options(wrapper: Wrapper) -> list[str]:
    call, tracked = wrapper.call, wrapper.library.annotations.tracked
    options = [a for a in call.arguments if a.role == "option_values"]
    for argument in call.arguments:
        ctype = argument.type.inner if argument.role == "out" else argument.type
        if options and tracked.keys() & ctype.typedef_names:
            local = f"c_{argument.name}"
            return [
                f"if {local} and c_{options[0].name}:",
                f"    keep_until_destroyed(<void*>{local}, _scope)",
            ]
    return []


def _return_value(wrapper: Wrapper, body: list[str]) -> list[str]:
    result = wrapper.call.function.result
    value = f"from_value(TYPES, {wrapper.library.types.index(result)}, &_value)"
    if result.resolved.kind == "record" and any("_scope" in line for line in body):
        value = f"holding({value}, _scope)"
    return [f"return {value}" if wrapper.is_bare else f"return success_of(TYPES), {value}"]
