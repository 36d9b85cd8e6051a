"""Credentials: from the environment, or short-lived ones in exchange for a workflow's identity."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from urllib.parse import urlencode

import boto3

from build_support.errors import BuildError

from .web import fetch

_IDENTITY_URL, _IDENTITY_KEY = "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"


def secret(name: str) -> str:
    """Empty if unset. A pasted secret often ends in a line break."""
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):  # An HTTP library's error would quote it.
        raise BuildError(f"{name} holds a line break or a character that is not ASCII.")
    return value


def has_identity() -> bool:
    return bool(os.environ.get(_IDENTITY_URL) and os.environ.get(_IDENTITY_KEY))


def _field(url: str, headers: Mapping[str, str], name: str, data: bytes | None = None) -> str:
    try:
        return str(json.loads(fetch(url, headers, data) or b"")[name])
    except (ValueError, KeyError, TypeError):
        raise BuildError(f"{url} gave no token.") from None


def _identity(audience: str, asked_by: str) -> str:
    if not has_identity():
        raise BuildError(f"{asked_by} needs a GitHub job with the permission `id-token: write`.")
    url = os.environ[_IDENTITY_URL]
    url += ("&" if "?" in url else "?") + urlencode({"audience": audience})
    return _field(url, {"Authorization": f"Bearer {secret(_IDENTITY_KEY)}"}, "value")


def artifactory_token(server: str) -> str:
    provider = os.environ.get("ARTIFACTORY_OIDC_PROVIDER")
    if not provider:
        return secret("ARTIFACTORY_TOKEN")
    request = {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token_type": "urn:ietf:params:oauth:token-type:id_token",
        "subject_token": _identity(server, "ARTIFACTORY_OIDC_PROVIDER"),
        "provider_name": provider,
    }
    url, headers = f"{server}/access/api/v1/oidc/token", {"Content-Type": "application/json"}
    return _field(url, headers, "access_token", json.dumps(request).encode())


def aws_credentials(region: str) -> tuple[str, str, str | None]:
    """The key's id, its secret, and a session token if the key is temporary."""
    if role := os.environ.get("AWS_ROLE_ARN"):
        identity = _identity("sts.amazonaws.com", "AWS_ROLE_ARN")
        try:
            service = boto3.client("sts", region_name=region)
            given = service.assume_role_with_web_identity(
                RoleArn=role, RoleSessionName="cuda-python-release", WebIdentityToken=identity
            )["Credentials"]
        except Exception as error:  # botocore's errors share no base class.
            raise BuildError(f"{role}: {error}".replace(identity, "***")) from None
        return given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"]
    needed = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    if missing := [name for name in needed if not secret(name)]:
        raise BuildError(f"an S3 channel needs {' and '.join(missing)}, or AWS_ROLE_ARN.")
    return secret(needed[0]), secret(needed[1]), secret("AWS_SESSION_TOKEN") or None
