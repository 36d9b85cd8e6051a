"""Sorts the types of kernel arguments, without importing NumPy, ctypes or any array library."""

import sys

from libc.stdint cimport uintptr_t

from cuda.core._base.lifetime.atomics cimport load_pointer, swap_pointer
from cuda.core._memory.buffer cimport Buffer

from cuda.core._launch.raw import raw


cdef extern from "Python.h":
    unsigned long PyType_GetFlags(type cls)
    unsigned long Py_TPFLAGS_HEAPTYPE


cdef enum:
    TABLE_SIZE = 251  # prime, because a library's types lie at equal distances
    MAX_REMEMBERED = 256

# Static types never go away, so each word can hold one's address above its description.
cdef void* static_types[TABLE_SIZE]
cdef dict remembered = {}


cdef int describe_type(type cls) except -1:
    cdef uintptr_t address = <uintptr_t><void*>cls
    cdef void** entry = &static_types[(address >> 5) % TABLE_SIZE]
    cdef uintptr_t word = <uintptr_t>load_pointer(entry)
    cdef int description
    if word >> 16 == address:
        return word & 0xFFFF
    known = remembered.get(cls)
    if known is None:
        if len(remembered) >= MAX_REMEMBERED:
            remembered.clear()
        known = remembered[cls] = classify(cls)
    description = known
    if not PyType_GetFlags(cls) & Py_TPFLAGS_HEAPTYPE and address >> 48 == 0:
        swap_pointer(entry, <void*>(address << 16 | description))
    return description


cdef int classify(type cls) except -1:
    if issubclass(cls, Buffer):
        return BUFFER
    if hasattr(cls, "_kernel_argument"):
        return SELF_DESCRIBING
    if issubclass(cls, int):
        return PYTHON_INTEGER
    if issubclass(cls, float):
        return PYTHON_REAL
    if issubclass(cls, complex):
        return PYTHON_COMPLEX
    if issubclass(cls, (tuple, list)):
        return SEQUENCE
    if issubclass(cls, raw):
        return RAW
    if cls is type(None):
        return NONE

    # Another thread may be halfway through importing either module.
    numpy = sys.modules.get("numpy")
    if issubclass(cls, getattr(numpy, "generic", ())):
        return classify_numpy_scalar(numpy.dtype(cls))
    if issubclass(cls, (getattr(numpy, "ndarray", ()), bytes, bytearray, memoryview)):
        return HOST_MEMORY

    structure = getattr(sys.modules.get("ctypes"), "Structure", None)
    if structure is not None and issubclass(cls, structure.__base__):
        import ctypes

        return classify_ctypes(cls, ctypes)

    module = str(cls.__module__)
    if module.startswith("cuda.bindings.") and hasattr(cls, "getPtr"):
        return BINDINGS_HANDLE if hasattr(cls, "__int__") else BINDINGS_STRUCT
    if hasattr(cls, "__dlpack_c_exchange_api__") or (module, cls.__name__) == ("cupy", "ndarray"):
        return ARRAY_NAMING_STREAM
    return OTHER


cdef int classify_numpy_scalar(dtype) except -1:
    cdef int size = dtype.itemsize
    if dtype.kind in "SUO":
        return UNSUPPORTED
    category = {
        "b": UNSIGNED, "u": UNSIGNED, "i": SIGNED, "m": SIGNED, "M": SIGNED, "f": REAL, "c": COMPLEX
    }.get(dtype.kind)
    if dtype.type.__module__ != "numpy" or dtype.char in "gG":
        return OTHER_NUMBER
    if category is None:
        return RECORD
    return category | VALUE_IS_INLINE | size << SIZE_SHIFT


cdef int classify_ctypes(type cls, ctypes) except -1:
    cdef int size = ctypes.sizeof(cls)
    if issubclass(cls, ctypes.Array):
        return HOST_MEMORY
    if issubclass(cls, (ctypes._Pointer, ctypes._CFuncPtr)):
        return ADDRESS | size << SIZE_SHIFT
    is_swapped = size > 1 and getattr(cls, "__ctype_be__", None) is cls
    if issubclass(cls, ctypes._SimpleCData) and not is_swapped:
        for codes, category in (
            ("bhilq", SIGNED), ("BHILQ?cu", UNSIGNED), ("fd", REAL), ("PzZ", ADDRESS)
        ):
            if cls._type_ in codes:
                return category | size << SIZE_SHIFT
    return RECORD
