# DLPack's table of C functions, through which other libraries take and make views without Python calls.


cdef int require_pointers(bint are_given) except -1:
    if not are_given:
        raise RuntimeError("a null pointer was passed to StridedMemoryView's DLPack exchange table")
    return 0


cdef int export_borrowed(void* source, DLTensor* out) except -1:
    """The result points into the view. Its consumer works on the legacy stream, which the table names."""
    require_pointers(source != NULL and out != NULL)
    cdef StridedMemoryView view = <StridedMemoryView?><object>source
    prepare_export(view)
    if view.info.device.device_type == kDLCUDA:
        # Nothing tells when the consumer has finished, so it counts as one while the view lives.
        order_after_uses(stream_of_device(<cydriver.CUstream>LEGACY_STREAM, view.info.device.device_id), view)
        lend_to_legacy_stream(view)
    else:
        wait_on_host(view)
    describe(out, &view.info, view.info.shape, view.info.strides)
    out.device = exported_device(view.info.device)
    return 0


cdef int export_managed(void* source, DLManagedTensorVersioned** out) except -1:
    require_pointers(source != NULL and out != NULL)
    cdef StridedMemoryView view = <StridedMemoryView?><object>source
    prepare_export(view)
    # The table promises consumers that pending work is on the stream that it names.
    cdef object owner = view
    if view.info.device.device_type == kDLCUDA:
        owner = export_for(view, LEGACY_STREAM)
    else:
        wait_on_host(view)
    out[0] = export_tensor(owner, &view.info)
    out[0].dl_tensor.device = exported_device(view.info.device)
    return 0


cdef int import_managed(DLManagedTensorVersioned* tensor, void** out) except -1:
    require_pointers(tensor != NULL and out != NULL)
    cdef StridedMemoryView view = StridedMemoryView.__new__(StridedMemoryView)
    view.exporting_obj = view.keeper = adopt_tensor(tensor, &view.info)
    view.located = True
    Py_INCREF(view)
    out[0] = <PyObject*>view
    return 0


cdef int name_default_stream(int32_t device_type, int32_t device_id, void** out) except -1:
    require_pointers(out != NULL)
    out[0] = NULL
    return 0


cdef int allocate_managed(
    DLTensor* prototype, DLManagedTensorVersioned** out, void* context, DLPackSetError set_error
) noexcept with gil:
    cdef StridedMemoryView view
    try:
        require_pointers(prototype != NULL and out != NULL and (prototype.shape != NULL or prototype.ndim == 0))
        from cuda.core._arrays.host_arrays import allocate_view
        view = allocate_view(
            to_tuple(prototype.shape, prototype.ndim),
            (prototype.dtype.bits * prototype.dtype.lanes + 7) // 8,
            prototype.device.device_type,
            prototype.device.device_id,
        )
        view.info.dtype = prototype.dtype
        return export_managed(<void*>view, out)
    except Exception as error:
        kind, message = type(error).__name__.encode(), str(error).encode()
        if set_error != NULL:
            set_error(context, kind, message)
        return -1


exchange_table.header.version.major = DLPACK_MAJOR
exchange_table.header.version.minor = DLPACK_MINOR
exchange_table.managed_tensor_allocator = allocate_managed
exchange_table.managed_tensor_from_py_object_no_sync = export_managed
exchange_table.managed_tensor_to_py_object_no_sync = import_managed
exchange_table.dltensor_from_py_object_no_sync = export_borrowed
exchange_table.current_work_stream = name_default_stream
