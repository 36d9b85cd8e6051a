/* Included before each translated module. On Python 3.12 and 3.13, Py_INCREF writes half of the count and Py_DECREF
 * reads all of it. The processor stalls when one follows the other, as it does all over Cython's code. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#if PY_VERSION_HEX >= 0x030C0000 && PY_VERSION_HEX < 0x030E0000 && !defined(Py_GIL_DISABLED) && !defined(Py_REF_DEBUG)

/* What these versions do on 32-bit systems. */
static inline PyObject *count_whole_reference(PyObject *object) {
    if (!_Py_IsImmortal(object)) object->ob_refcnt++;
    return object;
}

#undef Py_INCREF
#undef Py_NewRef
#define Py_INCREF(object) ((void)count_whole_reference((PyObject *)(object)))
#define Py_NewRef(object) count_whole_reference((PyObject *)(object))

#endif
