from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.captures cimport FAILED, CaptureState
from cuda.core._base.lifetime.counted cimport Counted, enter, is_closed, leave
from cuda.core._devices.context cimport Context, enter_context_with_gil, leave_context_with_gil
from cuda.core._devices.event cimport Event, SpareEvent
from cuda.core._devices.marks cimport Mark, is_default_handle


cdef enum:
    LEGACY_STREAM = 1
    PER_THREAD_STREAM = 2
    NO_KEY = 1


# A call in progress on a stream.
cdef struct Entry:
    void* key  # the same for all wrappers of one stream; NO_KEY for a per-thread stream
    int pushed
    bint has_context  # the thread is known to have a current one


cdef class Stream(Counted):
    cdef cydriver.CUstream _pointer
    cdef bint _owned
    cdef bint _holds_owner  # `_owner` is a Stream on which this one has a count
    cdef bint _is_lasting
    cdef unsigned long long _permanent_in  # the id of its context, once make_permanent has been called
    cdef tuple _options  # the flags and the priority that it was created with
    cdef unsigned long _thread  # whose per-thread stream a lasting wrapper stands for
    cdef unsigned long long _id
    cdef Context _context  # None until needed. A default stream has one only if it is bound to it
    cdef Mark _capture_start  # while a GraphBuilder captures: the point before that
    cdef SpareEvent _spare
    cdef Stream _lasting
    cdef object _owner
    cdef object _free_list  # of memory to be used again on this stream; closed before the stream is
    cdef object __weakref__

    cdef Context get_context(self)
    cdef unsigned long long get_id(self) except? 0
    cdef Event record_new(self, unsigned int flags)
    # A wrapper that stays valid after the call while someone has a count on it, or None if the
    # stream is another library's and nothing keeps it alive. `search` asks the libraries.
    cdef Stream lasting(self, bint search)
    # What a lasting wrapper means in this thread.
    cdef Stream here(self)
    # For a lasting wrapper: the point after its work outside any capture, or None if that is lost.
    cdef Mark mark_outside_capture(self)


# Accepts a Stream, a GraphBuilder, or anything with __cuda_stream__. Refuses None and closed streams.
cdef Stream convert_stream(object obj)

cdef Stream borrow_stream(cydriver.CUstream handle, object owner)
cdef Stream bound_stream(cydriver.CUstream handle, Context context)
# Wraps a handle that another library gave. A default one means that of the device, if that is known.
cdef Stream stream_of_device(cydriver.CUstream handle, int device_id)
cdef Stream new_stream(Context context, object options)
cdef Stream default_stream()
# The stream of the GraphBuilder whose `with` block the caller is in, or None.
cdef Stream stream_of_block()

# An open Stream of the same handle, which stays usable after `stream` is closed.
cdef Stream share_stream(Stream stream)
# The same for a stream that may be closed, on which the caller has a count.
cdef Stream reopen_stream(Stream stream)

# For a stream of ours whose handle another library is to use at any later time: it is then never
# destroyed, but reused. False for other streams.
cdef bint make_permanent(cydriver.CUstream handle) except -1

# `context` gives its meaning to a default handle; None means the current one.
cdef CaptureState state_of_stream(cydriver.CUstream handle, Context context) except FAILED
cdef unsigned long long id_of_stream(cydriver.CUstream handle, Context context) except? 0
cpdef bint any_builder_is_capturing() noexcept

# For a stream that only its owner can vouch for: `function(stream)` is called when a later call is
# given that stream again, or after the device has been synchronised.
cdef int call_at_next_meeting(unsigned long long stream_id, int device_id, object function) except -1
cdef int meet(Stream stream) except -1
# Synchronises the context, and then makes the calls that were waiting for that.
cdef int synchronize_context(Context context) except -1
cdef bint awaits_meetings() noexcept

cdef int provide_context(Stream stream, Entry* entry) except -1


cdef inline Stream as_stream(object obj):
    if type(obj) is Stream and not is_closed(<Stream>obj):
        return <Stream>obj
    return convert_stream(obj)


# Takes a count, and makes the stream's context current if it has to be.
cdef inline int enter_stream(Stream stream, Entry* entry) except -1:
    cdef cydriver.CUcontext current = NULL
    entry.key, entry.pushed, entry.has_context = stream._pointer, 0, True
    if not is_default_handle(stream._pointer):
        cydriver.cuCtxGetCurrent(&current)
    enter(stream)
    return provide_context(stream, entry) if current == NULL else 0


# The same for a call that usually needs no context, and calls `require_context` where it does.
cdef inline int enter_stream_lazily(Stream stream, Entry* entry) except -1:
    if is_default_handle(stream._pointer):
        return enter_stream(stream, entry)
    entry.key, entry.pushed, entry.has_context = stream._pointer, 0, False
    return enter(stream)


cdef inline int require_context(Stream stream, Entry* entry) except -1:
    cdef cydriver.CUcontext current = NULL
    if not entry.has_context:
        cydriver.cuCtxGetCurrent(&current)
        if current == NULL:
            context = stream.get_context()
            entry.pushed = enter_context_with_gil(context._pointer)
        entry.has_context = True
    return 0


cdef inline void leave_stream(Stream stream, Entry* entry) noexcept:
    if entry.pushed:
        leave_context_with_gil(entry.pushed)
    leave(stream)
