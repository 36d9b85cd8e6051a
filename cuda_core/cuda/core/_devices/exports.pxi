# Memory of ours that another library has an array of.


import sys

cdef object libraries = None


cdef list libraries_in_use(int device_id, object working_on):
    global libraries
    if "torch.cuda" not in sys.modules and "cupy.cuda" not in sys.modules:
        return []
    if libraries is None:
        from cuda.core._devices import libraries
    return libraries.peers(device_id, working_on)


@cython.final
@cython.internal
cdef class Consumer:
    """The peer of exported arrays: the stream that they were exported to, and their library's."""

    cdef Stream stream  # held; None if nothing can keep that stream alive
    cdef list libraries
    cdef int device_id
    cdef size_t arrays

    def __dealloc__(self):
        if self.stream is not None:
            leave(self.stream)

    def __call__(self):
        streams = [named for library in self.libraries for named in library()]
        if self.stream is not None:
            streams.append((<intptr_t>self.stream._pointer, self.device_id))
        return streams


@cython.final
@cython.internal
cdef class Export:
    cdef Consumer consumer
    cdef Uses uses
    cdef object owner

    def __del__(self):
        if self.consumer is not None and not Py_IsFinalizing() and not inherited_by_fork():
            end_export(self.consumer, self.uses, self.owner)


cdef bint is_same_consumer(Consumer one, Consumer other) except -1:
    if (one.device_id, one.libraries) != (other.device_id, other.libraries):
        return False
    if one.stream is None or other.stream is None:
        return one.stream is other.stream
    return one.stream._pointer == other.stream._pointer


cdef object export_to(Stream given, Uses uses, object owner):
    cdef Consumer consumer = Consumer.__new__(Consumer)
    cdef Export export = Export.__new__(Export)
    cdef Stream kept = given if is_default_handle(given._pointer) else given.lasting(True)
    cdef int device_id = given.get_context()._device_id
    if kept is not None and join(kept):
        consumer.stream = kept
    consumer.libraries = libraries_in_use(device_id, <intptr_t>given._pointer or LEGACY_STREAM)
    consumer.device_id = device_id
    with cython.critical_section(uses):
        for known in uses.peers or ():
            if is_same_consumer(known, consumer):
                consumer = known
                break
        else:
            uses.peers = (*(uses.peers or ()), consumer)
        consumer.arrays += 1
        uses.reader = uses.writer = NULL
    export.consumer, export.uses, export.owner = consumer, uses, owner
    return export


cdef bint may_be_capturing(int device_id) except -1:
    peers = [*libraries_in_use(device_id, None), lambda: [(<int>LEGACY_STREAM, device_id)]]
    return any_builder_is_capturing() or any([state != RUNNING for _, _, state in streams_of(peers)])


cdef bint mark_last_uses(Consumer consumer, Uses uses, object owner) except -1:
    """False if a capture stands in the way."""
    cdef cydriver.CUstream stream
    if consumer.stream is None and not consumer.libraries:
        # The library does not say where it works, so all of the device's work counts.
        if may_be_capturing(consumer.device_id):
            return False
        uses.add_mark(0, True, mark_device(consumer.device_id), None)
    for handle, context, state in streams_of([consumer]):
        stream = <cydriver.CUstream><intptr_t>handle
        if state == FROZEN:
            return False
        if state == CAPTURING:
            keep_with_capture(owner, (), stream)
        else:
            uses.add_mark(id_of_stream(stream, context), True, lasting(mark_stream(stream, context)), None)
    return True


cdef bint forget_on_own_stream(Consumer consumer, Uses uses) except -1:
    """A consumer that worked only on the memory's pending stream needs no mark. False if it is another."""
    cdef cydriver.CUcontext current = NULL
    if consumer.stream is None:
        return False
    cdef cydriver.CUstream stream = consumer.stream._pointer
    cdef void* key = stream
    if is_default_handle(stream):
        cydriver.cuCtxGetCurrent(&current)
        primary, key = retained_primary(consumer.device_id), current
        if <size_t>stream != LEGACY_STREAM or primary is None or primary._pointer != current:
            return False
    if uses.pending_key != key or state_of_stream(stream, None) != RUNNING:
        return False
    for library in consumer.libraries:
        for handle, _ in library():
            if handle != <intptr_t>stream:
                return False
    with cython.critical_section(uses):
        if uses.pending_key != key or uses.marks is not None or consumer.arrays != 1 or len(uses.peers) != 1:
            return False
        consumer.arrays, uses.peers, uses.pending_writes = 0, None, True
        uses.reader = uses.writer = key
    return True


cdef int end_export(Consumer consumer, Uses uses, object owner) except -1:
    """The library has dropped its array, but may have queued work on it."""
    begin_destructor()
    try:
        if not in_host_function() and forget_on_own_stream(consumer, uses):
            return 0
        if in_host_function() or not mark_last_uses(consumer, uses, owner):
            return try_later(lambda: end_export(consumer, uses, owner))
        with cython.critical_section(uses):
            consumer.arrays -= 1
            uses.peers = tuple([peer for peer in uses.peers if (<Consumer>peer).arrays]) or None
    except BaseException as error:
        report(error, "an exported array")
    finally:
        end_destructor()
    return 0
