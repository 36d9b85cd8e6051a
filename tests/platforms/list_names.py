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
    return [name for name in dir(thing) if not name.startswith("_")]


def facts(module):
    """Each name, with its value where a platform could change that."""
    for name in getattr(module, "__pyx_capi__", ()):
        if not name.startswith("_"):
            yield f"C function {name}", None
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
    for package in map(importlib.import_module, ("cuda.bindings", "cuda.core")):
        names = [each.name for each in pkgutil.iter_modules(package.__path__)]
        found[package.__name__] = dict(facts(package))
        for name in (name for name in names if name[0] != "_" and name not in ("cu12", "cu13")):
            module = importlib.import_module(f"{package.__name__}.{name}")
            found[module.__name__] = dict(facts(module))
    json.dump(found, sys.stdout)


main()
