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
    pthread_mutex_lock(&live_mutex)  # which a fork takes too
    if symbol.refused_after_fork and not symbol.address:
        symbol.next, refusable = refusable, symbol
        # An assumption, for a fork from C. Before a fork from Python the driver is asked.
        is_driver_started = True
    store_pointer(&symbol.address, address)
    pthread_mutex_unlock(&live_mutex)


cdef void refuse_inherited_driver() noexcept nogil:
    global is_inherited
    cdef Symbol* symbol = refusable
    is_inherited = is_driver_started
    while is_inherited and symbol:
        symbol.address, symbol = <void*>refuse, symbol.next


cdef bint ask_if_started() noexcept nogil:
    """Whichever library loaded the driver. This neither loads nor starts it."""
    cdef const char* chosen = NULL if is_emulated() else getenv("CUDA_PYTHON_DRIVER_LIBRARY")
    cdef void* driver = dlopen(chosen if chosen and chosen[0] else <const char*>"libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)
    if not driver:
        return False
    cdef GetProcAddress lookup = <GetProcAddress>dlsym(driver, "cuGetProcAddress_v2")
    cdef void* count_devices = NULL
    cdef int ignored = 0
    if lookup:
        lookup("cuDeviceGetCount", &count_devices, ANY_DRIVER, 0, &ignored)
    cdef bint is_started = count_devices != NULL and (<GetInteger>count_devices)(&ignored) == 0
    dlclose(driver)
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


# Not in a pthread_atfork handler, which may run after those of the driver have taken its locks.
os.register_at_fork(before=_note_whether_started)
