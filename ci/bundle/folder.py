"""Puts a bundle into the user's folder, where it replaces only the files of an earlier bundle."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from build_support.errors import BuildError

from .run import FORMAT, MANIFEST, BundleError, checksum, read_manifest


def replaceable_files(folder: Path, new_names: Iterable[str]) -> list[Path]:
    """The unchanged files of the bundle in `folder`. Raises if any other file is in the way."""
    if folder.exists() and not folder.is_dir():
        raise BuildError(f"{folder} is not a folder.")
    earlier = []
    if os.path.lexists(folder / MANIFEST):
        try:
            checksums = read_manifest(folder)["files"]
        except BundleError as error:
            raise BuildError(f"{error} Move it, or choose another folder.") from None
        listed = [path for path in folder.iterdir() if path.name in checksums and path.is_file()]
        earlier = [path for path in listed if checksum(path) == checksums[path.name]]
    for path in (folder / name for name in new_names):
        if os.path.lexists(path) and path not in earlier:
            raise BuildError(
                f"{path} is in the way, and is not as a bundle left it. "
                "Move it, or choose another folder."
            )
    return earlier


def write_bundle(folder: Path, files: Mapping[str, Path], description: Mapping[str, Any]) -> None:
    earlier = replaceable_files(folder, files)
    folder.mkdir(parents=True, exist_ok=True)
    # Everything is copied first, so that a full disk leaves the earlier bundle whole.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as partial:
        for name, path in files.items():
            shutil.copy(path, Path(partial, name))
        checksums = {name: checksum(Path(partial, name)) for name in files}
        manifest = {"format": FORMAT, **description, "files": checksums}
        Path(partial, MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        for path in earlier:
            path.unlink()
        for name in (MANIFEST, *files):
            Path(partial, name).replace(folder / name)
