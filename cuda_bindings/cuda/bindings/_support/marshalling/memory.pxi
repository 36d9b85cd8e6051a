# Who keeps what alive: a Scope for the length of a call, a Block for the life of a struct or a list.

from cpython.buffer cimport PyBuffer_FillInfo

from cuda.bindings._support.loading.platform cimport copy_if_readable


cdef class Block:
    """Zeroed memory, or a view into its owner's. The root block keeps alive what its pointers point to."""

    def __dealloc__(self):
        PyMem_Free(self.allocation)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.size, root_of(self).read_only, flags)


@cython.final
cdef class Kept:
    """The object behind one pointer in a block. It counts only while the pointer still has that value."""

    cdef char* slot
    cdef void* target
    cdef object thing
    cdef Field field  # for a list: the field, which knows where the length is
    cdef Py_ssize_t capacity


cdef int allocate_block(Block block, size_t size, size_t alignment) except -1:
    cdef size_t slack = alignment if alignment > 8 else 0
    block.allocation = PyMem_Calloc(1, size + slack) if size < SIZE_MAX // 2 else NULL
    if not block.allocation:
        raise MemoryError(f"cannot allocate {size} bytes")
    block.data = <char*>block.allocation + (-<uintptr_t>block.allocation % alignment if slack else 0)
    block.size = size
    return 0


cdef Block new_block(size_t size, size_t alignment):
    cdef Block block = Block.__new__(Block)
    allocate_block(block, size, alignment)
    return block


cdef inline Block root_of(Block block):
    return block if block.owner is None else block.owner


cdef inline tuple kept_by(Block root):
    # The tuple is replaced, never changed, so a call in progress can hold on to the one it saw.
    with cython.critical_section(root):
        return root.kept


cdef int replace_kept(Block root, char* start, const char* content, size_t size, list fresh) except -1:
    """The bytes and their keepers change together, or racing threads could leave a pointer with none."""
    cdef Kept entry
    cdef tuple previous
    with cython.critical_section(root):
        previous = root.kept
        if previous is not None:
            for entry in previous:
                if not start <= entry.slot < start + size:
                    fresh.append(entry)
        memmove(start, content, size)
        root.kept = tuple(fresh) if fresh else None
    return 0


cdef Kept set_pointer(Block root, char* slot, void* target, thing):
    cdef Kept entry = None
    if thing is not None:
        entry = Kept.__new__(Kept)
        entry.slot, entry.target, entry.thing = slot, target, thing
    if entry is not None or root.kept is not None:
        replace_kept(root, slot, <char*>&target, sizeof(void*), [] if entry is None else [entry])
    else:
        (<void**>slot)[0] = target
    return entry


cdef int copy_with_kept(Block target_root, char* target, Block source_root, char* source, size_t size) except -1:
    cdef Kept entry, moved
    cdef tuple kept = kept_by(source_root)
    if kept is None and target_root.kept is None:
        memmove(target, source, size)
        return 0
    cdef list fresh = []
    for entry in kept or ():
        if source <= entry.slot < source + size:
            moved = Kept.__new__(Kept)
            moved.slot, moved.target, moved.thing = target + (entry.slot - source), entry.target, entry.thing
            moved.field, moved.capacity = entry.field, entry.capacity
            fresh.append(moved)
    return replace_kept(target_root, target, source, size, fresh)


cdef inline int check_host_address(char* address, const char* where) except -1:
    """Catches a size or a value in the place of an address, as in dim3(256). Real addresses are seldom so low."""
    cdef char first
    if 0 < <uintptr_t>address < 1 << 24 and not copy_if_readable(&first, address, 1):
        raise ValueError(f"{text_of(where)} is taken as an address, and there is no memory at {<uintptr_t>address}")
    return 0


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Scope:
    """Temporary memory, borrowed buffers and the locked handle of one call."""

    cdef int hold(self, thing) except -1:
        if self.held is None:
            self.held = [thing]
        else:
            self.held.append(thing)
        return 0

    cdef void* allocate(self, size_t size) except NULL:
        """Zeroed memory, aligned to 8 bytes."""
        cdef size_t words = size // 8 + 1
        cdef Block block
        if words <= ARENA_WORDS - self.used:
            self.used += words
            return &self.arena[self.used - words]
        block = new_block(size, 8)
        self.hold(block)
        return block.data

    cdef void unlock(self) noexcept:
        if self.locked:
            unlock_handle(self.locked_family, self.locked, self.is_lock_shared)
            self.locked = NULL

    cdef Scope handed_over(self):
        """A scope that keeps this one's objects, though not its arena or its lock."""
        cdef Scope keeper = Scope.__new__(Scope)
        keeper.held = self.held
        return keeper

    def __dealloc__(self):
        self.unlock()


cdef dict scopes_of_handles = {}


cdef int keep_until_destroyed(void* handle, Scope scope) except -1:
    """A linker writes to the log buffers and option arrays it was given long after the call."""
    scopes_of_handles.setdefault(<uintptr_t>handle, []).append(scope)
    scope.unlock()
    return 0


cdef int forget_handle(void* handle, Scope scope) except -1:
    """Call before destroying the handle, whose address may be reused at once."""
    return scope.hold(scopes_of_handles.pop(<uintptr_t>handle, None))
