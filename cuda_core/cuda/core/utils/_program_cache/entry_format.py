"""The layout of a cache entry on disk: a header, a description in JSON, and the code.

Every later release must read version 1. The checksum covers the key too, so an entry that was
torn, damaged or put under another name is never taken for the right one.
"""

from __future__ import annotations

import os
from hashlib import sha256
from struct import Struct

from cuda.core.utils._program_cache.resource import join_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

MAX_ENTRY_BYTES = 2**32 - 1
_MAGIC = b"CUDAPROG"
_VERSION = 1
# Magic, version, size of the description, size of the code, checksum.
HEADER = Struct("<8sIII32s")


def _checksum(key: bytes, description: bytes, code: bytes) -> bytes:
    checksum = sha256(sha256(key).digest())
    checksum.update(sha256(description).digest())
    checksum.update(code)
    return checksum.digest()


def write(file: BinaryIO, key: bytes, code: bytes, description: bytes) -> None:
    if (size := len(description) + len(code)) > MAX_ENTRY_BYTES:
        raise ValueError(f"A cache entry of {size} bytes is beyond the limit of {MAX_ENTRY_BYTES}")
    checksum = _checksum(key, description, code)
    file.write(HEADER.pack(_MAGIC, _VERSION, len(description), len(code), checksum))
    file.write(description)
    file.write(code)


def read(file: BinaryIO, key: bytes) -> bytes:
    """The entry's value. Raises ValueError if it is damaged or of a later version."""
    header = file.read(HEADER.size)
    if len(header) < HEADER.size:
        raise ValueError("no header")
    magic, version, description_size, code_size, checksum = HEADER.unpack(header)
    if (magic, version) != (_MAGIC, _VERSION):
        raise ValueError("another format")
    size = description_size + code_size
    if size > MAX_ENTRY_BYTES or HEADER.size + size != os.fstat(file.fileno()).st_size:
        raise ValueError("wrong size")
    description, code = file.read(description_size), file.read(code_size)
    if checksum != _checksum(key, description, code):
        raise ValueError("wrong checksum")
    return join_value(code, description)
