"""win-64, built with MinGW and run under wine."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path, PureWindowsPath
from typing import ClassVar

from ..commands import run
from .base import CrossPlatform

_HERE = Path(__file__).parent


def _in_wine(path: Path) -> str:
    return str(PureWindowsPath("Z:", path))


class Windows(CrossPlatform):
    name = "win-64"
    compilers: ClassVar[tuple[str, ...]] = ("gxx_impl_win-64={gcc}",)
    programs = {"wine": "wine and wine64"}  # noqa: RUF012
    tests = ("tests/bindings", "tests/core", "tests/emulator", "tests/generator", "tests/platforms")

    def _compiler(self, name: str) -> Path:
        return self.tools / f"bin/x86_64-w64-mingw32-{name}"

    def build_settings(self) -> dict[str, str]:
        guards = self.root / "libmsvc_guards.a"
        run(self._compiler("gcc"), "-c", _HERE / "msvc_guards.s", "-o", guards.with_suffix(".o"))
        run(self._compiler("ar"), "rcsD", guards, guards.with_suffix(".o"))
        return {
            "CC": str(self._compiler("gcc")),
            "CXX": str(self._compiler("g++")),
            "LDFLAGS": "-static-libgcc",
            "CMAKE_ARGS": f"-DCMAKE_C_STANDARD_LIBRARIES={guards}",
        }

    def _wine_settings(self) -> dict[str, str]:
        return {
            "WINEPREFIX": str(self.root / "wine"),
            "WINEDEBUG": "-all",
            # No dialogs; no propsys, in which `platform.uname` crashes; and Microsoft's C library.
            "WINEDLLOVERRIDES": "mscoree,mshtml,propsys=;winedbg.exe=d;ucrtbase=n,b",
            "LC_ALL": "C.UTF-8",
        }

    def python_command(self) -> list[str]:
        if not (stamp := self.root / "wine/is_ready").exists():
            print("Setting up wine", file=sys.stderr)
            settings, log = self._wine_settings(), self.root / "wine.log"
            run("wine", "winecfg", "-v", "win10", env=settings, log=log)
            stamp.touch()
        # Under wine, Python cannot start if its output goes straight to a file.
        script = 'set -o pipefail; wine "$@" </dev/null 2>&1 | cat'
        return ["bash", "-c", script, "wine", str(self.prefix / "python.exe")]

    def run_settings(self) -> dict[str, str]:
        # conda-forge's Windows compiler is for Linux here, so the tests reach it through a bridge.
        bridge = (self.prefix / "python.exe", _HERE / "from_wine.py")
        compiler = [*(f'"{_in_wine(path)}"' for path in bridge), f'"{self._compiler("gcc")}"']
        # pytest clears old folders, and under wine it would follow the links in those of Linux runs.
        temporary = Path(tempfile.gettempdir(), f"wine-tests-{os.getuid()}")
        temporary.mkdir(0o700, exist_ok=True)
        return self._wine_settings() | {
            "CC": " ".join(compiler),
            "PYTHONDONTWRITEBYTECODE": "",  # Many tests start a Python, and none is compiled yet.
            "WINEPATH": _in_wine(self.prefix / "Library/bin"),
            "PYTEST_DEBUG_TEMPROOT": _in_wine(temporary),
        }
