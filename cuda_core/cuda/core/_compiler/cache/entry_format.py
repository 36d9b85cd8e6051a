"""The layout of a cache entry on disk: a header, a description in JSON, and the code.

Every later release must read version 1. The checksum covers the key too, so an entry that was
torn, damaged or put under another name is never taken for the right one.
"""

from __future__ import annotations

import os
from hashlib import sha256
from struct import Struct

from cuda.core._compiler.cache.resource import join_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

MAX_ENTRY_BYTES = 2**32 - 1
_MAGIC = b"CUDAPROG"
_VERSION = 1
# Magic, version, size of the description, size of the code, checksum.
HEADER = Struct("<8sIII32s")

# A header's checksum stands for the whole entry, so an entry that is read again needs no more.
_VERIFIED_BYTES = 2**25
_BOOKKEEPING_BYTES = 512
_verified: dict[tuple[bytes, bytes], bytes] = {}
_verified_size = 0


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


def _read_all(descriptor: int, size: int) -> bytes:
    """Less only at the end of the file. One read gives at most 2 GiB."""
    parts = []
    while size and (part := os.read(descriptor, size)):
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def _remember(key: bytes, header: bytes, value: bytes, size: int) -> None:
    global _verified_size
    if _verified_size + size > _VERIFIED_BYTES:
        _verified.clear()
        _verified_size = 0
    if size <= _VERIFIED_BYTES:
        _verified[key, header] = value
        _verified_size += size


def read(descriptor: int, key: bytes) -> bytes:
    """The value in an open file. Raises ValueError if it is damaged or of a later version."""
    header = os.read(descriptor, HEADER.size)
    if (value := _verified.get((key, header))) is not None:
        return value
    if len(header) < HEADER.size:
        raise ValueError("no header")
    magic, version, description_size, code_size, checksum = HEADER.unpack(header)
    if (magic, version) != (_MAGIC, _VERSION):
        raise ValueError("another format")
    size = description_size + code_size
    if size > MAX_ENTRY_BYTES or HEADER.size + size != os.fstat(descriptor).st_size:
        raise ValueError("wrong size")
    description, code = _read_all(descriptor, description_size), _read_all(descriptor, code_size)
    if checksum != _checksum(key, description, code):
        raise ValueError("wrong checksum")
    value = join_value(code, description)
    _remember(key, header, value, size + len(key) + _BOOKKEEPING_BYTES)
    return value
