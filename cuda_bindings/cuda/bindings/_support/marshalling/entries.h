/* How Python calls a generated wrapper. Cython would write a parser of arguments into each of them, which makes the
 * modules larger, and slower to build and to call. */
#pragma once
#include <Python.h>
#include <string.h>

enum { MOST_PARAMETERS = 32 };

typedef PyObject *(*Entry)(PyObject *module, PyObject *const *given, Py_ssize_t count, PyObject *keywords);

/* Each of `names` ends with a space. The result is `total` if `wanted` is not among them, and -1 on failure. */
static Py_ssize_t position_of(PyObject *wanted, const char *names, Py_ssize_t total) {
    Py_ssize_t size, position = 0;
    const char *text = PyUnicode_AsUTF8AndSize(wanted, &size);
    if (!text) return -1;
    for (const char *end; position < total; position++, names = end + 1) {
        end = strchr(names, ' ');
        if (end - names == size && !memcmp(names, text, (size_t)size)) break;
    }
    return position;
}

/* Calls `entry` again, with all of its arguments in order. Those after the `required` ones default to 0. */
static Py_NO_INLINE PyObject *call_in_order(PyObject *const *given, Py_ssize_t count, PyObject *keywords, Entry entry,
                                            const char *function, const char *names, Py_ssize_t required) {
    PyObject *ordered[MOST_PARAMETERS] = {NULL};
    Py_ssize_t total = 0;
    for (const char *letter = names; *letter; letter++) total += *letter == ' ';
    if (count > total)
        return PyErr_Format(PyExc_TypeError, "%s() takes %zd argument%s, but was given %zd", function, total,
                            total == 1 ? "" : "s", count);
    for (Py_ssize_t i = 0; i < count; i++) ordered[i] = given[i];
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); k++) {
        PyObject *name = PyTuple_GET_ITEM(keywords, k);
        Py_ssize_t position = position_of(name, names, total);
        if (position < 0) return NULL;
        if (position == total) return PyErr_Format(PyExc_TypeError, "%s() has no argument %R", function, name);
        if (ordered[position]) return PyErr_Format(PyExc_TypeError, "%s() was given %R twice", function, name);
        ordered[position] = given[count + k];
    }
    for (Py_ssize_t i = 0; i < required; i++, names = strchr(names, ' ') + 1) {
        if (ordered[i]) continue;
        PyObject *name = PyUnicode_FromStringAndSize(names, strchr(names, ' ') - names);
        if (name) PyErr_Format(PyExc_TypeError, "%s() is missing its argument %R", function, name);
        Py_XDECREF(name);
        return NULL;
    }
    PyObject *zero = PyLong_FromLong(0); /* which is kept ready, so that this cannot fail */
    for (Py_ssize_t i = required; i < total; i++) ordered[i] = ordered[i] ? ordered[i] : zero;
    PyObject *result = entry(NULL, ordered, total, NULL);
    Py_DECREF(zero);
    return result;
}

/* `call` passes the items of `given` to the wrapper. */
#define ENTRY(function, total, required, names, call)                                             \
    static PyObject *enter_##function(PyObject *module, PyObject *const *given, Py_ssize_t count, \
                                      PyObject *keywords) {                                       \
        Py_BUILD_ASSERT(total <= MOST_PARAMETERS);                                                \
        if (!keywords && count == total) return call;                                             \
        return call_in_order(given, count, keywords, enter_##function, #function, names, required); \
    }

#define METHOD(function, doc) \
    {#function, (PyCFunction)(void (*)(void))enter_##function, METH_FASTCALL | METH_KEYWORDS, doc}
