cimport cython
from cpython.object cimport PyObject

from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.atomics cimport count_close, count_enter, count_is_closed, count_join, count_leave


ctypedef cydriver.CUresult (*Destroyer)(void* handle) except? cydriver.CUDA_ERROR_NOT_FOUND nogil


cdef class Counted:
    cdef size_t _count
    cdef bint _destroys_in_python  # so it must happen before the collector clears anything

    # Called once, by whoever gives up the last count. `explicit` is true in the owner's close(),
    # which raises a failure; otherwise a failure becomes a warning.
    cdef int destroy(self, bint explicit) except -1
    cdef int refuse_closed(self) except -1


@cython.final
@cython.no_gc_clear
cdef class Hold:
    cdef Counted counted
    # Unlike the object's own, these do not become 0 when it is closed.
    cdef readonly size_t handle
    cdef readonly size_t size


@cython.no_gc
cdef class Handle(Counted):
    cdef readonly size_t value
    cdef PyObject* parts  # (release, needs), hidden from the collector so that they outlive this
    cdef bint is_disowned
    cdef public str label
    cdef object __weakref__


# An object starts closed, so that one made by `__new__` alone refuses work.
cdef inline void open_counted(Counted counted) noexcept:
    counted._count = 0


cdef inline bint is_closed(Counted counted) noexcept:
    return count_is_closed(&counted._count)


cdef inline bint is_destroyed(Counted counted) noexcept:
    return counted._count == 1


# Whether anything but its owner has a count.
cdef inline bint is_held(Counted counted) noexcept:
    return counted._count > 1


# Takes a count, or raises if the owner has closed the object.
cdef inline int enter(Counted counted) except -1:
    return 0 if count_enter(&counted._count) else counted.refuse_closed()


# Takes a count even of a closed object. False if that has been destroyed.
cdef inline bint join(Counted counted) noexcept:
    return count_join(&counted._count)


cdef inline void leave(Counted counted) noexcept:
    if count_leave(&counted._count):
        counted.destroy(False)


# Gives up the owner's count, the first time.
cdef inline int close_counted(Counted counted, bint explicit) except -1:
    return counted.destroy(explicit) if count_close(&counted._count) else 0


# Wraps a count that the caller has taken.
cdef Hold as_hold(Counted entered, size_t handle)

# What `destroy` does for a handle of the driver. Does nothing in a forked child. In a host
# function it leaves the call to another thread, and keeps `needs` alive until then.
cdef int destroy_handle(
    Destroyer destroy, void* handle, const char* call, bint explicit, object needs
) except -1

# These go around a destructor that runs Python code, in which Ctrl-C would be lost. `report`
# takes what it raised: a failure becomes a warning, and an interrupt is raised after the destructor.
cdef void begin_destructor() noexcept
cdef void report(object error, object what) noexcept
cdef void end_destructor() noexcept
