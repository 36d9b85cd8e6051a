# Reading an array through DLPack: its capsules, and the table by which a library hands tensors over in C.


cdef inline int require_device(int device_id) except -1:
    if not 0 <= device_id < count_devices():
        raise BufferError(f"the array says that it is on device {device_id}, which does not exist")
    return 0


cdef int read_tensor(const DLTensor* tensor, ArrayInfo* out) except -1:
    cdef int axis, kind = tensor.device.device_type
    cdef int bits = tensor.dtype.bits * tensor.dtype.lanes
    if kind not in (kDLCUDA, kDLCPU, kDLCUDAHost, kDLCUDAManaged):
        raise BufferError(
            f"the array is on DLPack device type {kind}, neither a CPU nor a CUDA device"
        )
    if not 0 <= tensor.ndim <= MAX_DIMENSIONS:
        raise BufferError(
            f"the array has {tensor.ndim} dimensions; at most {<int>MAX_DIMENSIONS} are supported"
        )
    if tensor.ndim and tensor.shape == NULL:
        raise BufferError("the DLPack tensor has no shape")
    if bits == 0 or bits % 8:
        raise also(BufferError, ValueError)(
            f"the array's items have {bits} bits, which is not a whole number of bytes"
        )
    out.address = <uintptr_t>tensor.data + tensor.byte_offset
    out.device = tensor.device
    out.stream = NO_STREAM
    out.readonly = False
    out.dtype = tensor.dtype
    out.itemsize = bits // 8
    out.ndim = tensor.ndim
    out.has_strides = tensor.strides != NULL
    for axis in range(tensor.ndim):
        out.shape[axis] = tensor.shape[axis]
        if out.has_strides:
            out.strides[axis] = signed_stride(tensor.strides[axis], out.itemsize)
    if kind == kDLCUDA and tensor.device.device_id != 0:
        require_device(tensor.device.device_id)
    check_extents(out)
    return check_address(out)


cdef object adopt_tensor(DLManagedTensorVersioned* tensor, ArrayInfo* out):
    """Take ownership of `tensor`, even on failure."""
    cdef ManagedTensor owner = ManagedTensor.__new__(ManagedTensor)
    owner.versioned = tensor
    if tensor.version.major != DLPACK_MAJOR:
        raise BufferError(f"the array uses DLPack {tensor.version.major}; only 1.x is supported")
    read_tensor(&tensor.dl_tensor, out)
    # What is written to a copy would be lost.
    out.readonly = tensor.flags & (DLPACK_READ_ONLY | DLPACK_IS_COPIED) != 0
    return owner


cdef object adopt_capsule(object capsule, ArrayInfo* out):
    cdef ManagedTensor owner
    cdef void* tensor
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        tensor = PyCapsule_GetPointer(capsule, "dltensor_versioned")
        PyCapsule_SetName(capsule, "used_dltensor_versioned")
        return adopt_tensor(<DLManagedTensorVersioned*>tensor, out)
    if not PyCapsule_IsValid(capsule, "dltensor"):
        raise BufferError(f"__dlpack__ returned {capsule!r}, which is not an unused DLPack capsule")
    owner = ManagedTensor.__new__(ManagedTensor)
    owner.legacy = <DLManagedTensor*>PyCapsule_GetPointer(capsule, "dltensor")
    PyCapsule_SetName(capsule, "used_dltensor")
    read_tensor(&owner.legacy.dl_tensor, out)
    return owner


@cython.final
@cython.internal
cdef class Exporter:
    """How a class exports its arrays, for as long as the class has this version."""

    cdef unsigned int version
    cdef DLPackExchangeAPI* table  # NULL if it has none, or overrides it
    cdef bint is_tensor  # one of PyTorch's that exports its own storage


cdef dict exporters = {}


cdef Exporter exporter_of(object array):
    cdef type cls = type(array)
    cdef Exporter exporter = exporters.get(cls)
    if exporter is not None and 0 != exporter.version == (<Class*>cls).tp_version_tag:
        return exporter
    exporter = Exporter.__new__(Exporter)
    is_overridden = type_has(array, "__dlpack_c_exchange_api__") and overrides_dlpack(cls)
    exporter.table = NULL if is_overridden else exchange_table(cls)
    exporter.is_tensor = not is_overridden and type_has(array, "untyped_storage")
    exporter.version = (<Class*>cls).tp_version_tag
    if len(exporters) >= MOST_EXPORTERS:
        exporters.clear()
    exporters[cls] = exporter
    return exporter


cdef bint is_tensor(object array) noexcept:
    return exporter_of(array).is_tensor


cdef DLPackExchangeAPI* exchange_table(object cls) noexcept:
    cdef PyObject* capsule = _PyType_Lookup(<PyTypeObject*>cls, "__dlpack_c_exchange_api__")
    cdef DLPackExchangeAPIHeader* header
    if capsule == NULL or not PyCapsule_IsValid(<object>capsule, "dlpack_exchange_api"):
        return NULL
    header = <DLPackExchangeAPIHeader*>PyCapsule_GetPointer(<object>capsule, "dlpack_exchange_api")
    while header != NULL and header.version.major != DLPACK_MAJOR:
        header = header.prev_api
    return <DLPackExchangeAPI*>header


cdef bint overrides_dlpack(object cls) noexcept:
    """Whether a subclass of the class with the exchange table has a `__dlpack__` of its own."""
    cdef PyObject* names
    for base in <tuple>(<Class*>cls).tp_mro:
        names = (<Class*>base).tp_dict
        if names == NULL or "__dlpack_c_exchange_api__" in <dict>names:
            break
        if "__dlpack__" in <dict>names:
            return True
    return False


cdef inline intptr_t stream_in_table(DLPackExchangeAPI* table, int device_id, CurrentStream* current) except? -2:
    cdef void* stream = NULL
    if current.library != table or current.device_id != device_id:
        table.current_work_stream(kDLCUDA, device_id, &stream)
        current[0] = CurrentStream(table, device_id, explicit_stream(<intptr_t>stream))
    return current.stream


cdef intptr_t ask_current_stream(object cls, Library library, int device_id, CurrentStream* current) except? -2:
    cdef DLPackExchangeAPI* table = NULL if library == CUPY else exchange_table(cls)
    if table != NULL:
        return stream_in_table(table, device_id, current)
    if library == TORCH:  # before version 2.10
        return explicit_stream(sys.modules["torch.cuda"].current_stream(device_id).cuda_stream)
    if current.library != <void*>cupy_array_type or current.device_id != device_id:
        stream = explicit_stream(cupy_current_stream(device_id).ptr)
        current[0] = CurrentStream(<void*>cupy_array_type, device_id, stream)
    return current.stream


cdef object read_exchanged(
    DLPackExchangeAPI* table, object array, bint may_borrow, CurrentStream* current, ArrayInfo* out
):
    """`current` is NULL if the array's stream is not wanted."""
    cdef DLManagedTensorVersioned* tensor = NULL
    cdef DLTensor borrowed
    # Borrowing is cheaper but drops the read-only flag, which PyTorch never sets.
    if may_borrow and table.dltensor_from_py_object_no_sync != NULL:
        table.dltensor_from_py_object_no_sync(<void*>array, &borrowed)
        read_tensor(&borrowed, out)
        owner = array
    else:
        table.managed_tensor_from_py_object_no_sync(<void*>array, &tensor)
        owner = adopt_tensor(tensor, out)
    if current != NULL and out.device.device_type in (kDLCUDA, kDLCUDAManaged):
        out.stream = stream_in_table(table, out.device.device_id, current)
    return owner


cdef object stream_argument(object array, intptr_t consumer):
    """The `stream` for `__dlpack__`: host arrays take none, even over pinned or managed memory."""
    if type_has(array, "__array_interface__") and not type_has(array, "__cuda_array_interface__"):
        return None
    if array.__dlpack_device__()[0] not in (<int>kDLCUDA, <int>kDLCUDAManaged):
        return None
    # JAX takes -1 for a stream's handle.
    if consumer == NO_STREAM and type(array).__module__.startswith("jax"):
        return None
    return explicit_stream(consumer)


cdef object read_dlpack(object array, intptr_t consumer, ArrayInfo* out):
    cdef Exporter exporter = exporter_of(array)
    cdef DLPackExchangeAPI* table = exporter.table
    cdef CurrentStream current = CurrentStream(NULL, 0, 0)
    if table != NULL and not isinstance(array, DescribedArray):
        return read_exchanged(table, array, exporter.is_tensor, NULL if consumer == NO_STREAM else &current, out)
    stream = stream_argument(array, consumer)
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 3), copy=False)
    except TypeError:
        capsule = export_as_before(array, stream)
    return adopt_capsule(capsule, out)


cdef object export_as_before(object array, object stream):
    """For a producer that lacks some of DLPack 1.0's keywords."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 3))
    except TypeError:
        return array.__dlpack__(stream=stream)
