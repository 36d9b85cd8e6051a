"""The toolkit's version, and the one to ask cuGetProcAddress for, so that it returns the declared signature."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .annotations import Annotations
from .model import Api, Function, GeneratorError


def toolkit_version(include_dirs: Sequence[Path]) -> tuple[int, int]:
    for folder in include_dirs:
        header = folder / "cuda.h"
        if header.is_file() and (
            found := re.search(rb"#define CUDA_VERSION (\d+)", header.read_bytes())
        ):
            return int(found[1]) // 1000, int(found[1]) % 1000 // 10
    raise GeneratorError(f"no cuda.h in {', '.join(map(str, include_dirs))}")


def base_name(function: Function) -> str:
    return re.sub(r"_v\d+$", "", function.symbol)


class Versions:
    def __init__(self, api: Api, annotations: Annotations) -> None:
        self._annotations = annotations
        self._declared: dict[tuple[object, ...], list[int]] = defaultdict(list)
        self._namesakes: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for typedef in api.typedefs.values():
            if found := re.fullmatch(r"PFN_(\w+)_v(\d+)(_ptsz|_ptds)?", typedef.name):
                self._declared[found[1], typedef.type.resolved.inner.shape, bool(found[3])].append(
                    int(found[2])
                )
        for function in api.functions.values():
            self._namesakes[base_name(function), function.type.shape].add(function.symbol)

    def of(self, function: Function, per_thread: bool = False) -> int:
        if not self._annotations.version_headers or (per_thread and not function.per_thread_symbol):
            return 0
        if function.name in self._annotations.versions:
            return self._annotations.versions[function.name]
        key = (base_name(function), function.type.shape)
        versions = sorted(self._declared[*key, per_thread], reverse=True)
        # Where cuFoo and cuFoo_v2 have one signature, the newest version is the second's.
        age = sorted(self._namesakes[key], reverse=True).index(function.symbol)
        if age >= len(versions):
            raise GeneratorError(
                f"{function.name}: no PFN_ typedef has its signature; give it under `versions`"
            )
        return versions[age]
