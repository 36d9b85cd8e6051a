"""What publishing needs of a channel."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path


class Channel(ABC):
    """Names are relative to the channel, such as noarch/repodata.json."""

    index_delay_s = 0.0  # How long after an upload its index may still lack the package.

    @abstractmethod
    def read(self, name: str) -> bytes | None: ...

    @abstractmethod
    def upload(self, packages: Sequence[Path]) -> None:
        """Add and index the packages; refuse a name that is taken."""

    @abstractmethod
    def reindex(self) -> None: ...

    def indexed_hashes(self, subdir: str) -> dict[str, str | None]:
        """None where the index lists a package without its SHA-256."""
        try:
            records = json.loads(self.read(f"{subdir}/repodata.json") or "{}")
        except ValueError:  # Cut short by an interrupted run; reindexing mends it.
            return {}
        packages = records.get("packages.conda", {})
        return {f"{subdir}/{name}": record.get("sha256") for name, record in packages.items()}


class Storage(Channel):
    """A channel whose files we lay out ourselves, so it can hold an index for pip too."""

    @abstractmethod
    def write(self, name: str, data: bytes, *, replace: bool) -> None:
        """Store the file whole or not at all."""
