# A void* whose type depends on an enumerator: attributes, shareable handles and JIT options.

cdef enum:
    SMALLEST_VALUE = 16  # the headers are loose about whether a flag is 1, 4 or 8 bytes


cdef const ItemSpec* item_for_key(Codec variant, long long key) noexcept:
    cdef int i
    for i in range(variant.spec.count):
        if variant.spec.items[i].value == key:
            return &variant.spec.items[i]
    return NULL


cdef Codec codec_for_key(Codec variant, long long key, const char* where):
    cdef const ItemSpec* item = item_for_key(variant, key)
    if not item:
        member = member_of(<EnumCodec>codec_of(variant.table, variant.spec.element), key)
        raise ValueError(f"{text_of(where)}: the type that goes with {member!r} is not known")
    return codec_of(variant.table, item.type)


cdef inline long long key_at(const void* keys, Py_ssize_t i) noexcept:
    return (<const unsigned int*>keys)[i]


cdef size_t value_size(Codec codec) noexcept:
    return codec.spec.size


cdef void* to_value(value, Codec codec, Scope scope, const char* where) except NULL:
    cdef Block block = new_block(max(codec.spec.size, <size_t>SMALLEST_VALUE), codec.spec.alignment)
    scope.hold(block)
    codec.store(block.data, value, block, where)
    return block.data


cdef void* new_value(Codec codec, size_t size, Scope scope, const char* where) except NULL:
    check_count(<Py_ssize_t>size, where)
    return scope.allocate(max(size, codec.spec.size, <size_t>SMALLEST_VALUE))


cdef object from_sized_value(Codec codec, void* source, size_t size):
    cdef Codec item
    if codec.spec.kind == KIND_ARRAY and codec.spec.count == 0:
        item = codec_of(codec.table, codec.spec.element)
        return from_list(item, source, size // item.spec.size)
    return codec.load(<char*>source, None)


cdef void** new_values(
    Codec variant, const void* keys, const size_t* sizes, Py_ssize_t count, Scope scope, const char* where
) except? NULL:
    cdef void** values = <void**>new_list(sizeof(void*), count, scope, where)
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = new_value(codec_for_key(variant, key_at(keys, i), where), sizes[i] if sizes else 0, scope, where)
    return values


cdef list from_values(Codec variant, const void* keys, const size_t* sizes, Py_ssize_t count, void** values):
    cdef Py_ssize_t i
    return [
        from_sized_value(codec_for_key(variant, key_at(keys, i), ""), values[i], sizes[i] if sizes else 0)
        for i in range(count)
    ]


cdef void** to_option_values(
    value, Codec variant, const void* keys, Py_ssize_t count, Scope scope, const char* where
) except? NULL:
    """An option is a number stored in the pointer itself, unless the variant gives it a type."""
    cdef tuple items = () if value is None else items_of(value, where)
    cdef void** values = <void**>new_list(sizeof(void*), count, scope, where)
    cdef Py_ssize_t i
    if len(items) < count:
        raise ValueError(f"{text_of(where)} has {len(items)} items, but {count} are needed")
    for i in range(count):
        try:
            values[i] = option_value(items, i, variant, keys, count, scope, where)
        except (TypeError, ValueError, OverflowError) as error:
            name_position(error, i)
            raise
    return values


cdef void* option_value(
    tuple items, Py_ssize_t position, Codec variant, const void* keys, Py_ssize_t count, Scope scope, const char* where
) except? NULL:
    cdef const ItemSpec* item = item_for_key(variant, key_at(keys, position))
    cdef size_t length = 0
    cdef Py_ssize_t i
    value = items[position]
    if not item:
        return <void*>to_unsigned(value, 4, where)
    cdef const TypeSpec* spec = &variant.table.specs[item.type]
    if item.sibling >= 0:
        for i in range(count):
            if key_at(keys, i) == variant.spec.items[item.sibling].value:
                length = max(length, <size_t>to_unsigned(items[i], 4, where))
    if spec.kind == KIND_ADDRESS:
        return to_writable(value, length, scope, where)
    if spec.kind == KIND_ARRAY:
        return to_list(value, codec_of(variant.table, spec.element), length, 0, scope, where)
    if spec.kind == KIND_STRUCT:
        scope.hold(value)
        return to_struct(value, spec, False, scope, where)
    if spec.kind == KIND_FLOAT:
        to_float(value, 4, where)  # a placeholder: the library overwrites it
        return NULL
    return <void*>to_integer(value, spec, where)
