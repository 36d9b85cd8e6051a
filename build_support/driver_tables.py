"""The lists that the emulator's driver takes from the toolkit's headers."""

from __future__ import annotations

import re

from .toolkit import Toolkit

_DECLARATION = re.compile(r"\*\s*PFN_(cu\w+?)_v(\d+)\s*\)")
# CUDA 12 declares a few without their version, which a macro then adds.
_UNVERSIONED = re.compile(r"\*\s*(PFN_cu[^\W_]+)\s*\)")
_ALIAS = re.compile(r"^#define\s+(PFN_\w+)\s+(PFN_\w+)\s*$", re.MULTILINE)
_STATUS = re.compile(r"^\s*(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=", re.MULTILINE)


def _text_of(toolkit: Toolkit, pattern: str) -> str:
    paths = (path for folder in toolkit.include_dirs for path in folder.glob(pattern))
    return "\n".join(path.read_text("latin-1") for path in paths)


def driver_tables(toolkit: Toolkit) -> dict[str, bytes]:
    """Each function with the versions of its signatures, and each status, as C++ initialisers."""
    text = _text_of(toolkit, "cuda*Typedefs.h")
    aliases = dict(_ALIAS.findall(text))
    text = _UNVERSIONED.sub(lambda found: f"*{aliases.get(found[1], '')})", text)
    functions = sorted(set(_DECLARATION.findall(text)))
    statuses = dict.fromkeys(_STATUS.findall(_text_of(toolkit, "cuda.h")))
    tables = {
        "declarations": [f'{{"{name}", {version}}},\n' for name, version in functions],
        "statuses": [f'{{"{name}", {name}}},\n' for name in statuses],
    }
    return {f"driver/{name}.inc": "".join(rows).encode() for name, rows in tables.items()}
