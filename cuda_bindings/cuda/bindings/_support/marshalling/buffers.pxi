# What goes where C wants a void*: None, an address, a handle's value, or the memory of a buffer or a struct.

from cpython.sequence cimport PySequence_Check

cdef extern from *:
    """
    _Py_COMP_DIAG_PUSH
    _Py_COMP_DIAG_IGNORE_DEPR_DECLS
    static void forget_hash(PyObject *bytes) { ((PyBytesObject *)bytes)->ob_shash = -1; }
    _Py_COMP_DIAG_POP

    /* The start of NumPy's array and dtype, which is the same in every release. Asking for a format is slow. */
    typedef struct { PyObject_HEAD void *scalar_type; char kind; } DtypeHead;
    typedef struct { PyObject_HEAD void *data; int rank; void *shape, *strides, *base; DtypeHead *dtype; } ArrayHead;
    #define holds_objects(value) \\
        (!strcmp(Py_TYPE(value)->tp_name, "numpy.ndarray") && ((ArrayHead *)(value))->dtype->kind == 'O')
    """
    void forget_hash(value)
    bint holds_objects(value)

cdef struct Span:
    char* data
    size_t size  # SIZE_MAX for a bare address
    bint read_only


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Borrowed:
    cdef Py_buffer view

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef bint is_ctypes_pointer(value) except -1:
    return hasattr(type(value), "contents") or getattr(type(value), "_type_", None) in ("P", "z", "Z")


cdef int refuse_pointer_to_object(value, const char* where) except -1:
    """A ctypes pointer is a buffer of its own 8 bytes, which only a plain c_void_p is likely to mean."""
    if not getattr(value, "_b_needsfree_", False) or not is_ctypes_pointer(value):
        return 0
    kept = value._objects  # The source of a cast() is among its own.
    if hasattr(type(value), "contents") or (kept and not (type(kept) is dict and id(value) in kept)):
        raise TypeError(f"{text_of(where)} is a ctypes pointer; pass the array that it points to, or an int")
    return 0


cdef object span_of(value, Span* span, const char* where):
    """Fill in `span`, and give the object that must stay alive while it is used, if any."""
    cdef Borrowed borrowed
    span.data, span.size, span.read_only = NULL, SIZE_MAX, False
    if PyLong_Check(value):
        span.data = <char*>to_unsigned(value, 8, where)
    elif value is None:
        span.size = 0
    elif isinstance(value, Handle):
        span.data = <char*>value_of(<Handle>value)
    elif isinstance(value, Struct):
        span.data, span.size = (<Struct>value).data, (<Struct>value).size
        span.read_only = root_of(<Struct>value).read_only
        return value
    elif PyObject_CheckBuffer(value) and (PySequence_Check(value) or not has_index(value)):  # not NumPy's integers
        if holds_objects(value):
            raise TypeError(f"{text_of(where)} is an array of Python objects; give it a numeric dtype")
        borrowed = Borrowed.__new__(Borrowed)
        try:
            PyObject_GetBuffer(value, &borrowed.view, PyBUF_ANY_CONTIGUOUS)
        except (BufferError, ValueError) as error:
            raise ValueError(f"{text_of(where)} must be one contiguous block of memory: {error}") from None
        if borrowed.view.ndim == 0 and borrowed.view.len == sizeof(void*):
            refuse_pointer_to_object(value, where)
        span.data, span.size, span.read_only = <char*>borrowed.view.buf, borrowed.view.len, borrowed.view.readonly
        return borrowed
    else:
        span.data = <char*>to_unsigned(as_integer(value, "an address or a buffer", False, where), 8, where)
    return None


cdef object measure(thing, Span* span):
    """Fill in `span` from what span_of gave, and give the object whose memory it is; None for anything else."""
    cdef Py_buffer* view
    if type(thing) is Borrowed:
        view = &(<Borrowed>thing).view
        span.data, span.size, span.read_only = <char*>view.buf, view.len, view.readonly
        return <object>view.obj
    return span_of(thing, span, "") if isinstance(thing, Struct) else None


cdef int borrow(value, Span* span, size_t size, Scope scope, const char* where) except -1:
    thing = span_of(value, span, where)
    if thing is not None:
        scope.hold(thing)
    if size > span.size:
        held = "is None" if value is None else f"holds {span.size} bytes"
        advice = "; for the address in a ctypes pointer, pass it as an int" if is_ctypes_pointer(value) else ""
        raise ValueError(f"{text_of(where)} {held}, but {size} bytes are needed{advice}")
    return 0


cdef int check_writable(value, Span* span, const char* where) except -1:
    """`b" " * size` is the customary output buffer, so bytes pass, except those that Python shares."""
    if not span.read_only:
        return 0
    if type(value) is not bytes:
        raise ValueError(f"{text_of(where)} is read-only, but it would be written to")
    if span.size == 1:
        raise ValueError(f"{text_of(where)} is a one-byte bytes object, which Python shares; use a bytearray")
    forget_hash(value)
    return 0


cdef void* to_readable(value, size_t size, Scope scope, const char* where) except? NULL:
    cdef Span span
    borrow(value, &span, size, scope, where)
    return span.data


cdef void* to_writable(value, size_t size, Scope scope, const char* where) except? NULL:
    cdef Span span
    borrow(value, &span, size, scope, where)
    if size:
        check_writable(value, &span, where)
    return span.data


cdef void* to_text_output(value, size_t size, Scope scope, const char* where) except? NULL:
    """An empty text is just its NUL, which need not reach the caller."""
    cdef Span span
    if size == 0:
        borrow(value, &span, 0, scope, where)
    if size == 0 or (size == 1 and type(value) is bytes and len(<bytes>value) <= 1):
        return scope.allocate(1)
    cdef void* output = to_writable(value, size, scope, where)
    check_host_address(<char*>output, where)
    if not output:  # NVVM would write there
        raise ValueError(f"{text_of(where)} is a null address, but {size} bytes are needed")
    return output


cdef size_t parts_of(size_t size, size_t part) noexcept:
    """How many parts cover `size`. The library refuses parts of no size."""
    return size // part + (size % part != 0) if part else 0


cdef size_t end_of(size_t offset, size_t size) noexcept:
    return offset + size if size <= SIZE_MAX - offset else SIZE_MAX


cdef size_t pitched_size(size_t pitch, size_t width, size_t height) noexcept:
    if not width or not height:
        return 0
    if pitch and height - 1 > (SIZE_MAX - width) // pitch:
        return SIZE_MAX
    return pitch * (height - 1) + width


@cython.final
cdef class AddressCodec(Codec):
    cdef load(self, char* source, Block owner):
        return (<uintptr_t*>source)[0]

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        cdef Span span
        thing = span_of(value, &span, where)
        if self.spec.flags & IS_WRITTEN:
            check_writable(value, &span, where)
        set_pointer(owner, target, span.data, thing)
        return 0
