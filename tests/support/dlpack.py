"""DLPack's structs in ctypes, for producers that libraries will not imitate."""

import ctypes as c


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


Deleter = c.CFUNCTYPE(None, c.c_void_p)


class Versioned(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Tensor),
    )


SetError = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_char_p)
Out = c.POINTER(c.POINTER(Versioned))


class Table(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("previous", c.c_void_p),
        ("allocate", c.CFUNCTYPE(c.c_int, c.POINTER(Tensor), Out, c.c_void_p, SetError)),
        ("export", c.PYFUNCTYPE(c.c_int, c.py_object, Out)),
        ("wrap", c.PYFUNCTYPE(c.c_int, c.POINTER(Versioned), c.POINTER(c.py_object))),
        ("borrow", c.PYFUNCTYPE(c.c_int, c.py_object, c.POINTER(Tensor))),
        ("stream", c.PYFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.POINTER(c.c_void_p))),
    )


new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)


class Producer:
    """Exports int32 memory; keywords override the tensor's fields. Counts its deletions."""

    def __init__(self, address, shape, strides=None, *, major=1, flags=0, **fields):
        self.deleted, self.streams = 0, []
        tensor = Tensor(address, 1, 0, len(shape), 0, 32, 1, (c.c_int64 * len(shape))(*shape))
        if strides is not None:
            tensor.strides = (c.c_int64 * len(strides))(*strides)
        for name, value in fields.items():
            setattr(tensor, name, value)
        self.managed = Versioned(major, 0, None, Deleter(self._delete), flags, tensor)

    def _delete(self, _):
        self.deleted += 1

    def __dlpack_device__(self):
        return self.managed.tensor.device_type, self.managed.tensor.device_id

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return new_capsule(c.addressof(self.managed), b"dltensor_versioned", None)


def table_producer(current_stream):
    """A subclass of Producer that offers the C exchange table."""
    kinds = dict(Table._fields_)

    def export(producer, out):
        out[0] = c.pointer(producer.managed)
        return 0

    def stream(device_type, device_id, out):
        out[0] = current_stream
        return 0

    class TableProducer(Producer):
        table = Table(1, 3, export=kinds["export"](export), stream=kinds["stream"](stream))
        __dlpack_c_exchange_api__ = new_capsule(c.addressof(table), b"dlpack_exchange_api", None)

    return TableProducer
