"""Digests the headers that a source may include.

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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import TypeAlias

    # A text's digest; its includes, with their quotes or brackets; a directive that names no file.
    Scan: TypeAlias = tuple[bytes, tuple[bytes, ...], bytes | None]

MAX_HEADER_BYTES = 2**28
MAX_HEADERS = 100_000

# File times are coarse, so a file this young could change again without its times changing.
_SETTLED_AFTER_NS = 3 * 10**9
_INCLUDE = re.compile(rb'include(?:_next)?\b[ \t]*+(\()?[ \t]*+("[^"\n]*+"|<[^<>\n]*+>)?')
_LINE_SPLICE = re.compile(rb"\\[ \t\r]*+\n")
_CONTEXT_BYTES = 200

_scans: dict[tuple[int, ...], Scan] = {}


class UnknownInputs(ValueError):
    """What the compile would read cannot be told beforehand."""


def _asks_for_a_file(text: bytes, match: re.Match[bytes]) -> bool:
    """Whether this "include" is a directive or a __has_include, and not just the word."""
    before = text[max(match.start() - _CONTEXT_BYTES, 0) : match.start()].rpartition(b"\n")[2]
    if before.endswith(b"__has_"):
        # As the body of a macro it only passes on a name, which is seen where the macro is used.
        return match[1] is not None and b"define" not in before
    introducer = before.rpartition(b"*/")[2].strip()
    return introducer in (b"#", b"%:") or (not introducer and b"*/" in before)


def _scan(content: bytes) -> Scan:
    text = _LINE_SPLICE.sub(b"", content)
    includes: dict[bytes, None] = {}
    computed = None
    for match in _INCLUDE.finditer(text):
        if match[2]:
            includes[match[2]] = None
        elif computed is None and _asks_for_a_file(text, match):
            computed = text[match.start() : match.start() + _CONTEXT_BYTES].partition(b"\n")[0]
    return sha256(content).digest(), tuple(includes), computed


def may_include(text: bytes) -> bool:
    return b"include" in (_LINE_SPLICE.sub(b"", text) if b"\\" in text else text)


def _scan_file(path: bytes, status: os.stat_result) -> Scan:
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_HEADER_BYTES:
        raise UnknownInputs(
            f"{os.fsdecode(path)} is not a plain file of at most {MAX_HEADER_BYTES} bytes"
        )
    state = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if (scan := _scans.get(state)) is None:
        settled = time.time_ns() - status.st_ctime_ns > _SETTLED_AFTER_NS
        try:
            with open(path, "rb") as file:
                scan = _scan(file.read())
        except OSError as error:
            raise UnknownInputs(f"a header cannot be read: {error}") from None
        if settled:
            if len(_scans) >= MAX_HEADERS:
                _scans.clear()
            _scans[state] = scan
    return scan


class _Search:
    def __init__(self, folders: Sequence[bytes], toolkit: Sequence[bytes], strict: bool) -> None:
        self._folders = [*folders, *toolkit]
        self._toolkit = tuple(folder + b"/" for folder in toolkit)
        self._strict = strict
        self._tried: set[tuple[bytes, bytes]] = set()
        self._followed: set[tuple[int, int, bytes]] = set()
        self._real_folders = {folder: folder for folder in toolkit}
        self._pending: list[tuple[bytes, Scan]] = []
        self.digest = sha256()

    def follow(self, folder: bytes, scan: Scan) -> None:
        """Digests all that a text in `folder` may include, directly or not."""
        self._pending.append((folder, scan))
        while self._pending:
            folder, (_, includes, computed) = self._pending.pop()
            # The toolkit's macros choose among its own files, and those change only together.
            if computed and self._strict and not (folder + b"/").startswith(self._toolkit):
                directive = computed.decode(errors="replace").strip()
                raise UnknownInputs(f"'{directive}' does not name its file")
            for include in includes:
                own = [folder] if include.startswith(b'"') else []
                for place, candidate in enumerate(own + self._folders):
                    if (candidate, include) not in self._tried:
                        self._tried.add((candidate, include))
                        self._try(place, candidate, include[1:-1])

    def _try(self, place: int, folder: bytes, name: bytes) -> None:
        path = os.path.join(folder, name)
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return
        if stat.S_ISDIR(status.st_mode):
            return
        scan = _scan_file(path, status)
        self.digest.update(b"%d %d %s %s" % (place, len(name), name, scan[0]))
        home = os.path.dirname(path)
        if home not in self._real_folders:
            self._real_folders[home] = os.path.realpath(home)
        identity = (status.st_dev, status.st_ino, self._real_folders[home])
        if identity not in self._followed:
            if len(self._followed) >= MAX_HEADERS:
                raise UnknownInputs(f"the source includes more than {MAX_HEADERS} headers")
            self._followed.add(identity)
            self._pending.append((self._real_folders[home], scan))


def digest(
    source: bytes,
    source_folder: bytes,
    pre_includes: Iterable[bytes],
    folders: Sequence[bytes],
    toolkit_folders: Sequence[bytes],
    *,
    strict: bool,
) -> bytes:
    """An include that a macro computes raises UnknownInputs if `strict`, else is passed over."""
    search = _Search(folders, toolkit_folders, strict)
    search.follow(b".", (b"", tuple(b'"%s"' % name for name in pre_includes), None))
    search.follow(source_folder, _scan(source))
    return search.digest.digest()
