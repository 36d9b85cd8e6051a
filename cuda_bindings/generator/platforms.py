"""The platforms that headers can be read for, by conda's names, and a library's annotations on each."""

from __future__ import annotations

import sysconfig
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .annotations import Annotations
from .model import GeneratorError

# They fix the size of `long`, the sign of `char`, the layout of structs and macros such as _WIN32.
TRIPLES = {
    "linux-64": "x86_64-linux-gnu",
    "linux-aarch64": "aarch64-linux-gnu",
    "win-64": "x86_64-pc-windows-msvc",
}
NATIVE = sysconfig.get_platform().replace("x86_64", "64").replace("amd64", "64")


def exists_on(annotations: Annotations, platform: str, include_dirs: Sequence[Path]) -> bool:
    """Even on its platforms, a library that others lack need not be in every toolkit."""
    for name in (*annotations.platforms, *annotations.by_platform):
        if name not in TRIPLES:
            raise GeneratorError(
                f"the annotations of {annotations.module} name the platform {name!r}, "
                f"which is none of {', '.join(TRIPLES)}"
            )
    is_installed = any((folder / annotations.headers[0]).is_file() for folder in include_dirs)
    return not annotations.platforms or (platform in annotations.platforms and is_installed)


def for_platform(annotations: Annotations, platform: str) -> Annotations:
    """A mapping gains the platform's entries; any other value is replaced."""
    changes: dict[str, Any] = {}
    for key, value in annotations.by_platform.get(platform, {}).items():
        general: Any = getattr(annotations, key, None)
        if type(general) is not type(value):
            raise GeneratorError(
                f"by_platform.{platform}.{key} of {annotations.module} is no key of that kind"
            )
        changes[key] = general | value if isinstance(general, dict) else value
    return replace(annotations, **changes)
