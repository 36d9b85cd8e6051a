"""The exception classes of a module in the exceptions convention, and the code that raises them."""

from __future__ import annotations

from ..library import Library
from ..naming import Names

_CHECK_STATUS = '''
def check_status(status):
    """Raise the exception of a failed status."""
    cdef int number = to_signed(status, sizeof(int), "check_status() argument 'status'")
    return fail(number, "", None) if number else 0
'''


def status_checks(library: Library) -> list[str]:
    error = library.annotations.error
    if "too_small" in error:
        return ["check_status", "check_status_size"]
    return ["check_status"] if "check" in error else []


def base_class(library: Library) -> str:
    return library.annotations.error.get("base", "StatusError")


def subclasses(library: Library) -> dict[int, list[str]]:
    """For each failed status, its class and that class's other names."""
    annotations = library.annotations
    if not annotations.class_per_status:
        return {}
    statuses = library.types.enum_values[library.status_class]
    return {v: Names(annotations).error_classes(name) for name, v in statuses.items() if v}


def emit(library: Library) -> str:
    error = library.annotations.error
    name, describer = error["name"], library.calls.get(error.get("describer", ""))
    text = f'''from cuda.bindings._support import status_errors as _errors

class {name}(_errors.{base_class(library)}):
    """A {library.name} function failed. `status` is its result."""
    _statuses, _describer = "{library.status_class}", "{describer.python_name if describer else ""}"
'''
    text += _pair_failure(library) if library.status_fields else _failure(library)
    if classes := subclasses(library):
        statuses = library.types.enum_values[library.status_class]
        named = {value: member for member, value in statuses.items()}
        text += f"\n{name}._add_subclasses(NAMESPACE, {classes}, {named})\n"
    text += _CHECK_STATUS if status_checks(library) else ""
    return text + (_size_checks(library) if "too_small" in error else "")


def _failure(library: Library) -> str:
    return f"""
cdef int fail(int status, const char* function, log) except -1:
    raise {library.annotations.error["name"]}._from_call(function.decode(), log, status)
"""


def _pair_failure(library: Library) -> str:
    error, (own, driver) = library.annotations.error["name"], library.status_fields
    return f"""
from cpython.exc cimport PyErr_SetFromErrno

cdef int fail(cy.{library.annotations.status} status, const char* function, log) except -1:
    raise {error}._from_call(function.decode(), log, <int>status.{own.name}, <int>status.{driver.name} or None)

cdef ssize_t byte_count(ssize_t result, const char* function) except -1:
    if result == -1:
        PyErr_SetFromErrno(OSError)
    if result < 0:
        raise {error}._from_call(function.decode(), None, -result)
    return result
"""


def _size_checks(library: Library) -> str:
    status, too_small = library.annotations.status, library.annotations.error["too_small"]
    return f'''
cdef bint needs_more(cy.{status}* status, size_t room, size_t needed) noexcept:
    if status[0] == cy.{too_small} and room == 0 == needed:
        status[0] = <cy.{status}>0
    return needed > room and (status[0] == 0 or status[0] == cy.{too_small})

def check_status_size(status):
    """As check_status, but a buffer that is too small is no failure."""
    return 0 if status == cy.{too_small} else check_status(status)
'''
