cdef extern from "cuda/bindings/_support/loading/symbols.h" nogil:
    ctypedef struct Library:
        const char* name
        void* handle
        void* lookup
        int version

    ctypedef struct Symbol:
        Library* library
        const char* name
        const char* symbol
        const char* per_thread_symbol
        int version
        int per_thread_version
        const char* older_symbol
        bint refused_after_fork
        void* address
        Symbol* next

    void* load_pointer(void** slot)
    void store_pointer(void** slot, void* value)

# NULL leaves a Python exception set. Declaring that to Cython would add error code to every function.
cdef void* resolve(Symbol* symbol) noexcept nogil

cdef inline void* address_of(Symbol* symbol) noexcept nogil:
    cdef void* address = load_pointer(&symbol.address)
    return address if address else resolve(symbol)

cdef dict all_addresses(Symbol* symbols, size_t count)

cdef void save_locale() noexcept nogil
cdef void restore_locale() noexcept nogil

cdef enum LockOutcome:
    HANDLE_LOCKED, HANDLE_DEAD, HANDLE_REENTERED

cdef void handle_created(unsigned int family, void* handle) noexcept nogil
cdef void handle_destroyed(unsigned int family, void* handle) noexcept nogil
cdef void context_created(void* context) noexcept nogil
cdef void context_destroyed(void* context) noexcept nogil
cdef bint is_listed_context(void* context) noexcept nogil
cdef size_t list_contexts(void** found, size_t room) noexcept nogil
cdef LockOutcome lock_handle(unsigned int family, void* handle, bint shared) noexcept nogil
cdef void unlock_handle(unsigned int family, void* handle, bint shared) noexcept nogil

cdef struct ThreadCall:
    void* function
    size_t first, second, third, fourth, fifth

cdef int create_on_own_thread(unsigned int family, ThreadCall call) noexcept nogil
cdef int call_on_own_thread(unsigned int family, ThreadCall call, int when_forked) noexcept nogil
cdef int destroy_on_own_thread(unsigned int family, ThreadCall call) noexcept nogil
