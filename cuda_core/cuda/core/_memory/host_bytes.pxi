# The buffer protocol. It belongs to a class, and libraries such as PyTorch prefer it to DLPack
# wherever a class has it, so a Buffer of device memory must not.


cdef class HostBuffer(Buffer):
    """A Buffer that the CPU can use, and so has the buffer protocol."""

    def __getbuffer__(self, Py_buffer* view, int flags):
        lend_bytes(self, self, view, flags)

    def __releasebuffer__(self, Py_buffer* view):
        Py_DECREF(<object>view.internal)


@cython.final
@cython.internal
cdef class HostBytes:
    """The same for a Buffer of any class."""

    cdef Buffer buffer

    def __cinit__(self, Buffer buffer not None):
        self.buffer = buffer

    def __getbuffer__(self, Py_buffer* view, int flags):
        lend_bytes(self.buffer, self, view, flags)

    def __releasebuffer__(self, Py_buffer* view):
        Py_DECREF(<object>view.internal)


cdef int lend_bytes(Buffer buffer, object exporter, Py_buffer* view, int flags) except -1:
    if not buffer.is_host_accessible:
        raise BufferError("the CPU cannot use this memory: use copy_to(), or Device().asarray(buffer).get()")
    if buffer.nbytes > PY_SSIZE_T_MAX or (buffer.nbytes and not buffer.address):
        raise BufferError(f"{buffer!r} does not describe memory")
    hold = buffer.export_hold()
    note_host_export(buffer)
    wait_on_host(buffer)
    readonly = getattr(buffer.get_resource(), "_read_only", False)
    PyBuffer_FillInfo(view, exporter, <void*>buffer.address, buffer.nbytes, readonly, flags)
    Py_INCREF(hold)
    view.internal = <void*>hold
    return 0


cdef Buffer blank_buffer(object cls):
    if cls is Buffer:
        return Buffer.__new__(Buffer)
    base = cls
    while base is not Buffer and base is not HostBuffer:
        base = base.__base__
    return base.__new__(cls)


cdef bint is_for_host(MemoryResource resource, object owner) except -1:
    """As far as is known without asking the driver."""
    if resource is None:
        return PyObject_CheckBuffer(owner) and not hasattr(type(owner), "__cuda_array_interface__")
    try:
        return resource.is_host_accessible
    except (TypeError, NotImplementedError):  # a resource that does not say
        return False
