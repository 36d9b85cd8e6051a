# A compiled class has no `__module__` to assign: Python takes it from the name in the C struct.

cdef extern from *:
    """
    /* The name is kept for good, as the class is. */
    #define set_c_name(cls, name) (((PyTypeObject *)(cls))->tp_name = PyBytes_AS_STRING(Py_NewRef(name)))
    """
    void set_c_name(cls, bytes name)


cdef int show_as_from(str module, tuple classes) except -1:
    """Makes help(), repr() and error messages name the module that users import the classes from."""
    for cls in classes:
        set_c_name(cls, f"{module}.{cls.__name__}".encode())
    return 0
