"""Channels on a hosting service. rattler-build uploads, the host indexes, and we read as conda does."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from build_support.errors import BuildError

from ..commands import run
from .base import Channel
from .tokens import artifactory_token, has_identity, secret
from .web import fetch, require_encryption

_SERVER = r"(?P<server>https?://[^/]+)"
_NAME = r"\w[\w.-]*"


class HostedChannel(Channel):
    index_delay_s = 900.0

    kind: ClassVar[str]  # rattler-build's name for the host,
    token_setting: ClassVar[str]  # and the variable in which it takes the token.
    form: ClassVar[str]
    pattern: ClassVar[str]

    def __init__(self, url: str) -> None:
        require_encryption(url)
        match = re.fullmatch(self.pattern, url)
        if not match:
            raise BuildError(f"the channel must look like {self.kind}+{self.form}.")
        self._url, self._parts = url, match.groupdict()
        self._token = self._find_token()

    def _find_token(self) -> str:
        return secret(self.token_setting) or self._lacks_token()

    def _lacks_token(self) -> str:
        raise BuildError(f"this channel needs {self.token_setting} in the environment.")

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"} if self._token else {}

    def _options(self) -> list[str]:
        return ["--url", f"{self._parts['server']}/", "--channel", self._parts["channel"]]

    def read(self, name: str) -> bytes | None:
        return fetch(f"{self._url}/{name}", self._headers() | {"Cache-Control": "no-cache"})

    def upload(self, packages: Sequence[Path]) -> None:
        # The first would overwrite; the second is an option by now, or empty.
        unset = dict.fromkeys(("ANACONDA_FORCE", "ANACONDA_SERVER_URL"))
        env = unset | {self.token_setting: self._token or None}
        run("rattler-build", "upload", self.kind, *self._options(), *packages, env=env)

    def reindex(self) -> None:
        """The host keeps its own index."""


class AnacondaChannel(HostedChannel):
    kind, token_setting, form = "anaconda", "ANACONDA_API_KEY", "https://HOST/OWNER[/label/LABEL]"
    pattern = rf"{_SERVER}/(?P<owner>{_NAME})(/label/(?P<channel>{_NAME}))?"

    def _headers(self) -> dict[str, str]:
        return {}  # Downloads come from another server than the one that the token is for.

    def _options(self) -> list[str]:
        options = ["--owner", self._parts["owner"], "--channel", self._parts["channel"] or "main"]
        if server := os.environ.get("ANACONDA_SERVER_URL"):
            require_encryption(server)
            options += ["--url", server]
        return options


class PrefixChannel(HostedChannel):
    kind, token_setting, form = "prefix", "PREFIX_API_KEY", "https://HOST/CHANNEL"
    pattern = rf"{_SERVER}/(?P<channel>{_NAME})"

    def _lacks_token(self) -> str:
        """In a trusted workflow, rattler-build gets a short-lived token by itself."""
        return "" if has_identity() else super()._lacks_token()


class QuetzChannel(HostedChannel):
    kind, token_setting, form = "quetz", "QUETZ_API_KEY", "https://HOST/get/CHANNEL"
    pattern = rf"(?P<server>https?://.+)/get/(?P<channel>{_NAME})"

    def _headers(self) -> dict[str, str]:
        return {"X-API-Key": self._token}


class ArtifactoryChannel(HostedChannel):
    kind, token_setting = "artifactory", "ARTIFACTORY_TOKEN"
    form = "https://HOST/artifactory/REPOSITORY"
    pattern = rf"(?P<server>(?P<root>https?://.+)/artifactory)/(?P<channel>{_NAME})"

    def _find_token(self) -> str:
        return artifactory_token(self._parts["root"]) or self._lacks_token()


HOSTS: dict[str, type[HostedChannel]] = {
    host.kind: host for host in (AnacondaChannel, PrefixChannel, QuetzChannel, ArtifactoryChannel)
}
