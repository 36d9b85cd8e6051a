"""What differs by operating system or by compiler stands in the platform modules alone."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("cuda_bindings/cuda", "cuda_core/cuda", "cuda_emulator", "cuda_python_open")
PLATFORM_MODULES = {
    "cuda_bindings/cuda/bindings/_support/loading/platform.h",
    "cuda_bindings/cuda/bindings/_support/loading/platform.py",
    "cuda_core/cuda/core/_base/platform.h",
    "cuda_core/cuda/core/_base/platform.py",
    "cuda_emulator/cuda/emulator/_platform.py",
    "cuda_emulator/driver/platform.cpp",
    "cuda_emulator/engine/platform.h",
}
STANDARD_C = "assert errno float limits locale math signal stdarg stdatomic stddef stdint stdio stdlib string"
IN_ALL = [
    r"\bsys\.platform\b|\bos\.name\b|^\s*(import|from) (platform|fcntl|msvcrt|resource|posix|pwd)\b",
    r"\bos\.(uname|fork|register_at_fork|get\w*uid|sched_\w+|sysconf|statvfs|pread|pwrite|exec\w+)\b",
    r"\bO_(NONBLOCK|NOFOLLOW|DIRECTORY|BINARY)\b|\bdir_fd\b|\bWinDLL\b|CDLL\(None\)|[\"']/proc/",
]
IN_COMPILED = [
    r"\b(_WIN32|_MSC_VER|__linux__|__GNUC__|__clang__)\b|pragma GCC",
    r"\b(__attribute__|__declspec|__thread|__builtin_\w+|__atomic_\w+|__sync_\w+|__asm__|__alignof__|pthread_\w+)\b",
    rf"<(?!(?:Python|cuda\w*|{STANDARD_C.replace(' ', '|')})\.h>)[\w/]+\.h>",
    r"(?<!long )(?<!unsigned )(?<!\.)\blong\b(?! long)",  # It has 4 bytes on Windows.
]
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*|(?<!\S)# [^\n]*|\"\"\"[A-Z][^\"]*\"\"\"", re.DOTALL)
# It reads the sizes that a kernel was compiled with, which are the host's.
ALLOWED = {("cuda_emulator/engine/execute/printing.cpp", "long")}


def offences(name, text):
    patterns = IN_ALL if name.endswith(".py") else IN_ALL + IN_COMPILED
    found = re.finditer("|".join(patterns), COMMENT.sub("", text), re.MULTILINE)
    return {(name, each[0].strip()) for each in found}


def sources():
    for folder in FOLDERS:
        for path in (ROOT / folder).rglob("*"):
            name = path.relative_to(ROOT).as_posix()
            is_source = path.suffix in (".py", ".pyx", ".pxd", ".pxi", ".h", ".cpp")
            if is_source and "/headers/standard/" not in name and "/build_support/" not in name:
                yield name, path.read_text("utf-8")


def test_only_the_platform_modules_know_the_platform():
    found = set().union(*(offences(name, text) for name, text in sources()))
    assert {name for name, _ in found} >= PLATFORM_MODULES
    assert {each for each in found if each[0] not in PLATFORM_MODULES} == ALLOWED


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "if sys.platform == 'win32': pass"),
        ("a.py", "    import fcntl"),
        ("a.pyx", "from posix.unistd cimport read"),
        ("a.pyx", "cdef long count = 0"),
        ("a.pyx", 'cdef extern from "<pthread.h>":'),
        ("a.pyx", '"""static __thread int here;"""'),
        ("a.h", "#ifdef _WIN32"),
        ("a.h", "#include <sys/mman.h>"),
        ("a.cpp", "return __builtin_ctz(x);"),
    ],
)
def test_each_kind_is_seen(name, text):
    assert offences(name, text)
