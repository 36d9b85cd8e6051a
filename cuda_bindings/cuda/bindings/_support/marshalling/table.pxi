# A library's types. A class is built the first time that something needs it, unless `publish` comes first.


@cython.final
cdef class TypeTable:
    cdef Codec create(self, int index):
        cdef const TypeSpec* spec = &self.specs[index]
        cdef Codec codec
        if spec.kind == KIND_ALIAS:
            codec = codec_of(self, spec.element)
        else:
            codec = codec_class(spec.kind)()
            codec.spec, codec.table = spec, self
            if spec.kind == KIND_ENUM:
                build_enum(<EnumCodec>codec)
            elif spec.kind == KIND_STRUCT:
                build_struct(<StructCodec>codec)
            elif isinstance(codec, HandleCodec) and not spec.flags & IS_PLAIN:
                build_handle(codec)
        # Threads may have built one each; all use the first to arrive.
        codec = self.codecs.setdefault(index, codec)
        store_pointer(<void**>&self.ready[index], <void*>codec)
        return codec

    cdef tuple failure(self, long long status, int outputs):
        cdef tuple result = (member_of(<EnumCodec>codec_of(self, self.status_type), status),) + (None,) * outputs
        if status == 0 and outputs == 0:
            result = self.codecs.setdefault("success", result)
            store_pointer(<void**>&self.success, <void*>result)
        return result

    def publish(self, dict namespace):
        """Give a module all of its names. Python optimises lookups only in modules that have no __getattr__."""
        cdef int i
        for i in range(self.count):
            if self.specs[i].flags & IS_PUBLIC:
                namespace.setdefault(text_of(self.specs[i].name), public_value(self, i))
        namespace["__all__"] = [name for name in namespace if not (<str>name).startswith("_")]

    def attribute(self, str name, dict namespace):
        """The body of a module's __getattr__."""
        cdef bytes wanted = name.encode(errors="replace")
        cdef int i
        if name == "__all__":
            return [found for found in self.names(namespace) if not found.startswith("_")]
        for i in range(self.count):
            if self.specs[i].flags & IS_PUBLIC and self.specs[i].name == wanted:
                return namespace.setdefault(name, public_value(self, i))
        raise AttributeError(f"module {self.module!r} has no attribute {name!r}")

    def names(self, dict namespace):
        """The body of a module's __dir__."""
        cdef int i
        found = {text_of(self.specs[i].name) for i in range(self.count) if self.specs[i].flags & IS_PUBLIC}
        return sorted(found.union(namespace))

    def size_of(self, cls):
        cdef Codec codec = getattr(cls, "_codec", None) if isinstance(cls, type) else None
        if codec is None:
            raise TypeError(f"sizeof() takes a struct, handle or enum class, not {cls!r}")
        return codec.spec.size


cdef object public_value(TypeTable table, int index):
    cdef const TypeSpec* spec = &table.specs[index]
    if spec.kind == KIND_CONSTANT:
        return spec.value
    if spec.kind == KIND_DTYPE:
        return codec_of(table, spec.element).cls._dtype()
    if spec.kind == KIND_ALIAS and spec.base:
        from cuda.bindings import driver

        return getattr(driver, text_of(spec.base))
    return codec_of(table, index).cls


cdef TypeTable new_table(str module, const TypeSpec* specs, int count, int status_type):
    cdef TypeTable table = TypeTable.__new__(TypeTable)
    table.module, table.specs, table.count, table.status_type, table.codecs = module, specs, count, status_type, {}
    table.ready = <PyObject**>PyMem_Calloc(count, sizeof(PyObject*))
    if not table.ready:
        raise MemoryError()
    Py_INCREF(table)  # handles borrow their codec, and may outlive the module
    return table


cdef type codec_class(Kind kind):
    if kind == KIND_FLOAT:
        return FloatCodec
    if kind == KIND_ENUM:
        return EnumCodec
    if kind in (KIND_HANDLE, KIND_NUMBER_HANDLE, KIND_CALLBACK):
        return HandleCodec
    if kind == KIND_STRUCT:
        return StructCodec
    if kind == KIND_ADDRESS:
        return AddressCodec
    if kind == KIND_STRING:
        return StringCodec
    if kind in (KIND_BYTES, KIND_TEXT):
        return BytesCodec
    if kind == KIND_ARRAY:
        return ArrayCodec
    if kind == KIND_KERNEL_PARAMS:
        return KernelParamsCodec
    return Codec


cdef object from_value(TypeTable table, int index, const void* source):
    return codec_of(table, index).load(<char*>source, None)


cdef extern from *:
    """
    #ifdef Py_GIL_DISABLED
    #define MAY_REUSE_TUPLES 0
    #else
    #define MAY_REUSE_TUPLES (PY_VERSION_HEX < 0x030E0000) /* later tuples remember their hash */
    #endif
    #define is_unshared(thing) (Py_REFCNT(thing) == 1)
    static void replace_second(PyObject *pair, PyObject *value) {
        PyObject *previous = PyTuple_GET_ITEM(pair, 1);
        PyTuple_SET_ITEM(pair, 1, Py_NewRef(value));
        Py_DECREF(previous);
    }
    """
    bint MAY_REUSE_TUPLES
    bint is_unshared(PyObject* thing)
    void replace_second(PyObject* pair, value)


cdef tuple success_with(TypeTable table, value):
    """(success, value). As zip does, it reuses the last tuple if nobody kept that."""
    cdef tuple pair
    if MAY_REUSE_TUPLES and table.last_pair != NULL and is_unshared(table.last_pair):
        pair = <tuple>table.last_pair  # claimed first, as freeing the old value may run other code
        replace_second(table.last_pair, value)
        return pair
    pair = (success_of(table), value)
    if MAY_REUSE_TUPLES:
        Py_INCREF(pair)
        Py_XDECREF(table.last_pair)
        table.last_pair = <PyObject*>pair
    return pair
