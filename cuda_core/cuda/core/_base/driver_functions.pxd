from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer

from cuda.bindings cimport cydriver


cdef extern from "Python.h":
    object PyImport_ImportModule(const char* name)


cdef enum:
    MANAGED_ALLOCATION = 2  # a CUmemAllocationType that CUDA 12 lacks


cpdef bint supports(int version) except -1
cpdef int require(int version, feature) except -1
cdef int device_attribute(int attribute, int device_id) except? -2


# What a cimport would give, for a function that only some toolkits have. NULL if this build lacks it.
cdef inline void* driver_function(str name) except? NULL:
    capsule = PyImport_ImportModule("cuda.bindings.cydriver").__pyx_capi__.get(name)
    return NULL if capsule is None else PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))


# CUDA 12 keeps an older form under the plain name, and CUDA 13's under `suffix`.
cdef inline void* function_of_cuda_13(str name, str suffix) except? NULL:
    return driver_function(name if cydriver.CUDA_VERSION >= 13000 else name + suffix)
