# Buffers and arrays as arguments: their addresses, and declaring them to the launch's Work.


cdef Work work_of(PackedArguments* packed, Stream stream):
    if packed.work == NULL:
        work = begin_work(stream)
        Py_INCREF(work)
        packed.work = <PyObject*>work
    return <Work>packed.work


cdef inline bint store_familiar_buffer(
    PackedArguments* packed, Parameter parameter, char* slot, Buffer buffer
) noexcept:
    """The usual case: device memory that is in use on this stream alone. False means not done."""
    if unlikely(not parameter.takes_address or buffer.closed or buffer.reach <= 0):
        return False
    if unlikely(packed.device_id >= 0) and buffer.home_device >= 0 and buffer.home_device != packed.device_id:
        return False
    if unlikely(packed.entry.key == NULL or packed.held_count == INLINE_ARGUMENTS or not join(buffer)):
        return False
    cdef PyObject* uses = <PyObject*>buffer.uses
    if unlikely(not needs_no_ordering(<Uses>uses, packed.entry.key, parameter.writes)):
        leave(buffer)
        return False
    packed.held[packed.held_count] = <PyObject*>buffer
    packed.writes[packed.held_count] = parameter.writes
    packed.held_count += 1
    store_address(slot, buffer.address)
    return True


cdef inline bint store_familiar_array(
    PackedArguments* packed, Parameter parameter, char* slot, DescribedArray array
) noexcept:
    """The same for an Array of the type that last passed the parameter's checks."""
    if array.plain_element == 0 or not parameter.takes_array or array.info.address & parameter.misalignment:
        return False
    if parameter.checks_element and array.plain_element != parameter.usual_element:
        return False
    cdef PyObject* buffer = <PyObject*>array.buffer
    if not store_familiar_buffer(packed, parameter, slot, <Buffer>buffer):
        return False
    store_address(slot, array.info.address)
    return True


cdef bint store_familiar_loan(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object array, Loan loan
) except -1:
    """The same for a PyTorch or CuPy array that has been launched with before, on its library's current stream."""
    cdef uintptr_t address
    if loan.must_keep or not loan.is_plain or not parameter.takes_array or stream is None:
        return False
    element = parameter.usual_element if parameter.checks_element else 0
    if parameter.checks_element and not element:
        return False
    if loan.table != NULL:
        address = read_tensor_again(loan.table, array, element, &packed.current)
        if address != loan.address:
            return False
    else:
        address = read_cupy_again(array, element, &packed.current)
    if address == 0 or address & parameter.misalignment or packed.current.stream != loan.stream:
        return False
    cdef bint is_known = packed.own.library != NULL and packed.own.stream == loan.stream
    if not is_known or packed.own.device_id != packed.current.device_id:
        if packed.current.device_id != device_of(packed, stream):
            return False
        if not is_launch_stream(packed, stream, loan.stream, packed.device_id):
            return False
        packed.own = packed.current
    store_address(slot, address)
    return True


cdef Outcome store_buffer(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, Buffer buffer
) except FAILED:
    if store_familiar_buffer(packed, parameter, slot, buffer):
        return STORED
    if not parameter.takes_address:
        return WRONG_TYPE
    if buffer.closed or not join(buffer):
        raise Refusal(also(ValueError, RuntimeError), "got a Buffer that has been closed")
    try:
        store_address(slot, buffer.address)
        if buffer.is_host_only():
            store_address(slot, reach_host(packed, stream, buffer.address, buffer))
        elif buffer.home_device >= 0 and buffer.nbytes and count_devices() > 1:
            require_reach(packed, stream, buffer)
        buffer.used_by(work_of(packed, stream), parameter.writes, True)
    finally:
        leave(buffer)
    return STORED


cdef inline bint is_open_to(Buffer buffer, int device_id) except -1:
    return buffer is not None and device_id in getattr(buffer.get_resource(), "peer_accessible_by", ())


cdef int require_reach(PackedArguments* packed, Stream stream, Buffer buffer) except -1:
    cdef int device_id = device_of(packed, stream)
    if buffer.home_device == device_id or device_address(stream, buffer.address):
        return 0
    if is_open_to(buffer, device_id):
        return 0
    raise Refusal(
        ValueError,
        f"got a Buffer on device {buffer.home_device}, out of device {device_id}'s reach: "
        "copy it, or add that device to its resource's peers",
    )


cdef Outcome store_other(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object value,
    int category, bint is_checked,
) except FAILED:
    cdef ArrayArgument array
    cdef intptr_t consumer = NO_STREAM
    cdef Loan loan = None
    if not (parameter.takes_array if is_checked else parameter.takes_address):
        if not is_checked or not PyIndex_Check(value) or hasattr(value, "shape"):
            return WRONG_TYPE
        return store_integer(parameter, slot, PyNumber_Index(value))

    # A producer that was told of a capturing stream would tie it to work outside the graph.
    if category == types.OTHER and hasattr(value, "__dlpack__") and not work_of(packed, stream).is_for_graph():
        consumer = <intptr_t>stream._pointer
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
        array.library, array.on_host, array.stream = HOST, True, NO_STREAM
    if array.library == TORCH or array.library == CUPY:
        loan = lend(value, &array)
    if is_checked:
        check_array(parameter, value, owner, &array, loan)

    cdef uintptr_t address = array.address
    if address and array.on_host:
        address = reach_host(packed, stream, address, value)
    elif address and array.device_id >= 0 and array.device_id != device_of(packed, stream):
        buffer = (<DescribedArray>value).buffer if array.library == VIEW else None
        if not device_address(stream, address) and not is_open_to(buffer, packed.device_id):
            raise Refusal(
                ValueError,
                f"got an array on device {array.device_id}, out of device {packed.device_id}'s reach",
            )
    if array.library == VIEW:
        try:
            work_of(packed, stream).use(value, parameter.writes)
        except RuntimeError as error:
            if not getattr(value.exporting_obj, "is_closed", False):
                raise
            raise Refusal(ValueError, "got a view of a Buffer that has been closed") from error
    elif (loan is not None and loan.must_keep) or not is_launch_stream(packed, stream, array.stream, array.device_id):
        use_array(work_of(packed, stream), value, owner, &array, loan, parameter.writes)
    return store_address(slot, address)


cdef inline bint is_launch_stream(PackedArguments* packed, Stream stream, intptr_t other, int device_id) except -1:
    """If an array's stream is, its library frees and reuses the array in order with the kernel."""
    cdef Context primary
    if stream is None or any_builder_is_capturing():
        return False
    if other != LEGACY_STREAM:
        return other == <intptr_t>stream._pointer
    primary = retained_primary(device_id if device_id >= 0 else device_of(packed, stream))
    return primary is not None and packed.entry.key == <void*>primary._pointer


cdef int device_of(PackedArguments* packed, Stream stream) except -1:
    if packed.device_id < 0:
        packed.device_id = (current_context() if stream is None else stream.get_context())._device_id
    return packed.device_id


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
            also(ValueError, TypeError),
            f"got {type(value).__name__} in host memory that the device cannot reach: "
            "copy it to the device, or use pinned or managed memory",
        )
    return address
