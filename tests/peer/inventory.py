"""What a side has, found by looking at its public names. These functions run as probes."""

import importlib
import inspect
import json

CORE_MODULES = ("", ".checkpoint", ".graph", ".system", ".texture", ".utils")
STRUCT_MODULES = ("driver", "runtime", "nvrtc", "nvml", "cufile")


def _public(owner):
    return [name for name in dir(owner) if not name.startswith("_")]


def packages():
    modules = map(importlib.import_module, ("cuda.bindings", "cuda.core"))
    return json.dumps(
        {module.__name__: [module.__version__, module.__file__] for module in modules}
    )


def libraries():
    """The toolkit's libraries that our packages use, so that NVIDIA's can be given the same."""
    from cuda.bindings._support.loading import loader

    names = ("nvrtc", "nvjitlink", "nvvm")
    return json.dumps({name: str(loader.load(name).path) for name in names})


def core_names():
    """For each function and each member of a class, the labels of the uses that would cover it."""
    covering = {}
    for suffix in CORE_MODULES:
        module = importlib.import_module(f"cuda.core{suffix}")
        for name in getattr(module, "__all__", None) or _public(module):
            thing = getattr(module, name)
            if inspect.isroutine(thing) and thing.__module__.startswith("cuda."):
                covering[name] = [name]
            elif isinstance(thing, type) and not issubclass(thing, (BaseException, str, int)):
                for member in _public(thing):
                    home = next(base for base in thing.__mro__ if member in vars(base))
                    covering.setdefault(f"{home.__name__}.{member}", []).append(f"{name}.{member}")
    return json.dumps(covering)


def _kind_of_field(struct, name):
    try:
        value = getattr(struct, name)
    except Exception:
        return "unset"
    return "enum" if hasattr(value, "name") and isinstance(value, int) else type(value).__name__


def _is_struct(kind):
    """One that takes an argument to make is a part of another."""
    try:
        return (hasattr(kind, "getPtr") or hasattr(kind, "ptr")) and kind() is not None
    except TypeError:
        return False


def binding_classes():
    """The enums with their members, the handles, and the structs with their fields' kinds."""
    found = {"enums": {}, "handles": {}, "structs": {}}
    for module_name in (*STRUCT_MODULES, "nvjitlink", "nvvm", "nvfatbin"):
        module = importlib.import_module(f"cuda.bindings.{module_name}")
        for name in _public(module):
            kind, path = getattr(module, name), f"{module_name}.{name}"
            if not isinstance(kind, type) or kind.__module__ != module.__name__:
                continue
            if issubclass(kind, int):
                found["enums"][path] = {name: int(n) for name, n in kind.__members__.items()}
            elif hasattr(kind, "__int__") and hasattr(kind, "getPtr") and not hasattr(kind, "ptr"):
                found["handles"][path] = {}
            elif _is_struct(kind):
                found["structs"][path] = dict(_fields(kind()))
    return json.dumps(found)


def missing(path, names):
    """Those of `names` that a class of the bindings lacks."""
    module_name, name = path.split(".")
    kind = getattr(importlib.import_module(f"cuda.bindings.{module_name}"), name)
    present = kind.__members__ if issubclass(kind, int) else dict(_fields(kind()))
    return ", ".join(name for name in names if name not in present)


def _fields(struct, prefix=""):
    """The members of a union or struct with no name count as those of the struct around it."""
    for name in _public(struct):
        if name == "ptr" and hasattr(struct, "from_ptr"):
            continue
        if inspect.isdatadescriptor(inspect.getattr_static(type(struct), name)):
            kind = _kind_of_field(struct, name)
            if "anon_" in kind:
                yield from _fields(getattr(struct, name), f"{prefix}{name}.")
            else:
                yield prefix + name, kind
