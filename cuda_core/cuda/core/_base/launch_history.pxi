# Which kernels may still be running, so that a fault can be laid at their door.
#
# A launch repeats its note only after a wait, or on another stream.


cdef enum:
    MOST_STREAMS = 256
    MOST_KERNELS_PER_STREAM = 64

cdef dict launches = {}  # a stream's key -> {symbol: None}, each in the order of first launch
history_version = 1


cdef int forget_oldest(dict table) except -1:
    table.pop(list(table)[0], None)
    add_to_counter(&history_version, 1)
    return 0


cdef int note_launch(void* stream_key, object symbol) except -1:
    with cython.critical_section(launches):
        symbols = launches.setdefault(<size_t>stream_key, {})
        symbols[symbol] = None
        if len(symbols) > MOST_KERNELS_PER_STREAM:
            forget_oldest(symbols)
        if len(launches) > MOST_STREAMS:
            forget_oldest(launches)
    return 0


cdef int forget_launches(void* stream_key) except -1:
    if launches:
        with cython.critical_section(launches):
            launches.clear() if stream_key == NULL else launches.pop(<size_t>stream_key, None)
        add_to_counter(&history_version, 1)
    return 0


def unfinished_kernels():
    """The kernels that no successful wait has covered: each one's symbol, and a function that names it."""
    with cython.critical_section(launches):
        return list({symbol: None for symbols in launches.values() for symbol in symbols})
