# The compiler programs and linkers that exist. Their libraries crash on any other pointer, and on two
# threads in one object. The C layer records them, so that handles made by compiled clients are known too.

from libc.stdlib cimport calloc

cdef enum:
    BUCKETS = 1021
    CONTEXTS = 0  # a family whose handles are only listed

cdef struct LiveHandle:
    void* handle
    unsigned int family
    bint is_locked
    uintptr_t user
    size_t sharers
    void* worker
    LiveHandle* next

cdef LiveHandle* buckets[BUCKETS]
cdef platform.Lock live_mutex
cdef platform.Condition live_changed


cdef void reset_live_lock() noexcept nogil:
    platform.lock_init(&live_mutex)
    platform.condition_init(&live_changed)


reset_live_lock()


cdef void forget_handles_of_other_threads() noexcept nogil:
    """A forked child has no other threads, so what they were working on stays half done."""
    cdef LiveHandle** link
    cdef int i
    for i in range(BUCKETS):
        link = &buckets[i]
        while link[0]:
            if link[0].sharers or (link[0].is_locked and link[0].user != platform.this_thread()):
                link[0] = link[0].next
            else:
                link = &link[0].next


cdef LiveHandle** find_live(unsigned int family, void* handle) noexcept nogil:
    cdef LiveHandle** link = &buckets[<uintptr_t>handle % BUCKETS]
    while link[0] and (link[0].handle != handle or link[0].family != family):
        link = &link[0].next
    return link


cdef void handle_created(unsigned int family, void* handle) noexcept nogil:
    platform.lock_acquire(&live_mutex)
    cdef LiveHandle** link = find_live(family, handle)
    if handle and not link[0]:
        link[0] = <LiveHandle*>calloc(1, sizeof(LiveHandle))
        if link[0]:
            link[0].handle, link[0].family = handle, family
    platform.lock_release(&live_mutex)


cdef void handle_destroyed(unsigned int family, void* handle) noexcept nogil:
    """Call before the library frees the object: another thread may be given the same address at once."""
    platform.lock_acquire(&live_mutex)
    cdef LiveHandle** link = find_live(family, handle)
    cdef LiveHandle* entry = link[0]
    if entry:
        link[0] = entry.next
        free(entry)
        platform.condition_wake_all(&live_changed)
    platform.lock_release(&live_mutex)


cdef void context_created(void* context) noexcept nogil:
    handle_created(CONTEXTS, context)


cdef void context_destroyed(void* context) noexcept nogil:
    handle_destroyed(CONTEXTS, context)


cdef bint is_listed_context(void* context) noexcept nogil:
    platform.lock_acquire(&live_mutex)
    cdef bint is_listed = find_live(CONTEXTS, context)[0] != NULL
    platform.lock_release(&live_mutex)
    return is_listed


cdef size_t list_contexts(void** found, size_t room) noexcept nogil:
    """Copies those that cuCtxCreate has made, as far as there is room, and says how many there are."""
    cdef LiveHandle* entry
    cdef size_t count = 0
    cdef int i
    platform.lock_acquire(&live_mutex)
    for i in range(BUCKETS):
        entry = buckets[i]
        while entry:
            if entry.family == CONTEXTS:
                if count < room:
                    found[count] = entry.handle
                count += 1
            entry = entry.next
    platform.lock_release(&live_mutex)
    return count


cdef LockOutcome lock_handle(unsigned int family, void* handle, bint shared) noexcept nogil:
    """Wait for sole use of a handle, or for a use that only other `shared` ones may overlap."""
    platform.lock_acquire(&live_mutex)
    cdef LiveHandle* entry = find_live(family, handle)[0]
    while entry != NULL and entry.is_locked and entry.user != platform.this_thread():
        platform.condition_wait(&live_changed, &live_mutex)
        entry = find_live(family, handle)[0]
    cdef LockOutcome outcome = HANDLE_DEAD if not entry else HANDLE_REENTERED if entry.is_locked else HANDLE_LOCKED
    if outcome == HANDLE_LOCKED and shared:
        entry.sharers += 1
    elif outcome == HANDLE_LOCKED:
        entry.is_locked, entry.user = True, platform.this_thread()  # first, so that no more sharers come
        while entry != NULL and entry.sharers:
            platform.condition_wait(&live_changed, &live_mutex)
            entry = find_live(family, handle)[0]
        if entry == NULL:
            outcome = HANDLE_DEAD
    platform.lock_release(&live_mutex)
    return outcome


cdef void unlock_handle(unsigned int family, void* handle, bint shared) noexcept nogil:
    platform.lock_acquire(&live_mutex)
    cdef LiveHandle* entry = find_live(family, handle)[0]
    if entry != NULL and entry.is_locked and entry.user == platform.this_thread():
        entry.is_locked = False
        platform.condition_wake_all(&live_changed)
    elif entry != NULL and shared and entry.sharers:
        entry.sharers -= 1
        platform.condition_wake_all(&live_changed)
    platform.lock_release(&live_mutex)
