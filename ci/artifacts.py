"""Built conda packages, and what they say about themselves."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from conda_package_streaming.package_streaming import stream_conda_component

from build_support.errors import BuildError

_VERSION_MODULE = re.compile(r".*/cuda/(bindings|core|emulator)/_version\.py")


@dataclass(frozen=True)
class Artifact:
    path: Path
    sha256: str
    name: str
    version: str
    build: str
    subdir: str
    homepage: str
    depends: dict[str, str]
    # The constants of the package's _version.py, as text; none for the metapackage.
    constants: dict[str, str]

    @property
    def channel_name(self) -> str:
        return f"{self.subdir}/{self.path.name}"

    @property
    def stem(self) -> str:
        """The file name, up to the build number."""
        return f"{self.name}-{self.version}-{self.build.rpartition('_')[0]}"


def _member(path: Path, component: str, pattern: re.Pattern[str]) -> str:
    with path.open("rb") as stream:
        for archive, member in stream_conda_component(str(path), stream, component):
            if pattern.fullmatch(member.name):
                return str(archive.extractfile(member).read().decode())
    return ""


def read_artifact(path: Path) -> Artifact:
    try:
        record = json.loads(_member(path, "info", re.compile(r"info/index\.json")))
        about = json.loads(_member(path, "info", re.compile(r"info/about\.json")))
        module = _member(path, "pkg", _VERSION_MODULE)
        return Artifact(
            path,
            hashlib.sha256(path.read_bytes()).hexdigest(),
            record["name"],
            record["version"],
            record["build"],
            record["subdir"],
            homepage=about.get("home", ""),
            depends=_merged(record["depends"]),
            constants=dict(re.findall(r'^(\w+) = "?([\w.]+)"?$', module, re.M)),
        )
    except Exception as error:  # zip, zstd, tar and JSON each have their own.
        raise BuildError(f"{path} is not a readable conda package ({error!r}).") from None


def _merged(specs: list[str]) -> dict[str, str]:
    """The constraints by package. A package may be named twice, and then both apply."""
    constraints: dict[str, list[str]] = {}
    for spec in specs:
        name, _, constraint = spec.partition(" ")
        constraints.setdefault(name, []).append(constraint or "*")
    return {name: " and ".join(dict.fromkeys(found)) for name, found in constraints.items()}


def read_artifacts(channel: Path) -> list[Artifact]:
    paths = sorted(path for suffix in ("conda", "tar.bz2") for path in channel.rglob(f"*.{suffix}"))
    if not paths:
        raise BuildError(f"there are no packages in {channel}; run `pixi run packages` first.")
    return [read_artifact(path) for path in paths]
