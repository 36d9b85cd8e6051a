# When and on which stream a Buffer's memory is freed: on its deallocation stream, after all its uses.


cdef bint has_context(Stream stream) except -1:
    cdef cydriver.CUcontext context = NULL
    if not is_default_handle(stream._pointer) or stream._context is not None:
        return True
    try:
        cydriver.cuCtxGetCurrent(&context)
    except RuntimeError:  # a resource of host memory works without a driver
        return False
    return context != NULL


cdef int bind(Buffer buffer, Stream stream) except -1:
    """Make `stream` the deallocation stream."""
    cdef Stream home = None
    cdef Context context = None
    cdef unsigned long long stream_id = 0
    enter(stream)
    try:
        if stream._is_lasting:
            home = stream
        elif has_context(stream):
            home = stream.lasting(True)
            if home is None or not join(home):
                home, context = None, stream.get_context()
                context = context.copy() if is_ours(context) else primary_context(context._device_id)
                if state_of_stream(stream._pointer, None) == RUNNING:
                    stream_id = stream.get_id()
    except BaseException:
        leave(stream)
        raise
    with cython.critical_section(buffer):
        stream, buffer.stream = buffer.stream, stream
        home, buffer.home = buffer.home, home
        context, buffer.context, buffer.stream_id = buffer.context, context, stream_id
    unbind(stream, home)
    return 0


cdef inline void unbind(Stream stream, Stream home) noexcept:
    if home is not None and home is not stream:
        leave(home)
    if stream is not None:
        leave(stream)


cdef int allocated_on(Buffer buffer, Stream stream, void* key) except -1:
    cdef Work work
    if stream._is_lasting:
        enter(stream)
        buffer.stream = buffer.home = stream
    else:
        bind(buffer, stream)
    if buffer.home is not None:
        buffer.uses = uses_from(buffer.home, key)
        return 0
    buffer.uses = Uses.__new__(Uses)
    work = begin_work(stream)
    try:
        work.order(buffer.uses, True)
    finally:
        work.finish()
    return 0


cdef int bind_new(Buffer buffer, MemoryResource resource, Stream stream) except -1:
    cdef Entry entry
    if not resource._allocates_in_order or not has_context(stream):
        return bind(buffer, stream)
    enter_stream(stream, &entry)
    try:
        if state_of_stream(stream._pointer, None) != CAPTURING:
            return allocated_on(buffer, stream, entry.key)
        buffer.in_graph = resource._allocates_nodes or has_allocation_node(stream._pointer, buffer.address)
        if buffer.in_graph:
            note_use_in_capture(buffer, stream)
        return bind(buffer, stream)
    finally:
        leave_stream(stream, &entry)


cdef inline bint is_recycled(Buffer buffer) except -1:
    if not buffer.is_in_device_pool or inherited_by_fork() or in_host_function():
        return False
    if not buffer.resource.recycle(buffer):
        return False
    forget(buffer)
    return True


cdef int free(Buffer buffer, Stream lent) except -1:
    """`lent` is the deallocation stream or one that is after it, if the caller has such a one."""
    cdef Stream target
    if inherited_by_fork() or buffer.is_handed_back:
        return forget(buffer)
    if buffer.resource is None and (buffer.keeper is None or buffer.uses.is_idle()):
        return forget(buffer)
    if in_host_function():
        return try_later(buffer._free)
    if buffer.resource is None:
        return forget(buffer) if buffer.uses.keep_until_done(buffer.keeper) else try_later(buffer._free)

    target = lent if buffer.home is None else buffer.home.here()
    if target is not None:
        return free_on(buffer, target)
    if buffer.stream_id == 0 or not buffer.resource.frees_on_any_stream(buffer):
        return free_on_given_stream(buffer)
    # The stream may be gone, or may still run work that was given the address.
    if buffer.is_exposed and not buffer.resource._free_synchronizes:
        return call_at_next_meeting(buffer.stream_id, buffer.context._device_id, buffer._free)
    cdef Context primary = primary_context(buffer.context._device_id)
    return free_on(buffer, bound_stream(relay_stream(primary), primary))


cdef int free_on(Buffer buffer, Stream target) except -1:
    cdef Context context = target.get_context()
    cdef void* key = <void*>context._pointer if <size_t>target._pointer == LEGACY_STREAM else <void*>target._pointer
    cdef cydriver.CUstreamCaptureMode mode
    cdef CaptureState state
    cdef int pushed
    with nogil:
        pushed = enter_context(context._pointer)
        mode = relax_capture_mode()
        state = capture_state(target._pointer)
    try:
        # A graph's own memory gets a free node.
        if state == RUNNING or not buffer.in_graph:
            if state == CAPTURING:
                return keep_with_capture(when_dropped(buffer._free), (), target._pointer)
            if state == FROZEN:
                return try_later(buffer._free)
            if not needs_no_ordering(buffer.uses, key, True) and not buffer.uses.is_idle():
                if not order_after_uses(reopen_stream(target), buffer.uses):
                    return try_later(buffer._free)
        if target is buffer.home and target is not buffer.stream and not buffer.resource.frees_on_any_stream(buffer):
            target = buffer.stream
        if state == CAPTURING and (target := stream_for_free_node(buffer, target)) is None:
            return 0
        return give_back(buffer, target)
    finally:
        restore_capture_mode(mode)
        leave_context_with_gil(pushed)


cdef int free_on_given_stream(Buffer buffer) except -1:
    """We may not use the stream, but the resource's `deallocate` is promised it."""
    cdef int pushed = 0 if buffer.context is None else enter_context_with_gil(buffer.context._pointer)
    try:
        if not buffer.in_graph:
            buffer.uses.wait_on_host(buffer.stream_id)
    finally:
        try:
            give_back(buffer, buffer.stream)
        finally:
            leave_context_with_gil(pushed)
    return 0


cdef int give_back(Buffer buffer, Stream stream) except -1:
    try:
        return buffer.resource.give_back(buffer, stream)
    finally:
        if is_destroyed(buffer):
            forget(buffer)


cdef int forget(Buffer buffer) except -1:
    # The old values are dropped outside the critical section, because that may run any code.
    with cython.critical_section(buffer):
        stream, home, uses, resource = buffer.stream, buffer.home, buffer.uses, buffer.resource
        buffer.stream = buffer.home = buffer.uses = buffer.resource = None
    del uses
    if buffer.in_graph:
        buffer.branches = None
    if not (buffer.keeper is None and buffer.release is None and buffer._descriptor is None and buffer.context is None):
        forget_keepers(buffer)
    del resource
    unbind(stream, home)
    return 0


cdef void forget_keepers(Buffer buffer) noexcept:
    with cython.critical_section(buffer):
        keeper, descriptor, release, context = buffer.keeper, buffer._descriptor, buffer.release, buffer.context
        buffer.keeper = buffer._descriptor = buffer.release = buffer.context = None
    del release, keeper, descriptor, context


cdef void free_quietly(Buffer buffer, Stream lent) noexcept:
    begin_destructor()
    try:
        if buffer.in_graph and not (inherited_by_fork() or in_host_function()) and is_in_unrelated_capture(buffer):
            try_later(buffer._free)
        else:
            free(buffer, lent)
    except BaseException as error:
        report(error, f"the Buffer at {buffer.address:#x}")
    end_destructor()
