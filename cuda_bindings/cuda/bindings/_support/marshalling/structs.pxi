# One struct type serves every C struct and union; a table of fields drives it.

cdef extern from *:
    """
    /* Skips __cinit__, which has to look the layout up in the class. */
    #define new_bare(cls, base, args) ((PyTypeObject *)(base))->tp_new((PyTypeObject *)(cls), args, NULL)
    /* Subclasses do not inherit this slot. */
    #define set_constructor(cls, constructor) (((PyTypeObject *)(cls))->tp_vectorcall = (vectorcallfunc)(constructor))
    """
    object new_bare(cls, base, tuple args)
    PyObject** first_view "PySequence_Fast_ITEMS"(PyObject* views)
    object PyInstanceMethod_New(function)
    object PyObject_GenericGetAttr(instance, name)
    int PyObject_GenericSetAttr(instance, name, value) except -1
    Py_ssize_t PyVectorcall_NARGS(size_t count)
    object PyObject_Vectorcall(function, PyObject** arguments, size_t count, PyObject* keywords)
    void set_constructor(cls, void* constructor)


cdef class Struct(Block):
    """A C struct or union. Nested structs and handles are views of its memory, and keep it alive."""

    def __cinit__(self):
        initialize_struct(self, <StructCodec?>codec_of_class(type(self)))

    def __init__(self, _ptr=0):
        cdef size_t address = to_unsigned(_ptr, 8, "_ptr")
        if address:
            check_host_address(<char*>address, "the argument '_ptr'")
            self.data = <char*>address
            self.owner, self.views = Block.__new__(Block), None

    def __getattribute__(self, name):
        cdef PyObject* found = class_attribute(Py_TYPE(self), name)
        if found != NULL and type(<object>found) is Field:
            return (<Field>found).get(self)
        return PyObject_GenericGetAttr(self, name)

    def __setattr__(self, name, value):
        cdef PyObject* found = class_attribute(Py_TYPE(self), name)
        if found != NULL and type(<object>found) is Field and (<Field>found).set_quickly(self, value):
            return
        PyObject_GenericSetAttr(self, name, value)

    def getPtr(self):
        """Return the address of the first byte."""
        return <uintptr_t>self.data

    def __eq__(self, other):
        if isinstance(other, Struct) and (<Struct>other).codec is self.codec:
            return self.size == (<Struct>other).size and memcmp(self.data, (<Struct>other).data, self.size) == 0
        return NotImplemented

    def __hash__(self):
        return hash(self.data[:self.size])

    def __repr__(self):
        cdef Field field
        lines = []
        for field in (<StructCodec>self.codec).fields:
            text = describe_field(self, field)
            if field.spec.kind == KIND_STRUCT:
                lines += [f"{field.name} :", *["    " + line for line in text.splitlines()]]
            else:
                lines.append(f"{field.name} : {text}")
        return "\n".join(lines)


cdef inline int initialize_struct(Struct result, StructCodec codec) except -1:
    allocate_struct(result, codec)
    if codec.initial is not None:
        memcpy(result.data, codec.initial.data, result.size)
    return 0


cdef construct_struct(cls, PyObject** arguments, size_t count, PyObject* keywords):
    cdef Struct result = <Struct>new_bare(cls, Block, ())
    initialize_struct(result, <StructCodec?>codec_of_class(cls))
    if keywords != NULL or PyVectorcall_NARGS(count):
        PyObject_Vectorcall(result.__init__, arguments, count, keywords)
    return result


cdef void free_struct(PyObject* instance) noexcept:
    cdef PyObject* cls = <PyObject*>Py_TYPE(<object>instance)
    (<PyTypeObject*>Struct).tp_dealloc(instance)
    Py_XDECREF(cls)


cdef int allocate_struct(Struct result, StructCodec codec) except -1:
    result.codec = codec
    if not codec.has_views:
        return allocate_block(result, codec.spec.size, codec.spec.alignment)
    # The views keep this block alive and not the struct, so the struct can remember them without a cycle.
    result.owner = new_block(codec.spec.size, codec.spec.alignment)
    result.data, result.size = result.owner.data, codec.spec.size
    return 0


cdef inline bint is_viewed(const TypeSpec* spec) noexcept:
    if spec.flags & IS_PLAIN:
        return spec.kind == KIND_STRUCT
    return spec.kind in (KIND_STRUCT, KIND_HANDLE, KIND_NUMBER_HANDLE, KIND_CALLBACK)


@cython.final
cdef class Field:
    """One member of a struct."""

    cdef readonly str name
    cdef bytes where
    cdef const ItemSpec* item
    cdef const TypeSpec* spec
    cdef Py_ssize_t position
    cdef StructCodec parent
    cdef bint holds_any_small_number

    cdef inline char* slot_in(self, instance) except NULL:
        if <void*>Py_TYPE(instance) != <void*>self.parent.cls:
            self.check_subclass(instance)
        return (<Struct>instance).data + self.item.value

    cdef int check_subclass(self, instance) except -1:
        if not isinstance(instance, Struct) or (<Struct>instance).codec is not self.parent:
            raise TypeError(f"{self.where.decode()} is not a field of {type(instance).__name__}")
        return 0

    cdef load(self, Struct holder, char* slot):
        if is_sequence_field(self.spec):
            return load_sequence_field(self, slot, root_of(holder))
        if self.spec.kind == KIND_LIST:
            return load_list_field(self, slot, root_of(holder))
        if self.spec.kind == KIND_STRING:
            return load_string_field(self, slot, root_of(holder))
        value = codec_of(self.parent.table, self.item.type).load(slot, root_of(holder))
        if is_viewed(self.spec):
            with cython.critical_section(holder):
                if holder.views is None:
                    holder.views = [None] * self.parent.spec.count
                if holder.views[self.position] is None:  # set once, so that reading needs no lock
                    holder.views[self.position] = value
        return value

    def __get__(self, instance, owner):
        return self if instance is None else self.get(instance)

    cdef inline get(self, instance):
        cdef char* slot = self.slot_in(instance)
        if self.spec.kind == KIND_INTEGER:
            return load_integer(slot, self.spec)
        if (<Struct>instance).views is not None:
            view = first_view(<PyObject*>(<Struct>instance).views)[self.position]
            if view != <PyObject*>None:
                return <object>view
        return self.load(<Struct>instance, slot)

    def __set__(self, instance, value):
        cdef char* slot = self.slot_in(instance)
        if (<Struct>instance).owner is not None and (<Struct>instance).owner.read_only:
            raise ValueError(f"{self.where.decode()} cannot be set: the struct is read-only")
        self.store(<Struct>instance, slot, value, PyBytes_AS_STRING(self.where))

    cdef inline bint set_quickly(self, Struct holder, value) noexcept:
        """The usual assignment, of a small natural number to a field of 4 bytes or more. False means not done."""
        if not (self.holds_any_small_number and is_small_natural(value)):
            return False
        if holder.codec is not self.parent or (holder.owner is not None and holder.owner.read_only):
            return False
        write_integer(holder.data + self.item.value, self.spec.size, small_value(value))
        return True

    cdef inline int store(self, Struct holder, char* slot, value, const char* where) except -1:
        if self.spec.kind == KIND_INTEGER:
            write_integer(slot, self.spec.size, to_integer(value, self.spec, where))
        elif is_sequence_field(self.spec):
            store_sequence_field(self, slot, value, root_of(holder), where)
        elif self.spec.kind == KIND_LIST:
            store_list_field(self, slot, value, root_of(holder))
        else:
            codec_of(self.parent.table, self.item.type).store(slot, value, root_of(holder), where)
        return 0

    def __repr__(self):
        return f"<field {self.where.decode()} at offset {self.item.value}>"

    @property
    def offset(self):
        return self.item.value


@cython.final
cdef class StructCodec(Codec):
    cdef tuple fields
    cdef tuple places
    cdef tuple with_buffers
    cdef Block initial
    cdef bint has_views

    cdef load(self, char* source, Block owner):
        cdef Struct result = <Struct>new_bare(self.cls, Block, ())
        if owner is None:
            allocate_struct(result, self)
            if source:
                memcpy(result.data, source, result.size)
            elif self.initial is not None and self.spec.flags & IS_PLAIN:
                memcpy(result.data, self.initial.data, result.size)
        else:
            result.codec, result.data, result.size, result.owner = self, source, self.spec.size, owner
        return result

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        if not isinstance(value, Struct) or (<Struct>value).codec is not self:
            raise wrong_type(value, f"a {text_of(self.spec.name)}", where)
        if (<Struct>value).size != self.spec.size:
            raise ValueError(f"{text_of(where)} must be one struct, not {length_of(<Struct>value)}")
        return copy_with_kept(owner, target, root_of(<Struct>value), (<Struct>value).data, self.spec.size)


def set_dsts_srcs(self, dsts, srcs):
    """Set both lists of a batch of copies, and their count."""
    dsts, srcs = items_of(dsts, "dsts"), items_of(srcs, "srcs")
    if len(dsts) != len(srcs):
        raise ValueError(f"dsts has {len(dsts)} items, but srcs has {len(srcs)}")
    scratch = type(self)()  # A refused item leaves the struct as it was.
    scratch.dsts, scratch.srcs = dsts, srcs
    self.dsts, self.srcs, self.count = dsts, srcs, len(dsts)


cdef int build_struct(StructCodec codec) except -1:
    cdef const TypeSpec* spec = codec.spec
    cdef Field field
    cdef StructCodec nested
    cdef list fields = [], places = []
    cdef Block initial = new_block(spec.size, spec.alignment)
    cdef int i
    for i in range(spec.count):
        field = Field.__new__(Field)
        field.item, field.parent, field.name = &spec.items[i], codec, text_of(spec.items[i].name)
        field.where = PyBytes_FromFormat("%s.%s", spec.name, field.item.name)
        field.spec, field.position = &codec.table.specs[field.item.type], i
        field.holds_any_small_number = field.spec.kind == KIND_INTEGER and field.spec.size >= 4
        codec.has_views |= is_viewed(field.spec)
        fields.append(field)
        places += places_in(field)
        if field.item.overlaps:
            continue
        if field.spec.kind == KIND_STRUCT:
            nested = <StructCodec>codec_of(codec.table, field.item.type)
            if nested.initial is not None:
                memcpy(initial.data + field.item.value, nested.initial.data, nested.spec.size)
                codec.initial = initial
        elif spec.value and field.spec.kind == KIND_INTEGER and (not spec.flags & IS_PLAIN or field.name == "version"):
            write_integer(initial.data + field.item.value, field.spec.size, spec.value)
            codec.initial = initial
    codec.fields, codec.places = tuple(fields), tuple(places)
    codec.with_buffers = tuple(holders_of_buffers(codec.table.specs, spec, 0))
    namespace = {"__slots__": (), "__module__": codec.table.module, "_codec": codec}
    for field in fields:
        namespace[field.name] = field
    if "dsts" in namespace and "srcs" in namespace:
        namespace["set_dsts_srcs"] = PyInstanceMethod_New(set_dsts_srcs)
    namespace["__doc__"] = f"A C struct or union. Fields: {', '.join([f.name for f in fields])}."
    if spec.flags & IS_PLAIN:
        codec.cls = build_record_class(codec, namespace)
    else:
        codec.cls = make_class(text_of(spec.name), Struct, namespace, <void*>free_struct)
        set_constructor(codec.cls, <void*>construct_struct)
    return 0


cdef str describe_field(Struct holder, Field field):
    cdef const TypeSpec* spec = field.spec
    cdef char* slot = holder.data + field.item.value
    if spec.kind == KIND_ADDRESS:
        return hex((<uintptr_t*>slot)[0])
    if spec.kind in (KIND_LIST, KIND_STRING) and (<void**>slot)[0] and kept_at(root_of(holder), slot) is None:
        return f"<at {(<uintptr_t*>slot)[0]:#x}>"
    if spec.kind == KIND_LIST and not (<void**>slot)[0]:  # in a union, its count may be anything
        return "[]"
    if spec.kind == KIND_LIST and spec.element == field.parent.spec - field.parent.table.specs:
        return "[...]"
    if is_sequence_field(spec):
        return "[...]"
    value = field.__get__(holder, None)
    return value.hex() if holder.codec.spec.flags & IS_UUID else str(value)


cdef void* to_struct(value, const TypeSpec* spec, bint optional, Scope scope, const char* where) except? NULL:
    if value is None and optional:
        return NULL
    if not isinstance(value, Struct) or (<Struct>value).codec.spec != spec:
        raise wrong_type(value, f"a {text_of(spec.name)}", where)
    cdef Struct given = <Struct>value
    cdef tuple kept = kept_by(root_of(given))
    if given.size:
        check_struct(given, kept)
    if kept is not None:
        scope.hold(kept)
    return given.data


cdef Struct new_struct(TypeTable table, int index):
    return codec_of(table, index).load(NULL, None)


cdef Struct holding(Struct result, Scope scope):
    """A struct built from a call's arguments keeps their buffers alive."""
    cdef Span span
    cdef size_t i
    for thing in scope.held or ():
        if measure(thing, &span) is not None:
            for i in range(result.size // sizeof(void*)):
                if (<char**>result.data)[i] == span.data:
                    set_pointer(root_of(result), result.data + i * sizeof(void*), span.data, thing)
    return result
