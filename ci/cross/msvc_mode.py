"""Reads the C and C++ of a Windows build as MSVC would, as nearly as a Linux machine can.

clang takes MSVC's target, dialect and macros, and refuses the extensions of GCC that it knows of.
The system's headers are MinGW's, since Microsoft's may not be passed on.
"""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from build_support.versions import BINDINGS, CORE, EMULATOR

from ..commands import run
from ..toolkits import environment_entry
from .windows import Windows

_DIALECT = ("--target=x86_64-pc-windows-msvc", "-fms-compatibility-version=19.39", "-fsyntax-only")
_FOR_MINGW = ("-fgnuc-version=14", "-D__MINGW32__", "-D__MINGW64__", "-D__declspec=__declspec")
_REFUSED = (
    "gnu",
    "vla",
    "pointer-arith",
    "zero-length-array",
    "c23-extensions",
    "c++20-extensions",
)
_LANGUAGES = {".c": ("-std=c17", "-Dtypeof=__typeof__"), ".cpp": ("-std=c++17",)}


class _WithClang(Windows):
    compilers = (*Windows.compilers, "clang-22")


def check(tools: Path, build_dir: Path) -> int:
    """Gives the number of files."""
    (library,) = tools.glob("lib/gcc/x86_64-w64-mingw32/*/include/c++")
    system = tools / "x86_64-w64-mingw32/sysroot/usr/include"
    flags = [*_DIALECT, *_FOR_MINGW, "-Wno-everything", *(f"-Werror={name}" for name in _REFUSED)]
    flags += ["-Itree", *(f"-isystem{folder}" for folder in (build_dir / "include").iterdir())]
    headers = {
        ".c": [f"-idirafter{system}", "-include", "reference_counts.h"],
        ".cpp": [f"-isystem{each}" for each in (library, library / "x86_64-w64-mingw32", system)],
    }

    def read(source: Path) -> None:
        own = (*_LANGUAGES[source.suffix], *headers[source.suffix])
        run(tools / "bin/clang-22", "--no-default-config", *flags, *own, source, cwd=build_dir)

    patterns = ("c/**/*.c", "tree/**/*.c", "tree/**/*.cpp")
    sources = [path for pattern in patterns for path in build_dir.glob(pattern)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(read, sources))
    return len(sources)


def main() -> None:
    platform = _WithClang(environment_entry(), glibc="")
    platform.set_up()
    for distribution in BINDINGS, CORE, EMULATOR:
        count = check(platform.tools, platform.root / distribution)
        print(f"{distribution}: clang accepts {count} files in MSVC's dialect", flush=True)


if __name__ == "__main__":
    main()
