from libc.stdint cimport int64_t

from cuda.bindings cimport cydriver

from cuda.core._base.lifetime.atomics cimport read_counter


cdef bint inherited
cdef int64_t history_version


cdef int raise_driver_error(cydriver.CUresult status, const char* call) except -1 nogil

# For destructors: a failure becomes a CUDAWarning, and is silent once the driver has shut down.
cdef void warn_on_failure(cydriver.CUresult status, const char* call) noexcept nogil

# True for a failure that only says that a handle has gone with its context.
cdef bint is_already_gone(int status) noexcept nogil

# Calls cuInit once per process.
cdef int initialize_driver() except -1

# How many devices the driver shows, which never changes in a process.
cdef int count_devices() except -1

# True on the driver's thread while it runs a host function, where calling CUDA may deadlock.
cdef bint in_host_function() noexcept nogil
cdef void count_host_function(int change) noexcept nogil

cdef int refuse_to_wait_in_host_function() except -1

# These go around each call that waits for the device. The second raises a pending KeyboardInterrupt.
cdef int begin_wait() except -1
cdef int end_wait(cydriver.CUresult status, const char* call) except -1

cdef int note_launch(void* stream_key, object symbol) except -1
# After a successful wait for a stream, or for all if the key is NULL.
cdef int forget_launches(void* stream_key) except -1


cdef inline int check(cydriver.CUresult status, const char* call) except -1 nogil:
    if status != cydriver.CUDA_SUCCESS:
        return raise_driver_error(status, call)
    return 0


# True in a child forked after initialisation, where destructors must leave the parent's handles alone.
cdef inline bint inherited_by_fork() noexcept nogil:
    return inherited


# A note is due for a launch unless the same one was made at this version.
cdef inline int64_t launch_history_version() noexcept:
    return read_counter(&history_version)
