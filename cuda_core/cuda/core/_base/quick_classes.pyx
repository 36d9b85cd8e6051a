"""Constructors and getters in C, for classes that are written in Python."""

cimport cython
from cpython.object cimport PyObject, PyObject_GenericSetAttr, PyTypeObject
from cpython.ref cimport Py_INCREF
from libc.stdlib cimport calloc
from libc.string cimport memset

from cuda.core._base.vectorcall cimport bind_over_defaults, call_generically, set_constructor


cdef extern from "structmember.h":
    enum: READONLY
    ctypedef struct PyMemberDef:
        const char* name
        Py_ssize_t offset
        int flags
        const char* doc


cdef extern from "Python.h":
    ctypedef struct PyGetSetDef:
        const char* name
        object (*get)(object, void*)
        const char* doc
        void* closure
    ctypedef struct PyMemberDescrObject:
        PyMemberDef* d_member
    PyTypeObject PyMemberDescr_Type
    PyObject* _PyType_Lookup(PyTypeObject* cls, object name)
    const char* PyUnicode_AsUTF8(object text) except NULL
    object PyDescr_NewGetSet(PyTypeObject* cls, PyGetSetDef* definition)
    object PyDescr_NewMember(PyTypeObject* cls, PyMemberDef* definition)
    object PyInstanceMethod_New(object function)
    object PyType_GenericAlloc(PyTypeObject* cls, Py_ssize_t items)


cdef enum:
    MOST_FIELDS = 96

cdef list kept = []  # A descriptor only points to its name, docstring and constant.


cdef PyMemberDef* slot_of(type cls, str name) except NULL:
    cdef PyObject* found = _PyType_Lookup(<PyTypeObject*>cls, name)
    if found == NULL or found.ob_type != &PyMemberDescr_Type:
        raise TypeError(f"{name} is not among the __slots__ of {cls.__name__}")
    return (<PyMemberDescrObject*>found).d_member


cdef void* allocate(size_t size) except NULL:
    cdef void* block = calloc(1, size)
    if block == NULL:
        raise MemoryError()
    return block


cdef object get_constant(object instance, void* constant):
    return <object>constant


@cython.final
@cython.internal
cdef class Recorder:
    """Stands in for an instance, to learn which attributes a getter reads."""

    cdef list names

    def __cinit__(self):
        self.names = []

    def __getattr__(self, name):
        self.names.append(name)
        return self


@cython.final
cdef class stored_property:
    """A read-only property that returns a slot or a constant. Reading it runs no Python code."""

    cdef object getter

    def __cinit__(self, getter):
        self.getter = getter

    def __set_name__(self, type cls, str name):
        cdef PyMemberDef* member
        cdef PyGetSetDef* constant
        cdef Recorder instance = Recorder()
        value, slots, doc = self.getter(instance), instance.names, self.getter.__doc__ or ""
        kept.append((name, doc, value))
        if not slots:
            constant = <PyGetSetDef*>allocate(sizeof(PyGetSetDef))
            constant.name, constant.doc = PyUnicode_AsUTF8(name), PyUnicode_AsUTF8(doc)
            constant.get, constant.closure = get_constant, <void*>value
            setattr(cls, name, PyDescr_NewGetSet(<PyTypeObject*>cls, constant))
        elif len(slots) == 1 and value is instance:
            member = <PyMemberDef*>allocate(sizeof(PyMemberDef))
            member[0] = slot_of(cls, slots[0])[0]
            member.name, member.doc, member.flags = PyUnicode_AsUTF8(name), PyUnicode_AsUTF8(doc), READONLY
            setattr(cls, name, PyDescr_NewMember(<PyTypeObject*>cls, member))
        else:
            raise TypeError(f"{cls.__name__}.{name} does more than return a slot: make it a property")


@cython.final
@cython.internal
cdef class Fields:
    """What the constructor needs to know of a dataclass."""

    cdef tuple names
    cdef tuple defaults  # None for those that have none, which come first
    cdef Py_ssize_t required
    cdef dict checks  # by name: what takes a value other than True and False
    cdef dict template  # of an instance's __dict__; None if the fields are slots
    cdef Py_ssize_t offsets[MOST_FIELDS]
    cdef bint has_post_init

    cdef inline object checked(self, object name, object value):
        if value is True or value is False or (check := self.checks.get(name)) is None:
            return value
        return check(value, name)


cdef inline Fields fields_of(object cls):
    return <Fields>_PyType_Lookup(<PyTypeObject*>cls, "_quick_fields")


cdef object construct(object cls, PyObject** arguments, size_t count, PyObject* keywords):
    cdef Fields fields = fields_of(cls)
    cdef PyObject* given[MOST_FIELDS]
    cdef Py_ssize_t index, total = len(fields.names)
    memset(given, 0, total * sizeof(PyObject*))
    cdef bint is_usual = bind_over_defaults(arguments, count, keywords, fields.names, given)
    for index in range(fields.required):
        is_usual &= given[index] != NULL
    if not is_usual:
        return call_generically(cls, arguments, count, keywords)
    instance = PyType_GenericAlloc(<PyTypeObject*>cls, 0)
    if fields.template is None:
        for index in range(total):
            if given[index] == NULL:
                value = fields.defaults[index]
            else:
                value = fields.checked(fields.names[index], <object>given[index])
            Py_INCREF(value)
            (<PyObject**>(<char*><void*>instance + fields.offsets[index]))[0] = <PyObject*>value
    else:
        values = fields.template.copy()
        for index in range(total):
            if given[index] != NULL:
                values[fields.names[index]] = fields.checked(fields.names[index], <object>given[index])
        # PyObject_GenericSetDict would leave the fields unseen on Python 3.13.
        PyObject_GenericSetAttr(instance, "__dict__", values)
    if fields.has_post_init:
        instance.__post_init__()
    return instance


def _set_checked(instance, name, value):
    PyObject_GenericSetAttr(instance, name, fields_of(type(instance)).checked(name, value))


def construct_quickly(type cls, tuple names, dict defaults, dict checks):
    """Make calling `cls` do in C what its `__init__` does. `checks` also apply to later assignments."""
    cdef Fields fields = Fields.__new__(Fields)
    if len(names) > MOST_FIELDS:
        raise TypeError(f"{cls.__name__} has more than {<int>MOST_FIELDS} fields")
    fields.names, fields.defaults = names, tuple([defaults.get(name) for name in names])
    fields.required, fields.checks = len(names) - len(defaults), checks
    fields.has_post_init = hasattr(cls, "__post_init__")
    if hasattr(cls, "__slots__"):
        for index, name in enumerate(names):
            fields.offsets[index] = slot_of(cls, name).offset
    else:
        fields.template = dict(zip(names, fields.defaults))
    cls._quick_fields = fields
    if checks:
        cls.__setattr__ = PyInstanceMethod_New(_set_checked)
    set_constructor(cls, <void*>construct)
