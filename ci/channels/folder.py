"""A channel in a folder."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rattler import index

from build_support.errors import BuildError

from ..commands import run
from .base import Storage


class FileChannel(Storage):
    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise BuildError(f"{root} is a file, so it cannot be a channel.")
        self.root = root

    def read(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.exists() else None

    def upload(self, packages: Sequence[Path]) -> None:
        if not (self.root / "noarch/repodata.json").exists():
            self.reindex()  # rattler-build refuses a folder that exists but has no index.
        run("rattler-build", "publish", "--to", self.root.as_uri(), *packages)

    def reindex(self) -> None:
        (self.root / "noarch").mkdir(parents=True, exist_ok=True)
        asyncio.run(index.index_fs(self.root, force=True))

    def write(self, name: str, data: bytes, *, replace: bool) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root, prefix=".partial-") as scratch:
            partial = Path(scratch, "file")
            partial.write_bytes(data)
            if replace:
                partial.replace(path)
            else:
                path.hardlink_to(partial)  # Unlike a rename, it fails if the name is taken.
