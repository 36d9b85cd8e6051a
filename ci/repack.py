"""Rewrites a conda package without the traces of when and where it was built."""

from __future__ import annotations

import io
import json
import tarfile
import zipfile
from pathlib import Path

import zstandard
from conda_package_streaming.package_streaming import stream_conda_component

_ZSTD_LEVEL = 19


def _without_traces(name: str, data: bytes, time: int) -> bytes:
    if name not in ("info/index.json", "info/about.json"):
        return data
    record = json.loads(data)
    record.pop("channels", None)  # One is the output folder.
    if "timestamp" in record:
        record["timestamp"] = time * 1000
    for key in record.keys() & {"depends", "constrains"}:
        record[key].sort()  # Run exports come in any order.
    return json.dumps(record, indent=2, sort_keys=True).encode()


def _component(package: Path, component: str, time: int) -> bytes:
    members = []
    with package.open("rb") as stream:
        for archive, member in stream_conda_component(str(package), stream, component):
            members.append((member, archive.extractfile(member).read() if member.isfile() else b""))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for member, data in sorted(members, key=lambda pair: str(pair[0].name)):
            data = _without_traces(member.name, data, time)
            clean = tarfile.TarInfo(member.name)
            clean.type, clean.linkname = member.type, member.linkname
            clean.size, clean.mtime = len(data), time
            clean.mode = 0o755 if member.mode & 0o100 else 0o644
            archive.addfile(clean, io.BytesIO(data))
    return bytes(zstandard.compress(packed.getvalue(), _ZSTD_LEVEL))


def repack(package: Path, destination: Path, time: int) -> None:
    """Every date becomes `time`, in seconds since 1970."""
    parts = {"metadata.json": json.dumps({"conda_pkg_format_version": 2}).encode()}
    for component in ("pkg", "info"):
        parts[f"{component}-{package.stem}.tar.zst"] = _component(package, component, time)
    with zipfile.ZipFile(destination, "w") as archive:
        for name, data in parts.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data)
