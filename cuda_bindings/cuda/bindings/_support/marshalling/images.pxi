# Cubins, fatbins, archives and PTX. The libraries trust the extents that an image states, so check them first.

from os.path import isfile

cdef enum:
    ELF_HEADER_SIZE = 64
    ELF_SECTION_SIZE = 64
    ELF_SEGMENT_SIZE = 56
    ELF_SECTION_WITHOUT_CONTENT = 8  # SHT_NOBITS
    ELF_FIRST_VENDOR_SECTION = 0x70000000  # shared and local memory: sizes, with no bytes in the file
    FATBIN_HEADER_SIZE = 16
    FATBIN_WRAPPER_SIZE = 24
    ARCHIVE_MAGIC_SIZE = 8
    ARCHIVE_HEADER_SIZE = 60


cdef inline uint64_t field_at(const char* image, size_t offset, size_t size) noexcept:
    return <uint64_t>read_integer(image + offset, size, False)


cdef inline bint fits(uint64_t start, uint64_t length, size_t size) noexcept:
    return start <= size and length <= size - start


cdef bint elf_is_whole(const char* image, size_t size) noexcept:
    if size < ELF_HEADER_SIZE:
        return False
    if image[4] != 2:  # only 64-bit files have the layout below; the libraries refuse the others
        return True
    cdef uint64_t segments = field_at(image, 32, 8), segment_count = field_at(image, 56, 2)
    cdef uint64_t sections = field_at(image, 40, 8), section_count = field_at(image, 60, 2)
    cdef uint64_t i, kind
    cdef const char* entry
    if not fits(segments, segment_count * max(field_at(image, 54, 2), <uint64_t>ELF_SEGMENT_SIZE), size):
        return False
    if not fits(sections, section_count * max(field_at(image, 58, 2), <uint64_t>ELF_SECTION_SIZE), size):
        return False
    for i in range(segment_count):
        entry = image + segments + i * ELF_SEGMENT_SIZE
        if not fits(field_at(entry, 8, 8), field_at(entry, 32, 8), size):
            return False
    for i in range(section_count):
        entry = image + sections + i * ELF_SECTION_SIZE
        kind = field_at(entry, 4, 4)
        if kind and kind != ELF_SECTION_WITHOUT_CONTENT:
            if not fits(field_at(entry, 24, 8), field_at(entry, 32, 8) if kind < ELF_FIRST_VENDOR_SECTION else 0, size):
                return False
    return True


cdef bint member_is_whole(const char* member, size_t size) noexcept:
    return size < 4 or memcmp(member, b"\x7fELF", 4) != 0 or elf_is_whole(member, size)


cdef bint fatbin_is_whole(const char* image, size_t size) noexcept:
    if size < FATBIN_HEADER_SIZE or not fits(field_at(image, 6, 2), field_at(image, 8, 8), size):
        return False
    cdef uint64_t position = field_at(image, 6, 2), header
    cdef uint64_t end = position + field_at(image, 8, 8)
    while position + FATBIN_HEADER_SIZE <= end:  # each entry states its header's size and its payload's
        header = field_at(image, position + 4, 4)
        if header < FATBIN_HEADER_SIZE or not fits(position + header, field_at(image, position + 8, 8), end):
            return False
        if not member_is_whole(image + position + header, field_at(image, position + 8, 8)):
            return False
        position += header + field_at(image, position + 8, 8)
    return True


cdef bint archive_is_whole(const char* image, size_t size) noexcept:
    cdef uint64_t position = ARCHIVE_MAGIC_SIZE, length, i
    while position < size and image[position]:  # callers may add a NUL
        if not fits(position, ARCHIVE_HEADER_SIZE, size):
            return False
        length = 0
        for i in range(position + 48, position + 58):  # the member's length, in decimal
            if c"0" <= image[i] <= c"9":
                length = 10 * length + image[i] - c"0"
        position += ARCHIVE_HEADER_SIZE
        if not fits(position, length, size) or not member_is_whole(image + position, length):
            return False
        position += length + length % 2
    return size >= ARCHIVE_MAGIC_SIZE


cdef inline bint starts_with(Span* span, const char* magic) noexcept:
    return span.size >= 4 and memcmp(span.data, magic, 4) == 0


cdef bint is_bitcode(Span* span) noexcept:
    """LLVM's, bare or in its wrapper, or NVIDIA's container of it."""
    return (
        starts_with(span, b"BC\xc0\xde") or starts_with(span, b"\xde\xc0\x17\x0b") or starts_with(span, b"\xedCN\x7f")
    )


cdef bint check_extents(Span* span, const char* where) except -1:
    """False if the image is of no format that states any."""
    if starts_with(span, b"\x7fELF"):
        kind, is_whole = "cubin", elf_is_whole(span.data, span.size)
    elif starts_with(span, b"\x50\xed\x55\xba"):
        kind, is_whole = "fatbin", fatbin_is_whole(span.data, span.size)
    elif starts_with(span, b"\xb1\x43\x62\x46"):
        kind, is_whole = "fatbin wrapper", span.size >= FATBIN_WRAPPER_SIZE
    elif starts_with(span, b"!<ar"):
        kind, is_whole = "archive", archive_is_whole(span.data, span.size)
    else:
        return False
    if not is_whole:
        raise ValueError(f"{text_of(where)} is a cut-off or damaged {kind} of {span.size} bytes")
    return True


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
        return span.data
    if size != -1:
        span.size = size
    if check_extents(&span, where):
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

    if not isfile(path):
        return path
    try:
        with open(path, "rb") as file:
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
    span.size = size
    if not is_bitcode(&span):
        check_no_inner_nul(span.data, size, where)
    return padded_copy(&span, scope)


cdef object frozen(value):
    """For a library that reads later: a copy, unless it is bytes or an address."""
    if type(value) is bytes or not PyObject_CheckBuffer(value) or not PySequence_Check(value):
        return value
    with memoryview(value) as view:
        return view.tobytes("A") if view.contiguous else value
