# Making a Stream: a new one, or one for a handle or for another library's object.


cdef bint is_handle_like(object handle) except -1:
    if hasattr(handle, "getPtr"):
        return type(handle).__name__ in ("CUstream", "cudaStream_t")
    # int() alone would also cut the fraction off a number.
    return hasattr(handle, "__index__") or (
        hasattr(handle, "__int__") and not hasattr(handle, "__float__")
    )


cdef cydriver.CUstream as_handle(object handle, str name) except? NULL:
    if type(handle) is not int:
        if not is_handle_like(handle):
            raise TypeError(f"{name} must be an integer, got {type(handle).__name__}")
        handle = int(handle)
    try:
        return <cydriver.CUstream><uintptr_t>handle
    except OverflowError:
        raise OverflowError(f"{name} is not an address: {handle}") from None


cdef Stream borrow_stream(cydriver.CUstream handle, object owner):
    cdef Stream stream = Stream.__new__(Stream)
    stream._pointer = handle
    stream._owner = owner
    open_counted(stream)
    return stream


cdef Stream share_stream(Stream stream):
    if is_closed(stream):
        stream.refuse_closed()
    return reopen_stream(stream)


cdef Stream reopen_stream(Stream stream):
    cdef Stream twin = borrow_stream(stream._pointer, stream)
    if not join(stream):
        stream.refuse_closed()
    twin._holds_owner = True
    twin._context = stream._context
    with cython.critical_section(stream):
        twin._capture_start = stream._capture_start
    return twin


cdef Stream adopt_stream(cydriver.CUstream handle, Context context):
    cdef Stream stream = borrow_stream(handle, None)
    stream._owned = stream._is_lasting = True
    stream._context = context.copy()
    stream._context._closed = False  # a primary context that another thread has just closed
    stream._spare = SpareEvent.__new__(SpareEvent)
    stream._spare._context = stream._context
    owned_streams[<uintptr_t>handle] = PyWeakref_NewRef(stream, None)  # until `destroy`
    return stream


cdef Stream new_stream(Context context, object options):
    global StreamOptions
    cdef unsigned int flags = cydriver.CU_STREAM_NON_BLOCKING
    cdef int priority = 0
    cdef cydriver.CUstream handle = NULL
    cdef cydriver.CUresult status
    cdef int pushed
    if options is not None:
        if StreamOptions is None:
            from cuda.core._devices.options import StreamOptions
        options = as_options(StreamOptions, options)
        if not options.nonblocking:
            flags = cydriver.CU_STREAM_DEFAULT
        if options.priority is not None:
            with context._activate():
                priority = as_priority(options.priority)
    green = context._green
    if green is not None:
        if flags != cydriver.CU_STREAM_NON_BLOCKING:
            raise ValueError("a green context's streams must be nonblocking")
        return Stream._adopt(green.create_stream(flags, priority), context)
    if reusable:
        handle = reuse_stream(context, (flags, priority))
    if handle == NULL:
        with nogil:
            pushed = enter_context(context._pointer)
            status = cydriver.cuStreamCreateWithPriority(&handle, flags, priority)
            leave_context(pushed)
        check(status, "cuStreamCreateWithPriority")
    cdef Stream stream = adopt_stream(handle, context)
    stream._options = flags, priority
    return stream


cdef bint is_stream_like(object obj) except -1:
    return class_defines(obj, "_as_stream") or hasattr(obj, "__cuda_stream__")


cdef str describe_mistake(object obj):
    name = type(obj).__name__
    is_options = name in ("dict", "StreamOptions", "EventOptions")
    return f"{name}: pass options as options=" if is_options else name


cdef Stream convert_stream(object obj):
    if isinstance(obj, Stream):
        if is_closed(<Stream>obj):
            (<Stream>obj).refuse_closed()
        return <Stream>obj
    if obj is None:
        raise TypeError("stream cannot be None: pass a Stream, such as Device().default_stream")
    if class_defines(obj, "_as_stream"):
        return as_stream(obj._as_stream())
    if not is_stream_like(obj):
        raise TypeError(
            "stream must be a Stream, a GraphBuilder or have __cuda_stream__, "
            f"got {describe_mistake(obj)}"
        )
    answer = obj.__cuda_stream__
    if callable(answer):
        answer = answer()
    if not isinstance(answer, (tuple, list)) or len(answer) != 2 or answer[0] != 0:
        raise RuntimeError(
            f"{type(obj).__name__}.__cuda_stream__ must return (0, handle), got {answer!r}"
        )
    return borrow_stream(as_handle(answer[1], "the handle from __cuda_stream__"), obj)


def to_stream(obj):
    """Return the open Stream for a Stream, a GraphBuilder or an object with `__cuda_stream__`."""
    return as_stream(obj)
