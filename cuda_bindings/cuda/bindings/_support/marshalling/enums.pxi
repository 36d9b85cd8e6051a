# Enums are IntEnum classes; the call path finds members in a table.

from libc.limits cimport INT_MIN, LLONG_MIN

cdef extern from *:
    """
    #define new_integer(cls, args) PyLong_Type.tp_new((PyTypeObject *)(cls), args, NULL)
    """
    object new_integer(cls, tuple args)
    int set_attributes "PyObject_GenericSetDict"(instance, dict attributes, void* unused) except -1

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


cdef load_value(const ItemSpec* member, const TypeSpec* spec):
    return <object>member.value if spec.flags & IS_SIGNED else <object><unsigned long long>member.value


cdef object enum_base = None
cdef dict empty_enum = None  # the dictionary of one that the standard library made


cdef int load_enum_base() except -1:
    global enum_base, empty_enum
    from cuda.bindings._support.marshalling.enums import CudaEnum, Empty

    with cython.critical_section(CudaEnum):
        if empty_enum is None:
            enum_base, empty_enum = CudaEnum, dict(vars(Empty))
    return 0


cdef int build_enum(EnumCodec codec) except -1:
    """Makes what the standard library would, in a fraction of the time."""
    if empty_enum is None:
        load_enum_base()
    cdef const TypeSpec* spec = codec.spec
    cdef dict namespace = {
        key: value.copy() if isinstance(value, (list, dict, set)) else value for key, value in empty_enum.items()
    }
    namespace["__module__"], namespace["_codec"] = codec.table.module, codec
    codec.cls = make_class(text_of(spec.name), enum_base, namespace, NULL)
    add_members(codec, namespace)
    PyType_Modified(<PyTypeObject*>codec.cls)
    return 0


cdef int add_members(EnumCodec codec, dict namespace) except -1:
    cdef const TypeSpec* spec = codec.spec
    cdef dict by_name = namespace["_member_map_"], by_value = namespace["_value2member_map_"]
    cdef list names = namespace["_member_names_"], dense = []
    cdef long long number, last = LLONG_MIN
    cdef bint is_sorted = True
    cdef int i
    for i in range(spec.count):
        name, value, number = text_of(spec.items[i].name), load_value(&spec.items[i], spec), spec.items[i].value
        member = by_value.get(value)
        if member is None:
            member = by_value[value] = new_integer(codec.cls, (value,))
            set_attributes(
                member, {"_value_": value, "_name_": name, "__objclass__": codec.cls, "_sort_order_": len(names)}, NULL
            )
            names.append(name)
            is_sorted, last = is_sorted and number > last, number
            if 0 <= number < DENSE_MEMBERS:
                while len(dense) <= number:
                    dense.append(None)
                dense[number] = member
        by_name[name] = namespace[name] = member
    if not is_sorted and codec.table.module.endswith(("driver", "runtime")):  # NVIDIA's iterate by value
        order = sorted(by_value)
        if order[0] == INT_MIN:  # a flag in the highest bit
            order.append(order.pop(0))
        names[:] = [by_value[value]._name_ for value in order]
    if "_hashable_values_" in namespace:  # since Python 3.13
        namespace["_hashable_values_"].extend(by_value)
    codec.members, codec.dense = by_value, dense
    return 0


@cython.boundscheck(False)
@cython.wraparound(False)
cdef member_of(EnumCodec codec, long long value):
    member = codec.dense[value] if 0 <= value < len(codec.dense) else codec.members.get(value)
    return codec.cls._unlisted(value) if member is None else member


cdef long long to_any_enum(value, const TypeSpec* spec, const char* where) except? -1:
    # Any integer passes: flags are combined, and the driver's and the runtime's enums stand in for each other.
    if not PyLong_Check(value):
        value = as_integer(value, f"a {text_of(spec.name)}", True, where)
    return <long long>to_integer(value, spec, where)
