# Makes classes several times faster than type(), because a module may need hundreds at import.

cdef extern from *:
    """
    /* A subclass that adds no storage and overrides no special method, so that it can inherit every slot, where
     * type() searches the bases for each. It takes `namespace` as its dictionary, and has the metaclass of `base`
     * without running that. NULL for `dealloc` inherits it, which only suits a base made by a class statement. */
    static PyObject *make_class(PyObject *name, PyObject *base, PyObject *namespace, void *dealloc) {
        const char *text = PyUnicode_AsUTF8(name);
        PyHeapTypeObject *heap = text ? (PyHeapTypeObject *)Py_TYPE(base)->tp_alloc(Py_TYPE(base), 0) : NULL;
        if (!heap) return NULL;
        PyTypeObject *cls = &heap->ht_type;
        cls->tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HEAPTYPE;
        heap->ht_name = Py_NewRef(name);
        heap->ht_qualname = Py_NewRef(name);
        cls->tp_name = text;
        cls->tp_base = (PyTypeObject *)Py_NewRef(base);
        cls->tp_dict = Py_NewRef(namespace);
        cls->tp_dealloc = (destructor)dealloc;
        cls->tp_as_async = &heap->as_async;
        cls->tp_as_number = &heap->as_number;
        cls->tp_as_sequence = &heap->as_sequence;
        cls->tp_as_mapping = &heap->as_mapping;
        cls->tp_as_buffer = &heap->as_buffer;
        if (PyType_Ready(cls) < 0) Py_CLEAR(cls);
        return (PyObject *)cls;
    }
    """
    object make_class(str name, base, dict namespace, void* dealloc)
    void PyType_Modified(PyTypeObject* cls)
    PyObject* class_attribute "_PyType_Lookup"(void* cls, name)
