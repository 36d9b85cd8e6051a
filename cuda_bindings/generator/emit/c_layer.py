"""cy<library>.pyx: each function finds its address on first use and calls it. Also _cudart.c."""

from __future__ import annotations

from ..annotations import matches
from ..classify import Argument
from ..library import Call, Library
from ..model import GeneratorError
from .declarations import signature
from .spelling import HEADING, declare, safe


def emit(library: Library) -> str:
    loaded = [call for call in library.calls.values() if not call.function.inline]
    sources = dict.fromkeys(call.source for call in loaded)
    lines = [
        "# cython: show_performance_hints=False",
        f"# {HEADING}",
        f'"""The {library.name} library for Cython. Every function may be called without the GIL."""',
        "from libc.string cimport memset",
        "from cuda.bindings._support.loading cimport symbols",
        "",
        "cdef extern from * nogil:",
        '    """',
        '    #include "cuda/bindings/_support/loading/symbols.h"',
        *(f'    static Library library_{source} = {{"{source}"}};' for source in sources),
        "    static Symbol SYMBOLS[] = {",
        *(f"        {_symbol(library, call)}," for call in loaded),
        "    };",
        '    """',
        "    symbols.Symbol SYMBOLS[]",
    ]
    for call in library.calls.values():
        if call.function.inline:
            parameters = ", ".join(declare(library.api, p.type) for p in call.function.parameters)
            lines.append(
                f'    {declare(library.api, call.function.result)} inline_{call.name} "{call.name}"({parameters})'
            )
    lines += ["", "def _addresses():", f"    return symbols.all_addresses(SYMBOLS, {len(loaded)})"]
    positions = {call.name: position for position, call in enumerate(loaded)}
    for call in library.calls.values():
        body = _body(library, call, positions.get(call.name, -1))
        lines += ["", signature(library, call) + ":", *(f"    {line}" for line in body)]
    return "\n".join(lines) + "\n"


def _symbol(library: Library, call: Call) -> str:
    per_thread = (
        f'"{call.function.per_thread_symbol}"' if call.function.per_thread_symbol else "NULL"
    )
    older = f', "{call.function.older_symbol}"' if call.function.older_symbol else ""
    refused = ", .refused_after_fork = 1" if _is_refused_after_fork(library, call) else ""
    names = f'"{call.lookup_name}", "{call.function.symbol}", {per_thread}'
    return f"{{&library_{call.source}, {names}, {call.version}, {call.per_thread_version}{older}{refused}}}"


def _is_refused_after_fork(library: Library, call: Call) -> bool:
    allowed = library.annotations.after_fork_only
    return (
        bool(allowed) and library.returns_status(call.function) and not matches(allowed, call.name)
    )


def _body(library: Library, call: Call, position: int) -> list[str]:
    api, function = library.api, call.function
    arguments = ", ".join(safe(p.name) for p in function.parameters)
    first = arguments.partition(",")[0]
    if function.inline:
        return [f"return inline_{call.name}({arguments})"]
    has_result = function.result.kind != "void"
    lines = [f"cdef {declare(api, function.result, '_result')}"] if has_result else []
    lines += [f"cdef void* _address = symbols.address_of(&SYMBOLS[{position}])", "if not _address:"]
    lines += [f"    {line}" for line in _when_missing(library, call)]
    before: list[str] = []
    after: list[str] = []
    if matches(library.annotations.restores_locale, call.name):
        before += ["symbols.save_locale()"]
        after += ["symbols.restore_locale()"]
    if elsewhere := _on_own_thread(library, call):
        return [*lines, *before, *elsewhere, *after, "return _result"]
    if handle := library.tracked_by(call, "destroy"):
        before += _track(library, handle, "destroyed")
    if handle := library.tracked_by(call, "create"):
        # nvJitLink hands out a linker even when creation fails, so that its log can be read.
        holder, slot = _place_of(handle)
        before += [f"if {holder}:", f"    {slot} = NULL"]
        after += _track(library, handle, "created")
    if matches(library.annotations.contexts.get("create", ""), call.name):
        after += ["if not _result:", f"    symbols.context_created(<void*>{first}[0])"]
    if matches(library.annotations.contexts.get("destroy", ""), call.name):
        before += [f"symbols.context_destroyed(<void*>{first})"]
    invoke = f"(<{declare(api, function.type, '(*)')}>_address)({arguments})"
    if not has_result:
        return [*lines, *before, invoke, *after]
    return [*lines, *before, f"_result = {invoke}", *after, "return _result"]


def _on_own_thread(library: Library, call: Call) -> list[str]:
    """The call, if its handle has a thread of its own. That also records the handle."""
    for handle, functions in library.annotations.tracked.items():
        actions = [
            a
            for a in ("create", "own_thread", "destroy")
            if matches(functions.get(a, ""), call.name)
        ]
        if "own_thread" not in functions or not actions:
            continue
        parameters = call.function.parameters
        if len(parameters) > 5 or any(
            p.type.resolved.kind in ("float", "record") for p in parameters
        ):
            raise GeneratorError(
                f"{call.name}: `own_thread` passes up to five integers or pointers"
            )
        words = [f"<size_t>{safe(p.name)}" for p in parameters] + ["0"] * (5 - len(parameters))
        family = library.types[library.types.named(handle)].value
        shared = f"{family}, symbols.ThreadCall(_address, {', '.join(words)})"
        invocation = f"{actions[0]}_on_own_thread({shared})"
        if actions[0] == "own_thread":
            invocation = f"call_on_own_thread({shared}, {functions['when_forked']})"
        return [f"_result = <{library.annotations.status}>symbols.{invocation}"]
    return []


def _when_missing(library: Library, call: Call) -> list[str]:
    """Returns the value that makes a compiled client look for the exception."""
    kind = call.function.result.resolved.kind
    if kind == "void":
        return ["return"]
    if library.returns_status(call.function) and kind != "record":
        return [f"return {library.annotations.missing}"]
    fill = 0xFF if library.annotations.raises and kind != "pointer" else 0
    return [f"memset(&_result, {fill}, sizeof(_result))", "return _result"]


def _track(library: Library, handle: Argument, event: str) -> list[str]:
    family = library.types[
        handle.type.inner if handle.type.kind == "pointer" else handle.type
    ].value
    holder, slot = _place_of(handle)
    return [f"if {holder}:", f"    symbols.handle_{event}({family}, <void*>{slot})"]


def _place_of(handle: Argument) -> tuple[str, str]:
    """The parameter that may be NULL, and the handle in it."""
    name = safe(handle.name)
    return name.partition(".")[0], f"{name}[0]" if handle.type.kind == "pointer" else name


def emit_static_table(library: Library) -> str:
    """The one module that links the static runtime; it hands out addresses by name, as a shared library would."""
    functions = [
        c.function
        for c in library.calls.values()
        if c.source == library.name and not c.function.inline
    ]
    names = sorted(name for f in functions for name in (f.symbol, f.per_thread_symbol) if name)
    declarations = "".join(f"extern void {name}(void);\n" for name in names)
    rows = "".join(f'    {{"{name}", {name}}},\n' for name in names)
    return f"""/* {HEADING} */
#include <Python.h>
{declarations}
static const struct {{ const char *name; void (*address)(void); }} table[] = {{
{rows}}};

static void *lookup(const char *name) {{
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (!strcmp(table[i].name, name)) return (void *)table[i].address;
    return NULL;
}}

static int fill(PyObject *module) {{
    PyObject *address = PyLong_FromVoidPtr((void *)lookup);
    int failure = PyModule_AddObjectRef(module, "lookup", address);
    Py_XDECREF(address);
    return failure;
}}

static PyModuleDef_Slot slots[] = {{
    {{Py_mod_exec, fill}},
#ifdef Py_GIL_DISABLED
    {{Py_mod_gil, Py_MOD_GIL_NOT_USED}},
#endif
    {{0, NULL}},
}};
static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "_cudart", .m_slots = slots}};

PyMODINIT_FUNC PyInit__cudart(void) {{ return PyModuleDef_Init(&definition); }}
"""
