from cpython.object cimport PyObject


cdef extern from "cuda/core/_base/vectorcall.h":
    bint Py_IsFinalizing() nogil
    bint class_defines(object instance, str name)
    void set_constructor(object type, void* constructor)
    bint bind_arguments(
        PyObject** arguments, size_t count, PyObject* keywords, tuple names, PyObject** bound
    )
    bint bind_over_defaults(
        PyObject** arguments, size_t count, PyObject* keywords, tuple names, PyObject** bound
    )
    object call_generically(
        object callable, PyObject** arguments, size_t count, PyObject* keywords
    )
