cdef enum:
    GATE_OPEN = 0
    GATE_CLOSED = 1  # how an object starts, so that one made by `__new__` alone refuses work


cdef extern from "cuda/core/_base/lifetime/gate.h":
    bint gate_is_closed(size_t* gate)
    bint gate_enter(size_t* gate)
    bint gate_join(size_t* gate)
    bint gate_leave(size_t* gate)
    bint gate_close(size_t* gate)


cdef extern from "cuda/core/_base/lifetime/gate.h" nogil:
    void* swap_pointer(void** slot, void* value)
    void* load_pointer(void** slot)
    bint replace_pointer(void** slot, void* expected, void* value)
    long read_counter(long* counter)
    long add_to_counter(long* counter, long change)
