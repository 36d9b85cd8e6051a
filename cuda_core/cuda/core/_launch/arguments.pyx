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

from cuda.bindings cimport cydriver

from cuda.core._arrays.reader cimport NO_STREAM, DenseArray, read_dense_array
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
    store_address,
    store_bytes,
    store_complex,
    store_integer,
    store_real,
    store_scalar,
)
from cuda.core._launch.kernel cimport (
    KIND_STRUCT,
    KIND_UNKNOWN,
    Kernel,
    PackingPlan,
    Parameter,
    new_plan,
)
from cuda.core._memory.buffer cimport Buffer, note_use


cdef extern from "Python.h":
    bint PyIndex_Check(object value)


cdef enum:
    LEGACY_STREAM = 1

cdef intptr_t meaning_of_null_stream = <intptr_t>default_stream()._pointer


class Unusable(Exception):
    """An argument of the right type cannot be used. The text says what it is."""


cdef int pack_arguments(
    PackedArguments* packed, Kernel kernel, Stream stream, PyObject** values, Py_ssize_t count
) except -1:
    packed.heap = packed.kept = NULL
    packed.held_count = 0
    packed.device_id = packed.capturing = -1
    packed.waited_for = NO_STREAM
    packed.current.library = NULL
    cdef PackingPlan* plan = kernel.get_plan()
    if plan.count == count:
        return pack_by_plan(packed, plan, kernel, stream, values)
    if plan.count >= 0:
        return refuse_count(plan, kernel, count)
    plan = guess_plan(values, count)
    try:
        return pack_by_plan(packed, plan, kernel, stream, values)
    finally:
        free(plan)


cdef void free_arguments(PackedArguments* packed) noexcept:
    cdef int index
    for index in range(packed.held_count):
        if gate_leave(&(<Buffer>packed.held[index]).gate):
            (<Buffer>packed.held[index]).free_quietly()
    if packed.heap != NULL:
        free(packed.heap)
    Py_XDECREF(packed.kept)


cdef int pack_by_plan(
    PackedArguments* packed, PackingPlan* plan, Kernel kernel, Stream stream, PyObject** values
) except -1:
    cdef char* storage = <char*>packed.inline_storage
    cdef Parameter* parameter
    cdef char* slot
    cdef Py_ssize_t index
    cdef int64_t integer
    cdef int overflow
    cdef Outcome outcome
    packed.pointers = packed.inline_pointers
    if plan.count > INLINE_ARGUMENTS or plan.storage > sizeof(packed.inline_storage):
        packed.heap = storage = <char*>malloc(plan.storage + (plan.count + 1) * sizeof(void*))
        if storage == NULL:
            raise MemoryError()
        packed.pointers = <void**>(storage + plan.storage)
    packed.pointers[plan.count] = NULL

    for index in range(plan.count):
        parameter = &plan.parameters[index]
        packed.pointers[index] = slot = storage + parameter.slot
        if type(<object>values[index]) is int:
            integer = PyLong_AsLongLongAndOverflow(<object>values[index], &overflow)
            if not overflow and parameter.lowest <= integer <= parameter.highest:
                (<int64_t*>slot)[0] = integer
                continue
        elif type(<object>values[index]) is float:
            if store_real(parameter, slot, PyFloat_AS_DOUBLE(<object>values[index])) == STORED:
                continue
        elif <void*>values[index].ob_type == load_pointer(&parameter.verbatim_type):
            (<uint64_t*>slot)[0] = read_unsigned(inline_value(values[index]), parameter.size)
            continue
        elif type(<object>values[index]) is Buffer:
            if store_familiar_buffer(packed, stream, parameter, slot, <Buffer>values[index]):
                continue
        try:
            outcome = store(packed, stream, parameter, slot, <object>values[index])
        except Unusable as reason:
            raise ValueError(f"{subject(plan, kernel, index)}, got {reason}") from reason.__cause__
        if outcome != STORED:
            return refuse(plan, kernel, index, <object>values[index], outcome)
    return 0


cdef Outcome store(
    PackedArguments* packed, Stream stream, Parameter* parameter, char* slot, object value
) except FAILED:
    cdef int description = describe_type(type(value))
    cdef int category = description & types.CATEGORY_MASK
    if types.SIGNED <= category <= types.ADDRESS:
        return store_scalar(parameter, slot, value, description)
    if category == types.PYTHON_INTEGER:
        return store_integer(parameter, slot, value)
    if category == types.PYTHON_REAL:
        return store_real(parameter, slot, PyFloat_AS_DOUBLE(value))
    if category == types.PYTHON_COMPLEX:
        return store_complex(parameter, slot, value.real, value.imag)
    if category == types.UNSUPPORTED:
        return WRONG_TYPE
    if category == types.BUFFER:
        return store_buffer(packed, stream, parameter, slot, <Buffer>value)
    if category == types.STRUCT:
        return store_bytes(parameter, slot, value.tobytes() if hasattr(value, "dtype") else value)
    if category in (types.SELF_DESCRIBING, types.BINDINGS_HANDLE, types.BINDINGS_STRUCT):
        return store_wrapped(packed, parameter, slot, value, category)
    if category == types.HOST_MEMORY and (
        parameter.kind == KIND_STRUCT or (parameter.kind == KIND_UNKNOWN and parameter.size != 8)
    ):
        return store_bytes(parameter, slot, value)
    return store_other(packed, stream, parameter, slot, value, category)


cdef Outcome store_wrapped(
    PackedArguments* packed, Parameter* parameter, char* slot, object value, int category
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
            raise Unusable(f"a {type(value).__name__} that cannot be used: {error}") from error
    if not isinstance(content, int):
        return store_bytes(parameter, slot, content)
    if parameter.lowest > parameter.highest:  # a handle is no float
        return WRONG_TYPE
    return store_integer(parameter, slot, content)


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
    PackedArguments* packed, Stream stream, Parameter* parameter, char* slot, Buffer buffer
) except -1:
    """The usual case: device memory that was last used on this stream. False means not done."""
    if not parameter.takes_address or buffer.closed or buffer.reach <= 0:
        return False
    if buffer.latest != <void*>stream or stream._builds_graph or not hold(packed, stream, buffer):
        return False
    (<uint64_t*>slot)[0] = buffer.address
    return True


cdef Outcome store_buffer(
    PackedArguments* packed, Stream stream, Parameter* parameter, char* slot, Buffer buffer
) except FAILED:
    if not parameter.takes_address:
        return WRONG_TYPE
    if buffer.closed or not hold(packed, stream, buffer):
        raise Unusable("a Buffer that has been closed")
    (<uint64_t*>slot)[0] = buffer.address
    if buffer.is_host_only():
        (<uint64_t*>slot)[0] = reach_host(packed, stream, buffer.address, buffer)
    if stream is not None:
        note_use(buffer, stream)
    return STORED


cdef Outcome store_other(
    PackedArguments* packed, Stream stream, Parameter* parameter, char* slot, object value,
    int category,
) except FAILED:
    cdef DenseArray array
    cdef intptr_t consumer = NO_STREAM
    if not parameter.takes_address:
        if not PyIndex_Check(value) or hasattr(value, "__dlpack__"):
            return WRONG_TYPE
        return store_integer(parameter, slot, PyNumber_Index(value))

    # A producer that was told of a capturing stream would tie it to work outside the graph.
    if stream is not None and (
        category == types.ARRAY_NAMING_STREAM or not is_captured(packed, stream)
    ):
        consumer = handle_of(stream)
    try:
        owner = read_dense_array(value, consumer, &packed.current, &array)
    except (BufferError, OverflowError, ValueError) as error:
        raise Unusable(f"{type(value).__name__} that cannot be read: {error}") from error

    if owner is None:
        if PyIndex_Check(value):
            return store_integer(parameter, slot, PyNumber_Index(value))
        if not PyObject_CheckBuffer(value):
            return WRONG_TYPE
        owner = memoryview(value)
        array.address = <uintptr_t>PyMemoryView_GET_BUFFER(owner).buf if owner.nbytes else 0
        array.dense = owner.contiguous
        array.on_host = True
        array.stream = NO_STREAM
    if not array.dense:
        raise Unusable("an array with gaps or reversed axes: pass a contiguous copy")

    if array.buffer != NULL:
        if not hold(packed, stream, <Buffer>array.buffer):
            raise Unusable("a view of a Buffer that has been closed")
        if stream is not None:
            note_use(<Buffer>array.buffer, stream)

    cdef bint other_device = False
    if array.address and array.on_host:
        array.address = reach_host(packed, stream, array.address, value)
    elif array.address and array.device_id >= 0 and array.device_id != device_of(packed, stream):
        other_device = True
        if not device_address(stream, array.address):
            raise Unusable(
                f"an array on device {array.device_id}, out of device {packed.device_id}'s reach"
            )
    # On its own stream, the producer frees and reuses the array in order with the kernel.
    cdef bint same_stream = consumer != NO_STREAM and array.stream == consumer and not other_device
    if not same_stream or stream._builds_graph:
        keep(packed, owner)
        keep(packed, value)
    if not same_stream and stream is not None and array.stream != NO_STREAM:
        wait_for_producer(packed, stream, &array, other_device)
    return store_address(parameter, slot, array.address)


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
    PackedArguments* packed, Stream stream, DenseArray* array, bint other_device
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


cdef uintptr_t reach_host(
    PackedArguments* packed, Stream stream, uintptr_t address, object value
) except? 0:
    cdef uintptr_t mapped = device_address(stream, address)
    cdef int pageable = 0, device
    if mapped or not address:
        return mapped
    device = device_of(packed, stream)
    with nogil:
        check(
            cydriver.cuDeviceGetAttribute(
                &pageable, cydriver.CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device
            ),
            "cuDeviceGetAttribute",
        )
    if not pageable:
        raise Unusable(
            f"{type(value).__name__} in host memory that the device cannot reach: "
            "copy it to the device, or use pinned or managed memory"
        )
    return address


cdef PackingPlan* guess_plan(PyObject** values, Py_ssize_t count) except NULL:
    """For drivers that cannot describe a kernel: each argument is taken to have the right type."""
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
        parameters.append((KIND_UNKNOWN, 0, 8 if is_pointer else natural_size(value)))
    return new_plan(parameters)


cdef object subject(PackingPlan* plan, Kernel kernel, Py_ssize_t index):
    from cuda.core._launch import argument_messages

    cdef Parameter* parameter = &plan.parameters[index]
    return argument_messages.subject(kernel, index, plan.count, parameter.kind, parameter.size)


cdef int refuse(
    PackingPlan* plan, Kernel kernel, Py_ssize_t index, object value, int outcome
) except -1:
    from cuda.core._launch.argument_messages import refusal

    cdef Parameter* parameter = &plan.parameters[index]
    raise refusal(subject(plan, kernel, index), parameter.kind, parameter.size, value, outcome)


cdef int refuse_count(PackingPlan* plan, Kernel kernel, Py_ssize_t count) except -1:
    from cuda.core._launch.argument_messages import wrong_count

    cdef Py_ssize_t i
    expected = [(plan.parameters[i].kind, plan.parameters[i].size) for i in range(plan.count)]
    raise wrong_count(kernel, expected, count)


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
