# Streams that other libraries made, or know of. Their owner may destroy one at any time, so its
# handle is not used after the call that was given it, unless something keeps it alive.

# Handle -> weak reference to the Stream that owns it, so that a borrowed one is known for ours.
cdef dict owned_streams = {}
cdef dict legacy_streams = {}  # of primary contexts, by device
cdef list reusable = []  # ((context id, flags, priority), handle) of permanent streams that were closed
cdef dict meetings = {}  # stream id -> [(device, function)]


cdef Stream bound_stream(cydriver.CUstream handle, Context context):
    """A lasting wrapper of a handle that lives as long as `context`."""
    cdef Stream stream = borrow_stream(handle, None)
    stream._context = context if context._green is None else context.copy()
    stream._is_lasting = True
    return stream


cdef Stream stream_of_device(cydriver.CUstream handle, int device_id):
    cdef cydriver.CUcontext current = NULL
    cdef Stream stream = borrow_stream(handle, None)
    if is_default_handle(handle):
        initialize_driver()
        cydriver.cuCtxGetCurrent(&current)
        if current == NULL or 0 <= device_id != known_context(current)._device_id:
            stream._context = primary_context(max(device_id, 0))
    return stream


cdef Stream lasting_default_stream(cydriver.CUstream handle, Context context):
    cdef Stream stream
    if not is_ours(context):
        return None
    if is_per_thread(handle):
        stream = bound_stream(<cydriver.CUstream><size_t>PER_THREAD_STREAM, context)
        stream._thread = PyThread_get_thread_ident()
        return stream
    stream = legacy_streams.get(context._device_id)
    if stream is None or stream._context._pointer != context._pointer:
        stream = bound_stream(<cydriver.CUstream><size_t>LEGACY_STREAM, context)
        if context._green is None:
            legacy_streams[context._device_id] = stream
    return stream


cdef Stream find_lasting(Stream stream, bint search):
    cdef Stream found
    if stream._holds_owner:
        return (<Stream>stream._owner).lasting(search)
    if is_default_handle(stream._pointer):
        return lasting_default_stream(stream._pointer, stream.get_context())
    found = stream._lasting or recall(owned_streams, <uintptr_t>stream._pointer)
    if found is not None or not search or not is_ours(context := stream.get_context()):
        return found

    from cuda.core._devices.libraries import keeper_of

    if (keeper := keeper_of(<uintptr_t>stream._pointer, context._device_id, stream._owner)) is None:
        return None
    found = bound_stream(stream._pointer, context)
    found._owner = keeper
    with cython.critical_section(stream):
        if stream._lasting is None:
            stream._lasting = found
    return found


cdef unsigned long long id_of_context(Context context) except? 0:
    cdef unsigned long long number = 0
    with nogil:
        check(cydriver.cuCtxGetId(context._pointer, &number), "cuCtxGetId")
    return number + 1  # 0 stands for none


cdef bint make_permanent(cydriver.CUstream handle) except -1:
    cdef Stream stream = recall(owned_streams, <uintptr_t>handle)
    if stream is None or not join(stream):
        return False
    try:
        if not stream._permanent_in and is_primary(stream._context):
            stream._permanent_in = id_of_context(stream._context)
        return stream._permanent_in != 0
    finally:
        leave(stream)


cdef cydriver.CUstream reuse_stream(Context context, tuple options) except? NULL:
    """One that is idle, so that it is as good as new; or NULL."""
    cdef cydriver.CUstream handle
    cdef bint is_idle
    wanted = (id_of_context(context), *options)
    for entry in [entry for entry in reusable if entry[0] == wanted]:
        handle = <cydriver.CUstream><uintptr_t>entry[1]
        with nogil:
            mode = relax_capture_mode()
            is_idle = capture_state(handle) == RUNNING and cydriver.cuStreamQuery(handle) == cydriver.CUDA_SUCCESS
            restore_capture_mode(mode)
        try:
            if is_idle:
                reusable.remove(entry)
                return handle
        except ValueError:  # Another thread was first.
            pass
    return NULL


cdef int call_at_next_meeting(unsigned long long stream_id, int device_id, object function) except -1:
    with cython.critical_section(meetings):
        meetings.setdefault(stream_id, []).append((device_id, function))
    return 0


cdef bint awaits_meetings() noexcept:
    return len(meetings) != 0


cdef int meet(Stream stream) except -1:
    if meetings and not stream._is_lasting and state_of_stream(stream._pointer, None) == RUNNING:
        for _, function in meetings.pop(stream.get_id(), ()):
            function(stream)
    return 0


cdef int synchronize_context(Context context) except -1:
    cdef cydriver.CUresult status
    cdef int pushed
    begin_wait()
    due = {}
    if meetings and is_primary(context):
        with cython.critical_section(meetings):
            due = {key: meetings.pop(key) for key in list(meetings) if meetings[key][0][0] == context._device_id}
    with nogil:
        pushed = enter_context(context._pointer)
        status = cydriver.cuCtxSynchronize()
        leave_context(pushed)
    try:
        end_wait(status, "cuCtxSynchronize")
        forget_launches(NULL)
    finally:
        for key, waiting in due.items():
            for device_id, function in waiting:
                if status == cydriver.CUDA_SUCCESS:
                    function(bound_stream(relay_stream(context), context))
                else:
                    call_at_next_meeting(key, device_id, function)
    release_finished()
    return 0
