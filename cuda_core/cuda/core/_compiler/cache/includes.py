"""Finds the files that a source may include.

NVRTC cannot list the files it reads, so they are found here, without preprocessing: every include
is followed, whatever #if surrounds it, into every folder that has such a file. A header too many
costs at worst a needless compile; one too few would give a wrong kernel.
"""

from __future__ import annotations

import os
import re
import stat
import time
from hashlib import sha256

from cuda.core._compiler import encodings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

MAX_HEADER_BYTES = 2**28
MAX_HEADERS = 100_000

# File times are coarse, so a file this young could change again without its times changing.
_SETTLED_AFTER_NS = 3 * 10**9
_ARGUMENT = rb'\b[ \t]*+(\()?[ \t]*+("[^"\n]*+"|<[^<>\n]*+>)?'
# One pattern for each word, since a pattern that starts with plain text is found much faster.
_INCLUDE = re.compile(rb"include(?:_next)?" + _ARGUMENT)
_INCLUDE_MACRO = re.compile(rb"INCLUDE(?:_NEXT)?" + _ARGUMENT)
_PROBES = (b"__has_", b"HAS_")
_DEFINES_A_PROBE = re.compile(rb"define\s++\w*?(?:__has_|HAS_)(?:include|INCLUDE|\Z)")
_LINE_SPLICE = re.compile(rb"\\[ \t\r]*+\n")
_CONTEXT_BYTES = 200
_QUESTION_MARK, _BACKSLASH = b"?\\"  # As numbers, which `in` finds much faster than bytes.


class UnknownInputs(ValueError):
    """What the compile would read cannot be told beforehand."""


def _spliced(text: bytes) -> bytes:
    if _QUESTION_MARK in text and b"??" in text:  # Whether trigraphs count depends on the standard.
        text += b"\n" + text.replace(b"??/", b"\\").replace(b"??=", b"#")
    return _LINE_SPLICE.sub(b"", text) if _BACKSLASH in text else text


def may_include(text: bytes) -> bool:
    text = _spliced(text)
    return text.find(b"include") >= 0 or text.find(b"INCLUDE") >= 0


def _asks_for_a_file(text: bytes, match: re.Match[bytes]) -> bool:
    """Whether this word is a directive or a probe such as __has_include, and not just the word."""
    start = match.start()
    before = text[max(start - _CONTEXT_BYTES, 0) : start].rpartition(b"\n")[2]
    if before.endswith(_PROBES):
        if b"define " in before:
            # A macro named like a probe passes on a name, which is seen where the macro is used.
            return not _DEFINES_A_PROBE.search(before)
        return match[1] is not None
    introducer = before.rpartition(b"*/")[2].strip()
    if not introducer:  # The # may be before a comment, or further back than was looked.
        return b"*/" in before or len(before) == _CONTEXT_BYTES
    return introducer in (b"#", b"%:")


class Scan:
    """What one text asks for. Names keep their quotes or brackets."""

    __slots__ = ("computed", "digest", "includes", "misread", "unreadable")

    def __init__(self, content: bytes) -> None:
        text = _spliced(content)
        self.digest = sha256(content).digest()
        self.computed: bytes | None = None  # A directive that names no file.
        self.includes = self._names(text, _INCLUDE) + self._names(text, _INCLUDE_MACRO)
        self.misread = encodings.why_misread(content)
        self.unreadable = encodings.why_unreadable(content)

    def _names(self, text: bytes, word: re.Pattern[bytes]) -> tuple[bytes, ...]:
        names: dict[bytes, None] = {}
        for match in word.finditer(text):
            if match[2]:
                names[match[2]] = None
                if len(names) > MAX_HEADERS:
                    raise UnknownInputs(f"one file names more than {MAX_HEADERS} headers")
            elif self.computed is None and _asks_for_a_file(text, match):
                start = match.start()
                self.computed = text[start : start + _CONTEXT_BYTES].partition(b"\n")[0]
        return tuple(names)


State = tuple[int, ...]
_scans: dict[State, Scan] = {}


def _scan_file(path: bytes, status: os.stat_result, young: dict[State, Scan]) -> Scan:
    """A file that has not settled is remembered only in `young`, which lasts for one search."""
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_HEADER_BYTES:
        raise UnknownInputs(
            f"{os.fsdecode(path)} is not a plain file of at most {MAX_HEADER_BYTES} bytes"
        )
    state = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if (scan := _scans.get(state) or young.get(state)) is None:
        settled = time.time_ns() - status.st_ctime_ns > _SETTLED_AFTER_NS
        try:
            with open(path, "rb") as file:
                scan = Scan(file.read())
        except OSError as error:
            raise UnknownInputs(f"a header cannot be read: {error}") from None
        if len(_scans) >= MAX_HEADERS:
            _scans.clear()
        (_scans if settled else young)[state] = scan
    return scan


class Search:
    """One walk through a source's headers.

    An include that a macro computes raises UnknownInputs if `strict`, and is otherwise passed over.
    `digest` covers the files that were found so far, and where each was found.
    """

    def __init__(self, folders: Sequence[bytes], toolkit: Sequence[bytes], *, strict: bool) -> None:
        self._folders = [*folders, *toolkit]
        self._toolkit = tuple(folder + b"/" for folder in toolkit)
        self._strict = strict
        self._tried: set[tuple[bytes, bytes]] = set()
        self._followed: set[tuple[int, int, bytes]] = set()
        self._real_folders = {folder: folder for folder in toolkit}
        self._pending: list[tuple[bytes, Scan]] = []
        self._young: dict[State, Scan] = {}
        self.digest = sha256()

    def headers(
        self, source: bytes, folder: bytes, pre_includes: Iterable[bytes]
    ) -> Iterator[tuple[bytes, Scan]]:
        """The path and the scan of each header that `source`, which is in `folder`, may include."""
        self._pending.append((folder, Scan(source)))
        yield from self._find(b".", [b'"%s"' % name for name in pre_includes])
        while self._pending:
            folder, scan = self._pending.pop()
            # The toolkit's macros choose among its own files, and those change only together.
            if scan.computed and self._strict and not (folder + b"/").startswith(self._toolkit):
                directive = scan.computed.decode(errors="replace").strip()
                raise UnknownInputs(f"'{directive}' does not name its file")
            yield from self._find(folder, scan.includes)

    def _find(self, home: bytes, names: Iterable[bytes]) -> Iterator[tuple[bytes, Scan]]:
        for name in names:
            own = [home] if name.startswith(b'"') else []
            for place, folder in enumerate(own + self._folders):
                if (folder, name) in self._tried:
                    continue
                self._tried.add((folder, name))
                path = os.path.join(folder, name[1:-1])
                try:
                    status = os.stat(path)
                except (OSError, ValueError):
                    continue
                if stat.S_ISDIR(status.st_mode):
                    continue
                scan = _scan_file(path, status, self._young)
                self.digest.update(b"%d %d %s %s" % (place, len(name), name, scan.digest))
                if self._queue(path, status, scan):
                    yield path, scan

    def _queue(self, path: bytes, status: os.stat_result, scan: Scan) -> bool:
        """Says whether the header is new."""
        home = os.path.dirname(path)
        if home not in self._real_folders:
            self._real_folders[home] = os.path.realpath(home)
        identity = (status.st_dev, status.st_ino, self._real_folders[home])
        if identity in self._followed:
            return False
        if len(self._followed) >= MAX_HEADERS:
            raise UnknownInputs(f"the source includes more than {MAX_HEADERS} headers")
        self._followed.add(identity)
        self._pending.append((self._real_folders[home], scan))
        return True
