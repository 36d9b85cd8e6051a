"""Add the wheels and sdists to a static index for pip and uv. Run it again to finish an upload."""

from __future__ import annotations

import argparse
import hashlib
import html
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from build_support.errors import BuildError
from build_support.versions import DISTRIBUTIONS, OPEN, CudaVersion, Release

from .channels import Storage, open_channel
from .check_release import add_upload_arguments, checked_for_upload
from .pip_files import read_pip_files

# Every file of every release, with its hash. The pages are derived from it.
_CATALOGUE = "catalogue.json"
_FORMAT = "cuda-python index 1"


def _read_catalogue(storage: Storage) -> dict[str, str]:
    data = storage.read(_CATALOGUE)
    if data is None:
        if storage.read("index.html") is not None:
            raise BuildError(
                "that place has an index.html, but no catalogue of ours; choose another."
            )
        return {}
    try:
        record = json.loads(data)
        if record["format"] == _FORMAT:
            return dict(record["files"])
    except (ValueError, KeyError, TypeError):
        pass
    raise BuildError(f"the index's {_CATALOGUE} is not in the format {_FORMAT!r}.")


def _page(links: Mapping[str, str]) -> str:
    items = (
        f'<a href="{html.escape(to)}">{html.escape(text)}</a><br>' for text, to in links.items()
    )
    return "\n".join(["<!DOCTYPE html>", "<html><body>", *items, "</body></html>", ""])


def _distribution_of(file: str) -> str:
    return file.partition("-")[0].replace("_", "-")


def _newest_releases(catalogue: Mapping[str, str]) -> dict[int, Release]:
    versions = (name.split("-")[1] for name in catalogue if _distribution_of(name) == OPEN)
    numbers = sorted([int(part) for part in version.split(".")[:3]] for version in versions)
    return {major: Release(CudaVersion(major, minor), patch) for major, minor, patch in numbers}


def _derived_files(catalogue: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """In an order in which nothing is listed before what it requires."""
    links = {name: f"files/{quote(name)}#sha256={sha}" for name, sha in sorted(catalogue.items())}
    projects = [name for name in DISTRIBUTIONS if name in map(_distribution_of, catalogue)]
    for project in projects:
        own = {name: f"../{to}" for name, to in links.items() if _distribution_of(name) == project}
        yield f"{project}/index.html", _page(own)
    yield "index.html", _page({project: f"{project}/" for project in projects})
    yield "links.html", _page(links)
    for major, release in _newest_releases(catalogue).items():
        yield f"constraints-cu{major}.txt", "".join(f"{release.pin(n)}\n" for n in DISTRIBUTIONS)


def publish_index(files: Sequence[Path], storage: Storage, *, dry_run: bool) -> None:
    catalogue, waiting = _read_catalogue(storage), []
    for path in files:
        data, remote = path.read_bytes(), storage.read(f"files/{path.name}")
        sha256 = hashlib.sha256(data).hexdigest()
        if remote not in (None, data) or catalogue.setdefault(path.name, sha256) != sha256:
            raise BuildError(
                f"the index has a different {path.name}, so nothing was uploaded; "
                "a published file is never replaced, so release under a new tag."
            )
        print(f"{'upload' if remote is None else 'skip (already there)'}: {path.name}", flush=True)
        if remote is None:
            waiting.append(path)
    if dry_run:
        print("Dry run: the index is unchanged")
        return
    for path in waiting:
        storage.write(f"files/{path.name}", path.read_bytes(), replace=False)
    record = json.dumps({"format": _FORMAT, "files": catalogue}, indent=1, sort_keys=True)
    for name, text in ((_CATALOGUE, record), *_derived_files(catalogue)):
        storage.write(name, text.encode(), replace=True)
    print(f"Uploaded {len(waiting)} files; the index lists {len(catalogue)}")


def main() -> None:
    forms = "file:///ABSOLUTE/FOLDER or s3://BUCKET/NAME"
    parser = argparse.ArgumentParser(prog="pixi run publish-index", description=__doc__)
    parser.add_argument("index", metavar="INDEX_URL", help=forms)
    parser.add_argument("--dry-run", action="store_true", help="check and list; change nothing")
    add_upload_arguments(parser)
    arguments = parser.parse_args()
    is_ours = arguments.index.startswith(("file:", "s3:"))
    if not is_ours or not isinstance(storage := open_channel(arguments.index), Storage):
        raise BuildError(f"the index must be {forms}.")
    checked_for_upload(arguments)
    try:
        publish_index(read_pip_files(arguments.packages), storage, dry_run=arguments.dry_run)
    except OSError as error:
        raise BuildError(f"{error}; mend that and publish again.") from None


if __name__ == "__main__":
    main()
