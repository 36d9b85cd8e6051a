# C arrays made from, and read into, Python lists.

from itertools import islice

cdef enum:
    MOST_ITEMS = 1 << 24


cdef int check_count(Py_ssize_t count, const char* where) except -1:
    if not 0 <= count <= MOST_ITEMS:
        raise ValueError(f"the length given for {text_of(where)} must be from 0 to {<int>MOST_ITEMS}, not {count}")
    return 0


cdef inline int check_not_too_many(Py_ssize_t count, const char* where) except -1:
    if count > MOST_ITEMS:
        raise ValueError(f"{text_of(where)} has more than {<int>MOST_ITEMS} items")
    return 0


cdef tuple items_of(value, const char* where):
    """A private copy, so that the argument is iterated once and cannot change under us."""
    if type(value) is tuple:
        check_not_too_many(len(<tuple>value), where)
        return <tuple>value
    if isinstance(value, Handle) or (isinstance(value, Struct) and length_of(<Struct>value) == 1):
        return (value,)
    if isinstance(value, (str, bytes, bytearray)):
        raise wrong_type(value, "a list (put a single string in one)", where)
    if type(value) is list:
        check_not_too_many(len(<list>value), where)
        return tuple(<list>value)
    try:
        iterator = iter(value)
    except TypeError:
        raise wrong_type(value, "a list", where) from None
    if hasattr(value, "__len__"):
        check_not_too_many(len(value), where)
    cdef tuple items = tuple(islice(iterator, MOST_ITEMS + 1))  # it may have no end
    check_not_too_many(len(items), where)
    return items


cdef int name_position(error, Py_ssize_t position) except -1:
    if len(error.args) == 1:
        error.args = (f"item {position} of {error.args[0]}",)
    return 0


cdef Block pack(tuple items, Codec item, const char* where):
    cdef size_t size = item.spec.size
    cdef Py_ssize_t i
    cdef Block block = new_block(len(items) * size, item.spec.alignment)
    cdef Block scratch = Block.__new__(Block)
    cdef list kept = []
    for i in range(len(items)):
        try:
            # Gathering per item keeps this linear: each addition to a block copies what it already keeps.
            item.store(block.data + i * size, items[i], scratch, where)
        except (TypeError, ValueError, OverflowError) as error:
            name_position(error, i)
            raise
        if scratch.kept is not None:
            kept += scratch.kept
            scratch.kept = None
    block.kept = tuple(kept) if kept else None
    return block


cdef void* to_list(value, Codec item, Py_ssize_t count, int options, Scope scope, const char* where) except? NULL:
    cdef Py_ssize_t i
    cdef Block block
    cdef char* address
    check_count(count, where)
    if options & MAY_BE_ADDRESS and PyLong_Check(value):
        if value:
            address = <char*>to_unsigned(value, 8, where)
            check_host_address(address, where)
            return address
        value = None
    # A lone object is passed in place, as the library may write to it. One made with _ptr may head a C array.
    if isinstance(value, Struct) and (count <= 1 or root_of(<Struct>value).allocation == NULL):
        return to_struct(value, item.spec, False, scope, where)
    if isinstance(value, Handle) and options & MAY_BE_ADDRESS:
        to_handle(value, item.spec, where)
        if count <= 1 or is_at_given_address(<Handle>value):
            return (<Handle>value).storage
    cdef tuple items = () if value is None else items_of(value, where)
    if not items and (count == 0 or options & MAY_BE_ABSENT):
        return NULL
    if len(items) < count:
        raise also(ValueError, RuntimeError)(f"{text_of(where)} has {len(items)} items, but {count} are needed")
    block = pack(items, item, where)
    if item.spec.kind == KIND_STRUCT:
        for i in range(count):
            check_struct(<Struct>items[i], kept_by(root_of(<Struct>items[i])))
    scope.hold(block)
    return block.data


cdef void** to_buffers(
    value, Py_ssize_t count, const size_t* sizes, bint written, Scope scope, const char* where
) except? NULL:
    cdef tuple items = () if value is None else items_of(value, where)
    cdef Py_ssize_t i = 0
    if len(items) < count:
        raise also(ValueError, RuntimeError)(f"{text_of(where)} has {len(items)} items, but {count} are needed")
    cdef void** addresses = <void**>new_list(sizeof(void*), count, scope, where)
    try:
        for i in range(count):
            if written:
                addresses[i] = to_writable(items[i], sizes[i], scope, where)
            else:
                addresses[i] = to_readable(items[i], sizes[i], scope, where)
    except (TypeError, ValueError, OverflowError) as error:
        name_position(error, i)
        raise
    return addresses


cdef int copy_back(value, Codec item, void* source, Py_ssize_t count) except -1:
    """Show the caller what the library wrote into the copies of a list's structs."""
    cdef Py_ssize_t i
    if isinstance(value, (list, tuple)):
        for i, target in enumerate(value[:count]):
            if isinstance(target, Struct) and (<Struct>target).codec is item:
                memcpy((<Struct>target).data, <char*>source + i * item.spec.size, item.spec.size)
    return 0


cdef void* new_list(size_t item_size, Py_ssize_t count, Scope scope, const char* where) except? NULL:
    """NULL for no items, which asks most functions for the number alone."""
    check_count(count, where)
    return scope.allocate(count * item_size) if count else NULL


cdef list from_list(Codec item, const void* source, Py_ssize_t count):
    return load_items(item, <char*>source, count if source else 0, None)


cdef list load_items(Codec item, char* source, Py_ssize_t count, Block owner):
    cdef Py_ssize_t i
    return [item.load(source + i * item.spec.size, owner) for i in range(count)]


@cython.final
cdef class ArrayCodec(Codec):
    cdef load(self, char* source, Block owner):
        """The items are copies, as the list is."""
        cdef Codec item = codec_of(self.table, self.spec.element)
        cdef Block copy = None
        if owner is not None and is_viewed(item.spec):
            copy = new_block(self.spec.size, self.spec.alignment)
            copy_with_kept(copy, copy.data, owner, source, copy.size)
            source, owner = copy.data, copy
        return load_items(item, source, self.spec.count, owner)

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        cdef tuple items = items_of(value, where)
        if len(items) != self.spec.count:
            raise also(ValueError, IndexError)(
                f"{text_of(where)} must have exactly {self.spec.count} items, not {len(items)}"
            )
        cdef Block block = pack(items, codec_of(self.table, self.spec.element), where)
        return copy_with_kept(owner, target, block, block.data, block.size)
