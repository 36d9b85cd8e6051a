"""How Python code calls the driver and NVRTC. It imports neither."""

cdef enum:
    NOT_INITIALIZED = 3


cdef bint starts_driver(status) except -1:
    if status != NOT_INITIALIZED or type(status).__name__ != "CUresult":
        return False
    from cuda.core._base.errors import ensure_initialized, is_forked_child

    if is_forked_child():
        return False
    ensure_initialized()
    return True


def checked_call(function, /, *args, **kwargs):
    """Return the outputs of a driver or NVRTC function: None, one value or a tuple.

    A failure raises CUDAError. The driver is started only if the function turns out to need it.
    """
    cdef tuple result = function(*args, **kwargs)
    if result[0]:
        if starts_driver(result[0]):
            result = function(*args, **kwargs)
        if result[0]:
            from cuda.core._base.error_messages import error_for

            program = args[0] if function.__name__ == "nvrtcCompileProgram" else None
            raise error_for(result[0], function.__name__, program)
    return result[1] if len(result) == 2 else result[1:] or None
