from libc.stdint cimport uintptr_t

ctypedef void (*ForkHandler)() noexcept nogil

cdef extern from "cuda/bindings/_support/loading/platform.h" nogil:
    ctypedef struct Lock:
        pass
    ctypedef struct Condition:
        pass
    ctypedef struct Semaphore:
        pass
    ctypedef uintptr_t Thread

    void lock_init(Lock* lock)
    void lock_acquire(Lock* lock)
    void lock_release(Lock* lock)
    void condition_init(Condition* condition)
    void condition_wait(Condition* condition, Lock* lock)
    void condition_wake_all(Condition* condition)
    int semaphore_init(Semaphore* semaphore)  # 0 for success
    void semaphore_post(Semaphore* semaphore)
    void semaphore_wait(Semaphore* semaphore)

    # 0 for success. A stack of 0 bytes is the usual one.
    int thread_start(Thread* thread, void* (*work)(void*) noexcept nogil, void* argument, unsigned int stack_bytes)
    void thread_detach(Thread thread)
    void thread_join(Thread thread)
    uintptr_t this_thread()
    uintptr_t this_process()
    void sleep_a_millisecond()
    void at_fork(ForkHandler before, ForkHandler in_parent, ForkHandler in_child)

    void save_thread_locale()
    void restore_thread_locale()

    # The system reports a bad address where memcpy would crash.
    bint copy_if_readable(char* target, const char* source, size_t size)

    # The one that an environment variable names, or else the usual one. The caller closes it.
    void* driver_if_loaded(const char* variable)
    void* library_symbol(void* handle, const char* name)
    void library_close(void* handle)

cdef extern from "cuda/bindings/_support/loading/platform.h":
    void* library_open(str name, bint only_if_loaded) except NULL
    str library_path(void* handle)
    list library_folders()
