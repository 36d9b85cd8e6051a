"""linux-aarch64 under qemu."""

from __future__ import annotations

import os
import shlex

from build_support.trees import write_if_changed

from .base import CrossPlatform

_TRIPLE = "aarch64-conda-linux-gnu"


class Aarch64(CrossPlatform):
    name = "linux-aarch64"
    compilers = (
        "gxx_impl_linux-aarch64={gcc}",
        "sysroot_linux-aarch64={glibc}",
        "qemu-execve-aarch64",
    )
    tests = ("tests/bindings", "tests/core", "tests/emulator", "tests/generator", "tests/platforms")

    def build_settings(self) -> dict[str, str]:
        programs = self.tools / "bin" / _TRIPLE
        return {"CC": f"{programs}-gcc", "CXX": f"{programs}-g++"}

    def python_command(self) -> list[str]:
        """A script, which Python takes for `sys.executable`, so that its children are emulated too."""
        qemu = (self.tools / "bin/qemu-execve-aarch64", "-L", self.tools / _TRIPLE / "sysroot")
        python = self.prefix / f"bin/python{self.python_version}"
        script = self.prefix / "bin/emulated-python"
        command = f'{shlex.join(map(str, qemu))} -0 "$0" {shlex.quote(str(python))} "$@"'
        write_if_changed(script, os.fsencode(f"#!/bin/sh\nexec {command}\n"))
        script.chmod(0o755)
        return [str(script)]

    def run_settings(self) -> dict[str, str]:
        return self.build_settings() | {"UNDER_QEMU": "1"}
