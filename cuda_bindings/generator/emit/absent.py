"""On Windows, a module for each library that it lacks, which says so when it is imported."""

from __future__ import annotations

from collections.abc import Iterable

from ..annotations import Annotations
from .spelling import HEADING


def emit(every: Iterable[Annotations], platform: str) -> dict[str, str]:
    absent = [each.module for each in every if each.platforms and platform not in each.platforms]
    return {
        f"cuda/bindings/{module}.py": (
            f"# {HEADING}\n"
            'raise ModuleNotFoundError(f"{__name__} is not available on Windows: NVIDIA has that '
            'library only for Linux.")\n'
        )
        for module in (absent if platform == "win-64" else ())
    }
