from cuda.bindings cimport cydriver


cdef class Context:
    cdef cydriver.CUcontext _pointer
    cdef readonly int _device_id
    cdef readonly object _green  # owner of the green context behind the handle, or None
    cdef bint _closed
    cdef object __weakref__

    # A wrapper of the same context that closing this one does not affect.
    cdef Context copy(self)

    # Raises if closed; otherwise the result's handle stays valid, whoever calls close().
    cdef Context hold(self)


# A negative device_id is looked up.
cdef Context wrap_context(cydriver.CUcontext handle, int device_id)

# A wrapper that keeps `handle` alive if it is one of our green contexts; otherwise None.
cdef Context hold_if_green(cydriver.CUcontext handle)

# Raises CUDAError when the thread has none.
cdef Context current_context()

# Retains the context for the life of the process.
cdef Context primary_context(int device_id)

# Makes `handle` current. Returns 1 if it had to push it; give the result to leave_context.
cdef int enter_context(cydriver.CUcontext handle) except -1 nogil
cdef void leave_context(int pushed) noexcept nogil

# The same two for callers that have the GIL, which a push or a pop must not keep.
cdef int enter_context_with_gil(cydriver.CUcontext handle) except -1
cdef void leave_context_with_gil(int pushed) noexcept

# Refuses a priority outside the range of the current context.
cdef int as_priority(object priority) except? 1
