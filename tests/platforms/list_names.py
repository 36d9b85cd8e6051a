"""Prints the public names of cuda.bindings and cuda.core as JSON. Usage: list_names.py [FOLDER]

With a folder, they are those of the packages in it, and not of the installed ones.
"""

import importlib
import json
import os
import pkgutil
import sys
import types
import warnings

import numpy as np

import cuda


def public(thing):
    names = [*dir(thing), *getattr(thing, "__dataclass_fields__", ())]
    return [name for name in names if not name.startswith("_")]


def facts(module):
    """Each name, with its value where a platform could change that."""
    if module.__name__.startswith("cuda.bindings.cy"):
        yield from ((name, None) for name in module.__pyx_capi__ if not name.startswith("_"))
    for name in public(module):
        value = getattr(module, name)
        if isinstance(value, types.ModuleType):
            continue
        if isinstance(value, np.dtype):
            yield name, value.itemsize
            yield from ((f"{name}.{field}", place[1]) for field, place in value.fields.items())
        elif isinstance(value, int):
            yield name, value % 2**32  # A macro may be spelled signed or unsigned.
        elif getattr(value, "__module__", "").startswith("cuda."):
            yield name, None
            if members := getattr(value, "__members__", None):
                for member, item in members.items():
                    yield f"{name}.{member}", item % 2**32 if isinstance(item, int) else None
            elif isinstance(value, type):
                yield from ((f"{name}.{attribute}", None) for attribute in public(value))


def main():
    if sys.argv[1:]:
        sys.path.insert(0, sys.argv[1])
        cuda.__path__ = [os.path.join(sys.argv[1], "cuda")]
    warnings.simplefilter("ignore")
    found = {}
    for path in "cuda.bindings", "cuda.core":
        package = importlib.import_module(path)
        names = [each.name for each in pkgutil.iter_modules(package.__path__)]
        found[path] = dict(facts(package))
        for name in (name for name in names if name[0] != "_" and name not in ("cu12", "cu13")):
            try:
                found[f"{path}.{name}"] = dict(facts(importlib.import_module(f"{path}.{name}")))
            except ModuleNotFoundError as error:
                if "is not available on Windows" not in str(error):
                    raise
    json.dump(found, sys.stdout)


main()
