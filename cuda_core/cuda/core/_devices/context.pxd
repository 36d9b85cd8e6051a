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

# Raises CUDAError when the thread has none.
cdef Context current_context()

# As current_context. A thread with none gets the primary context that the runtime API would choose.
cdef Context implied_context()
# For a call that some context will do for. Gives what enter_context does, or 0 if there is none.
cdef int enter_implied_context() except -1

# These return wrappers that may be shared, and that users must get only copies of.
cdef Context known_context(cydriver.CUcontext handle)
cdef Context context_of_stream(cydriver.CUstream stream)
cdef Context retained_primary(int device_id)  # None unless we have retained it

# Retains the context for the life of the process.
cdef Context primary_context(int device_id)
cdef bint is_primary(Context context) except -1
# False for a context that another library may destroy at any time.
cdef bint is_ours(Context context) except -1

# Makes `handle` current. Returns 1 if it had to push it; give the result to leave_context.
cdef int enter_context(cydriver.CUcontext handle) except -1 nogil
cdef void leave_context(int pushed) noexcept nogil

# The same two for callers that have the GIL, which a push or a pop must not keep.
cdef int enter_context_with_gil(cydriver.CUcontext handle) except -1
cdef void leave_context_with_gil(int pushed) noexcept

# Refuses a priority outside the range of the current context.
cdef int as_priority(object priority) except? 1
