# Finds the Buffer under a host array, such as NumPy's of a pinned one, so that work on either is ordered with both.

cdef list exported_addresses = []  # sorted
cdef dict exported_buffers = {}  # weak references, by address
cdef Py_ssize_t exports_before_pruning = 16


cdef int note_host_export(Buffer buffer) except -1:
    global exports_before_pruning
    reference, address = ref(buffer), <object>buffer.address
    with cython.critical_section(exported_buffers):
        if len(exported_buffers) >= exports_before_pruning:
            for each in [each for each in exported_buffers if exported_at(each) is None]:
                del exported_buffers[each]
            exported_addresses[:] = sorted(exported_buffers)
            exports_before_pruning = 2 * len(exported_buffers) + 16
        if address not in exported_buffers:
            insort(exported_addresses, address)
        exported_buffers[address] = reference
    return 0


cdef Buffer exported_at(object address):
    reference = exported_buffers.get(address)
    cdef Buffer buffer = None if reference is None else reference()
    return None if buffer is None or is_destroyed(buffer) else buffer


cdef int use_host_memory(Work work, size_t address, bint writes) except -1:
    cdef Buffer buffer = None
    cdef Py_ssize_t index
    if not exported_addresses:
        return 0
    with cython.critical_section(exported_buffers):
        index = bisect(exported_addresses, address)
        # Memory that has been freed may now lie inside a larger buffer.
        while index > 0 and buffer is None:
            index -= 1
            buffer = exported_at(exported_addresses[index])
    if buffer is not None and address - buffer.address < buffer.nbytes:
        buffer.used_by(work, writes, True)
    return 0
