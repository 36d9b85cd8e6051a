# The kernelParams argument: an address, a buffer of pointers, or a pair (values, ctypes types).

from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stddef cimport wchar_t

cdef enum:
    RECENT_TYPES = 61

cdef frozenset SIMPLE_TYPES = frozenset("?cbBhHiIlLqQfdPu")
cdef dict ctypes_codes = {}
cdef void* recent_codes[RECENT_TYPES]  # a type's address above its code, in one word; the dict keeps it alive


cdef inline int code_of(PyObject* ctype, const char* where) except -1:
    """The letter that ctypes uses for a simple type."""
    cdef uintptr_t recent = <uintptr_t>load_pointer(&recent_codes[<uintptr_t>ctype % RECENT_TYPES])
    return recent & 255 if recent >> 8 == <uintptr_t>ctype else find_code(<object>ctype, where)


cdef int find_code(ctype, const char* where) except -1:
    code = ctypes_codes.get(ctype) if isinstance(ctype, type) else None
    if code is None:
        letter = getattr(ctype, "_type_", None) if isinstance(ctype, type) else None
        if not isinstance(letter, str) or letter not in SIMPLE_TYPES:
            raise TypeError(f"{text_of(where)} has the type {ctype!r}; use a simple ctypes type, or None")
        code = ctypes_codes[ctype] = ord(letter)
    cdef uintptr_t address = <uintptr_t><void*>ctype
    store_pointer(&recent_codes[address % RECENT_TYPES], <void*>(address << 8 | <uintptr_t>code))
    return code


cdef void* self_describing_argument(value, char* slot, Scope scope, const char* where) except NULL:
    cdef Span span
    if isinstance(value, Struct):
        scope.hold(value)
        return (<Struct>value).data
    if PyLong_Check(value) and hasattr(value, "_name_"):
        write_integer(slot, 4, to_bits(value, 4, where))
        return slot
    if hasattr(value, "getPtr"):
        scope.hold(value)
        span.data = <char*>to_unsigned(value.getPtr(), 8, where)
    elif hasattr(value, "_b_base_"):  # any ctypes object
        borrow(value, &span, 0, scope, where)
    else:
        raise wrong_type(value, "a handle, a struct, an enum member or a ctypes value when its type is None", where)
    if not span.data:
        raise ValueError(f"{text_of(where)} has no memory")
    return span.data


cdef void* pointer_argument(value, Scope scope, const char* where) except? NULL:
    """An object's address, though a handle that holds its own value stands for that value."""
    if isinstance(value, Handle):
        return (<Handle>value).storage if is_at_given_address(<Handle>value) else <void*>value_of(<Handle>value)
    if hasattr(value, "getPtr"):
        scope.hold(value)
        return <void*>to_unsigned(value.getPtr(), 8, where)
    if hasattr(value, "_b_base_"):
        import ctypes

        if isinstance(value, (ctypes._Pointer, ctypes._CFuncPtr, ctypes.c_char_p, ctypes.c_wchar_p)):
            scope.hold(value)
            value = ctypes.c_void_p.from_buffer(value).value
    return to_address(value, scope, where)


cdef void* typed_argument(value, int code, char* slot, Scope scope, const char* where) except NULL:
    if not PyLong_Check(value) and not PyFloat_CheckExact(value) and not isinstance(value, Handle):
        if hasattr(value, "_b_base_") and getattr(value, "_type_", None) in SIMPLE_TYPES:
            value = value.value
    if code == ord("P"):
        (<void**>slot)[0] = pointer_argument(value, scope, where)
    elif code == ord("f"):
        (<float*>slot)[0] = <float>to_float(value, 4, where)
    elif code == ord("d"):
        (<double*>slot)[0] = to_float(value, 8, where)
    elif code == ord("?"):
        slot[0] = bool(value if hasattr(value, "__bool__") else to_signed(value, 8, where))
    elif code in b"cu" and isinstance(value, (bytes, str)) and len(value) == 1:
        write_integer(slot, 4, to_unsigned(ord(value), integer_size(code), where))
    else:
        write_integer(slot, 8, to_bits(value, integer_size(code), where))
    return slot


cdef inline unsigned long long to_bits(value, size_t size, const char* where) except? UNUSUAL:
    """As in C and ctypes, -1 is a mask of ones and 0xDEADBEEF an int. Only lost bits are refused."""
    if not PyLong_Check(value):
        value = as_integer(value, "an integer", True, where)
    return <unsigned long long>to_signed(value, size, where) if value < 0 else to_unsigned(value, size, where)


cdef inline size_t integer_size(int code) noexcept:
    if code in b"lL":  # On Windows, c_int has these letters too.
        return sizeof(unsigned long)
    if code == ord("u"):
        return sizeof(wchar_t)
    return 1 if code in b"cbB" else 2 if code in b"hH" else 4 if code in b"iI" else 8


cdef inline unsigned long long to_pointer_value(value, const char* where) except? UNUSUAL:
    cdef int overflow = 0
    cdef long long address = read_long(value, &overflow)
    return <unsigned long long>address if address >= 0 else to_any_unsigned(value, 8, where)


cdef inline void* argument(PyObject* value, PyObject* ctype, char* slot, Scope scope, const char* where) except NULL:
    """Takes the usual cases itself."""
    cdef int code
    if ctype == <PyObject*>None:
        if not isinstance(<object>value, Handle):
            return self_describing_argument(<object>value, slot, scope, where)
        write_integer(slot, 8, value_of(<Handle>value))
        return slot
    code = code_of(ctype, where)
    if code == ord("P") and PyLong_Check(<object>value):
        write_integer(slot, 8, to_pointer_value(<object>value, where))
    elif code == ord("i") and is_small_natural(<object>value):
        write_integer(slot, 8, small_value(<object>value))
    elif code == ord("f") and PyFloat_CheckExact(<object>value):
        (<float*>slot)[0] = <float>PyFloat_AS_DOUBLE(<object>value)
        if isinf((<float*>slot)[0]):
            to_float(<object>value, 4, where)
    else:
        return typed_argument(<object>value, code, slot, scope, where)
    return slot


cdef void** to_kernel_params(value, Scope scope, const char* where) except? NULL:
    cdef PyObject* values
    cdef PyObject* types
    if type(value) is tuple and len(<tuple>value) == 2:
        values, types = PyTuple_GET_ITEM(value, 0), PyTuple_GET_ITEM(value, 1)
        if type(<object>values) is tuple and type(<object>types) is tuple:
            return pack_parameters(<tuple>values, <tuple>types, scope, where)
    if not isinstance(value, (tuple, list)):
        return <void**>to_address(value, scope, where)
    if len(value) != 2:
        raise TypeError(f"{text_of(where)} must be a pair (values, types), not {len(value)} items")
    return pack_parameters(items_of(value[0], where), items_of(value[1], where), scope, where)


cdef void** pack_parameters(tuple values, tuple types, Scope scope, const char* where) except NULL:
    cdef Py_ssize_t i = 0, count = len(values)
    check_not_too_many(count, where)
    if count != len(types):
        raise also(ValueError, TypeError)(f"{text_of(where)} has {count} values but {len(types)} types")
    # One pointer more, left NULL, so that a kernel with more parameters does not read stray ones.
    cdef void** pointers = <void**>scope.allocate((2 * count + 1) * 8)
    cdef char* slots = <char*>(pointers + count + 1)
    try:
        for i in range(count):
            pointers[i] = argument(PyTuple_GET_ITEM(values, i), PyTuple_GET_ITEM(types, i), slots + 8 * i, scope, where)
    except (TypeError, ValueError, OverflowError) as error:
        name_position(error, i)
        raise
    return pointers


@cython.final
cdef class KernelParamsCodec(Codec):
    cdef load(self, char* source, Block owner):
        return (<uintptr_t*>source)[0]

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        cdef Scope scope = Scope.__new__(Scope)
        set_pointer(owner, target, to_kernel_params(value, scope, where), scope)
        return 0
