"""What the tests need of the operating system and of its C compiler, which is GCC or MinGW."""

import ctypes
import functools
import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from pathlib import Path

import pytest

from cuda.bindings._support.loading.libraries import LIBRARIES

WINDOWS = sys.platform == "win32"
EXTENSION_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
A_LOCALE = "en_US.UTF-8" if WINDOWS else "C.UTF-8"
CACHE_HOME = "LOCALAPPDATA" if WINDOWS else "XDG_CACHE_HOME"
TOP_BIT_OF_LONG = 2**31 if WINDOWS else 2**63
SIZE_T = "unsigned long long" if WINDOWS else "unsigned long"
CUFILE = [] if WINDOWS else ["cufile"]
COMPILERS = ["nvrtc", pytest.param("nvcc", marks=pytest.mark.linux("compiler='nvcc'"))]

_HEAP_BYTES = b"""
#include <windows.h>
size_t heap_bytes(void) {
    PROCESS_HEAP_ENTRY entry = {0};
    size_t total = 0;
    HeapLock(GetProcessHeap());
    while (HeapWalk(GetProcessHeap(), &entry)) total += entry.wFlags & PROCESS_HEAP_ENTRY_BUSY ? entry.cbData : 0;
    HeapUnlock(GetProcessHeap());
    return total;
}
"""


def any_is_loaded(*libraries):
    """An expression for a child process, of these libraries or else of all."""
    files = [LIBRARIES[name].file for name in libraries or LIBRARIES]
    if WINDOWS:
        return f"any(map(__import__('ctypes').WinDLL('kernel32').GetModuleHandleW, {files}))"
    stems = [f"/{file.partition('.')[0]}.so" for file in files]
    return f"any(map(open('/proc/self/maps').read().count, {stems}))"


def run_c_compiler(*arguments, source=None, cwd=None):
    compiler = [word.strip('"') for word in shlex.split(os.environ.get("CC", "gcc"), posix=False)]
    if source is not None:
        arguments = ("-xc", "-", "-xnone", *arguments)
        source = source.encode() if isinstance(source, str) else source
    own = ["-static"] if WINDOWS else []  # so that it needs none of MinGW's libraries
    subprocess.run([*compiler, *arguments, *own], input=source, cwd=cwd, check=True)


def build_library(path, *arguments, source=None, cwd=None):
    run_c_compiler("-shared", "-fPIC", "-pthread", *arguments, "-o", path, source=source, cwd=cwd)
    return path


def build_once(path, *arguments, source=None):
    """Processes may race to build it. Its folder's name stands for its inputs."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as private:
            build_library(Path(private, path.name), *arguments, source=source)
            if not path.exists():  # Windows would not replace one that is in use.
                Path(private, path.name).replace(path)
    return path


def build_extension(source, *arguments, cwd):
    """From a C file, whose path without its suffix becomes the module's."""
    include = Path(sysconfig.get_path("include"))
    python = [include.parent / f"libs/python3{sys.version_info.minor}.lib"] if WINDOWS else []
    module = source.removesuffix(".c") + EXTENSION_SUFFIX
    build_library(module, source, f"-I{include}", *arguments, *python, cwd=cwd)


def press_ctrl_c():
    """From another thread. Windows runs the handler on one too, and Linux on the main thread."""
    if WINDOWS:
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def copy_folder(source, target, *left_out):
    """Without the files' times, for which Python calls a function that wine 8 lacks."""
    ignore = shutil.ignore_patterns(*left_out)
    shutil.copytree(source, target, ignore=ignore, copy_function=shutil.copy)


def c_library():
    return ctypes.CDLL("ucrtbase" if WINDOWS else None)


class _HeapUsage(ctypes.Structure):
    """glibc's `struct mallinfo`."""

    _fields_ = (
        ("unused", ctypes.c_int * 4),
        ("mapped", ctypes.c_int),
        ("also_unused", ctypes.c_int * 2),
        ("allocated", ctypes.c_int),
        ("rest", ctypes.c_int * 2),
    )


@functools.cache
def _heap_walker():
    path = Path(__file__).parents[2] / "build/heap-walker/heap.dll"
    function = ctypes.CDLL(str(build_once(path, source=_HEAP_BYTES))).heap_bytes
    function.restype = ctypes.c_size_t
    return function


def heap_bytes():
    """What malloc has handed out and not got back."""
    if WINDOWS:
        return _heap_walker()()
    mallinfo = c_library().mallinfo
    mallinfo.restype = _HeapUsage
    usage = mallinfo()
    return usage.allocated + usage.mapped


def descriptor_count():
    if WINDOWS:
        return sum(map(os.path.exists, range(512)))
    return len(os.listdir("/proc/self/fd"))
