from libc.stdint cimport int64_t


cdef extern from "cuda/core/_base/lifetime/atomics.h":
    bint count_is_closed(size_t* count)
    bint count_enter(size_t* count)
    bint count_join(size_t* count)
    bint count_leave(size_t* count)
    bint count_close(size_t* count)


cdef extern from "cuda/core/_base/lifetime/atomics.h" nogil:
    void* swap_pointer(void** slot, void* value)
    void* load_pointer(void** slot)
    bint replace_pointer(void** slot, void* expected, void* value)
    # The C compiler checks that these point to an int64_t.
    int64_t read_counter(void* counter)
    int64_t add_to_counter(void* counter, int64_t change)


cdef extern from *:
    const bint IS_FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"
