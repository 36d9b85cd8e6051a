# Opaque pointers, named integers and callbacks.

cdef extern from *:
    """
    /* Most results are one handle, soon dropped. The GIL guards the spare ones. */
    static PyObject *spare_handles[8];
    static size_t spare_handle_count;
    static PyObject *allocate_instance(PyObject *cls) {
        if (spare_handle_count) return PyObject_Init(spare_handles[--spare_handle_count], (PyTypeObject *)cls);
        return PyObject_New(PyObject, (PyTypeObject *)cls);
    }
    static void free_instance(PyObject *instance, void *own_destructor) {
        PyTypeObject *cls = Py_TYPE(instance);
    #ifndef Py_GIL_DISABLED
        if ((void *)cls->tp_dealloc == own_destructor && spare_handle_count < Py_ARRAY_LENGTH(spare_handles))
            spare_handles[spare_handle_count++] = instance;
        else
    #endif
            cls->tp_free(instance);
        Py_DECREF(cls);
    }
    """
    object allocate_instance(cls)  # not zeroed
    void free_instance(PyObject* instance, void* own_destructor)


cdef class Handle:
    """A C handle. `getPtr()` is the address where it is stored; `int()` is its value."""

    def __cinit__(self):
        self.spec = codec_of_class(type(self)).spec
        self.storage = <char*>&self.value

    def __init__(self, init_value=0, _ptr=0):
        cdef const char* where = self.spec.name
        cdef size_t address = to_unsigned(_ptr, 8, "_ptr")
        if address:
            check_host_address(<char*>address, "the argument '_ptr'")
            self.storage = <char*>address
        elif isinstance(init_value, Handle):  # an explicit conversion may cross families
            write_integer(self.storage, self.spec.size, to_integer(init_value, self.spec, where))
        else:
            write_integer(self.storage, self.spec.size, to_handle(init_value, self.spec, where))

    def getPtr(self):
        """Return the address at which the value is stored."""
        return <uintptr_t>self.storage

    @property
    def _given_address(self):
        """The `_ptr` that it was made with, or 0."""
        return <uintptr_t>self.storage if is_at_given_address(self) else 0

    def __int__(self):
        return load_integer(self.storage, self.spec)

    def __index__(self):
        return load_integer(self.storage, self.spec)

    def __eq__(self, other):
        if isinstance(other, Handle) and (isinstance(other, type(self)) or isinstance(self, type(other))):
            return value_of(self) == value_of(<Handle>other)
        return NotImplemented

    def __hash__(self):
        return hash(value_of(self))

    def __repr__(self):
        number = load_integer(self.storage, self.spec)
        return f"<{text_of(self.spec.name)} {number if self.spec.kind == KIND_NUMBER_HANDLE else hex(number)}>"


cdef class StreamHandle(Handle):
    def __cuda_stream__(self):
        return 0, value_of(self)


cdef void free_handle(PyObject* handle) noexcept:
    Py_XDECREF((<Handle>handle).owner)
    free_instance(handle, handle_destructor)


handle_destructor = <void*>free_handle


cdef Codec codec_of_class(cls):
    cdef PyObject* codec = class_attribute(<void*>cls, "_codec")
    if codec == NULL:
        raise TypeError(f"{cls.__name__} is only a base class")
    return <Codec?>codec


cdef inline size_t value_of(Handle handle) noexcept:
    return <size_t>read_integer(handle.storage, handle.spec.size, handle.spec.flags & IS_SIGNED)


cdef inline bint is_at_given_address(Handle handle) noexcept:
    """Made with `_ptr`: neither a value of its own nor a view of a field."""
    return handle.owner == NULL and handle.storage != <char*>&handle.value


@cython.final
cdef class HandleCodec(Codec):
    cdef load(self, char* source, Block owner):
        if self.spec.flags & IS_PLAIN:
            return load_plain_handle(source, self.spec)
        cdef PyObject* cls = <PyObject*>self.cls
        cdef Handle handle = <Handle>allocate_instance(<object>cls)
        handle.spec, handle.owner, handle.storage = self.spec, NULL, <char*>&handle.value
        # Every platform that CUDA supports is little-endian, so a narrower handle is at the same address.
        handle.value = read_integer(source, self.spec.size, False)
        if owner is not None:
            Py_INCREF(owner)
            handle.storage, handle.owner = source, <PyObject*>owner
        return handle

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        write_integer(target, self.spec.size, to_handle(value, self.spec, where))
        return 0


cdef int build_handle(HandleCodec codec) except -1:
    if codec.spec.base:
        from cuda.bindings import driver

        base = getattr(driver, text_of(codec.spec.base))
    else:
        base = StreamHandle if codec.spec.flags & IS_STREAM else Handle
    namespace = {"__module__": codec.table.module, "_codec": codec}
    namespace["__doc__"] = "A C handle, callback or named integer. int() gives its value."
    codec.cls = make_class(text_of(codec.spec.name), base, namespace, <void*>free_handle)
    return 0


cdef enum:
    LOWEST_ADDRESS = 4096

cdef set small_handles = set()  # a library may number its handles, as stand-ins for NVML do


cdef load_plain_handle(const char* source, const TypeSpec* spec):
    handle = load_integer(source, spec)
    if 0 < <size_t>handle < LOWEST_ADDRESS:
        small_handles.add(handle)
    return handle


cdef size_t to_any_handle(value, const TypeSpec* spec, const char* where) except? UNUSUAL:
    return to_callback(value, spec, where) if spec.kind == KIND_CALLBACK else handle_value(value, spec, where)


cdef size_t handle_value(value, const TypeSpec* spec, const char* where) except? UNUSUAL:
    cdef const TypeSpec* given
    if isinstance(value, Handle):
        given = (<Handle>value).spec
        if given == spec or (given.kind == spec.kind != KIND_NUMBER_HANDLE and given.value == spec.value):
            return value_of(<Handle>value)
        if given.kind != KIND_NUMBER_HANDLE or spec.kind != KIND_NUMBER_HANDLE:
            raise wrong_type(value, f"a {text_of(spec.name)}", where)
    elif value is None:
        return 0
    elif not PyLong_Check(value):
        value = as_integer(value, f"a {text_of(spec.name)} or an integer", True, where)
    cdef size_t number = to_integer(value, spec, where)
    if spec.flags & IS_PLAIN and 0 < number < LOWEST_ADDRESS and number not in small_handles:
        raise ValueError(f"{text_of(where)} is not a live {text_of(spec.name)}: {number} looks like an index")
    return number


def expect_callbacks():
    """A callback that waits for the GIL could hold up the driver, and with it a call that keeps the GIL."""
    global has_callbacks
    has_callbacks = True


cdef bint is_exit_guarded = False


cdef size_t to_callback(value, const TypeSpec* spec, const char* where) except? UNUSUAL:
    global has_callbacks, is_exit_guarded
    cdef size_t address = ctypes_function(value, where) if callable(value) else handle_value(value, spec, where)
    if address and not is_exit_guarded:
        from cuda.bindings._support.threads.callbacks import expect_uncounted

        expect_uncounted()
        has_callbacks = is_exit_guarded = True
    return address


cdef object queued_call = None


cdef object to_queued_call(
    function, const TypeSpec* spec, int parameters, size_t stream, size_t data, owner_of_data, const char* where
):
    """What to queue in place of a function that a stream runs once, or None to queue the function itself."""
    global queued_call
    if queued_call is None:
        from cuda.bindings._support.threads.callbacks import queued_call
    given = function if callable(function) else handle_value(function, spec, where)
    return queued_call(given, parameters, stream, data, owner_of_data)


cdef size_t ctypes_function(value, const char* where) except? UNUSUAL:
    import ctypes

    from cuda.bindings._support.threads.callbacks import lasting_address

    if not isinstance(value, ctypes._CFuncPtr):
        raise wrong_type(value, "a C function's address or a ctypes function", where)
    return lasting_address(value)


cdef int lock_live_handle(void* handle, const TypeSpec* spec, bint shared, const char* where) except -1:
    with nogil:
        outcome = lock_handle(<unsigned int>spec.value, handle, shared)
    if outcome == HANDLE_DEAD:
        raise ValueError(
            f"{text_of(where)} is not a live {text_of(spec.name)}: "
            "it was destroyed, never created, or busy when this process was forked"
        )
    if outcome == HANDLE_REENTERED:
        raise ValueError(f"{text_of(where)} is in use by the call that ran this callback")
    return 0


cdef size_t to_live_handle(value, const TypeSpec* spec, bint shared, Scope scope, const char* where) except? UNUSUAL:
    cdef void* handle = <void*>to_handle(value, spec, where)
    if handle:  # the libraries refuse NULL themselves
        lock_live_handle(handle, spec, shared, where)
        scope.locked, scope.locked_family, scope.is_lock_shared = handle, <unsigned int>spec.value, shared
    return <size_t>handle
