# Green contexts: contexts that may use only a part of a device.

ctypedef cydriver.CUresult (*CreateStream)(
    cydriver.CUstream*, cydriver.CUgreenCtx, unsigned int, int
) except? cydriver.CUDA_ERROR_NOT_FOUND nogil

cdef CreateStream create_green_stream = <CreateStream>driver_function("cuGreenCtxStreamCreate")


def destroy_green(uintptr_t green):
    with nogil:
        check(cydriver.cuGreenCtxDestroy(<cydriver.CUgreenCtx>green), "cuGreenCtxDestroy")


@cython.final
@cython.internal
@cython.no_gc
cdef class GreenHandle(Handle):
    """Destroys a green context when dropped."""

    cdef cydriver.CUcontext context

    def create_stream(self, unsigned int flags, int priority):
        cdef cydriver.CUstream stream = NULL
        cdef cydriver.CUgreenCtx green = <cydriver.CUgreenCtx>self.value
        cdef int pushed
        if supports(12050):
            with nogil:
                check(create_green_stream(&stream, green, flags, priority), "cuGreenCtxStreamCreate")
        else:
            with nogil:
                pushed = enter_context(self.context)
                status = cydriver.cuStreamCreateWithPriority(&stream, flags, priority)
                leave_context(pushed)
            check(status, "cuStreamCreateWithPriority")
        return <uintptr_t>stream


cdef GreenHandle new_green(int device_id, bytearray parts, object needs):
    cdef Part* first = first_of(parts)
    cdef unsigned int count = len(parts) // sizeof(Part), flags = cydriver.CU_GREEN_CTX_DEFAULT_STREAM
    cdef cydriver.CUdevResourceDesc description
    cdef cydriver.CUgreenCtx handle
    primary_context(device_id)  # Otherwise each green context would start and stop it.
    with nogil:
        check(cydriver.cuDevResourceGenerateDesc(&description, first, count), "cuDevResourceGenerateDesc")
        check(cydriver.cuGreenCtxCreate(&handle, description, device_id, flags), "cuGreenCtxCreate")
    cdef GreenHandle green = GreenHandle(<uintptr_t>handle, destroy_green, needs)
    with nogil:
        check(cydriver.cuCtxFromGreenCtx(&green.context, handle), "cuCtxFromGreenCtx")
    return green


def create_context(Device device not None, options):
    given = None if options is None else as_options(ContextOptions, options).resources
    if given is None:
        raise ValueError("a green context needs ContextOptions with resources")
    cdef list resources = list(given) if is_several(given) else [given]
    cdef bytearray parts = zeroed(0)
    if not resources:
        raise ValueError("a green context needs a resource: put an SMResource in resources")
    for resource in resources:
        if not isinstance(resource, (SMResource, WorkqueueResource)):
            raise TypeError(
                f"a context's resource must be an SMResource or a WorkqueueResource, got {type(resource).__name__}"
            )
        if (<Queried>resource).device_id != device._device_id:
            raise ValueError(f"the resource belongs to device {(<Queried>resource).device_id}, not {device._device_id}")
        parts += (<Queried>resource).provision()
    green = new_green(device._device_id, parts, resources)
    return Context._wrap(<uintptr_t>green.context, device._device_id, green)
