# A forked child inherits the driver's memory without its threads. The driver refuses some calls there, and
# in others it succeeds, crashes or hangs. So in such a child each function's address becomes that of `refuse`.

cdef enum:
    NOT_INITIALIZED = 3  # in the driver and in the runtime
    ANY_DRIVER = 12000

cdef Symbol* refusable = NULL  # a list of those that have been resolved
cdef bint is_driver_started = False  # what a fork goes by
cdef bint is_inherited = False


cdef int refuse() noexcept nogil:
    return NOT_INITIALIZED


cdef void publish(Symbol* symbol, void* address) noexcept nogil:
    global refusable, is_driver_started
    platform.lock_acquire(&live_mutex)  # which a fork takes too
    if symbol.refused_after_fork and not symbol.address:
        symbol.next, refusable = refusable, symbol
        # An assumption, for a fork from C. Before a fork from Python the driver is asked.
        is_driver_started = True
    store_pointer(&symbol.address, address)
    platform.lock_release(&live_mutex)


cdef void refuse_inherited_driver() noexcept nogil:
    global is_inherited
    cdef Symbol* symbol = refusable
    is_inherited = is_driver_started
    while is_inherited and symbol:
        symbol.address, symbol = <void*>refuse, symbol.next


cdef bint ask_if_started() noexcept nogil:
    """Whichever library loaded the driver. This neither loads nor starts it."""
    cdef void* driver = platform.driver_if_loaded(NULL if is_emulated() else <const char*>"CUDA_PYTHON_DRIVER_LIBRARY")
    if not driver:
        return False
    cdef DriverLookup lookup = <DriverLookup>platform.library_symbol(driver, "cuGetProcAddress_v2")
    cdef void* count_devices = NULL
    cdef int ignored = 0
    if lookup:
        lookup("cuDeviceGetCount", &count_devices, ANY_DRIVER, 0, &ignored)
    cdef bint is_started = count_devices != NULL and (<GetInteger>count_devices)(&ignored) == 0
    platform.library_close(driver)
    return is_started


def driver_is_running():
    """Whether this very process has initialised the driver."""
    cdef bint is_running
    with nogil:
        is_running = not is_inherited and ask_if_started()
    return is_running


def driver_is_inherited():
    """Whether this process was forked from one that had initialised the driver."""
    return is_inherited


def _note_whether_started():
    global is_driver_started
    is_driver_started = is_inherited or driver_is_running()


# Not in a handler of the C library, which may run after those of the driver have taken its locks.
register_at_fork(before=_note_whether_started)
