# Enums are IntEnum classes; the call path finds members in a table.

cdef extern from *:
    """
    #define set_call_slot(cls, function) (((PyTypeObject *)(cls))->tp_call = (ternaryfunc)(function))
    """
    void set_call_slot(cls, void* function)

cdef enum:
    DENSE_MEMBERS = 1024


@cython.final
cdef class EnumCodec(Codec):
    cdef list dense
    cdef dict members

    cdef load(self, char* source, Block owner):
        return member_of(self, read_integer(source, self.spec.size, self.spec.flags & IS_SIGNED))

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        write_integer(target, self.spec.size, to_enum(value, self.spec, where))
        return 0


cdef call_enum(cls, tuple args, PyObject* keywords):
    """`CUresult(600)` without the Python code of the standard library's metaclass."""
    if len(args) == 1 and keywords == NULL and PyLong_Check(args[0]):
        member = (<dict?>cls._value2member_map_).get(args[0])
        if member is not None:
            return member
    return super(type(cls), cls).__call__(*args, **(<dict>keywords if keywords else {}))


cdef load_value(const ItemSpec* member, const TypeSpec* spec):
    return <object>member.value if spec.flags & IS_SIGNED else <object><unsigned long long>member.value


cdef dict add_members(cls, list pairs):
    """Fills an empty enum as the standard library would, in a tenth of the time. Gives the members by value."""
    cdef dict by_name = cls._member_map_, by_value = cls._value2member_map_
    cdef list names = cls._member_names_
    set_in_class, new_member = type.__setattr__, int.__new__
    for name, value in pairs:
        member = by_value.get(value)
        if member is None:
            member = by_value[value] = new_member(cls, value)
            member.__dict__.update(_value_=value, _name_=name, __objclass__=cls, _sort_order_=len(names))
            names.append(name)
        by_name[name] = member
        set_in_class(cls, name, member)
    if hasattr(cls, "_hashable_values_"):  # since Python 3.13
        cls._hashable_values_.extend(by_value)
    return by_value


cdef int build_enum(EnumCodec codec) except -1:
    from cuda.bindings._support.enums import CudaEnum, CudaEnumType

    set_call_slot(CudaEnumType, <void*>call_enum)
    cdef const TypeSpec* spec = codec.spec
    cdef int i
    pairs = [(text_of(spec.items[i].name), load_value(&spec.items[i], spec)) for i in range(spec.count)]
    cls = codec.cls = CudaEnum(text_of(spec.name), [], module=codec.table.module)
    cls._codec = codec
    codec.members = add_members(cls, pairs)
    limit = max([value + 1 for value in codec.members if value < DENSE_MEMBERS], default=0)
    codec.dense = [codec.members.get(value) for value in range(limit)]
    return 0


@cython.boundscheck(False)
@cython.wraparound(False)
cdef member_of(EnumCodec codec, long long value):
    member = codec.dense[value] if 0 <= value < len(codec.dense) else codec.members.get(value)
    return codec.cls._unlisted(value) if member is None else member


cdef long long to_enum(value, const TypeSpec* spec, const char* where) except? -1:
    # Any integer passes: flags are combined, and the driver's and the runtime's enums stand in for each other.
    if not PyLong_Check(value):
        value = as_integer(value, f"a {text_of(spec.name)}", False, where)
    return <long long>to_integer(value, spec, where)
