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

from cuda.core._base import platform
from cuda.core._compiler.exceptions import UnknownInputs
from cuda.core._compiler.headers import toolkit_files
from cuda.core._compiler.text import clean_source, reads_the_clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

MAX_HEADER_BYTES = 2**28
MAX_HEADERS = 100_000

# File times are coarse, so a file this young could change again without its times changing.
_SETTLED_AFTER_NS = 3 * 10**9
_ARGUMENT = rb'\b[ \t]*+(\()?[ \t]*+("[^"\n]*+"|<[^<>\n]*+>)?'
# One pattern for each word, since a pattern that starts with plain text is found much faster.
_INCLUDE = re.compile(rb"include(?:_next)?" + _ARGUMENT)
_INCLUDE_MACRO = re.compile(rb"INCLUDE(?:_NEXT)?" + _ARGUMENT)
# Whoever includes the macro, a header of the toolkit perhaps, reads this file.
_NAMES_A_HEADER = re.compile(
    rb'define[ \t]++\w++[ \t]++(<[\w./+-]++>|"[^"\n]*?\.(?:h|hh|hpp|hxx|cuh|cu|inl|inc|def)")'
)
# Thrust builds the names of headers from these.
_NAMES_A_FOLDER = re.compile(rb"define[ \t]++\w{0,80}_SYSTEM_ROOT\b")
_PROBES = (b"__has_", b"HAS_")
_DEFINES_A_PROBE = re.compile(rb"define\s++\w*?(?:__has_|HAS_)(?:include|INCLUDE|\Z)")
_LINE_SPLICE = re.compile(rb"\\[ \t\r]*+\n")
_CONTEXT_BYTES = 200
_QUESTION_MARK, _BACKSLASH = b"?\\"  # As numbers, which `in` finds much faster than bytes.


def _spliced(text: bytes) -> bytes:
    if _QUESTION_MARK in text and b"??" in text:  # Whether trigraphs count depends on the standard.
        text += b"\n" + text.replace(b"??/", b"\\").replace(b"??=", b"#")
    return _LINE_SPLICE.sub(b"", text) if _BACKSLASH in text else text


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

    __slots__ = (
        "computed",
        "digest",
        "has_kernels",
        "includes",
        "macros",
        "needs_cleaning",
        "reads_clock",
    )

    def __init__(self, content: bytes) -> None:
        try:
            clean = clean_source(content, "a header")
        except ValueError:
            clean = content
        text = _spliced(clean)
        self.digest = sha256(content).digest()
        self.needs_cleaning = clean != content.replace(b"\r\n", b"\n")
        self.has_kernels = b"__global__" in text
        self.reads_clock = reads_the_clock(text)
        folder = _NAMES_A_FOLDER.search(text)
        self.computed = folder and folder[0]  # A directive that names no file.
        self.includes = self._names(text, _INCLUDE) + self._names(text, _INCLUDE_MACRO)
        self.macros: tuple[bytes, ...] = tuple(_NAMES_A_HEADER.findall(text)[:MAX_HEADERS])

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
        settled = time.time_ns() - platform.last_change_ns(status) > _SETTLED_AFTER_NS
        try:
            with open(path, "rb") as file:
                scan = Scan(file.read())
        except OSError as error:
            raise UnknownInputs(f"a header cannot be read: {error}") from None
        if len(_scans) >= MAX_HEADERS:
            _scans.clear()
        (_scans if settled else young)[state] = scan
    return scan


def real_path(path: bytes) -> bytes:
    """A link to a file is left as it is: the file's own includes are sought beside the link."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


class QuotedFolders:
    """Where a quoted include is sought before `include_path`. The source is in `home`."""

    def __init__(
        self, home: bytes, *, is_nvcc: bool = False, no_source_include: bool = False
    ) -> None:
        self._home, self._is_nvcc, self._no_source_include = home, is_nvcc, no_source_include

    def of_source(self) -> list[bytes]:
        return [] if self._no_source_include else [self._home]

    def of_header(self, folder: bytes) -> list[bytes]:
        if self._is_nvcc:
            return [folder, *self.of_source()]
        return [] if self._no_source_include else [folder]

    def of_pre_include(self) -> list[bytes]:
        return [b".", *self.of_source()] if self._is_nvcc else [b"."]


class Search:
    """One walk through a source's headers. `toolkit` are those of `folders` that are not the user's.

    It stops at the toolkit's headers, and only notes their names, unless it `reads_toolkit`.
    """

    def __init__(
        self, folders: Sequence[bytes], toolkit: Sequence[bytes], *, reads_toolkit: bool
    ) -> None:
        self._folders, self._toolkit, self._reads_toolkit = list(folders), toolkit, reads_toolkit
        self._tried: set[tuple[bytes, bytes]] = set()
        self._followed: set[bytes] = set()
        self._real_folders: dict[bytes, bytes] = {}
        self._pending: list[tuple[list[bytes], Scan, bool]] = []
        self._young: dict[State, Scan] = {}
        # Covers the files that were read, and where each was found.
        self.digest = sha256()
        self.files: dict[bytes, Scan] = {}  # The user's, by real path.
        self.macro_names: dict[bytes, bytes] = {}
        self.toolkit_names: set[bytes] = set()
        self.unknown: str | None = None

    def run(
        self, source: bytes, folder: bytes, pre_includes: Iterable[bytes], **rules: bool
    ) -> None:
        """Finds each header that `source`, which is in `folder`, may include, by QuotedFolders' `rules`."""
        self.quoted = QuotedFolders(folder, **rules)
        try:
            self._pending.append((self.quoted.of_source(), Scan(source), False))
            for name in pre_includes:
                self._find(self.quoted.of_pre_include(), b'"%s"' % name, False)
            while self._pending:
                self._follow(*self._pending.pop())
        except UnknownInputs as error:
            self.unknown = str(error)

    def _follow(self, near: list[bytes], scan: Scan, in_toolkit: bool) -> None:
        # The toolkit's macros choose among its own files, or are the user's and seen there.
        if scan.computed and not in_toolkit:
            directive = scan.computed.decode(errors="replace").strip()
            self.unknown = f"'{directive}' does not name its file"
        if scan.reads_clock and not in_toolkit:
            self.unknown = "a file asks for the date or time"
        for name in scan.includes:
            self._find(near, name, in_toolkit)
        for name in scan.macros:
            if path := self._find(near, name, in_toolkit):
                self.macro_names.setdefault(name[1:-1], path)

    def _find(self, near: list[bytes], spelled: bytes, from_toolkit: bool) -> bytes | None:
        """Follows every file of this name, and returns the first that is new."""
        name, first = spelled[1:-1], None
        own = near if spelled.startswith(b'"') else []
        for place, folder in enumerate(own + self._folders):
            if (folder, name) in self._tried:
                continue
            self._tried.add((folder, name))
            path = os.path.join(folder, name)
            try:
                status = os.stat(path)
            except (OSError, ValueError):
                continue
            if stat.S_ISDIR(status.st_mode):
                continue
            is_toolkits = folder in self._toolkit and toolkit_files.owns(folder, name)
            if is_toolkits and not self._reads_toolkit:
                self.toolkit_names.add(name)
                continue
            scan = _scan_file(path, status, self._young)
            self.digest.update(b"%d %d %s %s" % (place, len(name), name, scan.digest))
            # The user's copy is read, but its computed includes do not rule out the cache.
            is_toolkits = is_toolkits or toolkit_files.is_in_a_copy_of_cccl(folder, name)
            path = self._queue(
                path, scan, is_toolkits or (from_toolkit and bool(own) and not place)
            )
            first = first or path
        return first

    def _queue(self, path: bytes, scan: Scan, is_toolkits: bool) -> bytes:
        home, name = os.path.split(path)
        if home not in self._real_folders:
            self._real_folders[home] = os.path.realpath(home)
        path = os.path.join(self._real_folders[home], name)
        if path not in self._followed:
            if len(self._followed) >= MAX_HEADERS:
                raise UnknownInputs(f"the source includes more than {MAX_HEADERS} headers")
            self._followed.add(path)
            near = self.quoted.of_header(self._real_folders[home])
            self._pending.append((near, scan, is_toolkits))
            if not is_toolkits:
                self.files[path] = scan
        return path
