cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport intptr_t

from cuda.core._base.lifetime.counted cimport Counted
from cuda.core._devices.context cimport Context
from cuda.core._devices.marks cimport Mark
from cuda.core._devices.stream cimport Entry, Stream


cdef enum:
    # In place of a peer's stream: the library cannot be made to wait, so the host does.
    HIDDEN_STREAM = -1
    MOST_FAMILIAR = 4


# Memory that needed no ordering when it was declared. The work has a count on `thing`.
cdef struct Familiar:
    PyObject* thing
    PyObject* uses
    bint writes


cdef class Work


@cython.final
cdef class Uses:
    # The key of a stream on which reading, or writing, needs no ordering and no note.
    cdef void* reader
    cdef void* writer

    cdef Stream pending  # held; its uses have no mark yet
    cdef void* pending_key
    cdef bint pending_writes
    cdef dict marks  # (stream id, wrote) -> Mark; None if there are none. Replaced, never changed
    cdef tuple peers  # of the arrays that were exported; None if there are none

    cdef void* last_key
    cdef unsigned int handovers
    cdef unsigned int streak

    cdef bint is_idle(self) noexcept
    cdef bint settle(self) except -1
    cdef int add_mark(self, unsigned long long stream_id, bint wrote, Mark mark, dict outdated) except -1
    cdef int note(self, Work work, bint wrote, dict seen) except -1
    cdef int wait_on_host(self, unsigned long long but_for) except -1
    cdef bint keep_until_done(self, object payload) except -1


@cython.final
cdef class Work:
    cdef Stream stream  # None for a graph's node
    cdef Entry entry
    cdef bint is_open
    cdef readonly bint is_captured
    cdef bint only_waits  # the stream is ordered after the things, and queues nothing itself
    cdef bint missed  # a capture kept it from waiting for something
    cdef bint host_must_wait
    cdef unsigned long long stream_id
    cdef list used  # (Uses, writes, the marks that were waited for)
    cdef list exchanges  # (handle, Context) of each peer's stream that was waited for
    cdef list held
    cdef list kept
    cdef readonly list declared  # for a graph: (Uses or peer, writes)
    cdef Mark mark
    cdef Familiar familiar[MOST_FAMILIAR]
    cdef int familiar_count
    cdef int familiar_room  # 0 for a graph, which must be told of everything

    cpdef int use(self, object thing, bint writes=*) except -1
    cpdef int order(self, object party, bint writes) except -1
    cpdef int hold(self, object thing) except -1
    cpdef int keep(self, object thing) except -1
    # The short way to use memory, on which the caller has a count. True if that count is now the work's.
    cdef bint take_familiar(self, Counted thing, Uses uses, bint writes) noexcept
    cdef int declare(self, object party, bint writes) except -1
    cdef int exchange(self, intptr_t handle, int device_id, bint writes) except -1
    cdef bint is_for_graph(self) noexcept
    cdef unsigned long long get_stream_id(self) except? 0
    cdef Mark get_mark(self)
    cdef int record(self) except -1
    cdef int finish(self) except -1
    cdef int finish_after_failure(self) noexcept


# For new memory, whose allocation is queued on a stream that the caller holds.
cdef Uses uses_from(Stream lasting, void* key)
# Call `finish` on the result, or `finish_after_failure`.
cdef Work begin_work(Stream stream)
# Makes `stream` wait for all uses of `thing`. False if a capture stood in the way.
cdef bint order_after_uses(Stream stream, object thing) except -1
# Makes `stream` wait for a stream of another library.
cdef int order_after_stream(Stream stream, intptr_t handle, int device_id) except -1
# Makes the host wait for all uses of `thing`.
cdef int wait_on_host(object thing) except -1
# The object that an exported array keeps: until it goes, `consumer`'s library may use the memory.
cdef object export_to(Stream consumer, Uses uses, object owner)


cdef inline bint needs_no_ordering(Uses uses, void* key, bint writes) noexcept:
    return (uses.writer if writes else uses.reader) == key
