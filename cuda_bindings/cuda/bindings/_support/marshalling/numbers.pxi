# Integers and floats. Nothing is rounded or wrapped to fit.

from libc.math cimport fabs, floor, isinf

from cuda.bindings._support.errors import also

cdef extern from *:
    """
    #define NUMBER_SLOT(value, slot) (Py_TYPE(value)->tp_as_number && Py_TYPE(value)->tp_as_number->slot)
    #define read_long(value, overflow) \\
        (is_small(value) ? small_value(value) : PyLong_AsLongLongAndOverflow(value, overflow))
    #define has_index(value) NUMBER_SLOT(value, nb_index)
    #define has_int(value) NUMBER_SLOT(value, nb_int)
    #define has_float(value) NUMBER_SLOT(value, nb_float)
    """
    long long read_long(value, int* overflow)  # cannot fail on an int
    bint has_index(value)
    bint has_int(value)
    bint has_float(value)
    object PyNumber_Index(value)

cdef double LARGEST_EXACT_DOUBLE = 2.0**53


cdef str text_of(const char* text):
    return text.decode()


cdef wrong_type(value, str expected, const char* where):
    cdef str found = "None" if value is None else type(value).__name__
    if type(value) is tuple and value and hasattr(value[0], "_name_"):
        found = "a whole result tuple; unpack it first"
    kind = also(TypeError, ValueError) if isinstance(value, str) else TypeError
    return kind(f"{text_of(where)} must be {expected}, not {found}")


cdef bint is_complex(value) except -1:
    """NumPy's would drop the imaginary part with no more than a warning."""
    return not isinstance(value, (float, int)) and strstr(Py_TYPE(value).tp_name, b"complex") != NULL


cdef as_integer(value, str expected, bint whole_floats, const char* where):
    """The slow path: anything that stands for one integer."""
    cdef double number
    if has_index(value):
        try:
            return PyNumber_Index(value)
        except TypeError:
            raise wrong_type(value, expected, where) from None
    if has_float(value):
        if whole_floats and not is_complex(value):
            number = to_float(value, 8, where)
            # Programs pass numpy.ceil(n / 256) as a grid size, and that is exact. A Fraction may only look so.
            if number == floor(number) and fabs(number) <= LARGEST_EXACT_DOUBLE and value == number:
                return <long long>number
            raise TypeError(f"{text_of(where)} must be a whole number, not {value!r}")
    elif has_int(value):
        return int(value)
    raise wrong_type(value, expected, where)


cdef out_of_range(value, size_t size, bint is_signed, const char* where):
    span = 1 << <object>(8 * size)
    low, high = (-span // 2, span // 2 - 1) if is_signed else (0, span - 1)
    shown = int.__repr__(value) if value.bit_length() < 256 else "a number so large"
    return also(OverflowError, TypeError, ValueError)(f"{text_of(where)} must be from {low} to {high}, not {shown}")


cdef long long to_any_signed(value, size_t size, const char* where) except? -1:
    cdef int overflow = 0
    if not PyLong_Check(value):
        value = as_integer(value, "an integer", True, where)
    cdef long long number = read_long(value, &overflow)
    if overflow or (size < 8 and (<unsigned long long>number + (1ULL << (8 * size - 1))) >> (8 * size)):
        raise out_of_range(value, size, True, where)
    return number


cdef unsigned long long to_any_unsigned(value, size_t size, const char* where) except? UNUSUAL:
    cdef int overflow = 0
    if not PyLong_Check(value):
        value = as_integer(value, "an integer", True, where)
    cdef long long number = read_long(value, &overflow)
    if overflow > 0 and size == 8 and value.bit_length() <= 64:
        return value
    if overflow or number < 0 or (size < 8 and number >> (8 * size)):
        raise out_of_range(value, size, False, where)
    return number


cdef inline unsigned long long to_integer(value, const TypeSpec* spec, const char* where) except? UNUSUAL:
    if spec.flags & IS_SIGNED:
        return <unsigned long long>to_signed(value, spec.size, where)
    return to_unsigned(value, spec.size, where)


cdef double to_float(value, size_t size, const char* where) except? -1:
    cdef double number
    try:
        if is_complex(value):
            raise TypeError
        number = value
    except (TypeError, ValueError):
        raise wrong_type(value, "a real number", where) from None
    except OverflowError:
        raise OverflowError(f"{text_of(where)} is too large for a float") from None
    if size == 4 and isinf(<float>number) and not isinf(number):
        raise OverflowError(f"{text_of(where)} is too large for a 32-bit float: {number!r}")
    return number


cdef inline long long read_integer(const char* source, size_t size, bint is_signed) noexcept:
    cdef int64_t wide
    cdef int32_t word
    cdef int16_t half
    if size == 8:
        memcpy(&wide, source, 8)
        return wide
    if size == 4:
        memcpy(&word, source, 4)
        return <long long>word if is_signed else <long long><uint32_t>word
    if size == 2:
        memcpy(&half, source, 2)
        return <long long>half if is_signed else <long long><uint16_t>half
    return <long long><int8_t>source[0] if is_signed else <long long><uint8_t>source[0]


cdef inline void write_integer(char* target, size_t size, unsigned long long number) noexcept:
    cdef uint32_t word = <uint32_t>number
    cdef uint16_t half = <uint16_t>number
    if size == 8:
        memcpy(target, &number, 8)
    elif size == 4:
        memcpy(target, &word, 4)
    elif size == 2:
        memcpy(target, &half, 2)
    else:
        target[0] = <char>number


cdef inline load_integer(const char* source, const TypeSpec* spec):
    if spec.flags & IS_SIGNED:
        return read_integer(source, spec.size, True)
    return <unsigned long long>read_integer(source, spec.size, False)


cdef class Codec:
    """Reads and writes values of one C type in memory; this base class does so for integers.

    `owner` is the block that holds the memory. Parts loaded with one are views that keep it alive;
    without one they are copies.
    """

    cdef load(self, char* source, Block owner):
        number = load_integer(source, self.spec)
        return number != 0 if self.spec.kind == KIND_FLAG else number

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        if self.spec.kind == KIND_FLAG and self.spec.size == 1:
            target[0] = to_unsigned(value, 1, where) != 0
        else:
            write_integer(target, self.spec.size, to_integer(value, self.spec, where))
        return 0


@cython.final
cdef class FloatCodec(Codec):
    cdef load(self, char* source, Block owner):
        return (<float*>source)[0] if self.spec.size == 4 else (<double*>source)[0]

    cdef int store(self, char* target, value, Block owner, const char* where) except -1:
        cdef double number = to_float(value, self.spec.size, where)
        if self.spec.size == 4:
            (<float*>target)[0] = <float>number
        else:
            (<double*>target)[0] = number
        return 0
