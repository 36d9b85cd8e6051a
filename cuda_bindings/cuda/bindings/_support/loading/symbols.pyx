"""Finds each function's address on its first call. Once a library is open this needs no Python objects,
so a destructor can make a first call while the interpreter shuts down."""

from libc.locale cimport LC_ALL, setlocale
from libc.stdint cimport uint64_t, uintptr_t
from libc.stdlib cimport atoi, free, getenv, malloc
from libc.string cimport strcmp, strdup

from cuda.bindings._support.loading cimport platform

from cuda.bindings._support.loading.platform import register_at_fork

include "../threads/live_handles.pxi"
include "../threads/own_threads.pxi"

cdef extern from "Python.h" nogil:
    # Py_IsInitialized() turns false too early: Python objects are still destroyed after that.
    bint has_interpreter "NULL != PyInterpreterState_Main"()

ctypedef int (*DriverLookup)(const char*, void**, int, uint64_t, int*) noexcept nogil
ctypedef void* (*StaticLookup)(const char*) noexcept nogil
ctypedef int (*GetInteger)(int*) noexcept nogil

cdef enum:
    PER_THREAD_LOOKUP = 2  # CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM

include "emulation.pxi"
include "forks.pxi"

cdef int per_thread_setting = -1


cdef bint uses_per_thread_streams() noexcept nogil:
    """Read once, so that all functions of both libraries agree."""
    global per_thread_setting
    cdef const char* text
    if per_thread_setting < 0:
        text = getenv("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM")
        per_thread_setting = text != NULL and atoi(text) != 0  # As cuda.core reads it.
    return per_thread_setting


cdef inline int version_needed(Symbol* symbol) noexcept nogil:
    return symbol.per_thread_version if symbol.per_thread_symbol and uses_per_thread_streams() else symbol.version


cdef void* look_up(Symbol* symbol) noexcept nogil:
    cdef Library* library = symbol.library
    cdef bint per_thread = uses_per_thread_streams()
    cdef const char* name = symbol.per_thread_symbol if per_thread and symbol.per_thread_symbol else symbol.symbol
    cdef void* address = NULL
    cdef int outcome = 0
    if not library.lookup:
        address = platform.library_symbol(library.handle, name)
        if not address and symbol.older_symbol:
            address = platform.library_symbol(library.handle, symbol.older_symbol)
        return address
    if not symbol.version:
        return (<StaticLookup>library.lookup)(name)
    # An older driver would answer with an older function of the same name and another signature.
    if version_needed(symbol) > library.version:
        return NULL
    if (<DriverLookup>library.lookup)(
        symbol.name, &address, version_needed(symbol), PER_THREAD_LOOKUP if per_thread else 0, &outcome
    ):
        return NULL
    return address


cdef int connect(Library* library) except -1:
    from cuda.bindings._support.loading import loader

    handle, lookup, version = loader.connect(library.name.decode())
    library.lookup, library.version = <void*><uintptr_t>lookup, version
    store_pointer(&library.handle, <void*><uintptr_t>handle)
    return 0


cdef void* connect_and_look_up(Symbol* symbol) except NULL with gil:
    cdef void* address
    if not load_pointer(&symbol.library.handle):
        connect(symbol.library)
    with nogil:
        address = look_up(symbol)
    if not address:
        from cuda.bindings._support.loading import loader

        raise loader.missing_function(
            symbol.library.name.decode(), symbol.name.decode(), version_needed(symbol), symbol.library.version
        )
    return address


cdef void* resolve(Symbol* symbol) noexcept nogil:
    """Cython takes the GIL on leaving any function that may use it, so this one must not."""
    if is_inherited and symbol.refused_after_fork:
        return <void*>refuse
    cdef void* address = look_up(symbol) if load_pointer(&symbol.library.handle) else NULL
    if not address and has_interpreter():
        address = (<void* (*)(Symbol*) noexcept nogil><void*>connect_and_look_up)(symbol)
    if address:
        address = adapted_to_emulator(symbol, address)
        publish(symbol, address)
    return address


cdef dict all_addresses(Symbol* symbols, size_t count):
    """Each symbol of the first one's library, with its address or 0."""
    cdef size_t i
    cdef void* address
    cdef dict found = {}
    if not load_pointer(&symbols.library.handle):
        connect(symbols.library)
    for i in range(count):
        if symbols[i].library == symbols.library:
            with nogil:
                address = look_up(&symbols[i])
            found[symbols[i].name.decode(), symbols[i].symbol.decode()] = <uintptr_t>address
    return found


cdef char* saved_locale = NULL
cdef int locale_savers = 0


cdef void save_locale() noexcept nogil:
    """Of compiles that overlap, only the first sees the user's locale."""
    global saved_locale, locale_savers
    platform.save_thread_locale()
    platform.lock_acquire(&live_mutex)
    if not locale_savers:
        free(saved_locale)
        saved_locale = strdup(setlocale(LC_ALL, NULL))
    locale_savers += 1
    platform.lock_release(&live_mutex)


cdef void restore_locale() noexcept nogil:
    global locale_savers
    platform.restore_thread_locale()
    platform.lock_acquire(&live_mutex)
    if saved_locale and strcmp(saved_locale, setlocale(LC_ALL, NULL)):
        setlocale(LC_ALL, saved_locale)
    locale_savers = max(0, locale_savers - 1)
    platform.lock_release(&live_mutex)


cdef void before_fork() noexcept nogil:
    platform.lock_acquire(&live_mutex)
    stop_idle_workers()


cdef void after_fork_in_parent() noexcept nogil:
    platform.lock_release(&live_mutex)


cdef void after_fork_in_child() noexcept nogil:
    global locale_savers, worker_count
    reset_live_lock()
    forget_handles_of_other_threads()
    locale_savers = worker_count = 0
    refuse_inherited_driver()


platform.at_fork(before_fork, after_fork_in_parent, after_fork_in_child)


def system_folders():
    """Where the system looks for a library that is given by name, apart from its cache."""
    return platform.library_folders()


def open_library(str name, bint only_if_loaded=False):
    """Give a shared library's handle and path, or raise OSError."""
    cdef void* handle = platform.library_open(name, only_if_loaded)
    return <uintptr_t>handle, platform.library_path(handle)


def close_library(uintptr_t handle):
    with nogil:
        platform.library_close(<void*>handle)


def find_symbol(uintptr_t handle, bytes name):
    """Give a symbol's address, or 0."""
    return <uintptr_t>platform.library_symbol(<void*>handle, name)


def call_getter(uintptr_t address):
    """Call a `status f(int*)` and give the status and the value."""
    cdef int status, value = 0
    with nogil:
        status = (<GetInteger>address)(&value)
    return status, value
