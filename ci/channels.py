"""The conda channels that we publish to: a folder, or a prefix in an S3 bucket."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

import boto3
import botocore.config
from rattler import index

from build_support.errors import BuildError

from .commands import run


class Channel(ABC):
    """Names are relative to the channel, such as noarch/repodata.json."""

    @abstractmethod
    def read(self, name: str) -> bytes | None: ...

    @abstractmethod
    def upload(self, packages: Sequence[Path]) -> None:
        """Add and index the packages; refuse a name that is taken."""

    @abstractmethod
    def reindex(self) -> None: ...

    def indexed_hashes(self, subdir: str) -> dict[str, str]:
        try:
            records = json.loads(self.read(f"{subdir}/repodata.json") or "{}")
        except ValueError:  # Cut short by an interrupted run; reindexing mends it.
            return {}
        packages = records.get("packages.conda", {})
        return {f"{subdir}/{name}": record.get("sha256") for name, record in packages.items()}


class FileChannel(Channel):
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


class S3Channel(Channel):
    def __init__(self, bucket: str, prefix: str) -> None:
        needed = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION")
        if missing := [name for name in needed if not os.environ.get(name)]:
            raise BuildError(f"an S3 channel needs {' and '.join(missing)} in the environment.")
        key_id, secret, region = (os.environ[name] for name in needed)
        token = os.environ.get("AWS_SESSION_TOKEN") or None
        self._secrets = {
            "access_key_id": key_id,
            "secret_access_key": secret,
            "session_token": token,
        }
        self._bucket, self._prefix, self._region = bucket, prefix, region
        self._url = f"s3://{bucket}/{prefix}"
        with self._reporting():
            self._client = boto3.client(
                "s3",
                endpoint_url=os.environ.get("AWS_ENDPOINT_URL") or None,
                region_name=region,
                aws_access_key_id=key_id,
                aws_secret_access_key=secret,
                aws_session_token=token,
                config=botocore.config.Config(
                    s3={"addressing_style": "path"}, retries={"max_attempts": 2}
                ),
            )

    def _redacted(self, text: str) -> str:
        for secret in filter(None, self._secrets.values()):
            text = text.replace(secret, "***")
        return text

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # boto3 and rattler share no base class.
            raise BuildError(self._redacted(f"{self._url}: {error}")) from None

    def read(self, name: str) -> bytes | None:
        with self._reporting():
            try:
                response = self._client.get_object(
                    Bucket=self._bucket, Key=f"{self._prefix}/{name}"
                )
            except self._client.exceptions.NoSuchKey:
                return None
            return bytes(response["Body"].read())

    def upload(self, packages: Sequence[Path]) -> None:
        # The credentials' file has no name, so not even a kill leaves it behind.
        with tempfile.NamedTemporaryFile("w") as config, tempfile.TemporaryFile("w") as auth:
            config.write(
                f"[s3-options.{json.dumps(self._bucket)}]\n"
                f"endpoint-url = {json.dumps(self._client.meta.endpoint_url)}\n"
                f"region = {json.dumps(self._region)}\n"
                "force-path-style = true\n"
            )
            json.dump({f"s3://{self._bucket}": {"S3Credentials": self._secrets}}, auth)
            config.flush()
            auth.flush()
            run(
                *("rattler-build", "publish", "--config-file", config.name),
                *("--to", self._url),
                *packages,
                env={"RATTLER_AUTH_FILE": f"/proc/{os.getpid()}/fd/{auth.fileno()}"},
            )

    def reindex(self) -> None:
        credentials = index.S3Credentials(
            self._client.meta.endpoint_url, self._region, **self._secrets, addressing_style="path"
        )
        with self._reporting():
            # py-rattler 0.22 fails on its own class, and takes the fields as a mapping.
            asyncio.run(index.index_s3(self._url, vars(credentials)))


def open_channel(url: str) -> Channel:
    parts = urlsplit(url)
    if "@" in parts.netloc:  # Not echoed: it holds a password.
        raise BuildError("the channel's URL holds credentials; give them in the environment.")
    if not parts.query and not parts.fragment:
        if parts.scheme == "file" and parts.netloc in ("", "localhost") and parts.path[:1] == "/":
            return FileChannel(Path(unquote(parts.path)))
        if parts.scheme == "s3" and parts.netloc and parts.path.strip("/"):
            return S3Channel(parts.netloc, parts.path.strip("/"))
    raise BuildError("the channel must be file:///ABSOLUTE/FOLDER or s3://BUCKET/NAME.")
