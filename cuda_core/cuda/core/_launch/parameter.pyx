"""What a kernel's parameter takes, in the form that packing reads quickly."""

cimport cython
from libc.stdint cimport INT64_MAX, INT64_MIN


cdef enum:
    MAX_ACCEPTED = 32

# Counts and sizes lie below this, and device memory does not: a smaller address is looked up.
cdef int64_t LOWEST_USUAL_ADDRESS = 1 << 32

cdef dict FLOAT_FORMATS = {
    "float64": (11, 52, True),
    "float32": (8, 23, True),
    "float16": (5, 10, True),
    "bfloat16": (8, 7, True),
    "float8_e5m2": (5, 2, True),
    "float8_e4m3fn": (4, 3, False),
    "float8_e8m0fnu": (8, 0, False),
}


@cython.final
@cython.no_gc
cdef class Parameter:
    """A parameter of a kernel, or a member of one."""

    cdef tuple members(self):
        cdef Parameter member
        if self.known_members is not None:
            return self.known_members
        cpp_type = self.type
        if cpp_type.fields is not None:
            parts = [(field.type, field.name, field.offset) for field in cpp_type.fields]
        else:
            step = cpp_type.element.size
            parts = [(cpp_type.element, None, index * step) for index in range(cpp_type.count)]
        made = []
        for part, name, offset in parts:
            member = new_parameter(part, name, part.size, True)
            member.offset = offset
            made.append(member)
        with cython.critical_section(self):
            if self.known_members is None:
                self.known_members = tuple(made)
        return self.known_members

    cdef int accept(self, object key) except -1:
        if len(self.accepted) >= MAX_ACCEPTED:
            self.accepted.clear()
        self.accepted.add(key)
        return 0


@cython.final
@cython.no_gc
cdef class Plan:
    """How a kernel's arguments are packed."""


cdef int set_range(Parameter parameter, object signed) except -1:
    """An integer whose sign is not known takes both ranges."""
    count = <object>1 << (8 * parameter.size)
    parameter.least = 0 if signed is False else -(count // 2)
    parameter.most = count // 2 - 1 if signed else count - 1
    if parameter.size <= 8:
        parameter.lowest = max(parameter.least, <object>INT64_MIN)
        parameter.highest = min(parameter.most, <object>INT64_MAX)
    return 0


cdef int describe_pointer(Parameter parameter, object element) except -1:
    parameter.least, parameter.most = 0, (<object>1 << 64) - 1
    parameter.lowest, parameter.highest = LOWEST_USUAL_ADDRESS, INT64_MAX
    parameter.takes_address = parameter.takes_array = True
    is_const = element.const
    while element.kind == "array":
        element = element.element
        is_const = is_const or element.const
    parameter.writes = not is_const
    parameter.needs_writable = parameter.is_exact and not is_const
    parameter.checks_element = element.kind not in ("void", "unknown") and element.name not in (
        "char", "unsigned char", "std::byte", "cuda::std::byte"
    )
    if element.kind == "complex" or (element.kind == "vector" and element.count == 3):
        element = element.element
    if element.kind not in ("struct", "unknown") and element.size:
        parameter.misalignment = min(element.size, 16) - 1
    return 0


cdef Parameter new_parameter(object cpp_type, object name, unsigned int size, bint is_exact):
    """`cpp_type` is None if nothing is known of it."""
    cdef Parameter parameter = Parameter.__new__(Parameter)
    parameter.type, parameter.name, parameter.size = cpp_type, name, size
    parameter.is_exact = is_exact
    parameter.lowest, parameter.highest = 1, 0
    parameter.accepted = set()
    kind = "unknown" if cpp_type is None else cpp_type.kind
    if kind == "pointer":
        parameter.kind = KIND_POINTER
        describe_pointer(parameter, cpp_type.element)
    elif kind == "bool":
        parameter.kind = KIND_INTEGER
        parameter.lowest, parameter.highest = parameter.least, parameter.most = 0, 1
    elif kind in ("integer", "enum"):
        parameter.kind = KIND_INTEGER
        set_range(parameter, cpp_type.signed)
        parameter.takes_address = size == 8
    elif kind == "float" and cpp_type.format in FLOAT_FORMATS:
        parameter.kind = KIND_FLOAT
        exponent_bits, fraction_bits, has_infinity = FLOAT_FORMATS[cpp_type.format]
        parameter.format = FloatFormat(exponent_bits, fraction_bits, has_infinity)
    elif kind in ("complex", "vector", "array") or (kind == "struct" and cpp_type.fields is not None):
        parameter.kind = KIND_COMPOUND
    else:
        # A mangled name leaves open whether a type is a struct or an enum, but it is no float.
        parameter.kind = KIND_UNKNOWN if kind == "unknown" and not is_exact else KIND_OPAQUE
        if kind == "unknown" and size in (1, 2, 4, 8):
            set_range(parameter, None)
        parameter.takes_address = size == 8 and parameter.kind != KIND_OPAQUE
    # PTX writes a pointer as a 64-bit integer.
    if parameter.takes_address and parameter.kind != KIND_POINTER:
        parameter.takes_array, parameter.writes = not is_exact, True
    return parameter


cdef Plan new_plan(list parameters):
    cdef Plan plan = Plan.__new__(Plan)
    cdef Parameter parameter
    if parameters is not None:
        for parameter in parameters:
            parameter.slot = plan.storage
            plan.storage += (parameter.size + 7) // 8 * 8
        plan.parameters = tuple(parameters)
    return plan
