"""Turns what users give as source, names and paths into the C strings that compilers take."""

from __future__ import annotations

import os

_DOS_END_OF_FILE = b"\x1a"


def _encode(value: object, what: str) -> bytes:
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if not isinstance(value, str):
        raise TypeError(f"{what} must be text, as str or bytes, not {type(value).__name__}")
    try:
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise ValueError(f"{what} has an invalid character at index {error.start}") from None


def c_string(value: object, what: str) -> bytes:
    """`value` as bytes without trailing NULs. An inner NUL would cut it short, so is refused."""
    text = _encode(value, what).rstrip(b"\0")
    if (position := text.find(0)) >= 0:
        raise ValueError(f"{what} has a NUL at byte {position}")
    return text


def c_path(value: object, what: str) -> bytes:
    """Like `c_string`, and takes path objects too."""
    return c_string(os.fsencode(value) if isinstance(value, os.PathLike) else value, what)


def _decoded(value: object, what: str) -> object:
    if not isinstance(value, (bytes, bytearray, memoryview)):
        return value
    from json import detect_encoding

    try:
        return str(value, detect_encoding(bytes(value[:4])), "surrogateescape")
    except UnicodeDecodeError as error:
        raise ValueError(f"{what} is not text: {error}") from None


def clean_source(value: object, what: str) -> bytes:
    """Source text, however it was saved, with no byte order mark and with LF line ends."""
    if isinstance(value, str) and value.isascii() and "\r" not in value and "\0" not in value:
        return value.encode().rstrip(_DOS_END_OF_FILE)
    text = c_string(_decoded(value, what), what).removeprefix("\ufeff".encode())
    # To the compilers a lone CR ends no line. A file converted twice has CR CR LF.
    if b"\r" in text:
        text = b"\n".join([line.rstrip(b"\r") for line in text.split(b"\n")]).replace(b"\r", b"\n")
    if not text.isascii() and b"\\\n" in text:
        import re

        # In Shift JIS, GBK and Big5 a comment's last letter can end in a backslash's byte.
        text = re.sub("(?<=[\udc80-\udcff])\\\\$", "", decode(text), flags=re.M).encode(
            errors="surrogateescape"
        )
    return text.rstrip(_DOS_END_OF_FILE)


def clean_ptx(value: object, what: str) -> bytes:
    """The assembler refuses all but ASCII, even in a comment."""
    text = clean_source(value, what)
    return text if text.isascii() else decode(text).encode("ascii", errors="replace")


def reads_the_clock(source: bytes) -> bool:
    return b"__DATE__" in source or b"__TIME__" in source or b"__TIMESTAMP__" in source


def line_directive(path: bytes) -> bytes:
    """Makes the compiler take what follows for the start of this file."""
    escaped = path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'#line 1 "%s"\n' % escaped.replace(b"\r", b"\\r")


def decode(name: bytes) -> str:
    """The inverse of `c_string`."""
    return name.decode(errors="surrogateescape")


def decode_log(log: bytes | bytearray) -> str:
    """A compiler's log as text, whatever bytes it quotes."""
    return log.rstrip(b"\0").decode(errors="replace")
