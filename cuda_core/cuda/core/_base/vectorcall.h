/* Calling conventions that Cython does not offer: constructors and *args functions that build no tuple. */
#ifndef CUDA_CORE_CALLS_H
#define CUDA_CORE_CALLS_H

#include <Python.h>

#if PY_VERSION_HEX < 0x030D0000
#define Py_IsFinalizing _Py_IsFinalizing
#endif

/* Unlike hasattr on a class, this makes no exception for a missing name. */
static inline int class_defines(PyObject *instance, PyObject *name) {
    return _PyType_Lookup(Py_TYPE(instance), name) != NULL;
}

/* Subclasses do not inherit this slot, so they still go through __init__. */
static inline void set_constructor(PyObject *type, void *constructor) {
    ((PyTypeObject *)type)->tp_vectorcall = (vectorcallfunc)constructor;
}

/* Sorts a call's arguments into `bound`, which holds a default for each of the interned `names`.
 * False for anything unusual, which is then a job for call_generically. */
static inline int bind_over_defaults(PyObject **arguments, size_t count, PyObject *keywords, PyObject *names,
                                     PyObject **bound) {
    Py_ssize_t positional = PyVectorcall_NARGS(count), total = PyTuple_GET_SIZE(names);
    if (positional > total) return 0;
    for (Py_ssize_t i = 0; i < positional; i++) bound[i] = arguments[i];
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); k++) {
        Py_ssize_t i = positional;
        while (i < total && PyTuple_GET_ITEM(names, i) != PyTuple_GET_ITEM(keywords, k)) i++;
        if (i == total) return 0;
        bound[i] = arguments[positional + k];
    }
    return 1;
}

/* The same, where every default is None. */
static inline int bind_arguments(PyObject **arguments, size_t count, PyObject *keywords, PyObject *names,
                                 PyObject **bound) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++) bound[i] = Py_None;
    return bind_over_defaults(arguments, count, keywords, names, bound);
}

/* Calls the tp_call slot of the callable's type, which for a class means __new__ and __init__. */
static inline PyObject *call_generically(PyObject *callable, PyObject **arguments, size_t count, PyObject *keywords) {
    Py_ssize_t positional = PyVectorcall_NARGS(count);
    PyObject *tuple = PyTuple_New(positional), *dict = PyDict_New(), *result = NULL;
    int failed = !tuple || !dict;
    for (Py_ssize_t i = 0; !failed && i < positional; i++) PyTuple_SET_ITEM(tuple, i, Py_NewRef(arguments[i]));
    for (Py_ssize_t k = 0; !failed && keywords && k < PyTuple_GET_SIZE(keywords); k++)
        failed = PyDict_SetItem(dict, PyTuple_GET_ITEM(keywords, k), arguments[positional + k]);
    if (!failed) result = Py_TYPE(callable)->tp_call(callable, tuple, dict);
    Py_XDECREF(tuple);
    Py_XDECREF(dict);
    return result;
}

#endif
