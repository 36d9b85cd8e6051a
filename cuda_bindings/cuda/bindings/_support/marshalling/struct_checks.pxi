# What must agree within a struct before C sees it: counts with lists, extents with buffers.


@cython.final
cdef class Place:
    """A field that needs a check, at any depth of a struct. In a union it counts only under one key."""

    cdef size_t offset
    cdef Field field
    cdef Py_ssize_t key_offset  # -1 outside a union
    cdef int key

    cdef inline bint is_in_use(self, const char* data) noexcept:
        return self.key_offset < 0 or read_integer(data + self.key_offset, sizeof(int), True) == self.key


cdef list places_in(Field field):
    cdef const ItemSpec* item = field.item
    cdef Place place, inner
    cdef list places = []
    if field.spec.kind == KIND_STRUCT and (item.sibling >= 0 or not item.overlaps):
        for inner in (<StructCodec>codec_of(field.parent.table, item.type)).places:
            place = Place.__new__(Place)
            place.offset, place.field, place.key_offset, place.key = item.value + inner.offset, inner.field, -1, 0
            if item.sibling >= 0:
                place.key_offset, place.key = field.parent.spec.items[item.sibling].value, item.key
            elif inner.key_offset >= 0:
                place.key_offset, place.key = item.value + inner.key_offset, inner.key
            places.append(place)
    elif not item.overlaps and (field.spec.kind == KIND_LIST or item.sibling >= 0 or field.spec.flags & IS_TRACKED):
        place = Place.__new__(Place)
        place.offset, place.field, place.key_offset = item.value, field, -1
        places.append(place)
    return places


cdef list holders_of_buffers(const TypeSpec* specs, const TypeSpec* spec, size_t offset):
    """(offset, type's index) of this struct and of each one inside it, if it has sized pointers."""
    cdef list found = [(offset, spec - specs)] if spec.buffers else []
    cdef int i
    for i in range(spec.count):
        if specs[spec.items[i].type].kind == KIND_STRUCT:
            found += holders_of_buffers(specs, &specs[spec.items[i].type], offset + spec.items[i].value)
    return found


cdef wrong_length(Field field, char* slot, Py_ssize_t capacity):
    length_name = text_of(field.parent.spec.items[field.item.sibling].name)
    return ValueError(f"{field.where.decode()} has {capacity} items, but {length_name} is {stated_length(field, slot)}")


cdef int check_struct(Struct given, tuple kept) except -1:
    cdef StructCodec codec = <StructCodec>given.codec
    cdef Place place
    cdef size_t offset, index
    for place in codec.places:
        if place.is_in_use(given.data):
            check_field(place.field, given.data + place.offset)
    if kept is not None:
        check_list_lengths(kept, given.data, given.size)
        for offset, index in codec.with_buffers:
            check_buffers(&codec.table.specs[index], given.data + offset, kept)
    return 0


cdef int check_field(Field field, char* slot) except -1:
    cdef const TypeSpec* spec = field.spec
    cdef Py_ssize_t room
    cdef void* handle
    if spec.kind == KIND_LIST:
        if not (<void**>slot)[0] and not spec.flags & IS_WRITTEN and stated_length(field, slot):
            raise wrong_length(field, slot, 0)
    elif spec.flags & IS_TRACKED:
        handle = (<void**>slot)[0]
        if handle:
            lock_live_handle(handle, spec, False, field.where)
            unlock_handle(<unsigned int>spec.value, handle, False)
    else:
        room = spec.count if spec.kind == KIND_ARRAY else <Py_ssize_t>spec.size
        if not 0 <= stated_length(field, slot) <= room:
            raise wrong_length(field, slot, room)
    return 0


cdef int check_list_lengths(tuple kept, char* start, size_t size) except -1:
    cdef Kept entry
    for entry in kept:
        if entry.field is not None and start <= entry.slot < start + size and (<void**>entry.slot)[0] == entry.target:
            if not 0 <= stated_length(entry.field, entry.slot) <= entry.capacity:
                raise wrong_length(entry.field, entry.slot, entry.capacity)
            if entry.field.item.sibling >= 0:
                check_items(entry)
    return 0


cdef int check_items(Kept entry) except -1:
    """The structs in a list may have lists of their own."""
    cdef Codec item = codec_of(entry.field.parent.table, entry.field.spec.element)
    cdef Block root = root_of(<Block>entry.thing)
    cdef Py_ssize_t i
    if item.spec.kind == KIND_STRUCT and ((<StructCodec>item).places or (<StructCodec>item).with_buffers):
        for i in range(stated_length(entry.field, entry.slot)):
            check_struct(item.load(<char*>entry.target + i * item.spec.size, root), kept_by(root))
    return 0


cdef Unit unit_of(const void* array) except *:
    if array == NULL:
        return Unit(1, 1)
    from cuda.bindings._support.marshalling.array_units import unit_of_array

    size, side = unit_of_array(<uintptr_t>array)
    return Unit(size, side)


cdef int check_room(source, Span* span, size_t needed, bint is_written, const char* where) except -1:
    if needed > span.size:
        raise ValueError(f"{text_of(where)} holds {span.size} bytes, but {needed} bytes are needed")
    return check_writable(source, span, where) if needed and is_written else 0


cdef int check_buffers(const TypeSpec* spec, char* data, tuple kept) except -1:
    cdef const BufferSpec* buffer = spec.buffers
    cdef Kept entry
    cdef Span span
    while buffer.name:
        for entry in kept:
            if entry.slot == data + buffer.offset and (<void**>entry.slot)[0] == entry.target:
                source = measure(entry.thing, &span)
                if source is not None:
                    needed = buffer.needed(data, unit_of(buffer.array(data)))
                    check_room(source, &span, needed, buffer.is_written, buffer.name)
        buffer += 1
    return 0


cdef int check_filled_box(
    holder, void** slot, size_t width, size_t height, size_t depth, size_t pitch, size_t rows, const char* where
) except -1:
    """For a pointer in `holder`, whose extent is another argument."""
    cdef size_t[3] size = [width, height, depth]
    cdef size_t[3] start = [0, 0, 0]
    cdef size_t[2] pitches = [pitch, rows]
    cdef Span span
    cdef Kept entry = kept_at(root_of(<Struct>holder), <char*>slot)
    source = None if entry is None else measure(entry.thing, &span)
    return 0 if source is None else check_room(source, &span, box_end(size, start, pitches), True, where)


cdef Struct returned(Struct result):
    """Give a struct that the library filled its own copy of the lists it points to."""
    cdef Place place
    cdef char* slot
    for place in (<StructCodec>result.codec).places:
        slot = result.data + place.offset
        if place.field.spec.kind == KIND_LIST and place.is_in_use(result.data):
            if (<void**>slot)[0] and place.field.item.sibling >= 0:
                attach_list(place.field, slot, copy_foreign_list(place.field, slot), root_of(result))
    return result
