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


def take_back_last(Buffer buffer not None, Stream stream not None):
    bind(buffer, stream)
    take_back(buffer, stream)


cdef inline Stream freeing_stream(Buffer buffer):
    cdef Stream home = None if buffer.home is None else buffer.home.here()
    return buffer.stream if home is None else home


cdef int note_use_in_capture(Buffer buffer, Stream stream) except -1:
    """The capture does not hold graph memory, which could then get no free node in it."""
    cdef cydriver.CUgraph graph
    cdef unsigned long long capture = current_capture(stream._pointer, &graph)
    with cython.critical_section(buffer):
        if capture != buffer.capture:
            if buffer.capture:
                call_at_end_of_capture(stream._pointer, partial(keep_with_later_graph, ref(buffer)))
            buffer.capture, buffer.branches = capture, {}
        if <size_t>stream._pointer not in buffer.branches:
            buffer.branches[<size_t>stream._pointer] = share_stream(stream)
    return 0


def keep_with_later_graph(reference, Stream stream not None):
    cdef Buffer buffer = reference()
    if buffer is not None and not buffer.closed:
        keep_with_capture(buffer.hold(True), (), stream._pointer)


cdef bint is_in_unrelated_capture(Buffer buffer) except -1:
    cdef cydriver.CUgraph graph
    cdef Stream stream = None if buffer.home is None else buffer.home.here()
    if stream is None or state_of_stream(stream._pointer, stream._context) != CAPTURING:
        return False
    return current_capture(stream._pointer, &graph) != buffer.capture


cdef Stream stream_for_free_node(Buffer buffer, Stream target):
    """It follows the buffer's uses on every branch of the capture."""
    cdef cydriver.CUgraph graph
    cdef unsigned long long capture = current_capture(target._pointer, &graph)
    cdef Stream branch
    # A builder that has been joined is closed, and work on it would never be joined again.
    if is_closed(buffer.stream):
        target = first_stream_of(capture) or target
    for branch in list(buffer.branches.values()) if capture == buffer.capture else ():
        if branch._pointer != target._pointer:
            wait_for_mark(target._pointer, target.get_context(), mark_stream(branch._pointer, branch.get_context()))
    return target
