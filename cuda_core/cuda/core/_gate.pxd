cdef extern from "cuda/core/_gate.h" nogil:
    bint gate_is_closed(size_t* gate)
    bint gate_enter(size_t* gate)
    bint gate_leave(size_t* gate)
    bint gate_close(size_t* gate)
    void* swap_pointer(void** slot, void* value)
    void* load_pointer(void** slot)
    bint replace_pointer(void** slot, void* expected, void* value)
    long add_to_counter(long* counter, long change)
