"""The private names of NVIDIA's bindings that numba-cuda and NVIDIA's cuda-core import. Not for new code."""

from __future__ import annotations

import enum
import functools
import importlib
import sys
from types import ModuleType

from cuda.bindings._support import errors

__path__: list[str] = []  # clients import the names below as submodules


class FastEnumMetaclass(enum.EnumType):
    """A class of its own, because numba-cuda registers typing rules for it."""


class FastEnum(int, enum.Enum, metaclass=FastEnumMetaclass):
    def __new__(cls, value: int, doc: str | None = None) -> FastEnum:
        member = int.__new__(cls, value)
        member._value_, member.__doc__ = int(value), doc
        return member


def _addresses(library: str) -> dict[str, int]:
    """Each function's address, or 0, under its symbol and its plain name, behind two underscores."""
    found = importlib.import_module(f"cuda.bindings.cy{library}")._addresses()
    by_name = {f"__{name}": address for (name, _), address in found.items()}
    return by_name | {f"__{symbol}": address for (_, symbol), address in found.items()}


def _address(library: str, name: str) -> int:
    return _addresses(library)[name]


def _submodule(name: str, **contents: object) -> None:
    module = globals()[name] = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    vars(module).update(contents)


_submodule(
    "utils",
    NotSupportedError=errors.NotSupportedError,
    FunctionNotFoundError=errors.FunctionNotFoundError,
)
_submodule("_fast_enum", FastEnum=FastEnum, FastEnumMetaclass=FastEnumMetaclass)
for _library in ("driver", "nvrtc", "nvjitlink", "nvvm", "nvfatbin", "nvml", "cufile", "cudla"):
    _submodule(
        _library,
        _inspect_function_pointers=functools.partial(_addresses, _library),
        _inspect_function_pointer=functools.partial(_address, _library),
    )
