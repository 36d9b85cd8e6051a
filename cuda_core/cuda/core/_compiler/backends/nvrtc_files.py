"""The files that NVRTC reads by itself."""

from __future__ import annotations

import os

from cuda.core._compiler import toolkit
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.options.option_kinds import items
from cuda.core._compiler.text import c_path, c_string, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cuda.core._compiler.cache.includes import Scan, Search
    from cuda.core._compiler.options.program_options import ProgramOptions


def file_name(options: ProgramOptions) -> bytes:
    name = c_string(program_flags.name_of(options), "name")
    # NVRTC puts the name on its front end's command line, where a dash starts an option.
    return b"./" + name if name.startswith(b"-") else name


def default_header_folders(options: ProgramOptions) -> list[str]:
    return [] if options.use_bundled_headers else toolkit.header_folders()


def paths(options: ProgramOptions, field: str) -> list[bytes]:
    value = getattr(options, field)
    return [] if value is None else [c_path(path, field) for path in items(value)]


def headers(search: Search, source: bytes, options: ProgramOptions) -> Iterator[tuple[bytes, Scan]]:
    folder = os.path.dirname(file_name(options)) or b"."
    return search.headers(source, folder, paths(options, "pre_include"))


def badly_saved_headers(source: bytes, options: ProgramOptions, *, failed: bool) -> list[str]:
    """NVRTC reads headers itself, so they cannot be cleaned as the source is."""
    if b"include" not in source and options.pre_include is None:
        return []
    folders = paths(options, "include_path")
    folders = [f for f in folders if not toolkit.holds_toolkit_headers(os.fsdecode(f))]
    if b'"' not in source and not folders and options.pre_include is None:
        return []
    from cuda.core._compiler.cache.includes import Search, UnknownInputs

    faults = []
    try:
        for path, scan in headers(Search(folders, (), strict=False), source, options):
            if fault := (failed and scan.unreadable) or (not scan.unreadable and scan.misread):
                faults.append(f"The header {decode(path)!r} {fault}.")
    except UnknownInputs:
        pass
    return faults
