from cuda.core._arrays.dlpack cimport DLDevice, DLManagedTensorVersioned
from cuda.core._arrays.reader cimport ArrayInfo


cdef DLManagedTensorVersioned* export_tensor(object owner, const ArrayInfo* info) except NULL
cdef object export_capsule(object owner, const ArrayInfo* info, DLDevice device, bint versioned)
