"""Names the causes that NVRTC's log leaves out."""

from __future__ import annotations

import re
import unicodedata

from cuda.core._compiler import toolkit

_MISSING_HEADER = re.compile(r'open source file "([^"\n]*)"')
_STRAY_CHARACTER = re.compile(r"unrecognized token\n(.*)")
_HOST_HEADERS = {"assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib"}
_HOST_HEADERS |= {"string", "time", "iostream", "vector"}


def _for_a_missing_header(name: str) -> str:
    folders = toolkit.header_folders()
    stem = name.removesuffix(".h")
    for twin in (f"cuda/std/c{stem}", f"cuda/std/{stem}"):
        if toolkit.has_header(folders, twin):
            return f"NVRTC has no host headers such as <{name}>: include <{twin}>."
    if {stem, stem.removeprefix("c")} & _HOST_HEADERS:
        return f"NVRTC has no host headers such as <{name}>. printf and math need none."
    if missing := toolkit.missing_header_packages(folders):
        return (
            f"Some of CUDA {toolkit.nvrtc_version()[0]}'s headers were not found. If this is one, "
            f"install conda's {' and '.join(missing)}, or set CUDA_HOME to a toolkit."
        )
    return ""


def _for_a_stray_character(quoted: str) -> str:
    if (character := next((letter for letter in quoted if not letter.isascii()), None)) is None:
        return ""
    if character == "\N{REPLACEMENT CHARACTER}":
        return "The line has bytes that are not UTF-8, which only comments and strings may hold."
    name = unicodedata.name(character, "unnamed")
    return (
        f"The line has U+{ord(character):04X} ({name}), which only comments and strings may hold."
    )


def for_failure(message: str, arch: object) -> str:
    """One sentence, or none."""
    if match := _MISSING_HEADER.search(message):
        return _for_a_missing_header(match[1])
    if match := _STRAY_CHARACTER.search(message):
        return _for_a_stray_character(match[1])
    if "--gpu-architecture" in message:
        known = ", ".join(f"sm_{number}" for number in toolkit.nvrtc_architectures())
        return f"arch={arch!r} is not one of this NVRTC's: {known}."
    return ""
