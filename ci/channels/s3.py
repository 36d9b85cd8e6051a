"""A channel under a prefix in an S3 bucket."""

from __future__ import annotations

import asyncio
import contextlib
import json
import mimetypes
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import boto3
import botocore.config
from rattler import index

from build_support.errors import BuildError

from ..commands import run
from .base import Storage
from .tokens import aws_credentials


class S3Channel(Storage):
    def __init__(self, bucket: str, prefix: str) -> None:
        region = os.environ.get("AWS_REGION")
        if not region:
            raise BuildError("an S3 channel needs AWS_REGION in the environment.")
        key_id, secret, token = aws_credentials(region)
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

    def write(self, name: str, data: bytes, *, replace: bool) -> None:
        kind, encoding = mimetypes.guess_type(name)
        with self._reporting():
            self._client.put_object(
                Bucket=self._bucket,
                Key=f"{self._prefix}/{name}",
                Body=data,
                ContentType=kind if kind and not encoding else "application/octet-stream",
                **({} if replace else {"IfNoneMatch": "*"}),
            )
