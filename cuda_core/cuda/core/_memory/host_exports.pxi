# Finds the Buffer under a host array, such as NumPy's of a pinned one, so that work on either is ordered with both.

cdef list exported_addresses = []  # sorted
cdef dict exported_buffers = {}  # weak references, by address
cdef Py_ssize_t exports_before_pruning = 16


cdef int note_host_export(Buffer buffer) except -1:
    """The entries do not overlap: a buffer stands for those that lie inside it."""
    global exports_before_pruning
    cdef Buffer around
    reference, address = ref(buffer), <object>buffer.address
    with cython.critical_section(exported_buffers):
        around = exported_around(buffer.address)
        if around is not None and (around.address < buffer.address or around.nbytes >= buffer.nbytes):
            return 0
        if len(exported_buffers) >= exports_before_pruning:
            for each in [each for each in exported_buffers if exported_at(each) is None]:
                del exported_buffers[each]
            exported_addresses[:] = sorted(exported_buffers)
            exports_before_pruning = 2 * len(exported_buffers) + 16
        first, end = bisect_left(exported_addresses, address), bisect_left(exported_addresses, address + buffer.nbytes)
        for each in exported_addresses[first:end]:
            del exported_buffers[each]
        if buffer.nbytes:
            exported_addresses[first:end], exported_buffers[address] = [address], reference
    return 0


cdef Buffer exported_at(object address):
    reference = exported_buffers.get(address)
    cdef Buffer buffer = None if reference is None else reference()
    return None if buffer is None or is_destroyed(buffer) else buffer


cdef Buffer exported_around(size_t address):
    cdef Py_ssize_t index = bisect_right(exported_addresses, address) - 1
    cdef Buffer buffer = None if index < 0 else exported_at(exported_addresses[index])
    return buffer if buffer is not None and address - buffer.address < buffer.nbytes else None


cdef int use_host_memory(Work work, size_t address, bint writes) except -1:
    cdef Buffer buffer = None
    if exported_addresses:
        with cython.critical_section(exported_buffers):
            buffer = exported_around(address)
    return 0 if buffer is None else buffer.used_by(work, writes, True)
