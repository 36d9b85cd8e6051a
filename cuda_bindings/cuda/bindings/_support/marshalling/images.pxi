# Cubins, fatbins, archives and PTX. The libraries trust the extents that an image states, so check them first.

from cpython.buffer cimport PyBUF_READ
from cpython.memoryview cimport PyMemoryView_FromMemory

from os.path import isfile

cdef enum:
    ELF_HEADER_SIZE = 64


cdef inline bint starts_with(Span* span, const char* magic) noexcept:
    return span.size >= 4 and memcmp(span.data, magic, 4) == 0


cdef bint is_bitcode(Span* span) noexcept:
    """LLVM's, bare or in its wrapper, or NVIDIA's container of it."""
    return (
        starts_with(span, b"BC\xc0\xde") or starts_with(span, b"\xde\xc0\x17\x0b") or starts_with(span, b"\xedCN\x7f")
    )


cdef bint check_extents(Span* span, const char* where) except -1:
    """False if the image is of no format that states any."""
    from cuda.bindings._support.marshalling.extents import damage

    fault = damage(PyMemoryView_FromMemory(span.data, span.size, PyBUF_READ))
    if fault:
        raise ValueError(f"{text_of(where)} is {fault}")
    return fault is not None


cdef inline bint has_bom(Span* span) noexcept:
    return span.size >= 3 and memcmp(span.data, <char*>UTF8_BOM, 3) == 0


cdef bint is_wide_text(Span* span) noexcept:
    """PTX that was saved as UTF-16 or UTF-32: a mark, or a NUL beside each of its first letters."""
    cdef const char* text = span.data
    if span.size < 4:
        return False
    if memcmp(text, b"\xff\xfe", 2) == 0 or memcmp(text, b"\xfe\xff", 2) == 0 or starts_with(span, b"\0\0\xfe\xff"):
        return True
    cdef int low = text[0] == 0
    return not text[1 - low] and not text[3 - low] and text[2 + low] != 0 and text[low] in b"/. \t\r\n"


cdef int check_ptx(Span* span, const char* where) except -1:
    """Spaces may follow the end, since `b" " * size` is the customary output buffer."""
    cdef size_t size = span.size
    if is_wide_text(span) or (memchr(span.data, 0, size) and strstr(span.data, b".version")):
        while size and span.data[size - 1] in b" \0":
            size -= 1
        check_no_inner_nul(span.data, size, where)
    return 0


cdef void* to_image(value, Py_ssize_t size, Scope scope, const char* where) except? NULL:
    """`size` is the length that the caller stated, or -1 where the function takes none."""
    cdef Span span
    borrow(value, &span, 0 if size == -1 else <size_t>size, scope, where)
    if span.size == SIZE_MAX or value is None:
        check_host_address(span.data, where)
        return span.data
    if size != -1:
        span.size = size
    if check_extents(&span, where) and not is_bitcode(&span):
        return span.data
    check_ptx(&span, where)
    if size == -1 and has_bom(&span):
        span.data += 3
        span.size -= 3
    # PTX is read up to a NUL, and anything shorter than a header is read as if it had one.
    # Avoid a copy where possible: a caller may have promised the driver to preserve the image.
    cdef bint ends_in_nul = size == -1 and isinstance(value, (bytes, bytearray))
    ends_in_nul = ends_in_nul or memchr(span.data, 0, span.size) != NULL
    if span.size < ELF_HEADER_SIZE or has_bom(&span) or not ends_in_nul:
        return padded_copy(&span, scope)
    return span.data


cdef char* to_image_path(value, Scope scope, const char* where) except NULL:
    """A file that cannot be read is left for the library to report."""
    cdef char* path = to_string(value, scope, where)
    cdef Span span
    from mmap import ACCESS_READ, mmap

    from cuda.bindings._support.loading.platform import for_c_library

    cdef bytes given = path
    if not isfile(given):
        return path
    cdef bytes spelled = for_c_library(given)
    scope.hold(spelled)
    path = spelled
    try:
        with open(given, "rb") as file:
            content = mmap(file.fileno(), 0, access=ACCESS_READ)
    except (OSError, ValueError):
        return path
    scope.hold(span_of(content, &span, where))
    if not check_extents(&span, where):
        check_ptx(&span, where)
    if has_bom(&span):
        raise ValueError(f"{text_of(where)} names a file that starts with a UTF-8 BOM; save it without one")
    return path


cdef void* padded_copy(Span* span, Scope scope) except NULL:
    cdef Block copy = new_block(span.size + ELF_HEADER_SIZE, 8)
    memcpy(copy.data, span.data, span.size)
    if has_bom(span):
        memset(copy.data, ord(" "), 3)  # the stated size stays right
    scope.hold(copy)
    return copy.data


cdef void* to_source(value, size_t size, Scope scope, const char* where) except? NULL:
    cdef Span span
    borrow(value, &span, size, scope, where)
    if not span.data:
        return NULL
    check_host_address(span.data, where)
    span.size = size
    if is_bitcode(&span):
        check_extents(&span, where)
    else:
        check_no_inner_nul(span.data, size, where)
    return padded_copy(&span, scope)


cdef object frozen(value):
    """For a library that reads later: a copy, unless it is bytes or an address."""
    if type(value) is bytes or not PyObject_CheckBuffer(value) or not PySequence_Check(value):
        return value
    with memoryview(value) as view:
        return view.tobytes("A") if view.contiguous else value
