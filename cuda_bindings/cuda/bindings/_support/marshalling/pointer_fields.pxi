# Struct fields that point to a list or a string, which either we or the library own.


cdef Kept kept_at(Block root, char* slot):
    cdef Kept entry
    for entry in kept_by(root) or ():
        if entry.slot == slot and entry.target == (<void**>slot)[0]:
            return entry
    return None


cdef Py_ssize_t stated_length(Field field, char* slot) noexcept:
    """What the struct says of a list's length. A pointer with no length beside it points to one item."""
    if field.item.sibling < 0:
        return (<void**>slot)[0] != NULL
    cdef const ItemSpec* length = &field.parent.spec.items[field.item.sibling]
    cdef const TypeSpec* spec = &field.parent.table.specs[length.type]
    return read_integer(slot - field.item.value + length.value, spec.size, spec.flags & IS_SIGNED)


cdef Block copy_foreign_list(Field field, char* slot):
    cdef const TypeSpec* item = &field.parent.table.specs[field.spec.element]
    cdef Py_ssize_t count = stated_length(field, slot)
    check_count(count, field.where)
    cdef Block block = new_block(count * item.size, item.alignment)
    if not copy_if_readable(block.data, (<char**>slot)[0], block.size):
        raise ValueError(f"{field.where.decode()} does not point to a list; is another member of the union in use?")
    return block


cdef Block list_block(Field field, char* slot, Block root):
    cdef Kept entry = kept_at(root, slot)
    return <Block>entry.thing if entry is not None and entry.field is not None else copy_foreign_list(field, slot)


cdef inline bint points_to_numbers(Field field) noexcept:
    """NVIDIA's bindings take and give the address of such a list."""
    return field.parent.table.specs[field.spec.element].kind in (KIND_INTEGER, KIND_ADDRESS)


cdef load_list_field(Field field, char* slot, Block root):
    if points_to_numbers(field):
        return (<uintptr_t*>slot)[0]
    cdef Codec item = codec_of(field.parent.table, field.spec.element)
    cdef Block block
    if (<void**>slot)[0]:
        block = list_block(field, slot, root)
    elif field.spec.flags & IS_WRITTEN:  # null items, until the library supplies the list
        check_count(stated_length(field, slot), field.where)
        block = new_block(stated_length(field, slot) * item.spec.size, item.spec.alignment)
    else:
        return []
    return load_items(item, block.data, block.size // item.spec.size, block)


cdef int attach_list(Field field, char* slot, Block block, Block root) except -1:
    cdef Kept entry = set_pointer(root, slot, block.data, block)
    entry.capacity = block.size // field.parent.table.specs[field.spec.element].size
    entry.field = field
    return 0


cdef bint store_bare_address(Field field, char* slot, value, Block root) except -1:
    """False means that `value` is no address, or that the field takes none."""
    if field.spec.kind != KIND_LIST or not points_to_numbers(field):
        return False
    if not has_index(value) or hasattr(value, "__len__"):
        return False
    set_pointer(root, slot, <void*>to_unsigned(value, 8, field.where), None)
    return True


cdef int store_list_field(Field field, char* slot, value, Block root) except -1:
    if store_bare_address(field, slot, value, root):
        return 0
    cdef tuple items = () if value is None else items_of(value, field.where)
    if items:
        attach_list(field, slot, pack(items, codec_of(field.parent.table, field.spec.element), field.where), root)
    else:
        set_pointer(root, slot, NULL, None)
    return 0


cdef load_string_field(Field field, char* slot, Block root):
    cdef const char* text = (<const char**>slot)[0]
    if text and kept_at(root, slot) is None:
        copy_foreign_string(text, field.where)
    return codec_of(field.parent.table, field.item.type).load(slot, root)
