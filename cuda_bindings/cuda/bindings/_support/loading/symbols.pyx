"""Finds each function's address on its first call. Once a library is open this needs no Python objects,
so a destructor can make a first call while the interpreter shuts down."""

from libc.locale cimport LC_ALL, setlocale
from libc.stdint cimport uint64_t, uintptr_t
from libc.stdlib cimport atoi, free, getenv, malloc
from libc.string cimport strcmp, strdup
from posix.dlfcn cimport RTLD_LOCAL, RTLD_NOW, dlclose, dlerror, dlopen, dlsym
from posix.types cimport pid_t
from posix.unistd cimport getpid

import os

include "../threads/live_handles.pxi"
include "../threads/own_threads.pxi"

cdef extern from "<link.h>" nogil:
    struct link_map:
        char* l_name
    enum:
        RTLD_DI_LINKMAP, RTLD_DI_SERINFO, RTLD_DI_SERINFOSIZE, RTLD_NOLOAD
    ctypedef struct Dl_serpath:
        char* dls_name
    ctypedef struct Dl_serinfo:
        size_t dls_size
        unsigned int dls_cnt
        Dl_serpath* dls_serpath
    int dlinfo(void* handle, int request, void* result)

cdef extern from "<locale.h>" nogil:
    """static __thread locale_t locale_of_thread;"""
    ctypedef void* locale_t
    locale_t uselocale(locale_t new)
    locale_t locale_of_thread

cdef extern from "Python.h" nogil:
    # Py_IsInitialized() turns false too early: Python objects are still destroyed after that.
    bint has_interpreter "NULL != PyInterpreterState_Main"()

ctypedef int (*GetProcAddress)(const char*, void**, int, uint64_t, int*) noexcept nogil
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
        address = dlsym(library.handle, name)
        return dlsym(library.handle, symbol.older_symbol) if not address and symbol.older_symbol else address
    if not symbol.version:
        return (<StaticLookup>library.lookup)(name)
    # An older driver would answer with an older function of the same name and another signature.
    if version_needed(symbol) > library.version:
        return NULL
    if (<GetProcAddress>library.lookup)(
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
    global saved_locale, locale_savers, locale_of_thread
    locale_of_thread = uselocale(NULL)
    pthread_mutex_lock(&live_mutex)
    if not locale_savers:
        free(saved_locale)
        saved_locale = strdup(setlocale(LC_ALL, NULL))
    locale_savers += 1
    pthread_mutex_unlock(&live_mutex)


cdef void restore_locale() noexcept nogil:
    global locale_savers
    uselocale(locale_of_thread)
    pthread_mutex_lock(&live_mutex)
    if saved_locale and strcmp(saved_locale, setlocale(LC_ALL, NULL)):
        setlocale(LC_ALL, saved_locale)
    locale_savers = max(0, locale_savers - 1)
    pthread_mutex_unlock(&live_mutex)


cdef void before_fork() noexcept nogil:
    pthread_mutex_lock(&live_mutex)
    stop_idle_workers()


cdef void after_fork_in_parent() noexcept nogil:
    pthread_mutex_unlock(&live_mutex)


cdef void after_fork_in_child() noexcept nogil:
    global locale_savers, worker_count
    reset_live_lock()
    forget_handles_of_other_threads()
    locale_savers = worker_count = 0
    refuse_inherited_driver()


pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child)


def system_folders():
    """Where the system looks for a library that is given by name, apart from its cache."""
    cdef Dl_serinfo sizes
    cdef void* program = dlopen(NULL, RTLD_NOW)
    if dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes):
        return []
    cdef bytearray memory = bytearray(max(sizes.dls_size, sizeof(sizes)))
    cdef Dl_serinfo* found = <Dl_serinfo*><char*>memory
    found.dls_size, found.dls_cnt = sizes.dls_size, sizes.dls_cnt
    if dlinfo(program, RTLD_DI_SERINFO, found):
        return []
    cdef Dl_serpath* paths = found.dls_serpath
    return [os.fsdecode(<bytes>paths[i].dls_name) for i in range(found.dls_cnt)]


def open_library(str name, bint only_if_loaded=False):
    """Give a shared library's handle and path, or raise OSError."""
    cdef bytes encoded = os.fsencode(name)
    cdef const char* text = encoded
    cdef const char* problem = NULL
    cdef void* handle
    cdef link_map* entry = NULL
    with nogil:
        handle = dlopen(text, RTLD_NOW | RTLD_LOCAL | (RTLD_NOLOAD if only_if_loaded else 0))
        if not handle:
            problem = dlerror()
    if not handle:
        raise OSError(os.fsdecode(<bytes>problem) if problem else f"{name} is not loaded")
    dlinfo(handle, RTLD_DI_LINKMAP, &entry)
    return <uintptr_t>handle, os.fsdecode(<bytes>entry.l_name) if entry else name


def close_library(uintptr_t handle):
    with nogil:
        dlclose(<void*>handle)


def find_symbol(uintptr_t handle, bytes name):
    """Give a symbol's address, or 0."""
    return <uintptr_t>dlsym(<void*>handle, name)


def call_getter(uintptr_t address):
    """Call a `status f(int*)` and give the status and the value."""
    cdef int status, value = 0
    with nogil:
        status = (<GetInteger>address)(&value)
    return status, value
