# C strings and fixed arrays of characters.

from os import PathLike, fsencode

cdef bytes UTF8_BOM = b"\xef\xbb\xbf"

cdef enum:
    LONGEST_FOREIGN_STRING = 1 << 16


cdef bytes as_c_string(value, const char* where):
    cdef bytes text
    if isinstance(value, str):
        try:
            text = (<str>value).encode("utf-8", "surrogateescape")
        except UnicodeEncodeError as error:
            raise ValueError(f"{text_of(where)} is not valid text: {error}") from None
    elif isinstance(value, (bytes, bytearray, memoryview)):
        text = bytes(value)
    elif isinstance(value, PathLike):
        text = fsencode(value)
    else:
        raise wrong_type(value, "bytes or a string", where)
    check_no_inner_nul(PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text), where)
    return text[3:] if text.startswith(UTF8_BOM) else text


cdef int check_no_inner_nul(const char* text, size_t size, const char* where) except -1:
    while size and text[size - 1] == 0:
        size -= 1
    cdef const char* nul = <const char*>memchr(text, 0, size)
    if nul:
        raise ValueError(
            f"{text_of(where)} has a NUL at byte {nul - text}, where C would cut it off. "
            "If it was saved as UTF-16 or UTF-32, save it as UTF-8."
        )
    return 0


cdef char* to_string(value, Scope scope, const char* where) except NULL:
    cdef bytes text = as_c_string(value, where)
    scope.hold(text)  # even if it is `value` itself, which may be a temporary
    return PyBytes_AS_STRING(text)


cdef str decoded(const char* text):
    return (<bytes>text).decode("utf-8", "surrogateescape") if text else ""


cdef bytes copy_foreign_string(const char* text, const char* where):
    cdef char letter = 1
    cdef size_t length = 0
    while letter:
        if length == LONGEST_FOREIGN_STRING or not copy_if_readable(&letter, text + length, 1):
            raise ValueError(f"{text_of(where)} does not point to a string")
        length += 1
    return text[:length - 1]


cdef object text_at(value, const char* where):
    """An integer is a string's address."""
    return copy_foreign_string(<char*>to_unsigned(value, 8, where), where) if PyLong_Check(value) else value


cdef char* new_text(Py_ssize_t size, Scope scope, const char* where) except? NULL:
    """Room for `size` bytes, with a NUL behind them."""
    check_count(size, where)
    return <char*>scope.allocate(size + 1) if size else NULL


cdef bytes new_padded_bytes(Py_ssize_t size, const char* where):
    """A private buffer of spaces; one byte longer than `size`, as Python shares the shortest bytes."""
    check_count(size, where)
    if size == 0:  # cuDeviceGetName then writes without end
        raise ValueError(f"the length given for {text_of(where)} must leave room for a NUL, so it cannot be 0")
    cdef bytes result = PyBytes_FromStringAndSize(NULL, size + 2)
    memset(PyBytes_AS_STRING(result), ord(" "), size + 2)
    return result


@cython.final
cdef class StringCodec(Codec):
    cdef load(self, char* source, Block owner):
        cdef const char* text = (<const char**>source)[0]
        if self.spec.flags & IS_PLAIN:
            return decoded(text)
        return <bytes>text if text else None

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        cdef bytes text = as_c_string(text_at(value, where) if self.spec.flags & IS_PLAIN else value, where)
        set_pointer(owner, target, PyBytes_AS_STRING(text), text)
        return 0


@cython.final
cdef class BytesCodec(Codec):
    cdef load(self, char* source, Block owner):
        cdef char* end = <char*>memchr(source, 0, self.spec.size) if self.spec.kind == KIND_TEXT else NULL
        cdef bytes content = source[:end - source if end else <Py_ssize_t>self.spec.size]
        return decoded(content) if self.spec.flags & IS_PLAIN else content

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        cdef bytes content
        cdef size_t size = self.spec.size
        cdef bint is_whole = (
            not self.spec.flags & IS_PLAIN and isinstance(value, (bytes, bytearray)) and <size_t>len(value) == size
        )
        if self.spec.kind == KIND_TEXT and not is_whole:
            content = as_c_string(value, where).rstrip(b"\0")
            if <size_t>len(content) >= size:
                raise also(ValueError, IndexError)(
                    f"{text_of(where)} holds at most {size - 1} bytes, not {len(content)}"
                )
            content = content.ljust(size, b"\0")
        elif PyObject_CheckBuffer(value):
            content = bytes(memoryview(value))
        elif isinstance(value, (list, tuple)):  # C's char may be signed
            numbers = [to_signed(item, 8, where) for item in items_of(value, where)]
            content = bytes([to_unsigned(n + 256 if -128 <= n < 0 else n, 1, where) for n in numbers])
        else:
            raise wrong_type(value, "bytes", where)
        if <size_t>len(content) != size:
            raise ValueError(f"{text_of(where)} must be exactly {size} bytes, not {len(content)}")
        memcpy(target, PyBytes_AS_STRING(content), size)
        return 0
