from libc.stdint cimport int64_t, intptr_t, uint32_t, uintptr_t

from cuda.core._base.dlpack cimport DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned, DLPackExchangeAPI
from cuda.core._memory.buffer cimport Buffer


cdef enum:
    # As a stream: the consumer asks for no ordering, or the producer names no stream to wait for.
    NO_STREAM = -1
    MAX_DIMENSIONS = 64

# How an array's stream is found, and its memory kept.
cdef enum Library:
    HOST            # it has no stream
    VIEW            # a StridedMemoryView
    TORCH
    CUPY
    EXCHANGE_TABLE  # any other that offers DLPack's
    INTERFACE       # the CUDA array interface may name one
    DLPACK_ONLY     # the library is told our stream, and does not tell its own

cdef struct ArrayArgument:
    Library library
    uintptr_t address  # of the first element
    bint on_host       # described as CPU memory, which devices reach only if pinned or managed
    bint contiguous    # in C order
    bint readonly
    uint32_t element   # DLPack's type as one word, or 0 if the array describes it otherwise
    int device_id      # -1 where the producer does not say
    intptr_t stream    # the producer's stream, to be waited for (legacy is 1), or NO_STREAM
    DLPackExchangeAPI* table  # for a tensor that `read_tensor_again` can read; else NULL

# What a library last gave as its current stream, so that one launch asks it once.
cdef struct CurrentStream:
    void* library      # NULL if none has been asked
    int device_id
    intptr_t stream

cdef struct ArrayInfo:
    uintptr_t address
    DLDevice device    # device_id is -1 where the producer does not say
    intptr_t stream    # as in ArrayArgument
    bint readonly
    DLDataType dtype   # lanes is 0 for the array interfaces, which give a type string instead
    int64_t itemsize
    int ndim
    bint has_strides   # false means C order
    int64_t shape[MAX_DIMENSIONS]
    int64_t strides[MAX_DIMENSIONS]  # in items


cdef class DescribedArray:
    cdef ArrayInfo info
    cdef Buffer buffer  # the exporter, if that is a Buffer
    cdef uint32_t plain_element  # as in ArrayArgument, for a writable Array in C order over a Buffer; else 0

cdef class ManagedTensor:
    cdef DLManagedTensor* legacy
    cdef DLManagedTensorVersioned* versioned


# `consumer` is the handle of the stream that will use the array. Each reader returns the object
# that keeps the memory alive; read_argument returns None for an object that is no array.
cdef object read_argument(
    object array, intptr_t consumer, CurrentStream* current, ArrayArgument* out
)
# For a tensor that read_argument has accepted before. Returns the address if it is in C order and
# its elements are of this type (0 means any); otherwise 0.
cdef uintptr_t read_tensor_again(
    DLPackExchangeAPI* table, object tensor, uint32_t element, CurrentStream* current
) except? 0
# The same for CuPy's array; 0 for any other object.
cdef uintptr_t read_cupy_again(object array, uint32_t element, CurrentStream* current) except? 0
cdef object read_dlpack(object array, intptr_t consumer, ArrayInfo* out)
cdef object read_interface(object array, dict interface, bint on_device, ArrayInfo* out)
cdef object adopt_tensor(DLManagedTensorVersioned* tensor, ArrayInfo* out)

cdef Library library_of(object array, int device_type) except *
# For the class of an array of PyTorch, CuPy or a library with an exchange table.
cdef intptr_t ask_current_stream(object cls, Library library, int device_id, CurrentStream* current) except? -2

cdef int read_layout(object shape, object strides, int64_t stride_unit, ArrayInfo* out) except -1
# Raises if the array's values are not those in its memory.
cdef int refuse_hidden_state(object array, int type_code) except -1
cdef int refuse_interface_mask(dict interface) except -1
cdef bint is_tensor(object array) noexcept
cdef bint is_empty(const ArrayInfo* info) noexcept
cdef bint is_c_contiguous(const ArrayInfo* info) noexcept
