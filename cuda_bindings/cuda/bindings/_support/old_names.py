"""Keeps `from cuda import cuda, cudart, nvrtc` working."""

from __future__ import annotations

import importlib
import warnings
from collections.abc import Callable


def forward(old: str, new: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Warn the importer of `old`, and give the module hooks that make it stand for `new`."""
    warnings.warn(f"{old} is deprecated; import {new} instead", DeprecationWarning, stacklevel=3)
    module = importlib.import_module(new)
    return lambda name: getattr(module, name), lambda: dir(module)
