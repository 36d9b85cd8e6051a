"""Adds files that the build computes to a finished wheel."""

from __future__ import annotations

import base64
import copy
import hashlib
import zipfile
from collections.abc import Mapping
from pathlib import Path


def _record_line(name: str, data: bytes) -> bytes:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n".encode()


def add_files(wheel: Path, files: Mapping[str, bytes]) -> None:
    """`{metadata}` in a name stands for the wheel's .dist-info folder."""
    with zipfile.ZipFile(wheel) as archive:
        members = [(member, archive.read(member)) for member in archive.infolist()]
    record, lines = members.pop()
    assert record.filename.endswith(".dist-info/RECORD")
    for name, data in files.items():
        member = copy.copy(record)  # For its date and mode.
        member.filename = name.format(metadata=record.filename.removesuffix("/RECORD"))
        members.append((member, data))
        lines = _record_line(member.filename, data) + lines
    with zipfile.ZipFile(wheel, "w") as archive:
        for member, data in (*members, (record, lines)):
            archive.writestr(member, data)
