# Enums are IntEnum classes; the call path finds members in a table.

cdef extern from *:
    """
    /* Python does not specialise `CUresult.CUDA_SUCCESS`, so the members last asked for are remembered.
     * Unlike other attributes they cannot be reassigned. The table owns its references, and needs the GIL. */
    typedef struct { PyObject *name, *member; } RecentMember;
    static RecentMember recent_members[1024];

    static __attribute__((noinline)) PyObject *find_attribute(PyObject *cls, PyObject *name, RecentMember *recent) {
        PyObject *found = PyType_Type.tp_getattro(cls, name);
    #ifndef Py_GIL_DISABLED
        int is_literal = PyUnicode_Check(name) && PyUnicode_CHECK_INTERNED(name);
        if (found && Py_IS_TYPE(found, (PyTypeObject *)cls) && is_literal) {
            PyObject *members = PyDict_GetItemString(((PyTypeObject *)cls)->tp_dict, "_member_map_");
            if (members && PyDict_GetItem(members, name) == found) {
                RecentMember previous = *recent;
                *recent = (RecentMember){Py_NewRef(name), Py_NewRef(found)};
                Py_XDECREF(previous.name);
                Py_XDECREF(previous.member);
            }
        }
    #endif
        return found;
    }

    static PyObject *enum_attribute(PyObject *cls, PyObject *name) {
        RecentMember *recent = &recent_members[((uintptr_t)name ^ (uintptr_t)cls) / 16 % 1024];
        if (recent->name == name && Py_IS_TYPE(recent->member, (PyTypeObject *)cls)) return Py_NewRef(recent->member);
        return find_attribute(cls, name, recent);
    }

    static void set_slots(PyObject *metaclass, void *call) {
        ((PyTypeObject *)metaclass)->tp_call = (ternaryfunc)call;
        ((PyTypeObject *)metaclass)->tp_getattro = enum_attribute;
    }
    #define new_integer(cls, args) PyLong_Type.tp_new((PyTypeObject *)(cls), args, NULL)
    """
    void set_slots(metaclass, void* call)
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


cdef call_enum(cls, tuple args, PyObject* keywords):
    """`CUresult(600)` without the Python code of the standard library's metaclass."""
    if len(args) == 1 and keywords == NULL and PyLong_Check(args[0]):
        member = (<dict?>cls._value2member_map_).get(args[0])
        if member is not None:
            return member
    return super(type(cls), cls).__call__(*args, **(<dict>keywords if keywords else {}))


cdef load_value(const ItemSpec* member, const TypeSpec* spec):
    return <object>member.value if spec.flags & IS_SIGNED else <object><unsigned long long>member.value


cdef object enum_base = None
cdef dict empty_enum = None  # the dictionary of one that the standard library made


cdef int load_enum_base() except -1:
    global enum_base, empty_enum
    from cuda.bindings._support.enums import CudaEnum, CudaEnumType, Empty

    set_slots(CudaEnumType, <void*>call_enum)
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
    cdef long long number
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
            if 0 <= number < DENSE_MEMBERS:
                while len(dense) <= number:
                    dense.append(None)
                dense[number] = member
        by_name[name] = namespace[name] = member
    if "_hashable_values_" in namespace:  # since Python 3.13
        namespace["_hashable_values_"].extend(by_value)
    codec.members, codec.dense = by_value, dense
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
