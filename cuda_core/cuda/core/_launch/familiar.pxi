# The usual launch, in which nothing has to be converted, checked anew or ordered.
#
# The driver's launch evicts our code from the processor's first cache, so the time that we add is mostly that of
# fetching it again. This path is therefore short and in one piece, and leaves all else to `submit_any`.
# Its variables are plain pointers because Cython counts no reference for the cast of one.

cdef extern from *:
    bint likely(bint condition) nogil
    bint unlikely(bint condition) nogil
    Py_ssize_t PyDict_GET_SIZE(PyObject* table)


cdef inline bint store_familiar(PackedArguments* packed, Parameter parameter, char* slot, PyObject* value) noexcept:
    """False means not done. A slot has room for 8 bytes."""
    cdef int64_t integer
    cdef int overflow
    cdef double real
    if likely(type(<object>value) is Buffer):
        return store_familiar_buffer(packed, parameter, slot, <Buffer>value)
    if likely(<void*>value.ob_type == load_pointer(&parameter.verbatim_type)):
        (<uint64_t*>slot)[0] = read_unsigned(inline_value(value), parameter.size)
        return True
    if likely(type(<object>value) is int):
        integer = PyLong_AsLongLongAndOverflow(<object>value, &overflow)
        (<int64_t*>slot)[0] = integer
        return not overflow and parameter.lowest <= integer <= parameter.highest
    if type(<object>value) is float and parameter.kind == KIND_FLOAT:
        real = (<double*>slot)[0] = PyFloat_AS_DOUBLE(<object>value)
        if parameter.size == 4 and fabs(real) <= FLT_MAX:
            (<float*>slot)[0] = <float>real
            return True
        return parameter.size == 8
    return False


cdef bint store_familiar_object(
    PackedArguments* packed, Stream stream, Parameter parameter, char* slot, object value
) except -1:
    cdef PyObject* loan = recent_loan(value)
    if loan != NULL:
        return store_familiar_loan(packed, stream, parameter, slot, value, <Loan>loan)
    if isinstance(value, DescribedArray):
        return store_familiar_array(packed, parameter, slot, <DescribedArray>value)
    return False


cdef inline bint may_be_familiar(LaunchConfig config, PyObject* plan, Py_ssize_t count) noexcept:
    if unlikely(plan == <PyObject*>None or config._shmem_size or has_attributes(config)):
        return False
    cdef PyObject* parameters = <PyObject*>(<Plan>plan).parameters
    if unlikely(parameters == <PyObject*>None or PyTuple_GET_SIZE(<object>parameters) != count):
        return False
    return likely(count <= INLINE_ARGUMENTS and (<Plan>plan).storage <= INLINE_WORDS * sizeof(uint64_t))


cdef inline bint queue_familiar(
    PackedArguments* packed, Stream stream, LaunchConfig config, Kernel kernel, PyObject** values, Py_ssize_t count
) except -1:
    """False if nothing was queued."""
    cdef PyObject* parameters = <PyObject*>kernel._plan.parameters
    cdef PyObject* parameter
    cdef PyObject* value
    cdef char* slot
    cdef Py_ssize_t index
    for index in range(count):
        parameter, value = PyTuple_GET_ITEM(<object>parameters, index), values[index]
        packed.inline_pointers[index] = slot = <char*>packed.inline_storage + (<Parameter>parameter).slot
        if unlikely(not store_familiar(packed, <Parameter>parameter, slot, value)):
            if not store_familiar_object(packed, stream, <Parameter>parameter, slot, <object>value):
                return False
    packed.inline_pointers[count] = NULL

    cdef cydriver.CUstreamCaptureStatus capture = cydriver.CU_STREAM_CAPTURE_STATUS_NONE
    cdef cydriver.CUresult status = cydriver.CUDA_SUCCESS
    cdef bint is_running
    cdef unsigned int[3] grid, block  # copied while no other thread can change them
    memcpy(grid, config._grid, sizeof(grid))
    memcpy(block, config._block, sizeof(block))
    with nogil:
        # Any library may be capturing the stream.
        if likely(<size_t>stream._pointer != LEGACY_STREAM):
            status = cydriver.cuStreamIsCapturing(stream._pointer, &capture)
        is_running = status == cydriver.CUDA_SUCCESS and capture == cydriver.CU_STREAM_CAPTURE_STATUS_NONE
        if likely(is_running):
            status = cydriver.cuLaunchKernel(
                <cydriver.CUfunction>kernel._pointer, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                0, stream._pointer, packed.inline_pointers, NULL,
            )
    if unlikely(is_running and status != cydriver.CUDA_SUCCESS):
        # The driver seldom needs a current context, so none was asked for.
        require_context(stream, &packed.entry)
        return False if packed.entry.pushed else raise_failure(status, False, kernel, config)
    return is_running


cdef int submit(Stream stream, LaunchConfig config, Kernel kernel, PyObject** values, Py_ssize_t count) except -1:
    cdef PackedArguments packed
    if not may_be_familiar(config, <PyObject*>kernel._plan, count):
        return submit_any(stream, config, kernel, values, count)
    if unlikely(stream._capture_start is not None or PyDict_GET_SIZE(<PyObject*>all_variables)):
        return submit_any(stream, config, kernel, values, count)
    enter_stream_lazily(stream, &packed.entry)
    try:
        start_packing(&packed, stream)
        if likely(queue_familiar(&packed, stream, config, kernel, values, count)):
            add_to_history(kernel, packed.entry.key)
            release_some()
            return finish_arguments(&packed, kernel, stream, False) if unlikely(has_moved(&packed)) else 0
    finally:
        give_back_arguments(&packed)
        leave_stream(stream, &packed.entry)
    return submit_any(stream, config, kernel, values, count)


cdef inline bint has_moved(PackedArguments* packed) noexcept:
    """Whether another thread has taken one of the buffers to another stream meanwhile."""
    cdef PyObject* uses
    cdef int index
    for index in range(packed.held_count):
        uses = <PyObject*>(<Buffer>packed.held[index]).uses
        if unlikely(not needs_no_ordering(<Uses>uses, packed.entry.key, False)):
            return True
    return False
