# The DLPack 1.x binary interface, declared here so that building needs no dlpack.h.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef enum:
    kDLCPU = 1
    kDLCUDA = 2
    kDLCUDAHost = 3
    kDLCUDAManaged = 13

cdef enum:
    kDLInt = 0
    kDLUInt = 1
    kDLFloat = 2
    kDLOpaqueHandle = 3
    kDLComplex = 5
    kDLBool = 6

cdef enum:
    DLPACK_MAJOR = 1
    DLPACK_MINOR = 3
    DLPACK_READ_ONLY = 1
    DLPACK_IS_COPIED = 2

ctypedef struct DLPackVersion:
    uint32_t major
    uint32_t minor

ctypedef struct DLDevice:
    int32_t device_type
    int32_t device_id

ctypedef struct DLDataType:
    uint8_t code
    uint8_t bits
    uint16_t lanes

ctypedef struct DLTensor:
    void* data
    DLDevice device
    int32_t ndim
    DLDataType dtype
    int64_t* shape
    int64_t* strides
    uint64_t byte_offset

cdef struct DLManagedTensor:
    DLTensor dl_tensor
    void* manager_ctx
    void (*deleter)(DLManagedTensor*) noexcept nogil

cdef struct DLManagedTensorVersioned:
    DLPackVersion version
    void* manager_ctx
    void (*deleter)(DLManagedTensorVersioned*) noexcept nogil
    uint64_t flags
    DLTensor dl_tensor

cdef struct DLPackExchangeAPIHeader:
    DLPackVersion version
    DLPackExchangeAPIHeader* prev_api

ctypedef void (*DLPackSetError)(void*, const char*, const char*) noexcept nogil

ctypedef struct DLPackExchangeAPI:
    DLPackExchangeAPIHeader header
    int (*managed_tensor_allocator)(
        DLTensor*, DLManagedTensorVersioned**, void*, DLPackSetError
    ) noexcept nogil
    int (*managed_tensor_from_py_object_no_sync)(void*, DLManagedTensorVersioned**) except -1
    int (*managed_tensor_to_py_object_no_sync)(DLManagedTensorVersioned*, void**) except -1
    int (*dltensor_from_py_object_no_sync)(void*, DLTensor*) except -1
    int (*current_work_stream)(int32_t, int32_t, void**) except -1
