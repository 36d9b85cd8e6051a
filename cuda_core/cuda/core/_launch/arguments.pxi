# Checks a kernel's arguments against its parameters and packs them for the driver.

cdef extern from "Python.h":
    bint PyIndex_Check(object value)


cdef enum:
    LOWEST_HOST_ADDRESS = 1 << 24


cdef int device_count = 0
cdef dict all_variables = variables_of_code


cdef inline int start_packing(PackedArguments* packed, Stream stream) except -1:
    packed.heap = packed.work = NULL
    packed.held_count = 0
    packed.device_id = -1
    packed.current.library = packed.own.library = NULL
    return 0 if likely(device_count == 1) or stream is None else find_device(packed, stream)


cdef int find_device(PackedArguments* packed, Stream stream) except -1:
    """With several devices, each argument's is compared with the launch's."""
    global device_count
    device_count = device_count or count_devices()
    return device_of(packed, stream) if device_count > 1 else 0


cdef int pack_arguments(
    PackedArguments* packed, Kernel kernel, Stream stream, PyObject** values, Py_ssize_t count
) except -1:
    if stream is None:
        packed.entry.key = NULL
    start_packing(packed, stream)
    cdef Plan plan = kernel._plan
    if plan is None:
        plan = kernel.get_plan()
    if plan.parameters is None or len(plan.parameters) != count:
        plan = guess_or_refuse(plan, kernel, values, count)
    if all_variables:
        use_variables(packed, kernel, stream)
    if stream is None:
        declare_variables(packed, kernel, stream)
    return pack_by_plan(packed, plan, kernel, stream, values, count)


cdef Plan guess_or_refuse(Plan plan, Kernel kernel, PyObject** values, Py_ssize_t count):
    if plan.parameters is None:
        return guess_plan(kernel, values, count)
    from cuda.core._launch.argument_messages import wrong_count

    raise wrong_count(kernel, plan.parameters, count)


cdef int use_variables(PackedArguments* packed, Kernel kernel, Stream stream) except -1:
    for buffer, writes in variables_of(kernel) or ():
        (<Buffer>buffer).used_by(work_of(packed, stream), writes, True)
    return 0


@cython.final
@cython.internal
cdef class LaterVariables:
    """Stands, in a graph, for those of a code's variables that have an Array when the graph is launched."""

    cdef object code_id

    def _used_by(self, Work work not None, bint writes):
        for buffer, is_written in all_variables.get(self.code_id, ()):
            (<Buffer>buffer).used_by(work, is_written, True)


cdef int declare_variables(PackedArguments* packed, Kernel kernel, Stream stream) except -1:
    cdef Plan plan = kernel.get_plan()
    cdef LaterVariables later
    if plan.variables is None:
        code = kernel._owner
        later = LaterVariables.__new__(LaterVariables)
        later.code_id = id(code)
        may_have_any = code is not None and (code.code_type == "fatbin" or code._table().variables)
        plan.variables = (later,) if may_have_any else ()
    for party in plan.variables:
        work_of(packed, stream).declare(party, False)
    return 0


cdef int finish_arguments(PackedArguments* packed, Kernel kernel, Stream stream, bint is_captured) except -1:
    cdef PyObject* uses
    cdef int index
    for index in range(packed.held_count):
        uses = <PyObject*>(<Buffer>packed.held[index]).uses
        # Another thread may have taken the buffer to another stream meanwhile.
        if is_captured or not needs_no_ordering(<Uses>uses, packed.entry.key, False):
            (<Buffer>packed.held[index]).used_by(work_of(packed, stream), packed.writes[index], True)
    if not is_captured and packed.work == NULL:
        return 0
    work = work_of(packed, stream)
    if is_captured:
        declare_variables(packed, kernel, stream)
    work.hold(kernel)
    return work.finish()


cdef void free_arguments(PackedArguments* packed) noexcept:
    give_back_arguments(packed)
    free(packed.heap)


cdef inline void give_back_arguments(PackedArguments* packed) noexcept:
    cdef PyObject* buffer
    cdef int index
    if unlikely(packed.work != NULL):
        (<Work>packed.work).finish_after_failure()
        Py_XDECREF(packed.work)
    for index in range(packed.held_count):
        buffer = packed.held[index]
        leave(<Buffer>buffer)


cdef int pack_by_plan(
    PackedArguments* packed, Plan plan, Kernel kernel, Stream stream, PyObject** values,
    Py_ssize_t count,
) except -1:
    cdef char* storage = <char*>packed.inline_storage
    cdef PyObject** parameters = PySequence_Fast_ITEMS(plan.parameters)
    cdef PyObject* parameter
    cdef PyObject* value
    cdef char* slot
    cdef Py_ssize_t index
    packed.pointers = packed.inline_pointers
    if count > INLINE_ARGUMENTS or plan.storage > sizeof(packed.inline_storage):
        packed.heap = storage = <char*>malloc(plan.storage + (count + 1) * sizeof(void*))
        if storage == NULL:
            raise MemoryError()
        packed.pointers = <void**>(storage + plan.storage)
    packed.pointers[count] = NULL

    for index in range(count):
        parameter, value = parameters[index], values[index]
        packed.pointers[index] = slot = storage + (<Parameter>parameter).slot
        if store_familiar(packed, <Parameter>parameter, slot, value):
            continue
        if store_familiar_object(packed, stream, <Parameter>parameter, slot, <object>value):
            continue
        store_unfamiliar(packed, plan, kernel, stream, index, <object>value)
    return 0


cdef int store_unfamiliar(
    PackedArguments* packed, Plan plan, Kernel kernel, Stream stream, Py_ssize_t index, object value
) except -1:
    try:
        return store_or_refuse(packed, stream, <Parameter>plan.parameters[index], <char*>packed.pointers[index], value)
    except Refusal as refusal:
        from cuda.core._launch.argument_messages import error_for

        raise error_for(kernel, plan.parameters, index, refusal) from refusal.__cause__


cdef inline int store_or_refuse(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object value
) except -1:
    cdef Outcome outcome = store(packed, stream, parameter, slot, value)
    if outcome != STORED:
        from cuda.core._launch.argument_messages import explain

        raise Refusal(*explain(parameter, value, <int>outcome))
    return 0


cdef Outcome store(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object value
) except FAILED:
    cdef int description = describe_type(type(value))
    cdef int category = description & types.CATEGORY_MASK
    cdef Outcome outcome
    if category == types.ARRAY_NAMING_STREAM or category == types.OTHER:
        return store_other(packed, stream, parameter, slot, value, category, True)
    if types.SIGNED <= category <= types.ADDRESS:
        outcome = store_scalar(parameter, slot, value, description)
        if category == types.ADDRESS:
            return outcome
        return check_address(packed, stream, parameter, slot, outcome)
    if category == types.PYTHON_INTEGER:
        return check_address(packed, stream, parameter, slot, store_integer(parameter, slot, value))
    if category == types.PYTHON_REAL:
        return store_real(parameter, slot, PyFloat_AS_DOUBLE(value))
    if category == types.PYTHON_COMPLEX:
        return store_complex(parameter, slot, value.real, value.imag)
    if category == types.OTHER_NUMBER:
        return store_other_number(parameter, slot, value)
    if category == types.BUFFER:
        return store_buffer(packed, stream, parameter, slot, <Buffer>value)
    if category == types.NONE:
        return store_address(slot, 0) if parameter.takes_array else WRONG_TYPE
    if category == types.SEQUENCE:
        return store_members(packed, stream, parameter, slot, value)
    if category == types.RAW:
        return store_raw(packed, stream, parameter, slot, value.array)
    if category == types.RECORD:
        return WRONG_TYPE if parameter.kind == KIND_POINTER else store_record(parameter, slot, value)
    if category in (types.SELF_DESCRIBING, types.BINDINGS_HANDLE, types.BINDINGS_STRUCT):
        return store_wrapped(packed, stream, parameter, slot, value, category)
    if category == types.UNSUPPORTED:
        return WRONG_TYPE
    if is_struct(parameter) and not parameter.takes_array:
        return store_record(parameter, slot, value)
    return store_other(packed, stream, parameter, slot, value, category, True)


cdef inline bint is_struct(Parameter parameter) noexcept:
    """Or may be one."""
    return parameter.kind in (KIND_COMPOUND, KIND_OPAQUE, KIND_UNKNOWN)


cdef inline Outcome store_address(char* slot, uintptr_t address) noexcept:
    memcpy(slot, &address, 8)
    return STORED


cdef Outcome check_address(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, Outcome outcome
) except FAILED:
    """Refuse an integer that was just stored for a pointer, if it is more likely a count."""
    cdef uint64_t address
    if outcome != STORED or parameter.kind != KIND_POINTER:
        return outcome
    memcpy(&address, slot, 8)
    if address == 0 or address >= <uint64_t>parameter.lowest or device_address(stream, address):
        return STORED
    if address >= LOWEST_HOST_ADDRESS and reaches_pageable_memory(packed, stream):
        return STORED
    raise Refusal(
        ValueError,
        f"got the integer {address}, which is the address of no memory: "
        "check the order of the arguments, and pass None for a null pointer",
    )


cdef Outcome store_members(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object values
) except FAILED:
    cdef Parameter member
    if parameter.kind != KIND_COMPOUND:
        return WRONG_TYPE
    cdef tuple members = parameter.members(), items = tuple(values)
    if len(members) == 1 and len(items) > 1 and (<Parameter>members[0]).kind == KIND_COMPOUND:
        items = (values,)  # as C++ lets the braces of a std::array be left out
    if len(items) != len(members):
        raise Refusal(TypeError, f"got {len(items)} values for its {len(members)} members")
    if type(values) is not tuple and hasattr(values, "_fields"):
        from cuda.core._launch.records import names_differ

        if reason := names_differ([member.name for member in members], values._fields):
            raise Refusal(TypeError, f"got {type(values).__name__}: {reason}")
    memset(slot, 0, parameter.size)
    for index, member in enumerate(members):
        try:
            store_or_refuse(packed, stream, member, slot + member.offset, items[index])
        except Refusal as refusal:
            error, rest = refusal.args
            label = member.name or f"member {index + 1}"
            raise Refusal(error, f"whose {label} must be {member.type}, {rest}") from refusal.__cause__
    # The caller's arguments keep a tuple's items alive, but a list can change.
    if packed.held_count and not isinstance(values, tuple):
        work_of(packed, stream).hold(items)
    return STORED


cdef Outcome store_raw(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object array
) except FAILED:
    cdef int category = describe_type(type(array)) & types.CATEGORY_MASK
    if category == types.BUFFER:
        return store_buffer(packed, stream, parameter, slot, <Buffer>array)
    if category not in (types.OTHER, types.HOST_MEMORY, types.ARRAY_NAMING_STREAM):
        return WRONG_TYPE
    return store_other(packed, stream, parameter, slot, array, category, False)


cdef Outcome store_wrapped(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object value, int category
) except FAILED:
    if category == types.BINDINGS_HANDLE:
        content = int(value)
    elif category == types.BINDINGS_STRUCT:
        from cuda.core._launch.argument_messages import struct_bytes

        content = struct_bytes(value)
    else:
        try:
            content = value._kernel_argument
            if hasattr(value, "_used_by"):
                work_of(packed, stream).use(value, True)
        except (RuntimeError, ValueError) as error:
            raise Refusal(ValueError, f"got a {type(value).__name__} that cannot be used: {error}") from error
    if not isinstance(content, int):
        return store_bytes(parameter, slot, content) if is_struct(parameter) else WRONG_TYPE
    if parameter.kind == KIND_INTEGER or parameter.kind == KIND_UNKNOWN:
        return store_integer(parameter, slot, content)
    # A handle is no float, and a texture is no pointer.
    if parameter.kind == KIND_FLOAT or (parameter.kind == KIND_POINTER and category != types.BINDINGS_HANDLE):
        return WRONG_TYPE
    if parameter.kind == KIND_COMPOUND:
        return store_members(packed, stream, parameter, slot, (value,))
    return store_address(slot, content) if parameter.size == 8 else WRONG_TYPE


cdef Plan guess_plan(Kernel kernel, PyObject** values, Py_ssize_t count):
    """For a kernel that nothing describes: each argument is taken to have the right type."""
    from cuda.core._launch.argument_messages import natural_size, unknown_width

    cdef Py_ssize_t index
    cdef int category
    parameters = []
    for index in range(count):
        value = <object>values[index]
        category = describe_type(type(value)) & types.CATEGORY_MASK
        if category in (types.PYTHON_REAL, types.PYTHON_COMPLEX) and not hasattr(value, "dtype"):
            raise unknown_width(kernel, index, count, value)
        is_pointer = category in (
            types.OTHER, types.BUFFER, types.HOST_MEMORY, types.ARRAY_NAMING_STREAM
        )
        parameters.append(new_parameter(None, None, 8 if is_pointer else natural_size(value), False))
    return new_plan(parameters)
