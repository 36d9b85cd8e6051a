"""Turns a value of either side into plain data, through its public attributes alone."""

import array
import collections.abc
import functools
import inspect
import math
import sys
import types

import numpy as np

# Their values change from run to run, so only their type, and whether they are zero, is kept.
_VOLATILE = {
    "handle",
    "resource_handle",
    "ptr",
    "dptr",
    "dst",
    "src",
    "id",
    "tools_id",
    "local_id",
    "pid",
}
# Reading these has an effect, races with the GPU, or gives more than a probe of its owner is about.
_NOT_READ = {"ipc_descriptor", "allocation_handle", "code", "is_done"}
_MOST_ITEMS = 300
_HOMES = ("", ".graph", ".system", ".system.typing", ".texture", ".typing", ".utils")


def _is_public(kind):
    if hasattr(kind, "_fields") or not kind.__module__.startswith("cuda.core"):
        return not kind.__name__.startswith(("_", "anon_", "FastEnum"))
    homes = (sys.modules.get(f"cuda.core{suffix}") for suffix in _HOMES)
    return issubclass(kind, Exception) or any(hasattr(home, kind.__name__) for home in homes)


@functools.cache
def type_names(kind):
    """Those of the class and its bases that a program can name."""
    return list(dict.fromkeys(base.__name__ for base in kind.__mro__ if _is_public(base)))


def describe_error(error):
    return {"raises": type_names(type(error)), "message": str(error)[:2000]}


def describe(value, read, depth=1):
    """`read(owner, name)` gets an attribute. Those of objects are read to `depth` levels."""
    if value is None or type(value) in (bool, str):
        return value
    if type(value) is int:
        return value
    if type(value) is float:
        return {"type": ["float"], "is": "nan" if math.isnan(value) else repr(value)}
    try:
        return {"type": type_names(type(value)), **_content(value, read, depth)}
    except Exception as error:  # A collection may ask the driver for its items.
        return describe_error(error)


def _content(value, read, depth):
    def items(values):
        return [describe(item, read, depth) for item in list(values)[:_MOST_ITEMS]]

    if isinstance(value, (type, types.FunctionType)):
        return {"is": value.__name__}
    if isinstance(value, (int, str)) and hasattr(value, "name"):
        return {"is": [value.name, value.value]}
    if isinstance(value, (bytes, bytearray)):
        return {"is": repr(bytes(value))}
    if isinstance(value, (np.dtype, np.generic)):
        return {"is": repr(value)}
    if isinstance(value, np.ndarray):
        return {"is": [str(value.dtype), value.shape, repr(value.tolist())[:2000]]}
    if isinstance(value, (tuple, list, array.array)):
        return {"items": items(value)}
    if isinstance(value, dict):
        return {"fields": {str(key): describe(item, read, depth) for key, item in value.items()}}
    if isinstance(value, collections.abc.Set):
        return {"items": sorted(items(value), key=lambda item: str(item).partition(",")[0])}
    if isinstance(value, BaseException):
        return {}
    if hasattr(value, "getPtr") and hasattr(value, "__int__") and not hasattr(value, "ptr"):
        return {"is": int(value)}
    if depth and type(value).__module__.startswith("cuda."):
        names = [name for name in public_fields(value) if name not in _NOT_READ]
        return {"attributes": {name: _attribute(value, name, read, depth - 1) for name in names}}
    return {}


def public_fields(value):
    kind = type(value)
    names = [name for name in dir(value) if not name.startswith("_")]
    return [
        name
        for name in names
        if name in getattr(value, "__dict__", ())
        or inspect.isdatadescriptor(inspect.getattr_static(kind, name, None))
    ]


def _attribute(owner, name, read, depth):
    try:
        value = read(owner, name)
        if name in _VOLATILE and hasattr(value, "__int__") and not isinstance(value, np.ndarray):
            return {"type": type_names(type(value)), "is": "set" if int(value) else "null"}
    except Exception as error:
        return describe_error(error)
    return describe(value, read, depth)
