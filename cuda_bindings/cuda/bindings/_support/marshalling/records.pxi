# The structs of the exceptions convention. One object may be an array of them, of any length.
# records.py has their Python methods, and is the only place that needs NumPy.


cdef inline Py_ssize_t length_of(Struct items) noexcept:
    return items.size // items.codec.spec.size


cdef Struct view_of(Codec codec, char* data, Py_ssize_t count, Block root):
    cdef Struct view = codec.load(data, root)
    view.size = count * codec.spec.size
    return view


cdef Struct new_items(Codec codec, Py_ssize_t count, const char* where):
    check_count(count, where)
    cdef Block block = new_block(count * codec.spec.size, codec.spec.alignment)
    return view_of(codec, block.data, count, block)


cdef Struct new_sized_struct(Codec codec, Py_ssize_t size, const char* where):
    check_count(size, where)
    cdef Block block = new_block(max(<size_t>size, codec.spec.size) + 1, codec.spec.alignment)
    return view_of(codec, block.data, 1, block)


cdef Block root_keeping(thing, bint read_only):
    cdef Kept entry = Kept.__new__(Kept)
    cdef Block root = Block.__new__(Block)
    entry.thing = thing
    root.kept, root.read_only = (entry,), read_only
    return root


cdef Block bytes_at(char* data, size_t size, Block root):
    cdef Block block = Block.__new__(Block)
    block.data, block.size, block.owner = data, size, root
    return block


def allocate_records(cls, count):
    return new_items(codec_of_class(cls), to_signed(count, 8, "size"), "the array")


def copy_of_records(Struct items not None, bint read_only=False):
    cdef Struct copy = new_items(items.codec, length_of(items), "the array")
    copy_with_kept(copy.owner, copy.data, root_of(items), items.data, items.size)
    copy.owner.read_only = read_only
    return copy


def records_at_address(cls, address, count, bint read_only, owner):
    cdef char* data = <char*>to_unsigned(address, 8, "ptr")
    cdef Py_ssize_t length = to_signed(count, 8, "size")
    check_count(length, "the array")
    if not data:
        raise ValueError("there is no struct at the null address: pass its address as ptr")
    check_host_address(data, "ptr")
    return view_of(codec_of_class(cls), data, length, root_keeping(owner, read_only))


def records_in_buffer(cls, buffer):
    cdef Codec codec = codec_of_class(cls)
    cdef Span span
    if not PyObject_CheckBuffer(buffer):
        raise wrong_type(buffer, "a buffer", "buffer")
    cdef Block root = root_keeping(span_of(memoryview(buffer), &span, "buffer"), False)
    root.read_only = span.read_only
    if codec.spec.flags & IS_ARRAY_CLASS and span.size % codec.spec.size:
        raise ValueError(f"buffer length must be a multiple of {codec.spec.size} bytes, not {span.size}")
    if not codec.spec.flags & IS_ARRAY_CLASS and span.size != codec.spec.size:
        raise ValueError(f"buffer length must be {codec.spec.size} bytes, not {span.size}")
    return view_of(codec, span.data, span.size // codec.spec.size, root)


def records_between(Struct items not None, Py_ssize_t start, Py_ssize_t stop):
    if not 0 <= start <= stop <= length_of(items):
        raise IndexError("index is out of bounds")
    return view_of(items.codec, items.data + start * items.codec.spec.size, stop - start, root_of(items))


def record_count(Struct items not None):
    return length_of(items)


def record_bytes(Struct items not None):
    return bytes_at(items.data, items.size, root_of(items))


def record_layout(cls):
    """What numpy.dtype needs."""
    cdef Codec codec = codec_of_class(cls)
    return layout_of(codec.table.specs, codec.spec)


cdef layout_of(const TypeSpec* specs, const TypeSpec* spec):
    cdef int i
    if spec.kind == KIND_STRUCT:
        return {
            "names": [text_of(spec.items[i].name) for i in range(spec.count)],
            "formats": [layout_of(specs, &specs[spec.items[i].type]) for i in range(spec.count)],
            "offsets": [spec.items[i].value for i in range(spec.count)],
            "itemsize": spec.size,
        }
    if spec.kind == KIND_ARRAY:
        return layout_of(specs, &specs[spec.element]), (spec.count,)
    if spec.kind in (KIND_TEXT, KIND_BYTES):
        return "i1" if spec.kind == KIND_TEXT else "u1", (spec.size,)
    if spec.kind == KIND_FLOAT:
        return f"f{spec.size}"
    return f"{'u' if spec.kind in (KIND_INTEGER, KIND_FLAG) and not spec.flags & IS_SIGNED else 'i'}{spec.size}"


cdef build_record_class(StructCodec codec, dict namespace):
    from cuda.bindings._support.marshalling import records

    numbers = {f.name for f in codec.fields if (<Field>f).spec.kind not in (KIND_STRUCT, KIND_ARRAY, KIND_TEXT)}
    lists = {
        f.name for f in codec.fields
        if (<Field>f).spec.kind == KIND_ARRAY and (<Field>f).item.sibling >= 0
        and codec.table.specs[(<Field>f).spec.element].kind == KIND_STRUCT
    }
    return records.make_class(text_of(codec.spec.name), namespace, codec.spec.flags & IS_ARRAY_CLASS, numbers, lists)


cdef structs_at(Codec item, char* data, Py_ssize_t count, Block root):
    if item.spec.flags & IS_ARRAY_CLASS:
        return view_of(item, data, count, root)
    return load_items(item, data, count, root)


cdef from_items(Codec item, const void* source, Py_ssize_t count):
    cdef Block copy
    if item.spec.kind == KIND_STRUCT:
        copy = new_block(count * item.spec.size, item.spec.alignment)
        if count:
            memcpy(copy.data, source, copy.size)
        return structs_at(item, copy.data, count, copy)
    from cuda.bindings._support.marshalling.number_arrays import Numbers

    is_wide = item.spec.name == b"unsigned long long" or Numbers("L").itemsize < item.spec.size
    code = "I" if item.spec.size == 4 else "Q" if is_wide else "L"
    return Numbers(code, load_items(item, <char*>source, count, None))


cdef inline bint is_sequence_field(const TypeSpec* spec) noexcept:
    return spec.flags & IS_PLAIN and spec.kind in (KIND_ARRAY, KIND_LIST, KIND_BYTES)


cdef load_sequence_field(Field field, char* slot, Block root):
    """As many items as the field's count says, within the room that there is."""
    cdef const TypeSpec* spec = field.spec
    cdef Py_ssize_t count = spec.size if spec.kind == KIND_BYTES else spec.count
    cdef char* data = slot
    cdef Block block
    if spec.kind == KIND_LIST:
        if not (<void**>slot)[0]:
            return []
        block = list_block(field, slot, root)
        data, root, count = block.data, root_of(block), block.size // field.parent.table.specs[spec.element].size
    if field.item.sibling >= 0:
        count = max(0, min(count, stated_length(field, slot)))
    if spec.kind == KIND_BYTES:
        return data[:count]
    cdef Codec item = codec_of(field.parent.table, spec.element)
    if item.spec.kind == KIND_STRUCT:
        return structs_at(item, data, count, root)
    from cuda.bindings._support.marshalling import records

    return records.numbers_in(bytes_at(data, count * item.spec.size, root), layout_of(NULL, item.spec))


cdef Block sequence_of(value, const TypeSpec* spec, TypeTable table, const char* where):
    """Structs of the right class are used in place."""
    cdef Codec item = None if spec.kind == KIND_BYTES else codec_of(table, spec.element)
    cdef Block block
    if isinstance(value, Struct) and (<Struct>value).codec is item:
        return bytes_at((<Struct>value).data, (<Struct>value).size, root_of(<Struct>value))
    if item is not None and not (item.spec.size == 1 and isinstance(value, (bytes, bytearray))):
        return pack(() if value is None else items_of(value, where), item, where)
    if not PyObject_CheckBuffer(value):
        raise wrong_type(value, "bytes", where)
    cdef bytes content = bytes(memoryview(value))
    block = new_block(len(content), 1)
    memcpy(block.data, <char*>content, block.size)
    return block


cdef int store_sequence_field(Field field, char* slot, value, Block root, const char* where) except -1:
    """Sets the field's count too, unless it is given an address."""
    if store_bare_address(field, slot, value, root):
        return 0
    cdef const TypeSpec* spec = field.spec
    cdef const TypeSpec* specs = field.parent.table.specs
    cdef Block block = sequence_of(value, spec, field.parent.table, where)
    cdef size_t item_size = 1 if spec.kind == KIND_BYTES else specs[spec.element].size
    cdef size_t count = block.size // item_size, room = spec.size // item_size
    cdef bint may_be_short = field.item.sibling >= 0 or spec.kind == KIND_BYTES
    if spec.kind == KIND_LIST and not count:
        set_pointer(root, slot, NULL, None)
    elif spec.kind == KIND_LIST:
        if root_of(block).read_only:
            raise ValueError(f"{text_of(where)} is read-only, but it would be written to")
        attach_list(field, slot, block, root)
    elif count > room or (count < room and not may_be_short):
        limit = "at most" if may_be_short else "exactly"
        raise ValueError(f"{text_of(where)} must have {limit} {room} items, not {count}")
    else:
        memmove(slot, block.data, block.size)
        memset(slot + block.size, 0, spec.size - block.size)
    cdef const ItemSpec* length
    if field.item.sibling >= 0:
        length = &field.parent.spec.items[field.item.sibling]
        write_integer(slot - field.item.value + length.value, specs[length.type].size, count)
    return 0


cdef int set_field(Struct holder, int position, value, const char* where) except -1:
    cdef Field field = (<StructCodec>holder.codec).fields[position]
    return field.store(holder, holder.data + field.item.value, value, where)


cdef Py_ssize_t make_room(Struct holder, int position) except -1:
    """Give a list field as many items as its count asks for, and say how many."""
    cdef Field field = (<StructCodec>holder.codec).fields[position]
    cdef char* slot = holder.data + field.item.value
    cdef Py_ssize_t count = stated_length(field, slot)
    cdef const TypeSpec* item = &field.parent.table.specs[field.spec.element]
    check_count(count, field.where)
    if count:
        attach_list(field, slot, new_block(count * item.size, item.alignment), root_of(holder))
    return count


cdef void* to_records(
    value, const TypeSpec* spec, size_t count, bint written, Scope scope, const char* where
) except? NULL:
    cdef Span span
    if isinstance(value, Struct):
        to_struct(value, spec, False, scope, where)
    borrow(value, &span, count * spec.size, scope, where)
    check_host_address(span.data, where)
    if written:
        check_writable(value, &span, where)
    return span.data


cdef Struct to_queries(value, Codec codec, const char* where):
    cdef Struct queries, query
    cdef Py_ssize_t i, position
    if isinstance(value, Struct) and (<Struct>value).codec is codec:
        if root_of(<Struct>value).read_only:
            raise ValueError(f"{text_of(where)} is read-only, but it would be written to")
        return <Struct>value
    cdef tuple items = items_of(value, where)
    queries = new_items(codec, len(items), where)
    for i, item in enumerate(items):
        query = records_between(queries, i, i + 1)
        if isinstance(item, tuple) and len(item) != 2:
            raise ValueError(f"item {i} of {text_of(where)} must be a number or a pair, not {len(item)} values")
        for position, number in enumerate(item if isinstance(item, tuple) else (item,)):
            set_field(query, position, number, where)
    return queries


cdef Struct to_spans(value, Codec codec, bint written, const char* where):
    """A private copy of structs that hold an address and a length, checked against their buffers."""
    cdef Struct spans
    cdef Kept entry
    cdef Span span
    cdef size_t needed
    if isinstance(value, Struct) and (<Struct>value).codec is codec:
        spans = copy_of_records(value)
    else:
        value = items_of(value, where)
        for item in value:
            if not isinstance(item, tuple):
                raise wrong_type(item, "a list of (buffer, length) pairs", where)
        spans = to_queries(value, codec, where)
    for entry in kept_by(root_of(spans)) or ():
        if spans.data <= entry.slot < spans.data + spans.size and (<void**>entry.slot)[0] == entry.target:
            source, needed = measure(entry.thing, &span), (<size_t*>entry.slot)[1]
            if source is not None and needed > span.size:
                raise ValueError(f"a buffer in {text_of(where)} holds {span.size} bytes, but {needed} are needed")
            if source is not None and needed and written:
                check_writable(source, &span, where)
    return spans
