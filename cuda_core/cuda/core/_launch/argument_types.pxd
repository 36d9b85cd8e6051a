cdef enum Category:
    OTHER = 1  # decided for each object: an array, anything with __index__, or host memory
    UNSUPPORTED
    PYTHON_INTEGER
    PYTHON_REAL
    PYTHON_COMPLEX
    # Typed scalars of NumPy and ctypes.
    SIGNED
    UNSIGNED
    REAL
    COMPLEX
    ADDRESS
    OTHER_NUMBER  # of a layout that only its class knows, such as bfloat16
    RECORD
    SEQUENCE
    NONE
    RAW
    BUFFER
    SELF_DESCRIBING  # has `_kernel_argument`
    BINDINGS_HANDLE
    BINDINGS_STRUCT
    HOST_MEMORY  # a struct's bytes or an array, by the parameter
    ARRAY_NAMING_STREAM  # tells us its stream, instead of being told ours


# A description of a type has 16 bits: the category, this flag, and a scalar's size.
cdef enum:
    CATEGORY_MASK = 0x7F
    VALUE_IS_INLINE = 0x80  # it follows the object's header, as in NumPy's scalars
    SIZE_SHIFT = 8


cdef int describe_type(type cls) except -1
