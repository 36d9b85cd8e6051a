"""Checks of arguments. Each returns the value in its plain form, or raises an error that names the argument."""

from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.number cimport PyNumber_Index

import sys

from cuda.core._base.exceptions import CUDAError, also

cdef object LARGEST_EXACT_FLOAT = 1 << 53
cdef dict members_by_enum = {}  # Calling an enum takes several times as long.


cdef extern from "Python.h":
    enum: CO_GENERATOR, CO_COROUTINE, CO_ASYNC_GENERATOR


cpdef as_index(value, name):
    """An int of any size and sign. A float may be whole, as `n / 2` often is."""
    try:
        return PyNumber_Index(value)
    except TypeError:
        if hasattr(value, "is_integer") and value.is_integer() and abs(value) <= LARGEST_EXACT_FLOAT:
            return int(value)
    got = repr(value) if isinstance(value, float) else type(value).__name__
    raise also(TypeError, ValueError)(f"{name} must be an integer, not {got}")


cpdef as_integer(value, name, lowest=0, int bits=64):
    """An int that is at least `lowest` and fits an unsigned field of `bits`."""
    cdef int overflow
    number = value if type(value) is int else as_index(value, name)
    if number < lowest:
        raise out_of_range(f"{name} must be {lowest} or more, not {number}")
    cdef long long small = PyLong_AsLongLongAndOverflow(number, &overflow)
    if (small < 0 or small >> min(bits, 63)) and number >> bits:
        raise out_of_range(f"{name} must fit {bits} bits, got {number}")
    return number


cpdef as_natural(value, name):
    """For a C int that cannot be negative, where a bool would be a mistake."""
    if isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    return as_integer(value, name, 0, 31)


cpdef out_of_range(message):
    """NVIDIA's packages raise any of these, as they, Cython or the driver find the fault."""
    return also(ValueError, OverflowError, CUDAError)(message)


cpdef bint as_flag(value, name) except -1:
    """Accept a bool, an integer or None. Not any truth value, because "false" is true."""
    if value is None or isinstance(value, int):
        return value
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(value, (numpy.bool_, numpy.integer)):
        return value
    raise also(TypeError, ValueError)(f"{name} must be True or False, got {value!r}")


cpdef as_optional_flag(value, name):
    """For a flag whose documented default is None."""
    return None if value is None else as_flag(value, name)


cpdef as_member(kind, value, name):
    """Accept a member of the StrEnum `kind`, or its string."""
    if type(value) is kind:
        return value
    if (members := members_by_enum.get(kind)) is None:
        members = members_by_enum[kind] = dict([(member.value, member) for member in kind])
    if isinstance(value, str) and (found := (<dict>members).get(value)) is not None:
        return found
    try:
        return kind(value)
    except ValueError:
        raise ValueError(f"{name} cannot be {value!r}: choose from {', '.join(map(repr, members))}") from None


cpdef list as_list(values, name, items):
    """Read `values` once. A string is refused, since its letters are not what was meant."""
    if type(values) is list or type(values) is tuple:
        return list(values)
    try:
        iterator = None if isinstance(values, (str, bytes)) else iter(values)
    except TypeError:
        iterator = None
    if iterator is None:
        raise also(TypeError, ValueError)(f"{name} must be a sequence of {items}, got {type(values).__name__}")
    return list(iterator)


cpdef as_options(kind, options):
    """Accept an instance of `kind` or a dict of its fields."""
    if type(options) is kind or isinstance(options, kind):
        return options
    if isinstance(options, dict):
        return kind(**options)
    raise TypeError(f"options must be {kind.__name__} or a dict, got {type(options).__name__}")


cpdef options_or_default(kind, options):
    """As `as_options`, and None gives the defaults."""
    return kind() if options is None else as_options(kind, options)


cpdef refuse_resumable(function, name):
    """Calling an `async def` or a generator function runs none of its code."""
    flags = getattr(getattr(function, "__code__", None), "co_flags", 0)
    if type(flags) is int and flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR):
        raise TypeError(f"{name} must be a plain function: calling an async or generator function does not run it")
