"""Ways of saving a text that the compilers do not follow. Each answer completes "the file ..."."""

from __future__ import annotations

BOM = b"\xef\xbb\xbf"
WIDE_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
DOS_END_OF_FILE = b"\x1a"


def with_lf_line_ends(text: bytes) -> bytes:
    if text.find(b"\r") < 0:
        return text
    # A file that was converted twice ends its lines with CR CR LF.
    return b"\n".join([line.rstrip(b"\r") for line in text.split(b"\n")]).replace(b"\r", b"\n")


def why_a_line_is_lost(text: bytes) -> str | None:
    """In Shift JIS, GBK and Big5 a letter can end in the byte of a backslash, which joins lines."""
    if text.isascii() or (b"\\\n" not in text and b"\\\r" not in text):
        return None
    for number, line in enumerate(text.split(b"\n"), 1):
        line = line.rstrip(b"\r")
        if line.endswith(b"\\") and b"//" in line and line[-2] > 0x80:
            try:
                line.decode()
            except UnicodeDecodeError:
                return (
                    f"is not UTF-8, and the last letter of the comment on line {number} reads as "
                    "a backslash, which hides the next line: save it as UTF-8"
                )
    return None


def why_misread(header: bytes) -> str | None:
    """For what can compile, but to other code than it seems."""
    if b"\r" in header and any(b"\r" in line.strip() for line in header.split(b"\n")):
        return "ends lines with CR alone, which NVRTC does not take as a line end: use LF or CRLF"
    return why_a_line_is_lost(header)


def why_unreadable(header: bytes) -> str | None:
    """For what NVRTC rejects without naming the cause."""
    if header.startswith(BOM):
        return "starts with a UTF-8 byte order mark (BOM): save it without one"
    if header.startswith(WIDE_BOMS) or b"\0" in header:
        return "has NULs, as UTF-16 and UTF-32 text does: save it as UTF-8"
    if header.rstrip().endswith(DOS_END_OF_FILE):
        return "ends with DOS's end-of-file mark (Ctrl-Z): delete it"
    return None
