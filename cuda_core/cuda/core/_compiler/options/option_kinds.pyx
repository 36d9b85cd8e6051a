"""The kinds of compiler and linker option: each checks a field's value and spells its flags."""

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.iterator cimport PyIter_Check
from cpython.object cimport PyObject

from cuda.core._base.arguments cimport as_flag, as_natural

from cuda.core._compiler.text import c_path, decode

# Far beyond these, the assembler overruns a buffer and NVRTC starts every thread it was asked for.
MAX_ASSEMBLER_OPTION = 4096
MAX_THREADS = 1024

cdef object Device = None  # imported on first use


cpdef natural(str field, value):
    return as_natural(int(value) if isinstance(value, str) and value.isdecimal() else value, field)


cpdef str text(str field, value):
    if type(value) is str and (<str>value).isprintable():
        return value
    return decode(c_path(value, field))


cpdef str word(str field, value):
    """Text for a flag. NVRTC aborts the process on some flags that are blank."""
    if not (result := text(field, value)).strip():
        raise ValueError(f"{field} cannot be blank: leave it as None")
    return result


def assembler_option(str field, value):
    if len(option := word(field, value)) > MAX_ASSEMBLER_OPTION:
        raise ValueError(f"each of {field} can have at most {MAX_ASSEMBLER_OPTION} characters")
    return option


def thread_count(str field, value):
    if isinstance(value, bool):
        return 0 if value else 1
    if (count := natural(field, value)) > MAX_THREADS:
        raise ValueError(f"{field} can be at most {MAX_THREADS} threads, or 0 for one on each core")
    return count


def timing_file(str field, value):
    """True puts the times into the compiler's log, as it does for the linker."""
    if isinstance(value, bool):
        return ["--time=-"] if value else []
    return [f"--time={word(field, value)}"]


def word_or_natural(str field, value):
    return natural(field, value) if hasattr(value, "__index__") else word(field, value)


cpdef list items(value):
    """One item or any iterable of them, as a list. A string is one item."""
    single = isinstance(value, (str, bytes, bytearray)) or not hasattr(value, "__iter__")
    return [value] if single or getattr(value, "ndim", None) == 0 else list(value)


def switch(str flag):
    """A flag that is there or not."""
    return lambda field, value: [flag] if as_flag(value, field) else []


def choice(str prefix, str on="true", str off="false"):
    """A flag that spells both True and False."""
    return lambda field, value: [prefix + (on if as_flag(value, field) else off)]


def one(str prefix, convert=word):
    """A flag with a value."""
    return lambda field, value: [f"{prefix}{convert(field, value)}"]


def each(str prefix, convert=word):
    """A flag that is repeated for each of several values."""
    return lambda field, value: [f"{prefix}{convert(field, item)}" for item in items(value)]


def current_arch():
    """The current device's architecture, for options that state none."""
    global Device
    if Device is None:
        from cuda.core._devices.device import Device
    try:
        return f"sm_{Device().arch}"
    except Exception as error:
        error.add_note("To compile or link without a GPU, state an architecture: arch='sm_80'.")
        raise


cpdef list stated(options):
    """The (name, value) of each field that is set. There are some 60, nearly all None.

    An iterator is replaced by its items, since options are read more than once.
    """
    cdef dict fields = options.__dict__
    cdef Py_ssize_t position = 0
    cdef PyObject* name
    cdef PyObject* value
    cdef list found = []
    with cython.critical_section(fields):
        while PyDict_Next(fields, &position, &name, &value):
            if value != <PyObject*>None:
                found.append((<object>name, <object>value))
    for position, (field, given) in enumerate(found):
        if PyIter_Check(given):
            fields[field] = given = list(given)
            found[position] = field, given
    return found


def copy_of(options):
    """Shares no list or dict with `options`."""
    found = stated(options)
    cdef dict fields = (<dict>options.__dict__).copy()
    for field, value in found:
        # A Path has `copy` too since Python 3.14, and that copies its file.
        if type(value) is not str and hasattr(value, "copy") and hasattr(value, "__len__"):
            fields[field] = value.copy()
    copy = object.__new__(type(options))
    copy.__dict__ = fields
    return copy


@cython.final
cdef class Spelling:
    """A tool's flags. `spellers` gives each field's, in the order in which they are passed."""

    cdef dict spellers, ranks

    def __cinit__(self, dict spellers not None):
        self.spellers, self.ranks = spellers, {field: rank for rank, field in enumerate(spellers)}

    def flags(self, options):
        cdef list flags = [], ranked = []
        for field, value in stated(options):
            if (rank := self.ranks.get(field)) is not None:
                ranked.append((rank, field, value))
        ranked.sort()
        for _, field, value in ranked:
            for flag in self.spellers[field](field, value):
                flags.append((<str?>flag).encode("utf-8", "surrogateescape"))
        return flags
