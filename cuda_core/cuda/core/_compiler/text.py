"""Turns what users give as source, names and paths into the C strings that compilers take."""

from __future__ import annotations

import os

from cuda.core._compiler import encodings


def _encode(value: object, what: str) -> bytes:
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if not isinstance(value, str):
        raise TypeError(f"{what} must be str or bytes, not {type(value).__name__}")
    try:
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise ValueError(f"{what} has an invalid character at index {error.start}") from None


def c_string(value: object, what: str) -> bytes:
    """`value` as bytes without trailing NULs. An inner NUL would cut it short, so is refused."""
    data = _encode(value, what)
    text = data.rstrip(b"\0")
    if text.startswith(encodings.WIDE_BOMS):
        raise ValueError(f"{what} is UTF-16 or UTF-32 text, which has NULs: save it as UTF-8")
    if (position := text.find(0)) >= 0:
        raise ValueError(
            f"{what} has a NUL at byte {position}. If it was saved as UTF-16, save it as UTF-8."
        )
    return text


def c_path(value: object, what: str) -> bytes:
    """Like `c_string`, and takes path objects too."""
    return c_string(os.fsencode(value) if isinstance(value, os.PathLike) else value, what)


def clean_source(value: object, what: str) -> bytes:
    """Source text with no byte order mark and with LF line ends."""
    text = c_string(value, what).removeprefix(encodings.BOM).rstrip(encodings.DOS_END_OF_FILE)
    # To the compilers a lone CR ends no line, so a // comment would swallow the rest of the file.
    text = encodings.with_lf_line_ends(text)
    if fault := encodings.why_a_line_is_lost(text):
        raise ValueError(f"{what} {fault}")
    return text


def decode(name: bytes) -> str:
    """The inverse of `c_string`."""
    return name.decode(errors="surrogateescape")


def decode_log(log: bytes | bytearray) -> str:
    """A compiler's log as text, whatever bytes it quotes."""
    return log.rstrip(b"\0").decode(errors="replace")
