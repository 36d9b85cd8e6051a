"""The conda channels that we publish to: a folder, a prefix in an S3 bucket, or a hosting service."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import unquote, urlsplit

from build_support.errors import BuildError

from .base import Channel, Storage
from .folder import FileChannel
from .hosted import HOSTS
from .s3 import S3Channel

__all__ = ["URL_FORMS", "Channel", "FileChannel", "Storage", "open_channel"]

URL_FORMS = (
    "file:///ABSOLUTE/FOLDER, s3://BUCKET/NAME, or KIND+URL with the URL that conda reads "
    f"and one of {', '.join(HOSTS)}"
)


def open_channel(url: str) -> Channel:
    parts = urlsplit(url)
    has_token = "+" in parts.scheme and parts.path.startswith("/t/")
    if "@" in parts.netloc or has_token:  # The URL is not echoed.
        raise BuildError("the channel's URL holds credentials; give them in the environment.")
    if not parts.query and not parts.fragment:
        if parts.scheme == "file" and parts.netloc in ("", "localhost") and parts.path[:1] == "/":
            return FileChannel(Path(unquote(parts.path)))
        if parts.scheme == "s3" and parts.netloc and parts.path.strip("/"):
            return S3Channel(parts.netloc, parts.path.strip("/"))
        kind, _, plain_url = url.partition("+")
        if kind in HOSTS:
            return HOSTS[kind](plain_url.rstrip("/"))
    raise BuildError(f"the channel must be {URL_FORMS}.")
