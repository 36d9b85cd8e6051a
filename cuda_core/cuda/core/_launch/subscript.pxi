# kernel[grid, block](*args)


cdef object call_configured(PyObject* parts, PyObject** arguments, Py_ssize_t count, PyObject* keywords):
    if keywords != NULL and PyTuple_GET_SIZE(<object>keywords):
        raise TypeError(
            f"a kernel takes its arguments by position, not as {(<tuple>keywords)[0]}=. "
            "The stream goes in the brackets: kernel[grid, block, stream](...)"
        )
    stream = (<tuple>parts)[0]
    queue = stream_of_block() or default_stream() if stream is None else as_stream(stream)
    submit(<Stream>queue, <LaunchConfig>(<tuple>parts)[1], <Kernel>(<tuple>parts)[2], arguments, count)


cdef PyMethodDef configured
configured.ml_name = "launch"
configured.ml_meth = <PyCFunction><void*>call_configured
configured.ml_flags = METH_FASTCALL | METH_KEYWORDS
configured.ml_doc = "Queue the kernel with these arguments, as `cuda.core.launch` does."


def configure(Kernel kernel not None, key):
    cdef tuple items = key if type(key) is tuple else (key,)
    cdef bint has_config = len(items) > 0 and isinstance(items[0], LaunchConfig)
    cdef Py_ssize_t first = 1 if has_config else 2
    if not first <= len(items) <= 2 * first:
        raise TypeError(
            "write kernel[grid, block], kernel[grid, block, stream], kernel[grid, block, stream, shmem_size], "
            f"kernel[config] or kernel[config, stream], not kernel[{key!r}]"
        )
    stream = items[first] if len(items) > first else None
    if type(stream) is int:
        # Numba writes 0 for no stream. Any other number is probably meant as in <<<grid, block, bytes>>>.
        if stream:
            raise TypeError(f"the stream comes before the shared memory: write kernel[grid, block, None, {stream}]")
        stream = None
    elif stream is not None:
        as_stream(stream)
    config = items[0] if has_config else new_config(items[0], items[1], items[3] if len(items) == 4 else None)
    parts = stream, config, kernel
    return PyCFunction_NewEx(&configured, <PyObject*>parts, None)
