"""Checks a kernel's arguments against its parameters and packs them for the driver."""

cimport cython
from cpython.buffer cimport PyObject_CheckBuffer
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int64_t, intptr_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from cuda.bindings cimport cydriver

from cuda.core._arrays.reader cimport NO_STREAM, ArrayArgument, read_argument
from cuda.core._base.errors cimport check
from cuda.core._base.lifetime.gate cimport gate_join, gate_leave, load_pointer
from cuda.core._base.lifetime.keep_alive cimport is_capturing
from cuda.core._devices.context cimport (
    Context,
    current_context,
    enter_context,
    leave_context,
    primary_context,
)
from cuda.core._devices.stream cimport Stream, borrow_stream, default_stream, is_default_handle, order_after
from cuda.core._launch cimport argument_types as types
from cuda.core._launch.argument_types cimport describe_type
from cuda.core._launch.argument_values cimport (
    FAILED,
    STORED,
    WRONG_TYPE,
    Outcome,
    inline_value,
    read_unsigned,
    store_bytes,
    store_complex,
    store_integer,
    store_other_number,
    store_real,
    store_record,
    store_scalar,
)
from cuda.core._launch.array_checks cimport check_array
from cuda.core._launch.kernel cimport Kernel
from cuda.core._launch.parameter cimport (
    KIND_COMPOUND,
    KIND_FLOAT,
    KIND_INTEGER,
    KIND_OPAQUE,
    KIND_POINTER,
    KIND_UNKNOWN,
    Parameter,
    Plan,
    new_parameter,
    new_plan,
)
from cuda.core._memory.buffer cimport Buffer, note_use

from cuda.core._launch.argument_values import Refusal


cdef extern from "Python.h":
    bint PyIndex_Check(object value)


cdef enum:
    LEGACY_STREAM = 1
    LOWEST_HOST_ADDRESS = 1 << 24

cdef intptr_t meaning_of_null_stream = <intptr_t>default_stream()._pointer


cdef int pack_arguments(
    PackedArguments* packed, Kernel kernel, Stream stream, PyObject** values, Py_ssize_t count
) except -1:
    packed.heap = packed.kept = NULL
    packed.held_count = 0
    packed.device_id = packed.capturing = -1
    packed.waited_for = NO_STREAM
    packed.current.library = NULL
    cdef Plan plan = kernel.get_plan()
    if plan.parameters is None:
        plan = guess_plan(values, count)
    elif len(plan.parameters) != count:
        from cuda.core._launch.argument_messages import wrong_count

        raise wrong_count(kernel, plan.parameters, count)
    return pack_by_plan(packed, plan, kernel, stream, values, count)


cdef void free_arguments(PackedArguments* packed) noexcept:
    cdef int index
    for index in range(packed.held_count):
        if gate_leave(&(<Buffer>packed.held[index]).gate):
            (<Buffer>packed.held[index]).free_quietly()
    if packed.heap != NULL:
        free(packed.heap)
    Py_XDECREF(packed.kept)


cdef int pack_by_plan(
    PackedArguments* packed, Plan plan, Kernel kernel, Stream stream, PyObject** values,
    Py_ssize_t count,
) except -1:
    cdef char* storage = <char*>packed.inline_storage
    cdef PyObject** parameters = PySequence_Fast_ITEMS(plan.parameters)
    cdef PyObject* parameter
    cdef char* slot
    cdef Py_ssize_t index
    cdef int64_t integer
    cdef int overflow
    packed.pointers = packed.inline_pointers
    if count > INLINE_ARGUMENTS or plan.storage > sizeof(packed.inline_storage):
        packed.heap = storage = <char*>malloc(plan.storage + (count + 1) * sizeof(void*))
        if storage == NULL:
            raise MemoryError()
        packed.pointers = <void**>(storage + plan.storage)
    packed.pointers[count] = NULL

    # A slot has room for 8 bytes here, which the shortcuts rely on.
    for index in range(count):
        parameter = parameters[index]
        packed.pointers[index] = slot = storage + (<Parameter>parameter).slot
        if type(<object>values[index]) is int:
            integer = PyLong_AsLongLongAndOverflow(<object>values[index], &overflow)
            if not overflow and (<Parameter>parameter).lowest <= integer <= (<Parameter>parameter).highest:
                (<int64_t*>slot)[0] = integer
                continue
        elif type(<object>values[index]) is float:
            if store_real(<Parameter>parameter, slot, PyFloat_AS_DOUBLE(<object>values[index])) == STORED:
                continue
        elif <void*>values[index].ob_type == load_pointer(&(<Parameter>parameter).verbatim_type):
            (<uint64_t*>slot)[0] = read_unsigned(inline_value(values[index]), (<Parameter>parameter).size)
            continue
        elif type(<object>values[index]) is Buffer:
            if store_familiar_buffer(packed, stream, <Parameter>parameter, slot, <Buffer>values[index]):
                continue
        try:
            store_or_refuse(packed, stream, <Parameter>parameter, slot, <object>values[index])
        except Refusal as refusal:
            from cuda.core._launch.argument_messages import error_for

            raise error_for(kernel, plan.parameters, index, refusal) from refusal.__cause__
    return 0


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
        return store_wrapped(packed, parameter, slot, value, category)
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
        keep(packed, items)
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
    PackedArguments* packed, Parameter parameter, char* slot, object value, int category
) except FAILED:
    if category == types.BINDINGS_HANDLE:
        content = int(value)
    elif category == types.BINDINGS_STRUCT:
        from cuda.core._launch.argument_messages import struct_bytes

        content = struct_bytes(value)
    else:
        try:
            content = value._kernel_argument
            if hasattr(value, "_hold"):
                keep(packed, value._hold())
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
        return store_members(packed, None, parameter, slot, (value,))
    return store_address(slot, content) if parameter.size == 8 else WRONG_TYPE


cdef inline bint hold(PackedArguments* packed, Stream stream, Buffer buffer) except -1:
    """False if the memory has been freed. The caller's arguments keep `buffer` itself alive."""
    if stream is None or packed.held_count == INLINE_ARGUMENTS:
        if buffer.is_freed():
            return False
        keep(packed, buffer._hold(True))
    elif gate_join(&buffer.gate):
        packed.held[packed.held_count] = <PyObject*>buffer
        packed.held_count += 1
    else:
        return False
    return True


cdef inline bint store_familiar_buffer(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, Buffer buffer
) except -1:
    """The usual case: device memory that was last used on this stream. False means not done."""
    if not parameter.takes_address or buffer.closed or buffer.reach <= 0:
        return False
    if buffer.latest != <void*>stream or stream._builds_graph or not hold(packed, stream, buffer):
        return False
    (<uint64_t*>slot)[0] = buffer.address
    return True


cdef Outcome store_buffer(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, Buffer buffer
) except FAILED:
    if not parameter.takes_address:
        return WRONG_TYPE
    if buffer.closed or not hold(packed, stream, buffer):
        raise Refusal(ValueError, "got a Buffer that has been closed")
    store_address(slot, buffer.address)
    if buffer.is_host_only():
        store_address(slot, reach_host(packed, stream, buffer.address, buffer))
    if stream is not None:
        note_use(buffer, stream)
    return STORED


cdef Outcome store_other(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object value,
    int category, bint is_checked,
) except FAILED:
    cdef ArrayArgument array
    cdef intptr_t consumer = NO_STREAM
    if not (parameter.takes_array if is_checked else parameter.takes_address):
        if not is_checked or not PyIndex_Check(value) or hasattr(value, "shape"):
            return WRONG_TYPE
        return store_integer(parameter, slot, PyNumber_Index(value))

    # A producer that was told of a capturing stream would tie it to work outside the graph.
    if stream is not None and (
        category == types.ARRAY_NAMING_STREAM or not is_captured(packed, stream)
    ):
        consumer = handle_of(stream)
    try:
        owner = read_argument(value, consumer, &packed.current, &array)
    except (BufferError, OverflowError, ValueError) as error:
        raise Refusal(ValueError, f"got {type(value).__name__} that cannot be read: {error}") from error

    if owner is None:
        if is_checked and PyIndex_Check(value):
            return store(packed, stream, parameter, slot, PyNumber_Index(value))
        if not PyObject_CheckBuffer(value):
            return WRONG_TYPE
        owner = memoryview(value)
        array.address = <uintptr_t>PyMemoryView_GET_BUFFER(owner).buf if owner.nbytes else 0
        array.contiguous, array.readonly, array.element = owner.c_contiguous, owner.readonly, 0
        array.on_host = True
        array.stream = NO_STREAM
    if is_checked:
        check_array(parameter, value, owner, &array)

    if array.buffer != NULL:
        if not hold(packed, stream, <Buffer>array.buffer):
            raise Refusal(ValueError, "got a view of a Buffer that has been closed")
        if stream is not None:
            note_use(<Buffer>array.buffer, stream)

    cdef bint other_device = False
    if array.address and array.on_host:
        array.address = reach_host(packed, stream, array.address, value)
    elif array.address and array.device_id >= 0 and array.device_id != device_of(packed, stream):
        other_device = True
        if not device_address(stream, array.address):
            raise Refusal(
                ValueError,
                f"got an array on device {array.device_id}, out of device {packed.device_id}'s reach"
            )
    # On its own stream, the producer frees and reuses the array in order with the kernel.
    cdef bint same_stream = consumer != NO_STREAM and array.stream == consumer and not other_device
    if not same_stream or stream._builds_graph:
        keep(packed, owner)
        keep(packed, value)
    if not same_stream and stream is not None and array.stream != NO_STREAM:
        wait_for_producer(packed, stream, &array, other_device)
    return store_address(slot, array.address)


cdef int keep(PackedArguments* packed, object owner) except -1:
    if packed.kept == NULL:
        kept = []
        Py_INCREF(kept)
        packed.kept = <PyObject*>kept
    (<list>packed.kept).append(owner)
    return 0


cdef inline intptr_t handle_of(Stream stream) noexcept:
    return <intptr_t>stream._pointer if stream._pointer != NULL else meaning_of_null_stream


cdef bint is_captured(PackedArguments* packed, Stream stream) except -1:
    if packed.capturing < 0:
        packed.capturing = handle_of(stream) != LEGACY_STREAM and is_capturing(stream._pointer)
    return packed.capturing


cdef int device_of(PackedArguments* packed, Stream stream) except -1:
    cdef cydriver.CUdevice device = 0
    if packed.device_id < 0:
        if stream is None or is_default_handle(stream._pointer):
            check(cydriver.cuCtxGetDevice(&device), "cuCtxGetDevice")
        else:
            device = stream.get_context()._device_id
        packed.device_id = device
    return packed.device_id


cdef int wait_for_producer(
    PackedArguments* packed, Stream stream, ArrayArgument* array, bint other_device
) except -1:
    cdef cydriver.CUstream producer = <cydriver.CUstream>array.stream
    cdef Context context
    if array.stream == packed.waited_for and not other_device:
        return 0
    # A graph cannot depend on work outside it.
    if is_captured(packed, stream):
        if array.stream == LEGACY_STREAM or not is_capturing(producer):
            return 0
    if not is_default_handle(producer):
        context = borrow_stream(producer, None).get_context()
    elif other_device:
        context = primary_context(array.device_id)
    else:
        context = stream.get_context()
        if context._green is not None:
            context = primary_context(context._device_id)
    order_after(stream, producer, context)
    packed.waited_for = NO_STREAM if other_device else array.stream
    return 0


cdef uintptr_t device_address(Stream stream, uintptr_t address) except? 0:
    """Where the launch's device sees this memory, or 0 if the driver has not mapped it there."""
    cdef Context context = current_context() if stream is None else stream.get_context()
    cdef cydriver.CUdeviceptr mapped = 0
    cdef cydriver.CUpointer_attribute attribute = cydriver.CU_POINTER_ATTRIBUTE_DEVICE_POINTER
    cdef void* result = &mapped
    cdef cydriver.CUresult status
    cdef int pushed
    with nogil:
        pushed = enter_context(context._pointer)
        # The singular form fails for pageable memory, which debuggers report.
        status = cydriver.cuPointerGetAttributes(1, &attribute, &result, address)
        leave_context(pushed)
    if status == cydriver.CUDA_ERROR_INVALID_VALUE:
        return 0
    check(status, "cuPointerGetAttributes")
    return mapped


cdef bint reaches_pageable_memory(PackedArguments* packed, Stream stream) except -1:
    cdef int pageable = 0, device = device_of(packed, stream)
    with nogil:
        check(
            cydriver.cuDeviceGetAttribute(
                &pageable, cydriver.CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device
            ),
            "cuDeviceGetAttribute",
        )
    return pageable


cdef uintptr_t reach_host(
    PackedArguments* packed, Stream stream, uintptr_t address, object value
) except? 0:
    cdef uintptr_t mapped = device_address(stream, address)
    if mapped or not address:
        return mapped
    if not reaches_pageable_memory(packed, stream):
        raise Refusal(
            ValueError,
            f"got {type(value).__name__} in host memory that the device cannot reach: "
            "copy it to the device, or use pinned or managed memory",
        )
    return address


cdef Plan guess_plan(PyObject** values, Py_ssize_t count):
    """For a kernel that nothing describes: each argument is taken to have the right type."""
    from cuda.core._launch.argument_messages import natural_size

    cdef Py_ssize_t index
    cdef int category
    parameters = []
    for index in range(count):
        value = <object>values[index]
        category = describe_type(type(value)) & types.CATEGORY_MASK
        is_pointer = category in (
            types.OTHER, types.BUFFER, types.HOST_MEMORY, types.ARRAY_NAMING_STREAM
        )
        parameters.append(new_parameter(None, None, 8 if is_pointer else natural_size(value), False))
    return new_plan(parameters)


@cython.final
cdef class KernelArguments:
    """Checked and packed arguments for a graph's kernel node, and everything they refer to."""

    cdef PackedArguments* packed
    cdef tuple owners

    def __cinit__(self, Kernel kernel not None, values):
        cdef tuple items = tuple(values)
        self.packed = <PackedArguments*>malloc(sizeof(PackedArguments))
        if self.packed == NULL:
            raise MemoryError()
        pack_arguments(self.packed, kernel, None, PySequence_Fast_ITEMS(items), len(items))
        self.owners = (kernel, items)

    def __dealloc__(self):
        if self.packed != NULL:
            free_arguments(self.packed)
            free(self.packed)

    @property
    def address(self):
        """The array of pointers that the driver takes as `kernelParams`."""
        return <uintptr_t>self.packed.pointers
