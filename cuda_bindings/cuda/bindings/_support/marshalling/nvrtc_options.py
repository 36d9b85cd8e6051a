"""The options on which NVRTC aborts the process instead of failing."""

import contextlib
import os

_NEED_A_VALUE = {b"ptxas-options", b"Xptxas", b"Ofast-compile", b"Ofc", b"dopt"}


def check(options: list[bytes], where: str) -> None:
    for position, option in enumerate(options):
        name, equals, value = option.strip().lstrip(b"-").partition(b"=")
        problem = ""
        if name in _NEED_A_VALUE and equals and not value:
            problem = "has no value"
        elif name == b"fdevice-time-trace" and value:
            problem = _why_not_writable(value + b".json")
        if problem:
            raise ValueError(f"item {position} of {where}, {os.fsdecode(option)!r}, {problem}")


def _why_not_writable(path: bytes) -> str:
    """Only trying tells: os.access lets root write anywhere."""
    is_new = not os.path.lexists(path)
    try:
        open(path, "ab").close()
    except OSError as error:
        return f"names a file that cannot be written: {error.strerror}"
    if is_new:
        with contextlib.suppress(FileNotFoundError):  # another compile has the same name
            os.unlink(path)
    return ""
