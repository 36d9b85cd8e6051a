from cuda.core._arrays.reader cimport ArrayInfo
from cuda.core._base.dlpack cimport DLDevice, DLManagedTensorVersioned


cdef DLManagedTensorVersioned* export_tensor(object owner, const ArrayInfo* info) except NULL
cdef object export_capsule(object owner, const ArrayInfo* info, DLDevice device, bint versioned)
