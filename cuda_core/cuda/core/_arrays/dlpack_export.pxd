from libc.stdint cimport int64_t

from cuda.core._arrays.reader cimport ArrayInfo
from cuda.core._base.dlpack cimport DLDevice, DLManagedTensorVersioned, DLTensor


# `shape` and `strides` are where the tensor keeps those.
cdef void describe(DLTensor* tensor, const ArrayInfo* info, int64_t* shape, int64_t* strides) noexcept
cdef DLManagedTensorVersioned* export_tensor(object owner, const ArrayInfo* info) except NULL
cdef object export_capsule(object owner, const ArrayInfo* info, DLDevice device, bint versioned)
