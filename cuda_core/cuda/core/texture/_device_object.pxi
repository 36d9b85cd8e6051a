# What arrays, textures and surfaces have in common.


cdef enum Kind:
    LEVEL  # of a mipmapped array, which owns it
    ARRAY
    MIPMAPPED_ARRAY
    TEXTURE
    SURFACE

cdef tuple DESTRUCTORS = (
    b"", b"cuArrayDestroy", b"cuMipmappedArrayDestroy", b"cuTexObjectDestroy", b"cuSurfObjectDestroy"
)


cdef struct Made:
    Kind kind
    uint64_t handle
    cydriver.CUcontext context


cdef cydriver.CUresult destroy_made(void* block) except? cydriver.CUDA_ERROR_NOT_FOUND nogil:
    cdef Made made = (<Made*>block)[0]
    cdef cydriver.CUcontext current = NULL
    cdef cydriver.CUresult status
    free(block)
    cydriver.cuCtxGetCurrent(&current)
    if current != made.context and (status := cydriver.cuCtxPushCurrent(made.context)) != cydriver.CUDA_SUCCESS:
        return status
    if made.kind == ARRAY:
        status = cydriver.cuArrayDestroy(<cydriver.CUarray>made.handle)
    elif made.kind == MIPMAPPED_ARRAY:
        status = cydriver.cuMipmappedArrayDestroy(<cydriver.CUmipmappedArray>made.handle)
    elif made.kind == TEXTURE:
        status = cydriver.cuTexObjectDestroy(made.handle)
    else:
        status = cydriver.cuSurfObjectDestroy(made.handle)
    leave_context(current != made.context)
    return status


@cython.final
@cython.internal
@cython.no_gc
cdef class Native(Counted):
    """The driver's object. It is hidden from the collector, so that what it needs outlives it."""

    cdef Made made
    cdef Context context
    cdef Hold needs
    cdef object memory  # what its work is ordered by: an array's Uses, or a Buffer

    def __dealloc__(self):
        self.destroy(False)

    cdef int destroy(self, bint explicit) except -1:
        cdef Made* block
        needs = self.context, self.needs
        self.context = self.needs = self.memory = None
        if self.made.kind == LEVEL:
            return 0
        if (block := <Made*>malloc(sizeof(Made))) == NULL:
            raise MemoryError()
        block[0], self.made.kind = self.made, LEVEL
        return destroy_handle(destroy_made, block, <bytes>DESTRUCTORS[block.kind], explicit, needs)


cdef Native NOTHING = Native.__new__(Native)  # closed, like any that has not been opened


cdef class DeviceObject:
    cdef Native native
    cdef int device_id
    cdef object __weakref__

    def __cinit__(self):
        self.native = NOTHING

    def __init__(self, *args, **kwargs):
        raise RuntimeError(f"{type(self).__name__} cannot be made directly: use {self._FACTORY}")

    cdef int own(self, Kind kind, uint64_t handle, Context context, Hold needs, object memory) except -1:
        cdef Native native = Native.__new__(Native)
        native.made = Made(kind, handle, context._pointer)
        native.context, native.needs, native.memory = context, needs, memory
        open_counted(native)
        self.native, self.device_id = native, context._device_id
        return 0

    cpdef Hold _hold(self):
        if is_closed(self.native):
            raise RuntimeError(f"this {type(self).__name__} has been closed: make another")
        enter(self.native)
        return as_hold(self.native, self.native.made.handle)

    cpdef _used_by(self, Work work, bint writes):
        work.keep(self._hold())
        work.use(self.native.memory, writes)

    @property
    def handle(self):
        """The driver's handle as an int; 0 once closed."""
        return 0 if is_closed(self.native) else self.native.made.handle

    @property
    def device(self):
        """The device that the object was created on."""
        return as_device(self.device_id)

    @property
    def is_closed(self):
        """True after `close()`."""
        return is_closed(self.native)

    cpdef close(self):
        """Release the object. It is destroyed once nothing else depends on it."""
        close_counted(self.native, True)

    def __enter__(self):
        return self

    def __exit__(self, exc_type, exc_val, exc_tb):
        self.close()

    def __reduce__(self):
        raise TypeError(f"a {type(self).__name__} belongs to one process and cannot be pickled")
