"""The lists that the emulator's driver takes from the toolkit's headers."""

from __future__ import annotations

import re

from .toolkit import Toolkit

_DECLARATION = re.compile(r"\*\s*PFN_(cu\w+?)_v(\d+)\s*\)")
_STATUS = re.compile(r"^\s*(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=", re.MULTILINE)


def _text_of(toolkit: Toolkit, pattern: str) -> str:
    paths = (path for folder in toolkit.include_dirs for path in folder.glob(pattern))
    return "\n".join(path.read_text("latin-1") for path in paths)


def driver_tables(toolkit: Toolkit) -> dict[str, bytes]:
    """Each function with the versions of its signatures, and each status, as C++ initialisers."""
    functions = sorted(set(_DECLARATION.findall(_text_of(toolkit, "cuda*Typedefs.h"))))
    statuses = dict.fromkeys(_STATUS.findall(_text_of(toolkit, "cuda.h")))
    tables = {
        "declarations": [f'{{"{name}", {version}}},\n' for name, version in functions],
        "statuses": [f'{{"{name}", {name}}},\n' for name in statuses],
    }
    return {f"driver/{name}.inc": "".join(rows).encode() for name, rows in tables.items()}
