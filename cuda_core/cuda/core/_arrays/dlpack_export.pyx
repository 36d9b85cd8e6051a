"""Wraps a described array as a DLPack tensor that keeps its owner alive."""

from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc

from cuda.core._arrays.reader cimport is_empty
from cuda.core._base.dlpack cimport (
    DLPACK_MAJOR,
    DLPACK_MINOR,
    DLPACK_READ_ONLY,
    DLManagedTensor,
    DLTensor,
)


cdef extern from "Python.h":
    bint Py_IsInitialized() nogil


cdef void release(void* block, void* owner) noexcept nogil:
    free(block)
    # Consumers may call a deleter from any thread, and after the interpreter has gone.
    if Py_IsInitialized():
        with gil:
            Py_XDECREF(<PyObject*>owner)


cdef void delete_versioned(DLManagedTensorVersioned* tensor) noexcept nogil:
    release(tensor, tensor.manager_ctx)


cdef void delete_legacy(DLManagedTensor* tensor) noexcept nogil:
    release(tensor, tensor.manager_ctx)


cdef void delete_unused(object capsule) noexcept:
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        delete_versioned(
            <DLManagedTensorVersioned*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
        )
    elif PyCapsule_IsValid(capsule, "dltensor"):
        delete_legacy(<DLManagedTensor*>PyCapsule_GetPointer(capsule, "dltensor"))


cdef void* allocate_block(size_t header, const ArrayInfo* info) except NULL:
    """One block holds the managed tensor, then its shape and strides."""
    cdef void* block = malloc(header + 2 * info.ndim * sizeof(int64_t))
    if block == NULL:
        raise MemoryError
    return block


cdef void describe(DLTensor* tensor, const ArrayInfo* info, int64_t* shape, int64_t* strides) noexcept:
    cdef int64_t step = 1
    cdef int axis
    tensor.data = NULL if is_empty(info) else <void*>info.address
    tensor.byte_offset = 0
    tensor.device = info.device
    tensor.dtype = info.dtype
    tensor.ndim = info.ndim
    tensor.shape, tensor.strides = shape, strides
    for axis in range(info.ndim - 1, -1, -1):
        tensor.shape[axis] = info.shape[axis]
        tensor.strides[axis] = info.strides[axis] if info.has_strides else step
        step *= max(info.shape[axis], 1)


cdef DLManagedTensorVersioned* export_tensor(object owner, const ArrayInfo* info) except NULL:
    cdef DLManagedTensorVersioned* tensor = <DLManagedTensorVersioned*>allocate_block(
        sizeof(DLManagedTensorVersioned), info
    )
    describe(&tensor.dl_tensor, info, <int64_t*>(tensor + 1), <int64_t*>(tensor + 1) + info.ndim)
    tensor.version.major = DLPACK_MAJOR
    tensor.version.minor = DLPACK_MINOR
    tensor.flags = DLPACK_READ_ONLY if info.readonly else 0
    tensor.deleter = delete_versioned
    tensor.manager_ctx = <void*>owner
    Py_INCREF(owner)
    return tensor


cdef object export_capsule(object owner, const ArrayInfo* info, DLDevice device, bint versioned):
    cdef DLManagedTensorVersioned* tensor
    cdef DLManagedTensor* legacy
    if versioned:
        tensor = export_tensor(owner, info)
        tensor.dl_tensor.device = device
        try:
            return PyCapsule_New(tensor, "dltensor_versioned", delete_unused)
        except MemoryError:
            delete_versioned(tensor)
            raise
    if info.readonly:
        raise BufferError("read-only memory needs DLPack 1.0 or later: pass max_version=(1, 0)")
    legacy = <DLManagedTensor*>allocate_block(sizeof(DLManagedTensor), info)
    describe(&legacy.dl_tensor, info, <int64_t*>(legacy + 1), <int64_t*>(legacy + 1) + info.ndim)
    legacy.dl_tensor.device = device
    legacy.deleter = delete_legacy
    legacy.manager_ctx = <void*>owner
    Py_INCREF(owner)
    try:
        return PyCapsule_New(legacy, "dltensor", delete_unused)
    except MemoryError:
        delete_legacy(legacy)
        raise
