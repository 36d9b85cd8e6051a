"""cuFile's statistics structs have no version, and the first level's grows at its end within a major.

The other levels begin with that struct, so their later fields move. The library therefore writes to
spare memory, from which the fields that this build knows are copied.
"""

import ctypes
import functools

from cuda.bindings import cufile
from cuda.bindings._support.errors import NotSupportedError
from cuda.bindings._support.loading import loader

ROOM = 1 << 15  # six times the largest of the structs
_FIRST_LEVEL_1_SIZE = 512
_UNWRITTEN = b"\xab"


@functools.cache
def _level_1_sizes() -> tuple[int, int]:
    """In this build and in the library, whose size shows only in how much it writes."""
    probe = ctypes.create_string_buffer(_UNWRITTEN * ROOM, ROOM)
    address = loader.load("cufile").symbol("cuFileGetStatsL1")
    if status := ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(address)(probe):
        raise cufile.cuFileError._from_call("cuFileGetStatsL1", None, status)
    written = -(-len(probe.raw.rstrip(_UNWRITTEN)) // 8) * 8
    struct = getattr(cufile, "StatsLevel1")()  # noqa: B009 - CUDA 12 has none
    return memoryview(struct).nbytes, max(written, _FIRST_LEVEL_1_SIZE)


def fit(written: bytes, size: int) -> bytes:
    """This build's struct of `size` bytes, from the library's."""
    ours, theirs = _level_1_sizes()
    end = theirs + size - ours
    if written[end:] != bytes(ROOM - end):
        raise NotSupportedError(
            f"{loader.load('cufile').path} lays out its statistics in a way that these bindings "
            "do not know. Update cuda-bindings, or install an older cuFile."
        )
    return written[: min(ours, theirs)].ljust(ours, b"\0") + written[theirs:end]
