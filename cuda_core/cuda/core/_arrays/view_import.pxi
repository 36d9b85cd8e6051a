# Making a view of another library's array.


cdef int wait_for_producer(StridedMemoryView view, intptr_t consumer) except -1:
    cdef intptr_t producer = view.info.stream
    view.info.stream = NO_STREAM
    if producer == NO_STREAM or consumer == NO_STREAM or producer == max(consumer, 1):
        return 0
    cdef int device_id = view.locate().device_id
    return order_after_stream(stream_of_device(<cydriver.CUstream>consumer, -1), producer, device_id)


cdef int view_dlpack(StridedMemoryView view, object obj, object stream_ptr) except -1:
    cdef intptr_t consumer = NO_STREAM
    cdef int device_type = obj.__dlpack_device__()[0] if stream_ptr is None else <int>kDLCUDA
    if device_type == kDLCUDAManaged:
        consumer = LEGACY_STREAM
    elif device_type not in (kDLCPU, kDLCUDAHost):
        consumer = stream_handle(stream_ptr, "stream_ptr")
    view.keeper = read_dlpack(obj, consumer, &view.info)
    if view.keeper is obj or is_tensor(obj):  # Only a tensor's description is borrowed.
        view.keeper = checked_storage(obj, view.info.address, view.info.dtype.code)
    else:
        refuse_hidden_state(obj, view.info.dtype.code)
    view.exporting_obj, view.located = obj, True
    return wait_for_producer(view, consumer)


cdef int view_interface(StridedMemoryView view, object obj, interface, bint on_device, stream_ptr) except -1:
    cdef intptr_t consumer = stream_handle(stream_ptr, "stream_ptr") if on_device else NO_STREAM
    if type(interface) is not dict:
        interface = dict(interface)
    view.keeper = read_interface(obj, interface, on_device, &view.info)
    view.exporting_obj, view.located = obj, not on_device
    refuse_interface_mask(interface)
    refuse_hidden_state(obj, kDLComplex)
    view.dtype_key = str(interface["typestr"])
    if view.dtype_key[1] == "V":
        from cuda.core._arrays.dlpack_dtypes import of_interface
        view.dtype_key = of_interface(obj, interface)
    return wait_for_producer(view, consumer)


cdef int view_any(StridedMemoryView view, object obj, object stream_ptr) except -1:
    if hasattr(obj, "__dlpack__"):
        return view_dlpack(view, obj, stream_ptr)
    if (interface := getattr(obj, "__cuda_array_interface__", None)) is not None:
        return view_interface(view, obj, interface, True, stream_ptr)
    raise unsupported(obj)


class MissingProtocolError(BufferError, AttributeError):
    """The object does not offer the protocol that was asked for."""


cdef inline object offered(object obj, str protocol):
    found = getattr(obj, protocol, None)
    if found is None:
        raise MissingProtocolError(f"obj must have {protocol}, which {type(obj).__name__} lacks")
    return found


cdef object unsupported(object obj):
    return BufferError(f"{type(obj).__name__} offers neither DLPack nor the CUDA array interface")


@cython.final
cdef class _StridedMemoryViewProxy:
    """An array argument that becomes a view once the consuming stream is known."""

    cdef readonly object obj
    cdef readonly bint has_dlpack

    def __init__(self, obj):
        self.obj = obj
        self.has_dlpack = hasattr(obj, "__dlpack__")
        if not self.has_dlpack and not hasattr(obj, "__cuda_array_interface__"):
            raise unsupported(obj)

    def view(self, stream_ptr=None):
        """Return a StridedMemoryView, as `from_any_interface` does."""
        return StridedMemoryView.from_any_interface(self.obj, stream_ptr)
