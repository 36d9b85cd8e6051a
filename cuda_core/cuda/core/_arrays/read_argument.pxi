# Reading a kernel's argument, with short ways for an array like the last one.


cdef inline bint is_cupy(object array) except -1:
    global cupy_array_type, cupy_current_stream
    if type(array) is cupy_array_type:
        return True
    if not type_has(array, "_c_contiguous"):
        return False
    cupy = sys.modules.get("cupy")
    if not isinstance(array, getattr(cupy, "ndarray", ())):
        return False
    cupy_current_stream = cupy.cuda.get_current_stream
    cupy_array_type = cupy.ndarray
    return True


cdef uint32_t element_of(object dtype) except? 0:
    """DLPack's type as one word, or 0 if it has none for this dtype."""
    if (element := elements_of_dtypes.get(dtype)) is None:
        if not dtype.isbuiltin:  # There is no end to records and strings.
            return 0
        from cuda.core._arrays.dlpack_dtypes import from_numpy

        try:
            code, bits = from_numpy(dtype)
            element = as_word(DLDataType(code, bits, 1))
        except BufferError:
            element = 0
        elements_of_dtypes[dtype] = element
    return element


cdef uintptr_t read_cupy_again(object array, uint32_t element, CurrentStream* current) except? 0:
    cdef ArrayArgument found
    if type(array) is not cupy_array_type:
        return 0
    read_cupy(array, current, &found)
    return found.address if found.contiguous and element in (0, found.element) else 0


cdef int read_cupy(object array, CurrentStream* current, ArrayArgument* out) except -1:
    """CuPy's attributes are cheaper than either protocol."""
    data = array.data
    out.library = CUPY
    out.address = data.ptr
    out.on_host = out.readonly = False
    out.contiguous = array._c_contiguous
    out.element = element_of(array.dtype)
    out.device_id = data.device_id
    out.stream = ask_current_stream(None, CUPY, out.device_id, current)
    return 0


cdef Library library_of(object array, int device_type) except *:
    if is_cupy(array):
        return CUPY
    if device_type not in (kDLCUDA, kDLCUDAManaged):
        return HOST
    if is_tensor(array):
        return TORCH
    if exporter_of(array).table != NULL:
        return EXCHANGE_TABLE
    if not type_has(array, "__dlpack__"):
        return INTERFACE if hasattr(array, "__cuda_array_interface__") else HOST
    is_numpy = type_has(array, "__array_interface__") and not type_has(array, "__cuda_array_interface__")
    return HOST if is_numpy else DLPACK_ONLY


cdef inline uint32_t as_word(DLDataType dtype) noexcept:
    return dtype.code | dtype.bits << 8 | <uint32_t>dtype.lanes << 16 if dtype.lanes else 0


cdef uintptr_t read_tensor_again(
    DLPackExchangeAPI* table, object tensor, uint32_t element, CurrentStream* current
) except? 0:
    cdef DLTensor found
    cdef int64_t block = 1
    cdef int axis
    table.dltensor_from_py_object_no_sync(<void*>tensor, &found)
    if found.device.device_type != kDLCUDA or (element and as_word(found.dtype) != element):
        return 0
    for axis in range(found.ndim - 1, -1, -1):
        if found.strides != NULL and found.shape[axis] > 1 and found.strides[axis] != block:
            return 0
        block *= found.shape[axis]
    stream_in_table(table, found.device.device_id, current)
    return <uintptr_t>found.data + found.byte_offset


cdef inline void summarize(const ArrayInfo* info, ArrayArgument* out) noexcept:
    out.address = info.address
    out.on_host = info.device.device_type == kDLCPU
    out.contiguous = is_c_contiguous(info)
    out.readonly = info.readonly
    out.element = as_word(info.dtype)
    out.device_id = info.device.device_id if info.device.device_type == kDLCUDA else -1
    out.stream = info.stream
    if out.on_host and is_empty(info):
        out.address = 0


cdef object read_argument(
    object array, intptr_t consumer, CurrentStream* current, ArrayArgument* out
):
    cdef ArrayInfo info
    out.table = NULL
    if is_cupy(array):
        read_cupy(array, current, out)
        return array
    cdef Exporter exporter = exporter_of(array)
    cdef bint from_torch = exporter.is_tensor
    if not from_torch and isinstance(array, DescribedArray):
        if (<DescribedArray>array).info.itemsize == 0:
            raise ValueError("it views nothing")
        summarize(&(<DescribedArray>array).info, out)
        out.library = VIEW
        return array
    cdef DLPackExchangeAPI* table = exporter.table
    if table != NULL:
        owner = read_exchanged(table, array, from_torch, current, &info)
    elif (owner := read_any(array, NO_STREAM if from_torch else consumer, &info)) is None:
        return None
    summarize(&info, out)
    if from_torch and info.device.device_type == kDLCUDA:
        out.library = TORCH
        if table == NULL:
            out.stream = ask_current_stream(type(array), TORCH, out.device_id, current)
        elif table.dltensor_from_py_object_no_sync != NULL:
            out.table = table
    elif type(owner) is tuple and not out.on_host:
        out.library = INTERFACE
    else:
        out.library = library_of(array, info.device.device_type)
    return owner
