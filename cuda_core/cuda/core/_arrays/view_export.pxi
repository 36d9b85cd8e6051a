# What exporting a view or a Buffer needs.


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
    return view_of_bytes(buffer).export(stream, max_version, dl_device, copy)


cpdef StridedMemoryView view_of_bytes(Buffer buffer):
    cdef StridedMemoryView view = StridedMemoryView.__new__(StridedMemoryView)
    view.cover(buffer)
    view.info.dtype = DLDataType(kDLInt, 8, 1)
    view.info.itemsize = view.info.ndim = 1
    view.info.shape[0] = buffer.nbytes
    return view
