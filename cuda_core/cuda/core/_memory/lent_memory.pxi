# Memory that OpenGL or a capture lends. Closing it hands it back, even if something still holds the Buffer.


cdef bint take_back(Buffer buffer, Stream queue) except -1:
    """For a closed buffer that something holds. False if its memory can wait for that as any other does."""
    cdef Stream stream
    if inherited_by_fork() or not join(buffer):
        return False
    try:
        if buffer.in_graph:
            stream = freeing_stream(buffer)
            if in_host_function() or state_of_stream(stream._pointer, stream._context) != CAPTURING:
                return False
            # A builder can add the free node last, so that the buffer's arrays stay good until then.
            if call_at_end_of_capture(stream._pointer, partial(take_back_last, buffer)):
                return True
        count_close(&buffer._count)
        try:
            free(buffer, queue) if buffer.in_graph else buffer.resource._hand_back(buffer, queue)
        finally:
            buffer.is_handed_back = True
        return True
    finally:
        leave(buffer)


def take_back_last(Buffer buffer not None, Stream stream):
    if stream is None:
        close_counted(buffer, False)
    else:
        bind(buffer, stream)
        take_back(buffer, stream)


def free_last(Buffer buffer not None, Stream stream):
    if stream is None:
        free_quietly(buffer, None)
    else:
        bind(buffer, stream)
        free(buffer, stream)


def keep_with_later_graph(reference, Stream stream):
    cdef Buffer buffer = reference()
    if stream is not None and buffer is not None and not buffer.is_handed_back and not is_destroyed(buffer):
        keep_with_capture(buffer.hold(True), (), stream._pointer)


cdef inline Stream freeing_stream(Buffer buffer):
    cdef Stream home = None if buffer.home is None else buffer.home.here()
    return buffer.stream if home is None else home


cdef unsigned long long capture_of_home(Buffer buffer) except? 0:
    """0 if its deallocation stream is not being captured, or cannot be asked."""
    cdef Stream stream = None if buffer.home is None else buffer.home.here()
    if stream is None or state_of_stream(stream._pointer, stream._context) != CAPTURING:
        return 0
    return capture_id(stream._pointer)


cdef bint is_in_unrelated_capture(Buffer buffer) except -1:
    cdef unsigned long long capture = capture_of_home(buffer)
    return capture != 0 and capture != buffer.capture


cdef int note_use_in_capture(Buffer buffer, Stream stream) except -1:
    """The capture does not hold graph memory, which could then get no free node in it."""
    cdef unsigned long long capture = capture_id(stream._pointer), last = buffer.capture
    if capture != last:
        if last and (first_stream_of(last) is not None or capture_of_home(buffer) == last):
            buffer.has_unknown_branch = True  # a conditional's body, or a graph that may be embedded
            return 0
        if last:
            call_at_end_of_capture(stream._pointer, partial(keep_with_later_graph, ref(buffer)))
        with cython.critical_section(buffer):
            buffer.capture, buffer.branches, buffer.has_unknown_branch = capture, {}, False
    cdef Stream kept = stream.lasting(True)
    if kept is not None:
        with cython.critical_section(buffer):
            if <size_t>stream._pointer not in buffer.branches:
                buffer.branches[<size_t>stream._pointer] = share_stream(kept)
    elif buffer.stream is not None and buffer.stream._pointer != stream._pointer:
        buffer.has_unknown_branch = True  # Another library's stream may be destroyed before the free.
    return 0


cdef Stream stream_for_free_node(Buffer buffer, Stream target):
    """It follows the buffer's uses on every branch of the capture. None if the free has been put off to its end."""
    cdef unsigned long long capture = capture_id(target._pointer)
    cdef Stream branch
    if buffer.has_unknown_branch and call_at_end_of_capture(target._pointer, partial(free_last, buffer)):
        return None
    # A builder that has been joined is closed, and work on it would never be joined again.
    if is_closed(buffer.stream):
        target = first_stream_of(capture) or target
    for branch in list(buffer.branches.values()) if capture == buffer.capture else ():
        if branch._pointer != target._pointer:
            wait_for_mark(target._pointer, target.get_context(), mark_stream(branch._pointer, branch.get_context()))
    return target
