"""Precompiled headers that are never stale.

NVRTC does not check one against the files that it was made from, and it is valid only in the
process that made it. So each is kept here under a digest of those files.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import weakref
from hashlib import sha256
from threading import Lock

from cuda.bindings import nvrtc
from cuda.core._base import platform
from cuda.core._base.driver_calls import call
from cuda.core._compiler import toolkit
from cuda.core._compiler.diagnostics import messages_in, warn
from cuda.core._compiler.headers.includes import real_path
from cuda.core._compiler.headers.inputs import Headers
from cuda.core._compiler.options import program_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    from cuda.core._compiler.backends.nvrtc_program import NvrtcProgram
    from cuda.core._compiler.options.program_options import ProgramOptions

    # Compiles this source with these further flags.
    Attempt: TypeAlias = Callable[[bytes, list[bytes]], NvrtcProgram]

# One takes about 150 MB in the temporary folder.
MAX_KEPT = 3
MIN_FREE_BYTES = 2**30
MAX_REMEMBERED = 1024
# After so many that were never used, as in a search through macros' values, one is made only for
# headers and flags that have been seen before.
MAX_UNUSED = 2

_LEADING = re.compile(
    rb"[ \t]*+(?:\n|//(?:[^\n\\]++|\\.)*+\n|/\*(?:[^*]++|\*(?!/))*+\*/"
    rb"|#[ \t]*+(\w*+)(?:[^\n\\/]++|\\.|/\*(?:[^*]++|\*(?!/))*+\*/|/)*+\n)",
    re.DOTALL,
)
_TROUBLE = re.compile(
    r"(?:error|arning)[^\n]*?(?:PCH|recompiled header|\.pch|obtain mapped memory)"
)
_WARNING_PLACE = re.compile(r"([^\n]+?)\(\d+\): warning")
# These come from instantiating, or from the end of the source, which each compile does anew.
_DEPENDS_ON_THE_REST = re.compile(r'detected during|function "[^\n]*never referenced')
# Its warning would pass for a failure. The heap is then grown for the next compile.
_HEAP_IS_SMALL = b"--diag-suppress=639"
_STATUSES = {"NVRTC_SUCCESS": "created", "NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED": "not_attempted"}


class _File:
    """Stays open while a compile uses it, whichever thread drops it from the table."""

    def __init__(self, path: bytes, folder: str, warnings: list[str]) -> None:
        self.warnings = warnings
        self.path, let_go = platform.keep_file(path, os.fsencode(folder))
        weakref.finalize(self, let_go)


_lock = Lock()
# The one used last comes last.
_kept: dict[bytes, _File] = {}
_seen: dict[bytes, bool] = {}  # False where precompiling has failed.
_unused = 0
# For create_pch, by the file's path: the source, and the digest of its headers.
_created: dict[bytes, tuple[bytes, bytes]] = {}


def _forget_lock() -> None:
    global _lock
    _lock = Lock()


platform.register_at_fork(after_in_child=_forget_lock)


def _is_supported() -> bool:
    return toolkit.nvrtc_version() >= (12, 8) and hasattr(nvrtc, "nvrtcGetPCHCreateStatus")


def _split(source: bytes) -> tuple[bytes, bytes]:
    """What to precompile, which is empty if nothing is included first; and the source to compile.

    An empty line after the includes becomes the end mark, so that macros below it can be edited.
    """
    position = depth = 0
    directives, stop, includes = [], None, False
    while match := _LEADING.match(source, position):
        position = match.end()
        if (word := match[1]) is not None:
            directives.append(match[0])
            depth += word.startswith(b"if") - (word == b"endif")
            if word == b"include":
                stop, includes = None, True
        elif includes and not stop and not depth and source.startswith(b"\n\n", match.start() - 1):
            stop = match.start(), len(directives)
    if not includes:
        return b"", source
    if stop is None:
        return b"".join(directives), source
    marked = b"%s#pragma nv_hdrstop%s" % (source[: stop[0]], source[stop[0] :])
    return b"".join([*directives[: stop[1]], b"#"]), marked


def _status(program: NvrtcProgram, *, may_grow: bool) -> str:
    """What came of creating one. "grown" if the heap was too small for it, and no longer is."""
    status = nvrtc.nvrtcGetPCHCreateStatus(program.handle)[0]
    if may_grow and status.name == "NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED":
        call(nvrtc.nvrtcSetPCHHeapSize, call(nvrtc.nvrtcGetPCHHeapSizeRequired, program.handle))
        _kept.clear()  # They were made for the old heap.
        return "grown"
    return _STATUSES.get(status.name, "failed")


def _as_stated(
    attempt: Attempt,
    source: bytes,
    options: ProgramOptions,
    headers: Headers | None,
    toolkit: list[bytes],
) -> tuple[NvrtcProgram, str | None]:
    """With `create_pch` or `use_pch`."""
    flags = []
    if options.use_pch is not None:
        (path,) = program_flags.paths(options, "use_pch")
        maker, digest = _created.get(os.path.realpath(path), (b"", b""))
        now = Headers(maker, options, toolkit)
        if now.unknown is None and now.digest == digest:
            flags.append(b"--use-pch=" + path)
        else:
            message = (
                f"{os.fsdecode(path)} is not used: this process did not make it from these headers"
            )
            warn(message)
    if options.create_pch is None:
        return attempt(source, flags), None
    path = os.path.realpath(program_flags.paths(options, "create_pch")[0])
    _created.pop(path, None)
    program = attempt(source, flags)
    if (status := _status(program, may_grow=True)) == "grown":
        program = attempt(source, flags)
        status = _status(program, may_grow=False)
    if headers and status == "created" and not headers.have_changed():
        _created[path] = source, headers.digest
    return program, status


def _should_create(key: bytes, folder: str, is_asked_for: bool) -> bool:
    global _unused
    with _lock:
        if len(_seen) >= MAX_REMEMBERED:
            _seen.clear()
        is_new, has_failed = key not in _seen, not _seen.setdefault(key, True)
        if has_failed or (is_new and _unused >= MAX_UNUSED and not is_asked_for):
            return False
        _unused += 1
    return shutil.disk_usage(folder).free >= MIN_FREE_BYTES


def _warnings_of_headers(log: str, headers: Headers) -> list[str]:
    """Those that NVRTC gives as it reads the user's headers, and so never again."""
    return [
        message
        for message in messages_in(log)
        if (place := _WARNING_PLACE.match(message))
        and real_path(os.fsencode(place[1])) in headers.files
        and not _DEPENDS_ON_THE_REST.search(message)
    ]


def _create(
    attempt: Attempt, source: bytes, flags: list[bytes], key: bytes, folder: str, headers: Headers
) -> tuple[NvrtcProgram, str]:
    with tempfile.TemporaryDirectory(prefix="cuda_core_", dir=folder) as private:
        path = os.fsencode(private) + b"/headers.pch"
        program = attempt(source, [b"--create-pch=" + path, *flags])
        # A larger heap would cost the user's own precompiled headers their use.
        status = _status(program, may_grow=not _created)
        if status == "created" and os.path.exists(path) and not headers.have_changed():
            with _lock:
                _kept[key] = _File(path, folder, _warnings_of_headers(program.log, headers))
                if len(_kept) > MAX_KEPT:
                    del _kept[next(iter(_kept))]
        elif status != "grown" and not program.status:
            _seen[key] = False
    return program, status


def _managed(
    attempt: Attempt, source: bytes, flags: list[bytes], options: ProgramOptions, headers: Headers
) -> tuple[NvrtcProgram | None, str]:
    global _unused
    prefix, marked = _split(source)
    if not prefix or headers.unknown is not None or source.startswith(b"#line"):
        return None, "not_attempted"
    place = os.getcwdb(), os.path.dirname(program_flags.file_name(options))
    key = sha256(b"%a" % [prefix, flags, headers.digest, place]).digest()
    quiet = [_HEAP_IS_SMALL, *([b"--pch-messages=false"] if options.pch_messages is None else [])]
    with _lock:
        if (file := _kept.pop(key, None)) is not None:
            _kept[key], _unused = file, 0
    if file is not None:
        program, status = attempt(marked, [b"--use-pch=" + file.path, *quiet]), "not_attempted"
        unsaid = [message for message in file.warnings if message not in program.log]
        program.log = "\n\n".join([*unsaid, program.log])
    else:
        stated = program_flags.paths(options, "pch_dir")
        folder = os.fsdecode(stated[0]) if stated else tempfile.gettempdir()
        if not _should_create(key, folder, bool(options.pch)):
            return None, "not_attempted"
        program, status = _create(attempt, marked, quiet, key, folder, headers)
        if status == "grown" and options.pch:
            program, status = _create(attempt, marked, quiet, key, folder, headers)
    if _TROUBLE.search(program.log):
        _kept.pop(key, None)
        _seen[key] = file is not None
        return None, "failed"
    return program, "failed" if status == "grown" else status


def compile(
    attempt: Attempt,
    source: bytes,
    flags: list[bytes],
    options: ProgramOptions,
    headers: Headers | None,
    toolkit: list[bytes],
) -> tuple[NvrtcProgram, str | None]:
    """The program, and what came of `pch` or `create_pch` if one is set."""
    is_stated = options.create_pch is not None or options.use_pch is not None
    if not _is_supported():
        if is_stated or options.pch:
            raise RuntimeError("pch, create_pch and use_pch need CUDA 12.8 or newer")
        return attempt(source, []), None
    if is_stated:
        return _as_stated(attempt, source, options, headers, toolkit)
    program, status = None, "not_attempted"
    try:
        if headers is not None:
            program, status = _managed(attempt, source, flags, options, headers)
    except OSError:  # There is nowhere to write.
        status = "failed"
    return program or attempt(source, []), status if options.pch else None
