# Calling NVML from C. What older toolkits' headers lack, and what is seldom called, goes through `nvml`.

cdef extern from "Python.h":
    int PyObject_GenericSetAttr(object instance, object name, object value) except -1
    object PyType_GenericAlloc(type cls, Py_ssize_t items)
    str PyUnicode_DecodeUTF8(const char* text, Py_ssize_t size, const char* errors)

ctypedef cynvml.nvmlDevice_t Gpu
ctypedef cynvml.nvmlReturn_t Status
ctypedef Status (*GetNumber)(Gpu, unsigned int*) except? cynvml._NVMLRETURN_T_INTERNAL_LOADING_ERROR nogil
ctypedef Status (*GetNumberOf)(
    Gpu, unsigned int, unsigned int*
) except? cynvml._NVMLRETURN_T_INTERNAL_LOADING_ERROR nogil
ctypedef Status (*GetMask)(Gpu, unsigned long long*) except? cynvml._NVMLRETURN_T_INTERNAL_LOADING_ERROR nogil
ctypedef Status (*GetText)(Gpu, char*, unsigned int) except? cynvml._NVMLRETURN_T_INTERNAL_LOADING_ERROR nogil

cdef enum:
    TEXT_BYTES = 96  # the most that NVML asks for

cdef bint is_started = False


cpdef void start() except *:
    """NVML counts its starts, so a race here is harmless."""
    global is_started
    if not is_started:
        nvml.init_v2()
        is_started = True


def _forget_start():
    global is_started
    is_started = False


platform.register_at_fork(after_in_child=_forget_start)


cdef inline int check(Status status, const char* function) except -1:
    if status:
        raise nvml.NvmlError._from_call(function.decode(), None, <int>status)
    return 0


cdef unsigned int checked_index(str what, index, count) except? 0:
    if not 0 <= (number := as_index(index, what)) < count:
        raise out_of_range(f"{what} {number} does not exist: there are {count}, numbered from 0")
    return number


cdef inline str decoded(const char* text):
    return PyUnicode_DecodeUTF8(text, strlen(text), "surrogateescape")


cdef object read_number(GetNumber function, Gpu gpu, const char* name):
    cdef unsigned int number = 0
    with nogil:
        status = function(gpu, &number)
    check(status, name)
    return number


cdef object read_number_of(GetNumberOf function, Gpu gpu, unsigned int part, const char* name):
    cdef unsigned int number = 0
    with nogil:
        status = function(gpu, part, &number)
    check(status, name)
    return number


cdef unsigned long long read_mask(GetMask function, Gpu gpu, const char* name) except? 1:
    cdef unsigned long long mask = 0
    with nogil:
        status = function(gpu, &mask)
    check(status, name)
    return mask


cdef str read_text(GetText function, Gpu gpu, const char* name):
    cdef char[TEXT_BYTES + 1] text
    text[0] = text[TEXT_BYTES] = 0
    with nogil:
        status = function(gpu, text, TEXT_BYTES)
    check(status, name)
    return decoded(text)


cdef inline object record(type cls, dict fields):
    """A frozen dataclass, whose own __init__ takes longer than most readings."""
    made = PyType_GenericAlloc(cls, 0)
    PyObject_GenericSetAttr(made, "__dict__", fields)
    return made


cdef inline object code_of(codes, member):
    code = (<dict>codes.numbers).get(member) if isinstance(member, str) else None
    return codes.number(member) if code is None else code


cdef inline object member_or(codes, code, otherwise):
    return (<dict>codes.members).get(code, otherwise)


cdef list members_in(codes, unsigned long long mask):
    cdef int bit
    return [member_or(codes, 1ULL << bit, None) or codes.member(1ULL << bit) for bit in range(64) if mask >> bit & 1]


@cython.internal
cdef class OfGpu:
    """Base of what reads from one GPU."""

    cdef Gpu gpu
    cdef object __weakref__

    def __init__(self):
        raise TypeError(f"{type(self).__name__} cannot be made directly: get it from a system.Device")

    cdef inline Gpu checked(self) except NULL:
        if self.gpu == NULL:
            raise RuntimeError(f"{type(self).__name__}.__init__ has not run")
        return self.gpu

    @property
    def _handle(self):
        return <uintptr_t>self.checked()

    def __reduce__(self):
        raise TypeError(f"a {type(self).__name__} belongs to one process and cannot be pickled")


cdef inline OfGpu of_gpu(OfGpu blank, Gpu gpu):
    blank.gpu = gpu
    return blank
