# Giving a view or a Buffer to another library.


cdef int prepare_export(StridedMemoryView view) except -1:
    view.locate()
    if view.buffer is not None:
        if view.buffer.is_handed_back:
            view.buffer.refuse_closed()
        view.buffer.is_exposed = True
        if view.info.device.device_type != kDLCUDA:
            note_host_export(view.buffer)
    if not view.info.dtype.lanes:
        pair = view._dlpack_type()
        if pair is None:
            raise BufferError("a view without a dtype cannot be exported through DLPack")
        view.info.dtype = DLDataType(pair[0], pair[1], 1)
    return 0


cdef object export_view(StridedMemoryView view, stream, max_version, dl_device, copy):
    cdef intptr_t consumer
    if copy is not None and as_flag(copy, "copy"):
        raise BufferError("exporting cannot copy: pass copy=None or copy=False")
    if max_version is not None and not (type(max_version) is tuple and len(max_version) == 2):
        raise BufferError(f"max_version must be (major, minor), not {max_version!r}")
    prepare_export(view)
    cdef DLDevice device = exported_device(view.info.device)
    if dl_device is not None:
        device = requested_device(device, dl_device)
    cdef object owner = view
    # Consumers on the host pass None.
    consumer = LEGACY_STREAM if stream is None else stream_handle(stream, "stream")
    if consumer != NO_STREAM:
        if device.device_type == kDLCUDA or (stream is not None and device.device_type != kDLCPU):
            owner = export_for(view, consumer)
        elif not is_unused(view.buffer):
            wait_on_host(view)
    return export_capsule(
        owner, &view.info, device, max_version is not None and max_version[0] >= DLPACK_MAJOR
    )


cdef object export_for(StridedMemoryView view, intptr_t consumer):
    """Order the consumer's stream, and return what its array must keep."""
    cdef int device_id = view.info.device.device_id if view.info.device.device_type == kDLCUDA else -1
    stream = stream_of_device(<cydriver.CUstream>consumer, device_id)
    if view.buffer is None:
        order_after_uses(stream, view)
        return view
    _hold = view.buffer.hold(True)
    if is_default_handle(stream._pointer) or not needs_no_ordering(view.buffer.uses, stream._pointer, True):
        order_after_uses(stream, view.buffer.uses)
    return export_to(stream, view.buffer.uses, view)


cdef int lend_to_legacy_stream(StridedMemoryView view) except -1:
    with cython.critical_section(view):
        if view.exports is None:
            view.exports = {}
    if <int>LEGACY_STREAM not in view.exports:
        view.exports[<int>LEGACY_STREAM] = view._lend(LEGACY_STREAM)
    return 0


cdef bint is_unused(Buffer buffer) except -1:
    """False for None too, since another library's memory may be in use."""
    if buffer is None:
        return False
    _hold = buffer.hold(True)
    return buffer.uses.is_idle()


cdef inline DLDevice exported_device(DLDevice device) noexcept:
    return device if device.device_type == kDLCUDA else DLDevice(device.device_type, 0)


cdef DLDevice requested_device(DLDevice home, object request) except *:
    """Pinned and managed memory can pass for CPU or device memory, for consumers of only those."""
    cdef DLDevice wanted
    if not isinstance(request, (tuple, list)) or len(request) != 2:
        raise also(BufferError, TypeError)(f"dl_device must be (type, id), not {request!r}")
    wanted.device_type, wanted.device_id = request
    if wanted.device_type == home.device_type and wanted.device_id == home.device_id:
        return wanted
    if home.device_type in (kDLCUDAHost, kDLCUDAManaged):
        if wanted.device_type in (kDLCPU, kDLCUDA):
            return wanted
    raise BufferError(
        f"memory on DLPack device {(home.device_type, home.device_id)} "
        f"cannot be exported to {tuple(request)} without a copy"
    )


def export_bytes(Buffer buffer not None, stream, max_version, dl_device, copy):
    return export_view(view_of_bytes(buffer), stream, max_version, dl_device, copy)


cpdef StridedMemoryView view_of_bytes(Buffer buffer):
    cdef StridedMemoryView view = StridedMemoryView.__new__(StridedMemoryView)
    view.cover(buffer)
    view.info.dtype = DLDataType(kDLInt, 8, 1)
    view.info.itemsize = view.info.ndim = 1
    view.info.shape[0] = buffer.nbytes
    return view
