"""What differs by operating system. driver/platform.cpp and engine/platform.h are the parts in C++."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from typing import NoReturn

LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda_emulator.so"


def become(command: list[str], environment: dict[str, str]) -> NoReturn:
    """Runs a program in place of this one."""
    if sys.platform == "win32":  # Its execve neither quotes the arguments nor waits.
        import signal
        import subprocess

        child = subprocess.Popen(command, env=environment)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The child gets Ctrl-C too.
        sys.exit(child.wait())
    else:
        os.execve(command[0], command, environment)
