"""Version numbers of toolkits and of our distributions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

BINDINGS = "cuda-bindings"
CORE = "cuda-core"
EMULATOR = "cuda-emulator"
METAPACKAGE = "cuda-python"
OPEN = "cuda-python-open"  # NVIDIA has the other names too, but not this one.
# Each depends only on those before it, so nothing requires the emulator.
DISTRIBUTIONS = (BINDINGS, CORE, METAPACKAGE, OPEN, EMULATOR)
PURE_PYTHON = (METAPACKAGE, OPEN)

# Our conda build strings start with this; those of NVIDIA's packages of the same names do not.
BUILD_PREFIX = "open"

CORE_API_LEVEL = "1.3"
FIRST_PATCH = 100  # Above every patch number of NVIDIA's packages of the same names.


class CudaVersion(NamedTuple):
    major: int
    minor: int

    @classmethod
    def parse(cls, text: str) -> CudaVersion:
        match = re.fullmatch(r"([0-9]+)\.([0-9]+)", text)
        if not match:
            raise ValueError(f"{text!r} is not a CUDA version such as 13.2")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


@dataclass(frozen=True)
class Release:
    """The two numbers that fix the version of every distribution."""

    cuda: CudaVersion
    patch: int

    def version(self, distribution: str) -> str:
        """The plain version: conda's, and `__version__`."""
        return f"{CORE_API_LEVEL if distribution == CORE else self.cuda}.{self.patch}"

    def wheel_version(self, distribution: str) -> str:
        """Core's own number says nothing of the toolkit, so its label keeps the files apart."""
        label = f"+cu{self.cuda}" if distribution == CORE else ""
        return self.version(distribution) + label

    def pin(self, distribution: str) -> str:
        return f"{distribution}=={self.wheel_version(distribution)}"


def patch_of_tag(tag: str) -> int | None:
    """The patch number that a release tag sets; None for any other tag."""
    match = re.fullmatch(r"v([1-9][0-9]*)", tag)
    return int(match[1]) if match and int(match[1]) >= FIRST_PATCH else None
